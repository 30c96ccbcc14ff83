// Workloads whose kernels come from oneDPL, the parallel standard library for SYCL.
#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>

#include "workload.hpp"

namespace {

struct arrays {
    shared_vector<int> input, output;
    int *in = input.data(), *end = in + input.size(), *out = output.data();

    arrays(sycl::queue &queue, size_t count, int limit) : input(shared<int>(queue, count)), output(input) {
        std::generate(in, end, [=] { return generator() % limit; });
    }
};

// Plain order takes oneDPL's radix sort, and any other its merge sort.
template <typename Order> outcome sort(sycl::queue &queue, size_t count, Order order) {
    arrays data(queue, count, 1000000);
    double seconds = best_time(queue, [&] {
        queue.copy(data.in, data.out, count).wait();
        dpl::stable_sort(dpl::execution::make_device_policy(queue), data.out, data.out + count, order);
    });
    std::sort(data.in, data.end, order);
    return {seconds, data.input == data.output};
}

outcome radix_sort(sycl::queue &queue) {
    return sort(queue, 1 << 21, std::less<int>());
}

outcome merge_sort(sycl::queue &queue) {
    return sort(queue, 1 << 18, [](int a, int b) { return a > b; });
}

outcome filter(sycl::queue &queue) {
    arrays data(queue, 1 << 21, 1000000);
    auto wanted = [](int x) { return x % 3 == 0; };
    int *end = nullptr;
    double seconds = best_time(queue, [&] {
        end = dpl::copy_if(dpl::execution::make_device_policy(queue), data.in, data.end, data.out, wanted);
    });
    return {seconds, std::equal(data.out, end, data.in, std::remove_if(data.in, data.end, std::not_fn(wanted)))};
}

} // namespace

int main(int argc, char **argv) {
    return run_workloads(argc, argv, {{"radix_sort", radix_sort}, {"merge_sort", merge_sort}, {"filter", filter}});
}
