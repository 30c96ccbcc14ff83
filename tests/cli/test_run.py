"""`sealevel run`."""

import struct
import unittest

from user import MATMUL, SAXPY, Done, UserTest


class RunTest(UserTest):
    def run_source(self, source: str, line: str, status: int = 0) -> Done:
        return self.sealevel("run", self.write("k.cl", source), *line.split(), status=status)

    def echo(self, argument: str, options: str = "", status: int = 0) -> Done:
        """Shows a buffer that no kernel touches."""
        return self.run_source("kernel void k(global void *p) {}", f"-g 4 -p all {options} {argument}", status)

    def values(self, argument: str, options: str = "") -> str:
        return self.echo(argument, options).stdout.removeprefix("p = ").strip()


class Launches(RunTest):
    def test_prints_the_changed_buffers_and_the_time(self) -> None:
        done = self.sealevel("run", SAXPY, "--global", "8", "float=fill:1", "float=range", "float=0.5")
        self.assertEqual(done.stdout, "y = 1 1.5 2 2.5 3 3.5 4 4.5\n")
        self.assertRegex(done.stderr, r"built in [\d.]+ ms, ran in [\d.]+ ms\n$")

    def test_a_spirv_file_with_a_required_group_size(self) -> None:
        line = "-g 16,16 --print none --save 0=c.bin float float=range float=fill:2 int=16"
        self.assertEqual(self.sealevel("run", MATMUL, *line.split()).stdout, "")
        expected = tuple(2.0 * sum(range(row * 16, row * 16 + 16)) for row in range(16) for _ in range(16))
        self.assertEqual(struct.unpack("256f", (self.folder / "c.bin").read_bytes()), expected)

    def test_sizes_and_offsets_in_three_dimensions(self) -> None:
        source = """kernel void k(global int4 *p) {
            p[get_global_linear_id()] = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), get_group_id(2));
        }"""
        done = self.run_source(source, "-g 2x1x2 -l 2 --offset 10,20,30 --device cpu int4")
        self.assertEqual(done.stdout, "p = (10,20,30,0) (11,20,30,0) (10,20,31,1) (11,20,31,1)\n")

    def test_every_kind_of_argument(self) -> None:
        source = """typedef struct { int a, b; } pair;
        kernel void k(global long *out, local int *shared, constant int *c, global int *none,
                      char small, int3 v, pair s) {
            size_t i = get_local_id(0);
            shared[i] = c[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = shared[1 - i] + (none ? 0 : small) + v.z + s.b;
        }"""
        done = self.run_source(source, "-g 2 -l 2 long int:2 int=1,2 null char=-10 int3=0,0,100 int=0,1000")
        self.assertEqual(done.stdout, "out = 1092 1091\n")

    def test_repeats_start_from_the_same_input(self) -> None:
        done = self.run_source("kernel void k(global int *p) { atomic_inc(p); }", "-g 100 -r 5 int=7")
        self.assertEqual(done.stdout, "p = 107\n")
        self.assertIn("median of 5", done.stderr)

    def test_choosing_a_kernel_with_macros_and_headers(self) -> None:
        self.write("inc/b.h", "#define B 2")
        source = "#include <b.h>\nkernel void a(global int *p) { *p = A; } kernel void b(global int *q) { *q = A + B; }"
        self.assertEqual(self.run_source(source, "-g 1 -k b -D A=40 -I inc int").stdout, "q = 42\n")
        for choice, message in (("", "several kernels"), ("-k c", "no kernel 'c'")):
            errors = self.run_source(source, f"-g 1 -DA -Iinc {choice} int", status=2).stderr
            self.assertIn(message, errors)
            self.assertIn("b(global int* q)", errors)

    def test_source_as_editors_save_it(self) -> None:
        source = b"\xef\xbb\xbf// caf\xe9\r\nkernel void k(global int *p) {\r\n*p = 5;\r\n}"
        for name in ("my kernel é.CL", "-k.cl", "@k.cl"):
            self.assertEqual(self.sealevel("run", "-g1", "--", self.write(name, source), "int").stdout, "p = 5\n")

    def test_a_stray_access_is_explained(self) -> None:
        done = self.run_source("kernel void k(global int *p) { p[get_global_id(0)] = 1; }", "-g 1048576 null", 1)
        self.assertIn("memory fault while the kernel ran", done.stderr)


