/* The type that the library is compiled for, and what the hardware does with it. */

#define SSE2 1
#define AVX2 2
#define AVX512 3
#define PTX 4
#define HAS_FMA (ISA != SSE2)
/* NVIDIA's approximating instructions are for floats. */
#define APPROXIMATES (ISA == PTX && BITS == 32)

/* A literal has the type `real`, as the build for floats passes -cl-single-precision-constant. */
#if BITS == 32
typedef float real;
typedef unsigned int word;
typedef int signed_word;
typedef unsigned long double_word;
#define BY_WIDTH(for_float, for_double) (for_float)
#else
typedef double real;
typedef unsigned long word;
typedef long signed_word;
typedef unsigned __int128 double_word;
#define BY_WIDTH(for_float, for_double) (for_double)
#endif
typedef real real2 __attribute__((ext_vector_type(2)));
typedef real real4 __attribute__((ext_vector_type(4)));

/* A number with about twice the precision: the sum of its parts, of which `low` is far the smaller. */
typedef struct {
    real high, low;
} wide;

#define FRACTION_BITS BY_WIDTH(23, 52)
#define BIAS BY_WIDTH(127, 1023)
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)
#define SIGN_BIT ((word)1 << (BITS - 1))
#define SMALLEST_NORMAL BY_WIDTH(0x1p-126, 0x1p-1022)
#define INFINITY ((real)__builtin_inff())
#define NAN ((real)__builtin_nanf(""))
/* From here on, all numbers are integers. */
#define INTEGRAL BY_WIDTH(0x1p23, 0x1p52)
/* Adding this rounds a smaller number to an integer, which is then in the sum's low bits. */
#define ROUNDER (1.5 * INTEGRAL)

#define fabs __builtin_elementwise_abs
#define copysign __builtin_elementwise_copysign
#define fmax __builtin_elementwise_maxnum
#define fmin __builtin_elementwise_minnum
#define max __builtin_elementwise_max
#define min __builtin_elementwise_min
#define exact_sqrt __builtin_elementwise_sqrt

#if ISA == PTX
#define NVVM(name) __asm__("llvm.nvvm." name)
float approximate_exp2(float x) NVVM("ex2.approx.f32");
float approximate_normal_exp2(float x) NVVM("ex2.approx.ftz.f32");
float approximate_log2(float x) NVVM("lg2.approx.f");
float approximate_sin(float x) NVVM("sin.approx.ftz.f");
float approximate_cos(float x) NVVM("cos.approx.ftz.f");
float approximate_sqrt(float x) NVVM("sqrt.approx.f");
float approximate_reciprocal(float x) NVVM("rcp.approx.ftz.f");
float saturate(float x) NVVM("saturate.f");
float approximate_quotient(float x, float y) NVVM("div.full");
#endif

/* The build options of these names. sl_link_builtins defines them. */
extern global const bool exact_divide_sqrt, flush_denormals;
#define FLUSHES ((ISA != PTX || BITS == 32) && flush_denormals)

static word bits_of(real x) {
    return __builtin_astype(x, word);
}

static real from_bits(word bits) {
    return __builtin_astype(bits, real);
}

/* Unlike `?:`, this never becomes a branch. */
static real pick(bool condition, real if_true, real if_false) {
    return condition ? if_true : if_false;
}

static bool is_nan(real x) {
    return x != x;
}

static bool has_sign(real x) {
    return (signed_word)bits_of(x) < 0;
}

/* Negates `x` if the top bit of `sign` is set. */
static real flip(real x, word sign) {
    return from_bits(bits_of(x) ^ (sign & SIGN_BIT));
}

/* These keep a NaN in `x`, and are one instruction on x86. */
static real at_most(real x, real limit) {
    return pick(x > limit, limit, x);
}

static real at_least(real x, real limit) {
    return pick(x < limit, limit, x);
}

static real within(real x, real limit) {
    return at_most(at_least(x, -limit), limit);
}

static real mad(real a, real b, real c) {
    return HAS_FMA ? __builtin_elementwise_fma(a, b, c) : a * b + c;
}

/* a / b to about half an ULP, where all three are finite and b and 1 / b are normal. An exact division is a long
 * subroutine on the GPU. */
static real quotient(real a, real b) {
#if APPROXIMATES
    real inverse = approximate_reciprocal(b);
    real estimate = a * inverse;
    return mad(mad(-b, estimate, a), inverse, estimate);
#else
    return a / b;
#endif
}

/* Tables of this kind end up as constants in the code. */
#define TABLE static constant real
#define POLYNOMIAL(x, terms) polynomial(x, terms, sizeof(terms) / sizeof(real))

__attribute__((always_inline)) static real polynomial(real x, constant real *terms, int count) {
    real sum = terms[count - 1];
#pragma unroll
    for (int i = count - 2; i >= 0; i--)
        sum = mad(sum, x, terms[i]);
    return sum;
}
