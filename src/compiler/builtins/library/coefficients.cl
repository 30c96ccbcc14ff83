/* Constants and polynomials, lowest power first. Each polynomial is a minimax fit, weighted by its share of the final
 * result, with as few terms as keep its own error under an ULP. */

#if BITS == 32
/* Each is the nearest number, and what that leaves. */
#define PI ((wide){0x1.921fb6p+1, -0x1.777a5cp-24})
#define LN2 ((wide){0x1.62e43p-1, -0x1.05c61p-29})
#define LOG2_E ((wide){0x1.715476p+0, 0x1.4ae0cp-26})
#define LOG10_E ((wide){0x1.bcb7b2p-2, -0x1.5b235ep-27})
#define TWO_THIRDS ((wide){0x1.555556p-1, -0x1.555556p-26})
#define LOG_ROOT_2PI ((wide){0x1.d67f1cp-1, 0x1.0c97d6p-26})
/* The first part is short, so that its product with an exponent is exact. */
#define SHORT_LN2 ((wide){0x1.62e4p-1, 0x1.7f7d1cp-20})
#define SHORT_LOG10_2 ((wide){0x1.344p-2, 0x1.3509f8p-18})
/* Parts that add up to pi / 2. Without FMA they are short, so that their products are exact. */
TABLE half_pi_parts[] = {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50};
TABLE short_half_pi_parts[] = {0x1.922p+0, -0x1.2afp-18, 0x1.0b48p-34, -0x1.ee59dap-50};
/* The bits of 2 / pi, after one word for its integer part. */
static global const word two_over_pi[] = {0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1,
                                          0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab};
/* (e^r - 1 - r) / r^2 for |r| < 0.35 */
TABLE exp_terms[] = {0x1.fffffep-2, 0x1.5554aap-3, 0x1.55568p-5, 0x1.122ceep-7, 0x1.6beb18p-10};
/* (2^r - 1) / r for |r| <= 0.5 */
TABLE exp2_terms[] = {0x1.62e43p-1, 0x1.ebfbdcp-3, 0x1.c6aee8p-5, 0x1.3b2d4ep-7, 0x1.5f3e5p-10, 0x1.41fbacp-13};
/* (10^r - 1) / r for |r| < 0.152 */
TABLE exp10_terms[] = {0x1.26bb1cp+1, 0x1.53524ap+1, 0x1.046f5ep+1, 0x1.2bd9fp+0, 0x1.158b18p-1, 0x1.a684a4p-3};
/* (sinh x - x) / x^3 in x^2, up to 1 */
TABLE sinh_terms[] = {0x1.55559ap-3, 0x1.10f6ep-7, 0x1.ab5856p-13};
/* (log(1 + f) - f + f^2 / 2) / f^3 for f from -0.293 to 0.415 */
TABLE log_terms[] = {0x1.5556dap-2, -0x1.000384p-2, 0x1.98d7c2p-3, -0x1.53812cp-3,
                     0x1.317564p-3, -0x1.243cdep-3, 0x1.647344p-4};
/* (2 atanh s - 2 s - 2 s^3 / 3) / s^5 in s^2, for |s| < 0.172 */
TABLE wide_log_terms[] = {0x1.999ap-2, 0x1.245278p-2, 0x1.dfa31ap-3};
/* (sin r - r) / r^3 in r^2, for |r| < 0.79 */
TABLE sin_terms[] = {-0x1.555546p-3, 0x1.110726p-7, -0x1.993a6ep-13};
/* (cos r - 1 + r^2 / 2) / r^4 in r^2, for |r| < 0.79 */
TABLE cos_terms[] = {0x1.55554ap-5, -0x1.6c0c4ep-10, 0x1.99f03ep-16};
/* (asin x - x) / x^3 in x^2, up to 0.25 */
TABLE asin_terms[] = {0x1.5555cap-3, 0x1.33014cp-4, 0x1.748c86p-5, 0x1.8ba11ap-6, 0x1.59dbccp-5};
/* (atan x - x) / x^3 in x^2, up to 1 */
TABLE atan_terms[] = {-0x1.5554dcp-2, 0x1.9978f4p-3, -0x1.230ae6p-3, 0x1.b4e18cp-4,
                      -0x1.355796p-4, 0x1.620008p-5, -0x1.0c2ee6p-6, 0x1.7ed81p-9};