class Values(RunTest):
    def test_forms(self) -> None:
        for argument, expected in {
            "int": "0 0 0 0",
            "int:2": "0 0",
            "int=010,0x10,-3,1e3": "10 16 -3 1000",
            "short:3=fill:1,2": "1 2 1",
            "uint=range:9:-3": "9 6 3 0",
            "float3:2=range:1:0.5": "(1,1.5,2) (2.5,3,3.5)",
            "long=-9223372036854775808,9223372036854775807": "-9223372036854775808 9223372036854775807",
            "ulong=18446744073709551615": "18446744073709551615",
            "float=0.1,16777216,3.4028235e38,-0,inf,nan": "0.1 16777216 3.4028235e+38 -0 inf nan",
            "double=0.30000000000000004,1e308": "0.30000000000000004 1e+308",
            "half=0.5,65504": "0.5 65504",
        }.items():
            with self.subTest(argument):
                self.assertEqual(self.values(argument), expected)

    def test_limit(self) -> None:
        self.assertEqual(self.values("uchar:100=range", "--limit 2"), "0 1 ... (98 more)")
        self.assertEqual(self.values("uchar:100=range", "--limit 0"), " ".join(map(str, range(100))))

    def test_random_values_fill_their_bounds_and_follow_the_seed(self) -> None:
        self.assertEqual(set(self.values("int:200=random:-2:2", "--limit 0").split()), {"-2", "-1", "0", "1"})
        halves = [float(text) for text in self.values("half:20000=random", "--limit 0").split()]
        self.assertTrue(0 <= min(halves) < 0.01 and 0.99 < max(halves) < 1)
        self.assertEqual(self.values("ulong=random"), self.values("ulong=random"))
        self.assertNotEqual(self.values("ulong=random"), self.values("ulong=random", "--seed 1"))

    def test_the_first_random_value_is_as_random_as_the_rest(self) -> None:
        firsts = [float(self.values("float:1=random", f"--seed {seed}")) for seed in range(20)]
        self.assertEqual({int(4 * first) for first in firsts}, {0, 1, 2, 3})

    def test_files(self) -> None:
        self.write("a:b=c.txt", "\ufeff1.5\t2\r\n\r\n  -3e2")
        self.assertEqual(self.values("float=text:a:b=c.txt"), "1.5 2 -300")
        self.write("data", struct.pack("4h", 1, 2, -3, 99))
        self.assertEqual(self.values("short3=raw:data"), "(1,2,-3)")

    def test_bad_values(self) -> None:
        self.write("commas", "1\n2,5\n")
        self.write("wide", "1 2".encode("utf-16"))
        self.write("empty", "")
        for argument, message in {
            "7": "does not start with a type",
            "int5=1": "does not start with a type",
            "int:0": "'0' is not a whole number",
            "int=1,,2": "'' is not a number",
            "int=1.5": "1.5 does not fit in int",
            "char=128": "128 does not fit in char",
            "ulong=-1": "-1 does not fit in ulong",
            "ulong=18446744073709551616": "does not fit in ulong",
            "float=1e39": "does not fit in float",
            "double=1e999": "does not fit in double",
            "uchar:257=range": "the range ends at 256",
            "int2=1,2,3": "3 numbers do not make whole elements of 2",
            "int:3=1,2": "the count is 3",
            "int=fill": "write fill:VALUE",
            "float=random:1:1.00000001": "LOW below HIGH",
            "float=text:commas": "commas, line 2: '2,5' is not a number",
            "float=text:wide": "not UTF-8",
            "float=text:empty": "there are no numbers",
            "int=raw:commas": "6 bytes do not make whole elements of 4",
        }.items():
            with self.subTest(argument):
                self.assertIn(message, self.echo(argument, status=2).stderr)


class Mistakes(RunTest):
    def test_arguments_that_do_not_suit_the_kernel(self) -> None:
        source = "kernel void k(global float *y, float a, local int *l) {}"
        for line, message in {
            "float float=1": "k(global float* y, float a, local int* l) takes 3 arguments, not 2",
            "float int=1 int:1": "argument 1 (float a): 'int=1' is of another type",
            "float float=1,2 int:1": "it takes 4 bytes",
            "float float int:1": "give its value",
            "float float=1 int=1": "local memory takes a count",
            "float float=1 int:1 --save 1=out": "no global buffer",
        }.items():
            with self.subTest(line):
                self.assertIn(message, self.run_source(source, f"-g 1 {line}", status=2).stderr)
        self.assertIn("the buffer holds int", self.run_source(source, "-g 1 int float=1 int:1").stderr)

    def test_bad_options(self) -> None:
        for line, message in {
            "": "--global",
            "-g 0": "'0' is not a whole number",
            "-g 1,024": "leading zero",
            "-g 1,1,1,1": "more than three dimensions",
            "-g 4294967296": "not a whole number",
            "-g 10 -l 4": "do not divide",
            "-g 2048 -l 2048": "more than 1024 work-items",
            "-g 1 -d 9": "--device takes",
            "-g 1 -p some": "--print takes",
        }.items():
            with self.subTest(line):
                self.refuses(2, message, "run", SAXPY, "float", "float", "float=1", *line.split())
        self.refuses(2, "requires groups of 16,16,1", "run", MATMUL, "-g", "8", "-l", "8")

    def test_bad_files(self) -> None:
        self.refuses(2, "name a .spv or .cl file", "run", "-g1")
        self.refuses(1, "absent.cl: No such file", "run", "-g1", "absent.cl")
        self.refuses(1, "Is a directory", "run", "-g1", ".")
        self.refuses(1, "cut.spv: ", "run", "-g1", self.write("cut.spv", MATMUL.read_bytes()[:202]))
        self.refuses(1, "bad.cl:2:", "run", "-g1", self.write("bad.cl", "\nkernel void k() { oops; }"))
        self.refuses(1, "has no kernel", "run", "-g1", self.write("none.cl", "int f(void) { return 1; }"))

    def test_the_drivers_refusal_is_passed_on(self) -> None:
        done = self.run_source("kernel void k(local int *l) {}", "-g 1 int:100000000", status=1)
        self.assertRegex(done.stderr, r"local memory.*\(ze\w+ gave 0x")

    def test_without_the_producer(self) -> None:
        self.env["PATH"] = str(self.folder)
        self.refuses(1, "OpenCL C needs clang-22", "run", "-g1", SAXPY)


if __name__ == "__main__":
    unittest.main()
