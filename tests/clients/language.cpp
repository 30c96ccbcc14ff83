// What kernels can hold, other than operations of groups.
#include "check.hpp"

#include <cmath>
#include <complex>
#include <cstring>
#include <sycl/ext/intel/math.hpp>

struct weights {
    float scale;
    bool negate;
    long terms[2];
};

constexpr sycl::specialization_id<int> step_id(1);
constexpr sycl::specialization_id<weights> weights_id(weights{1, false, {0, 0}});

namespace {

constexpr int n = 512;

template <typename T, sycl::memory_order order = sycl::memory_order::relaxed>
using atomic = sycl::atomic_ref<T, order, sycl::memory_scope::device>;

template <typename T> void atomics_of(sycl::queue &queue) {
    auto values = shared<T>(queue, 6, 100);
    queue.parallel_for(n, [value = values.data()](size_t i) {
        atomic<T>(value[0]).fetch_add(2);
        atomic<T, sycl::memory_order::acq_rel>(value[1]).fetch_sub(1);
        atomic<T>(value[2]).fetch_max(i);
        atomic<T>(value[3]).fetch_min(T(i) - 3);
        atomic<T, sycl::memory_order::seq_cst> guarded(value[4]);
        for (T seen = guarded.load(); !guarded.compare_exchange_weak(seen, seen + 3);) {
        }
        atomic<T>(value[5]).exchange(8);
    });
    queue.wait();
    const T expected[] = {100 + 2 * n, 100 - n, n - 1, -3, 100 + 3 * n, 8};
    CHECK(holds(values, [&](int i) { return expected[i]; }));
}

void atomics(sycl::queue &queue) {
    atomics_of<int>(queue);
    atomics_of<long>(queue);
    atomics_of<float>(queue);
    atomics_of<double>(queue);
}

void specialization_constants(sycl::queue &queue) {
    auto results = shared<float>(queue, 3);
    for (int round = 0; round < 3; round++) {
        queue.submit([&](sycl::handler &handler) {
            if (round > 0)
                handler.set_specialization_constant<step_id>(10 * round);
            if (round > 1)
                handler.set_specialization_constant<weights_id>({0.5f, true, {3, 4}});
            handler.single_task([result = &results[round]](sycl::kernel_handler kernel) {
                weights w = kernel.get_specialization_constant<weights_id>();
                float sum = w.scale * kernel.get_specialization_constant<step_id>() + w.terms[0] * w.terms[1];
                *result = w.negate ? -sum : sum;
            });
        });
    }
    queue.wait();
    CHECK(results[0] == 1 && results[1] == 10 && results[2] == -22);
}

// While the device is busy, DPC++ frees what holds the constant of a launch before it has submitted that launch.
void constants_in_batches(sycl::queue &queue) {
    constexpr int rounds = 1 << 18;
    auto sums = shared<int>(queue, 8);
    for (int &sum : sums)
        queue.submit([&](sycl::handler &handler) {
            handler.set_specialization_constant<step_id>(5);
            handler.single_task([out = static_cast<volatile int *>(&sum)](sycl::kernel_handler kernel) {
                for (int i = 0; i < rounds; i++)
                    *out += kernel.get_specialization_constant<step_id>();
            });
        });
    queue.wait();
    CHECK(holds(sums, [](size_t) { return 5 * rounds; }));
}

template <typename T> void narrow_floats_of(sycl::queue &queue) {
    auto values = shared<T>(queue, n);
    auto formula = [](int i) { return T(T(i * 0.37f) * T(1.5f)) / T(0.25f); };
    queue.parallel_for(n, [=, value = values.data()](size_t i) { value[i] = formula(i); }).wait();
    for (int i = 0; i < n; i++) // The device may round once where the host rounds twice.
        CHECK(std::abs(float(values[i]) - float(formula(i))) <= float(formula(i)) / (sizeof(T) * 64));
}

void half_and_bfloat16(sycl::queue &queue) {
    using sycl::ext::oneapi::bfloat16;
    narrow_floats_of<sycl::half>(queue);
    narrow_floats_of<bfloat16>(queue);
    auto floats = shared<float>(queue, 4);
    auto bits = shared<uint16_t>(queue, 4);
    const uint32_t ties_and_ends[] = {0x3f808000, 0x3f818000, 0x3f808001, 0x7f7fffff};
    std::memcpy(floats.data(), ties_and_ends, sizeof ties_and_ends);
    queue.single_task([in = floats.data(), out = bits.data()] {
        auto narrow = sycl::float4(in[0], in[1], in[2], in[3]).convert<bfloat16>();
        for (int i = 0; i < 4; i++)
            out[i] = sycl::bit_cast<uint16_t>(narrow[i]);
    });
    queue.wait();
    CHECK(bits[0] == 0x3f80 && bits[1] == 0x3f82 && bits[2] == 0x3f81 && bits[3] == 0x7f80);
}

template <typename T> std::array<T, 24> library_results(T x) {
    std::complex<T> z = std::exp(std::complex<T>(x, 1)) / std::sqrt(std::complex<T>(1, x));
    int exponent;
    return {std::sin(x),        std::cos(x),         std::tan(x),        std::exp(x),      std::log(x),
            std::tanh(x),       std::atan2(x, T(2)), std::pow(x, x),     std::sinh(x),     std::cosh(x),
            std::asin(x),       std::acos(x),        std::atan(x),       std::cbrt(x),     std::erf(x),
            std::log10(x),      std::exp2(x),        std::fmod(T(5), x), std::ldexp(x, 3), std::frexp(x, &exponent),
            std::round(10 * x), sycl::hypot(x, x),   z.real(),           z.imag()};
}

template <typename T> void maths_of(sycl::queue &queue, T tolerance) {
    auto results = shared<std::array<T, 24>>(queue, 16);
    queue.parallel_for(16, [result = results.data()](size_t i) { result[i] = library_results<T>((i + 1) / T(16.5)); });
    queue.wait();
    for (int i = 0; i < 16; i++) {
        std::array<T, 24> expected = library_results<T>((i + 1) / T(16.5));
        for (size_t j = 0; j < expected.size(); j++)
            CHECK(std::abs(results[i][j] - expected[j]) <= tolerance * std::max<T>(1, std::abs(expected[j])));
    }
}

void maths_of_the_standard_library(sycl::queue &queue) {
    maths_of<float>(queue, 1e-5f);
    maths_of<double>(queue, 1e-13);
}

void intel_maths(sycl::queue &queue) {
    auto values = shared<float>(queue, 3, 0.75f);
    queue.single_task([value = values.data()] {
        value[0] = sycl::ext::intel::math::saturate(2 * value[0]);
        value[1] = sycl::ext::intel::math::float2int_ru(value[1]);
        value[2] = sycl::ext::intel::math::rint(10 * value[2]);
    });
    queue.wait();
    CHECK(values[0] == 1 && values[1] == 1 && values[2] == 8);
}

void vectors_and_arrays(sycl::queue &queue) {
    auto results = shared<sycl::int4>(queue, n);
    queue.parallel_for(n, [result = results.data()](size_t i) {
        sycl::marray<short, 5> counts(0);
        for (size_t rest = i; rest; rest /= 5)
            counts[rest % 5]++;
        sycl::float4 v(i, -0.5f, 2.5f, counts[1]);
        result[i] = sycl::float4(v.swizzle<3, 2, 1, 0>()).convert<int, sycl::rounding_mode::rtn>();
    });
    queue.wait();
    for (int i = 0; i < n; i++) {
        int ones = (i % 5 == 1) + (i / 5 % 5 == 1) + (i / 25 % 5 == 1) + (i / 125 == 1);
        CHECK(sycl::all(results[i] == sycl::int4(ones, 2, -1, i)));
    }
}

class bundled;

void bundles_compile_and_link(sycl::queue &queue) {
    auto input =
        sycl::get_kernel_bundle<sycl::bundle_state::input>(queue.get_context(), {sycl::get_kernel_id<bundled>()});
    input.set_specialization_constant<step_id>(33);
    auto executable = sycl::link(sycl::compile(input));
    auto results = shared<int>(queue, 1);
    queue.submit([&](sycl::handler &handler) {
        handler.use_kernel_bundle(executable);
        handler.single_task<bundled>([result = results.data()](sycl::kernel_handler kernel) {
            *result = kernel.get_specialization_constant<step_id>();
        });
    });
    queue.wait();
    CHECK(results[0] == 33);
}

} // namespace

int main(int argc, char **argv) {
    return run_tests(argc, argv,
                     {TEST(atomics), TEST(specialization_constants), TEST(constants_in_batches),
                      TEST(half_and_bfloat16), TEST(maths_of_the_standard_library), TEST(intel_maths),
                      TEST(vectors_and_arrays), TEST(bundles_compile_and_link)});
}
