"""The examples that need large tool chains, which `make test-examples` installs. Each checks its own results."""

import os
import unittest
from pathlib import Path

from user import BUILD, ROOT, UserTest

EXAMPLES = ROOT / "examples"
SAXPY = BUILD / "examples/saxpy.spv"


class Examples(UserTest):
    def is_right(self, times: int, *words: str | Path) -> None:
        self.env.setdefault("OCL_ICD_VENDORS", str(self.folder))
        self.assertEqual(self.sealevel("exec", *words).stdout.count("is right"), times)

    def test_python(self) -> None:
        self.is_right(1, ROOT / ".deps/pyopencl/bin/python", EXAMPLES / "collatz.py")

    def test_sycl_through_both_apis(self) -> None:
        self.is_right(2, BUILD / "sycl/examples/dot")

    def test_go(self) -> None:
        self.is_right(1, "go", "run", EXAMPLES / "halves.go", SAXPY)

    @unittest.skipUnless("lwjgl" in os.environ.get("CLASSPATH", ""), "put LWJGL 3's jars on the CLASSPATH")
    def test_java_alone_and_beside_another_platform(self) -> None:
        self.env["CLASSPATH"] = os.environ["CLASSPATH"]
        for vendors in (self.folder, BUILD / "lib/libcl_other_platform.so"):
            self.env["OCL_ICD_VENDORS"] = str(vendors)
            self.is_right(1, "java", EXAMPLES / "Saxpy.java", SAXPY)


if __name__ == "__main__":
    unittest.main()
