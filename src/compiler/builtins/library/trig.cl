/* Sine, cosine and tangent: x = n pi / 2 + r, with |r| at most about pi / 4. */

typedef struct {
    real rest;
    word quarters; /* Only the two low bits of n count. */
} angle;

/* Below this, subtracting the parts of pi / 2 one by one is accurate. */
#define NEAR_LIMIT (HAS_FMA ? BY_WIDTH(0x1p17, 0x1p32) : BY_WIDTH(0x1.8p10, 0x1.8p20))

static angle reduce_near(real x) {
    real rounded = mad(x, 0.63661977236758134308, ROUNDER);
    real n = rounded - ROUNDER;
    if (HAS_FMA)
        return (angle){mad(n, -half_pi_parts[2], mad(n, -half_pi_parts[1], mad(n, -half_pi_parts[0], x))),
                       bits_of(rounded)};
    wide rest = exact_sum(x - n * short_half_pi_parts[0], -n * short_half_pi_parts[1]);
    return (angle){(rest.high - n * short_half_pi_parts[2]) + (rest.low - n * short_half_pi_parts[3]),
                   bits_of(rounded)};
}

/* The word that starts `shift` bits into the first of two. */
static word shifted_word(global const word *words, unsigned shift) {
    return words[0] << shift | words[1] >> 1 >> (BITS - 1 - shift);
}

static word high_product(word a, word b) {
    return (word)((double_word)a * b >> BITS);
}

/* Payne and Hanek's reduction: x is an integer times a power of two, so only three words of 2 / pi matter. Earlier bits
 * add whole turns, and later ones too little. The product is in fixed point, with two bits before the point. */
static angle reduce_far(real x) {
    word integer = (bits_of(x) & FRACTION_MASK) + FRACTION_MASK + 1;
    unsigned position = (unsigned)(bits_of(x) >> FRACTION_BITS) - BIAS - FRACTION_BITS - 2 + BITS;
    global const word *words = two_over_pi + position / BITS;
    unsigned shift = position % BITS;
    word middle = shifted_word(words + 1, shift);
    word low = integer * middle + high_product(integer, shifted_word(words + 2, shift));
    word high = integer * shifted_word(words, shift) + high_product(integer, middle) + (low < integer * middle);
    high += low >> (BITS - 1); /* From here on, `low` is signed. */
    word quarters = (high + (SIGN_BIT >> 2)) >> (BITS - 2);
    signed_word rest = high - (quarters << (BITS - 2));
    real first = rest;
    real second = mad((signed_word)low, BY_WIDTH(0x1p-32, 0x1p-64), rest - (signed_word)first);
    wide radians = wide_product(PI, ordered_sum(first, second));
    return (angle){(radians.high + radians.low) * BY_WIDTH(0x1p-31, 0x1p-63), quarters};
}

/* x is not negative. */
static angle reduce_angle(real x) {
    angle near = reduce_near(x);
    if (__builtin_expect(x > NEAR_LIMIT & x < INFINITY, false))
        return reduce_far(x);
    return near;
}

/* x is not negative, and in half turns. All but the last step are exact. */
static angle reduce_half_turns(real x) {
    x = mad(-2, rint(0.5 * x), x);
    real rounded = mad(x, 2, ROUNDER);
    return (angle){rounded_product(PI, mad(rounded - ROUNDER, -0.5, x)), bits_of(rounded)};
}

static real2 sine_and_cosine(angle x) {
    real square = x.rest * x.rest;
    real sine = mad(x.rest * square, POLYNOMIAL(square, sin_terms), x.rest);
    real cosine = mad(mad(POLYNOMIAL(square, cos_terms), square, -0.5), square, 1);
    bool swaps = x.quarters & 1;
    return (real2){flip(pick(swaps, cosine, sine), x.quarters << (BITS - 2)),
                   flip(pick(swaps, sine, cosine), (x.quarters + 1) << (BITS - 2))};
}

real2 sincos(real x) {
    real2 both = sine_and_cosine(reduce_angle(fabs(x)));
    return (real2){flip(both.x, bits_of(x)), both.y};
}

real sin(real x) {
    return sincos(x).x;
}

real cos(real x) {
    return sincos(x).y;
}

real tan(real x) {
    real2 both = sine_and_cosine(reduce_angle(fabs(x)));
    return flip(quotient(both.x, both.y), bits_of(x));
}

/* Adding zero makes every zero positive, as OpenCL asks for a positive x. */
static real2 sincospi(real x) {
    real2 both = sine_and_cosine(reduce_half_turns(fabs(x)));
    return (real2){flip(both.x + 0, bits_of(x)), both.y + 0};
}

real sinpi(real x) {
    return sincospi(x).x;
}

real cospi(real x) {
    return sincospi(x).y;
}

real tanpi(real x) {
    real2 both = sincospi(x);
    return both.x / both.y;
}
