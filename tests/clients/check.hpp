// A frame for SYCL tests. A program runs the tests that its arguments name, or all, and fails if any does.
#pragma once

#include <sycl/sycl.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#define CHECK(...)                                                                                                     \
    ((__VA_ARGS__) ? void() : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #__VA_ARGS__))
#define TEST(function) {#function, function}

template <typename T> using shared_vector = std::vector<T, sycl::usm_allocator<T, sycl::usm::alloc::shared>>;

template <typename T> shared_vector<T> shared(sycl::queue &queue, size_t count, T value = {}) {
    return shared_vector<T>(count, value, typename shared_vector<T>::allocator_type(queue));
}

// Whether element i is expected(i), for every i.
template <typename Values, typename Expected> bool holds(const Values &values, Expected expected) {
    size_t i = 0;
    return std::all_of(values.begin(), values.end(), [&](const auto &value) { return value == expected(i++); });
}

struct test {
    std::string name;
    void (*run)(sycl::queue &);
};

inline int run_tests(int argc, char **argv, std::initializer_list<test> tests) {
    int failures = 0;
    for (const test &each : tests) {
        if (argc > 1 && std::find(argv + 1, argv + argc, each.name) == argv + argc)
            continue;
        try {
            sycl::queue queue;
            each.run(queue);
            queue.wait_and_throw();
        } catch (const std::exception &error) {
            std::fprintf(stderr, "FAILED %s: %s\n", each.name.c_str(), error.what());
            failures++;
        }
    }
    return failures != 0;
}