/* erf(x) / x - 1 in x^2, up to 1 */
TABLE erf_terms[] = {0x1.06eba8p-3, -0x1.81273ep-2,  0x1.ce2d2p-4,  -0x1.b7fbb4p-6,
                     0x1.5419f4p-8, -0x1.a485ecp-11, 0x1.4ae4d2p-14};
/* log erfc(1 + t) for t from 0 to 3, weighted by erfc */
TABLE erf_tail_terms[] = {-0x1.d97fc2p+0, -0x1.51c916p+1, -0x1.afc87ap-1,
                          -0x1.4d5a3ap-5, 0x1.1a2cap-7,   -0x1.020e38p-10};
/* (x + 3) erfc(x) e^(x^2) in (x - 3) / (x + 3), for x from 0 to 10.1 */
TABLE erfc_terms[] = {0x1.12f21ep+0,  -0x1.c44c48p-1,  0x1.2e3268p-1, -0x1.3deadp-2,   0x1.e99734p-4,
                      -0x1.b7bd62p-6, -0x1.41579cp-10, 0x1.93b5a8p-9, -0x1.fbe514p-12, -0x1.55c758p-12};
/* (1 / gamma(1 + r) - 1) / r for |r| <= 0.5 */
TABLE gamma_terms[] = {0x1.2788dp-1,  -0x1.4fcf42p-1, -0x1.5817bep-5, 0x1.5512e8p-3,
                       -0x1.598a7p-5, -0x1.3bd876p-7, 0x1.d1d534p-8,  -0x1.1c929cp-10};
