/* The core's numbers are stored as IEEE 754 binary16, but it rounds in its own way: ties go away from zero,
 * and a sum keeps six guard bits. Everything here is integer arithmetic that also holds where int has 16 bits.
 */
typedef uint16_t half;

#define HALF_SIGN 0x8000u
#define HALF_INFINITY 0x7C00u
#define HALF_NAN 0x7E00u
#define HALF_0_5 0x3800u
#define HALF_1_5 0x3E00u
#define HALF_BIAS 25 /* a half is significand * 2^(exponent - HALF_BIAS) */
#define GUARD_BITS 6

static half magnitude(half x) { return (half)(x & ~HALF_SIGN); }
static half negate(half x) { return (half)(x ^ HALF_SIGN); }
static bool is_nan(half x) { return magnitude(x) > HALF_INFINITY; }
static bool is_finite(half x) { return magnitude(x) < HALF_INFINITY; }
static int exponent_of(half x) { return magnitude(x) < 0x400u ? 1 : magnitude(x) >> 10; }
static uint32_t significand_of(half x) { return magnitude(x) < 0x400u ? magnitude(x) : (x & 0x3FFu) | 0x400u; }

/* Orders all numbers, with both zeros equal. */
static int rank(half x) { return x & HALF_SIGN ? -(int)magnitude(x) : (int)x; }
static bool less(half a, half b) { return !is_nan(a) && !is_nan(b) && rank(a) < rank(b); }
static bool at_most(half a, half b) { return !is_nan(a) && !is_nan(b) && rank(a) <= rank(b); }

static int bit_length(uint32_t n)
{
    int length = 0;
    for (int step = 16; step > 0; step /= 2) {
        if (n >> step) {
            n >>= step;
            length += step;
        }
    }
    return length + (int)n;
}

/* The half nearest to significand * 2^(exponent - HALF_BIAS). Zero comes out positive. */
static half rounded(bool negative, uint32_t significand, int exponent)
{
    int shift = bit_length(significand) - 11;
    if (shift < 1 - exponent) {
        shift = 1 - exponent; /* subnormal */
    }
    significand = shift > 0 ? ((significand >> (shift - 1)) + 1) >> 1 : significand << -shift;
    if (significand == 0) {
        return 0;
    }
    /* The leading bit, and any carry from rounding, add into the exponent field. */
    const uint32_t bits = ((uint32_t)(exponent + shift - 1) << 10) + significand;
    return (half)((negative ? HALF_SIGN : 0u) | (bits < HALF_INFINITY ? bits : HALF_INFINITY));
}

static half from_integer(uint32_t n) { return rounded(false, n, HALF_BIAS); }

static half multiply(half a, half b)
{
    const half sign = (half)((a ^ b) & HALF_SIGN);
    if (!is_finite(a) || !is_finite(b)) {
        const bool undefined = is_nan(a) || is_nan(b) || magnitude(a) == 0 || magnitude(b) == 0;
        return (half)(undefined ? HALF_NAN : sign | HALF_INFINITY);
    }
    return rounded(sign, significand_of(a) * significand_of(b), exponent_of(a) + exponent_of(b) - HALF_BIAS);
}

/* A term of a sum, with its guard bits. What falls below them is lost. */
static int32_t aligned(half x, int exponent)
{
    const int32_t size = (int32_t)((significand_of(x) << GUARD_BITS) >> (exponent - exponent_of(x)));
    return x & HALF_SIGN ? -size : size;
}

static half add(half a, half b)
{
    if (!is_finite(a) || !is_finite(b)) {
        if (is_nan(a) || is_nan(b) || a == negate(b)) {
            return HALF_NAN;
        }
        return is_finite(a) ? b : a;
    }
    const int exponent = exponent_of(magnitude(a) > magnitude(b) ? a : b);
    const int32_t sum = aligned(a, exponent) + aligned(b, exponent);
    const uint32_t size = (uint32_t)(sum < 0 ? -sum : sum);
    if (size >> (11 + GUARD_BITS)) {
        /* After a carry the core rounds twice: the guard bits first, then the extra bit. */
        return rounded(sum < 0, (size + (1u << (GUARD_BITS - 1))) >> GUARD_BITS, exponent);
    }
    return rounded(sum < 0, size, exponent - GUARD_BITS);
}

static half subtract(half a, half b) { return add(a, negate(b)); }

/* 1 / sqrt(s) by two Newton steps. The core has no division: roots and means both come from this. */
static half inverse_root(half s)
{
    const half halved = multiply(s, HALF_0_5);
    half root = (half)(0x59BAu - (s >> 1));
    for (int step = 0; step < 2; step++) {
        root = multiply(root, subtract(HALF_1_5, multiply(multiply(halved, root), root)));
    }
    return root;
}
