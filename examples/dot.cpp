// Takes a dot product with a SYCL reduction on every device, and checks it.
//
//     icpx -fsycl examples/dot.cpp -o dot && sealevel exec -- ./dot
#include <iostream>
#include <sycl/sycl.hpp>

static bool run_on(const sycl::device &device) {
    constexpr int64_t n = 1 << 20;
    sycl::queue queue{device, sycl::property::queue::in_order{}};
    int64_t *x = sycl::malloc_device<int64_t>(n, queue), *sum = sycl::malloc_shared<int64_t>(1, queue);
    *sum = 0;
    queue.parallel_for(sycl::range<1>{n}, [=](sycl::id<1> i) { x[i] = i[0] + 1; });
    queue.parallel_for(sycl::range<1>{n}, sycl::reduction(sum, sycl::plus<>{}),
                       [=](sycl::id<1> i, auto &total) { total += x[i] * x[i]; });
    queue.wait_and_throw();

    const bool right = *sum == n * (n + 1) * (2 * n + 1) / 6;
    std::cout << device.get_info<sycl::info::device::name>() << ", through " << device.get_backend()
              << ": the dot product is " << (right ? "right" : "wrong") << '\n';
    sycl::free(x, queue);
    sycl::free(sum, queue);
    return right;
}

int main() {
    const std::vector<sycl::device> devices = sycl::device::get_devices();
    if (devices.empty())
        std::cerr << "found no SYCL device; try `sealevel exec`\n";
    return devices.empty() || !std::all_of(devices.begin(), devices.end(), run_on);
}
