/* Logarithms and powers to the base 2, in place and within a few roundings. Each is one long
 * chain of operations, so four vectors go side by side. */
#define CHAINS 4
#define EACH_CHAIN UNROLL for (int v = 0; v < CHAINS; v++)

/* Adding this rounds a number to a whole one, and leaves that, biased, in the lowest bits. */
#define EXPONENT_SHIFT (0x1p52 + 1023)
#define LN_2 0.6931471805599453

/* For normal x > 0. Write x = 2^e f with f within a factor of sqrt 2 of 1. Then
 * ln f = 2 (s + s^3 / 3 + s^5 / 5 + ...) with s = (f - 1) / (f + 1). As s^2 < 0.0295, what
 * follows the first ten terms is below 2^-55 of them. The logarithm of 1 is exactly 0. */
INLINE void take_logarithms(doubles *x) {
    doubles shift = d_splat(EXPONENT_SHIFT), one = d_splat(1), s[CHAINS], series[CHAINS];
    EACH_CHAIN {
        doubles e = d_sub(d_exponent_bits(d_mul(x[v], d_splat(1.4142135623730951))), shift);
        doubles f = d_mul(x[v], d_as_exponent(d_sub(shift, e)));
        x[v] = e, s[v] = d_div(d_sub(f, one), d_add(f, one)), series[v] = d_splat(2 / LN_2 / 19);
    }
    UNROLL for (int odd = 17; odd > 0; odd -= 2)
        EACH_CHAIN series[v] = d_mad(series[v], d_mul(s[v], s[v]), d_splat(2 / LN_2 / odd));
    EACH_CHAIN x[v] = d_mad(series[v], s[v], x[v]);
}

/* For y < 1023; from -1023 down, the power is 0. Write y = e + z / ln 2 with a whole e and
 * |z| < 0.347. Taylor's series for exp z then errs by less than 2^-52 after z^12. */
INLINE void take_powers(doubles *y) {
    static const double factorials[] = {1,    1,     2,      6,       24,       120,      720,
                                        5040, 40320, 362880, 3628800, 39916800, 479001600};
    doubles shift = d_splat(EXPONENT_SHIFT), z[CHAINS], series[CHAINS];
    EACH_CHAIN {
        doubles bounded = d_max(y[v], d_splat(-1023)), e = d_add(bounded, shift);
        z[v] = d_mul(d_sub(bounded, d_sub(e, shift)), d_splat(LN_2));
        y[v] = d_as_exponent(e), series[v] = d_splat(1 / factorials[12]);
    }
    UNROLL for (int i = 11; i >= 0; i--)
        EACH_CHAIN series[v] = d_mad(series[v], z[v], d_splat(1 / factorials[i]));
    EACH_CHAIN y[v] = d_mul(y[v], series[v]);
}