/* x (lgamma x - (x - 1/2) log x + x - log(2 pi) / 2) in 1 / x^2, for x from 10 */
TABLE stirling_terms[] = {0x1.55554ep-4, -0x1.6acc94p-9};
#else
/* Each is the nearest number, and what that leaves. */
#define PI ((wide){0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53})
#define LN2 ((wide){0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56})
#define LOG2_E ((wide){0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56})
#define LOG10_E ((wide){0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57})
#define TWO_THIRDS ((wide){0x1.5555555555555p-1, 0x1.5555555555555p-55})
#define LOG_ROOT_2PI ((wide){0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55})
/* The first part is short, so that its product with an exponent is exact. */
#define SHORT_LN2 ((wide){0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43})
#define SHORT_LOG10_2 ((wide){0x1.34413509f8p-2, -0x1.80433b83b532ap-44})
/* Parts that add up to pi / 2. Without FMA they are short, so that their products are exact. */
TABLE half_pi_parts[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
TABLE short_half_pi_parts[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
/* The bits of 2 / pi, after one word for its integer part. */
static global const word two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
/* (e^r - 1 - r) / r^2 for |r| < 0.35 */
TABLE exp_terms[] = {0x1.0000000000005p-1,  0x1.5555555555538p-3,  0x1.5555555551e9dp-5,  0x1.11111111193eep-7,
                     0x1.6c16c17ffdbf2p-10, 0x1.a01a0174d1362p-13, 0x1.a019a3d629435p-16, 0x1.71de858a275fcp-19,
                     0x1.28a59bc81df2dp-22, 0x1.ae74f18d1ca8bp-26};
/* (2^r - 1) / r for |r| <= 0.5 */
TABLE exp2_terms[] = {0x1.62e42fefa39efp-1,  0x1.ebfbdff82c5a4p-3,  0x1.c6b08d7049fe9p-5,  0x1.3b2ab6fba0114p-7,
                      0x1.5d87fe78cd558p-10, 0x1.4309130ed9a16p-13, 0x1.ffcbfba9d4058p-17, 0x1.62bfc79bbd6bap-20,
                      0x1.b5267c5be3f87p-24, 0x1.e61b51a4a1da6p-28, 0x1.e79c51184ed61p-32};
/* (10^r - 1) / r for |r| < 0.152 */
TABLE exp10_terms[] = {0x1.26bb1bbb55516p+1, 0x1.53524c73cea79p+1,  0x1.0470591de2c1dp+1, 0x1.2bd7609fd4928p+0,
                       0x1.1429ffd1f610fp-1, 0x1.a7ed70a3b209p-3,   0x1.16e4df5e3cb9cp-4, 0x1.41165b1471b28p-6,
                       0x1.4898bdd158f53p-8, 0x1.2f788570ecfd8p-10, 0x1.f99012721f7f8p-13};
/* (sinh x - x) / x^3 in x^2, up to 1 */
TABLE sinh_terms[] = {0x1.5555555555556p-3,  0x1.11111111110a1p-7,  0x1.a01a01a0291f7p-13, 0x1.71de3a45f750fp-19,
                      0x1.ae6467666d43ap-26, 0x1.611a3a2985d49p-33, 0x1.b4cf76581fd17p-41};
/* (2 atanh s - 2 s) / s^3 in s^2, for |s| < 0.172 */
TABLE log_terms[] = {0x1.5555555555593p-1, 0x1.999999997fb3dp-2, 0x1.249249421715ap-2, 0x1.c71c51e85bc3fp-3,
                     0x1.7466461a08dbdp-3, 0x1.39a0f6b442c57p-3, 0x1.2f0d7eef4a84dp-3};
/* (2 atanh s - 2 s - 2 s^3 / 3) / s^5 in s^2, for |s| < 0.172 */
TABLE wide_log_terms[] = {0x1.9999999999b33p-2, 0x1.2492492457829p-2, 0x1.c71c722ddff08p-3, 0x1.745ce9b801784p-3,
                          0x1.3b1ef42636de9p-3, 0x1.0f7f2625ace72p-3, 0x1.0e49fce8d60ap-3};
/* (sin r - r) / r^3 in r^2, for |r| < 0.79 */
TABLE sin_terms[] = {-0x1.5555555555548p-3, 0x1.111111110f707p-7,   -0x1.a01a019be12fbp-13,
                     0x1.71de354c2b1a7p-19, -0x1.ae5e430833002p-26, 0x1.5d88823992f49p-33};
/* (cos r - 1 + r^2 / 2) / r^4 in r^2, for |r| < 0.79 */
TABLE cos_terms[] = {0x1.555555555554bp-5,   -0x1.6c16c16c14feap-10, 0x1.a01a019c88a97p-16,
                     -0x1.27e4f7eb2fe7fp-22, 0x1.1ee9d653a8e9p-29,   -0x1.8fa31ad83f50ep-37};
/* (asin x - x) / x^3 in x^2, up to 0.25 */
TABLE asin_terms[] = {0x1.5555555555387p-3, 0x1.333333336f90cp-4, 0x1.6db6db41ceaebp-5,  0x1.f1c72c6ed3b33p-6,
                      0x1.6e89ef592598bp-6, 0x1.1c6c2979248a9p-6, 0x1.c6f85eefcfbdcp-7,  0x1.8ee55db892d28p-7,
                      0x1.aaae0ae93edeap-8, 0x1.40b5658e50d75p-6, -0x1.0af9e1f6f6729p-6, 0x1.05cff0332820ap-5};
/* (atan x - x) / x^3 in x^2, up to 1 */
TABLE atan_terms[] = {-0x1.555555555544cp-2,  0x1.99999999840f5p-3,  -0x1.2492491fa1d47p-3, 0x1.c71c709e0eab6p-4,
                      -0x1.745d02305b603p-4,  0x1.3b12b2e20eca6p-4,  -0x1.11089cd0e2d5dp-4, 0x1.e178151d42c22p-5,
                      -0x1.ad32b1df91a1ap-5,  0x1.7ee3dc5ac6244p-5,  -0x1.4f44e50ec7fb8p-5, 0x1.17156cfec99a9p-5,
                      -0x1.a7257711dc20bp-6,  0x1.162af9f07c306p-6,  -0x1.2cf56d3e99352p-7, 0x1.f9683bbdb0535p-9,
                      -0x1.3126b7e1548cbp-10, 0x1.d3b463e43f59fp-13, -0x1.53dffa3b5d657p-16};
/* erf(x) / x - 1 in x^2, up to 1 */
TABLE erf_terms[] = {0x1.06eba8214db68p-3,  -0x1.812746b0379c2p-2,  0x1.ce2f21a041014p-4,  -0x1.b82ce31206203p-6,
                     0x1.565bccfa995a1p-8,  -0x1.c02db072d16dcp-11, 0x1.f9a2bf717593ap-14, -0x1.f4ca947c78de2p-17,
                     0x1.b9827a4db035dp-20, -0x1.5c16dfd0ee631p-23, 0x1.d7848677431e7p-27, -0x1.acdfeaec8d9fp-31};
/* log erfc(1 + t) for t from 0 to 5, weighted by erfc */
TABLE erf_tail_terms[] = {-0x1.d97fbf27aa2a2p+0,  -0x1.51c9b0006c18bp+1,  -0x1.afabc11a328efp-1,  -0x1.5477f08fdb7e4p-5,
                          0x1.48c9d1db8a03cp-7,   -0x1.033f30c676d27p-9,  0x1.f1a5de0b5b564p-13,  0x1.ba1203037cbdfp-16,
                          -0x1.ca08d01e71018p-16, 0x1.493caf28e2a44p-17,  -0x1.3114e4fba0497p-19, 0x1.4b012fb477aa6p-22,
                          0x1.7d5af82fbeb76p-29,  -0x1.a3fc485ca54bcp-27, 0x1.897cbe5307d8p-29,   -0x1.61707acc02e6p-32,
                          0x1.0aa6960ab5e73p-36};
/* (x + 3) erfc(x) e^(x^2) in (x - 3) / (x + 3), for x from 0 to 27.3 */
TABLE erfc_terms[] = {0x1.12f21ddd9f5e2p+0,   -0x1.c44c471baa369p-1,  0x1.2e326945de27ep-1,  -0x1.3deb21415e6edp-2,
                      0x1.e995f11b1d5cfp-4,   -0x1.b78993d57db83p-6,  -0x1.3dd3e73188e8p-10, 0x1.8dae39a03f399p-9,
                      -0x1.1f78de9b2853ap-11, -0x1.2238dd11b8629p-12, 0x1.c324bbd02e741p-14, 0x1.fdf5bed701869p-16,
                      -0x1.251440f36d44ep-16, -0x1.3e458ca20d4d9p-18, 0x1.72b60e402668cp-19, 0x1.08a72475a9da3p-20,
                      -0x1.b223fde68302fp-22, -0x1.d2807028ee884p-23, 0x1.8033fde9efa4p-25,  0x1.4884566b76cf1p-25,
                      -0x1.1012e31f7b7bcp-29, -0x1.ce321b4ef029bp-29};
/* (1 / gamma(1 + r) - 1) / r for |r| <= 0.5 */
TABLE gamma_terms[] = {0x1.2788cfc6fb619p-1,   -0x1.4fcf4026afa29p-1, -0x1.5815e8fa2782bp-5,  0x1.5512320b4365bp-3,
                       -0x1.59af103c13e5fp-5,  -0x1.3b4af28312ef9p-7, 0x1.d919c50f6842p-8,    -0x1.31711397e585bp-10,
                       -0x1.c364daa01aa0ep-13, 0x1.0c8ab1d13f88bp-13, -0x1.51d5499a62fa9p-16, -0x1.50382fee25155p-20,
                       0x1.316d5a43f6af8p-20,  -0x1.aec7b3678dc09p-23};
/* x (lgamma x - (x - 1/2) log x + x - log(2 pi) / 2) in 1 / x^2, for x from 10 */
TABLE stirling_terms[] = {0x1.55555555554cfp-4, -0x1.6c16c163db92ap-9, 0x1.a019b914103dep-11, -0x1.37d208bdb7ea1p-11,
                          0x1.9f3a2b3d6b85dp-11};
#endif
