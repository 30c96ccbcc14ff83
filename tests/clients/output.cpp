// Kernels that print. test_sycl.py runs these one at a time, and checks the text.
#undef NDEBUG
#include "check.hpp"

#include <cassert>

namespace {

void stream(sycl::queue &queue) {
    queue.submit([](sycl::handler &handler) {
        sycl::stream out(4096, 128, handler);
        handler.parallel_for(3, [=](sycl::id<1> i) {
            out << "item " << i[0] << ' ' << 0.5f * i[0] << ' ' << sycl::int2(i, -1) << sycl::endl;
        });
    });
}

void print(sycl::queue &queue) {
    queue.parallel_for(3, [](size_t i) {
        sycl::ext::oneapi::experimental::printf("item %zu %.2f %s %c\n", i, 0.5 * i, "text", 'a' + int(i));
    });
}

void passing_assert(sycl::queue &queue) {
    queue.parallel_for(8, [](size_t i) { assert(i < 8); });
}

void failing_assert(sycl::queue &queue) {
    queue.parallel_for(8, [](size_t i) { assert(i != 5); });
}

// For `sealevel check`. The barrier is missing, and the last work-item writes past the end.
void bugs(sycl::queue &queue) {
    auto values = shared<int>(queue, 64);
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> row(32, handler);
        handler.parallel_for(sycl::nd_range<1>(64, 32), [=, out = values.data()](sycl::nd_item<1> item) {
            row[item.get_local_id(0)] = 1;
            out[item.get_global_id(0) + 1] = row[item.get_local_id(0) ^ 1];
        });
    });
    queue.wait();
}

} // namespace

int main(int argc, char **argv) {
    return run_tests(argc, argv, {TEST(stream), TEST(print), TEST(passing_assert), TEST(failing_assert), TEST(bugs)});
}
