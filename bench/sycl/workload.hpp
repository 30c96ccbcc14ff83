// What the SYCL workloads share. A program runs those that its arguments name, or all, on the default device, and
// prints for each its name, the best time of one step in seconds, and whether its result is right.
#pragma once

#include <sycl/sycl.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string_view>
#include <vector>

struct outcome {
    double seconds;
    bool right;
};

struct workload {
    std::string_view name;
    outcome (*run)(sycl::queue &);
};

template <typename T> using shared_vector = std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::shared>>;

template <typename T> shared_vector<T> shared(sycl::queue &queue, size_t count) {
    return shared_vector<T>(count, typename shared_vector<T>::allocator_type(queue));
}

inline std::mt19937 generator(1);

inline float uniform(float low, float high) {
    return std::uniform_real_distribution<float>(low, high)(generator);
}

inline shared_vector<float> random_floats(sycl::queue &queue, size_t count, float low = 0, float high = 1) {
    auto values = shared<float>(queue, count);
    std::generate(values.begin(), values.end(), [&] { return uniform(low, high); });
    return values;
}

inline bool close(double value, double expected, double tolerance = 1e-4) {
    return std::abs(value - expected) <= tolerance * std::max(1.0, std::abs(expected));
}

// Checks about a hundred places, the first and the last among them.
template <typename Check> bool sampled(size_t count, Check check) {
    bool right = check(count - 1);
    for (size_t i = 0; i < count; i += count / 101 + 1)
        right = right && check(i);
    return right;
}

// The first step compiles the kernels, and is not timed. The others go on until a driver has had time to tune them.
template <typename Step> double best_time(sycl::queue &queue, Step step) {
    using clock = std::chrono::steady_clock;
    step();
    queue.wait_and_throw();
    std::chrono::duration<double> best{1e9}, total{0};
    for (int round = 0; round < 3 || total.count() < 0.6; round++) {
        auto start = clock::now();
        step();
        queue.wait_and_throw();
        std::chrono::duration<double> taken = clock::now() - start;
        best = std::min(best, taken);
        total += taken;
    }
    return best.count();
}

inline int run_workloads(int argc, char **argv, std::initializer_list<workload> workloads) {
    sycl::queue queue{sycl::property::queue::in_order()};
    std::printf("device %s\n", queue.get_device().get_platform().get_info<sycl::info::platform::name>().c_str());
    for (const workload &each : workloads) {
        if (argc > 1 && std::find(argv + 1, argv + argc, each.name) == argv + argc)
            continue;
        outcome result = each.run(queue);
        std::printf("%s %.9f %s\n", each.name.data(), result.seconds, result.right ? "right" : "wrong");
    }
    return 0;
}
