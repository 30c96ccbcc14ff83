// Local memory, reductions, sub-groups and group algorithms.
#include "check.hpp"

#include <sycl/ext/oneapi/experimental/group_sort.hpp>
#include <sycl/ext/oneapi/experimental/root_group.hpp>

namespace {

constexpr int size = 96, n = 4 * size;
const sycl::nd_range<1> groups(n, size);

// Runs a function of the item and its id in groups, and gives all results.
template <typename Function> shared_vector<int> map_items(sycl::queue &queue, Function function) {
    auto results = shared<int>(queue, n);
    queue.parallel_for(groups, [=, result = results.data()](sycl::nd_item<1> item) {
        result[item.get_global_id(0)] = function(item, int(item.get_global_id(0)));
    });
    queue.wait();
    return results;
}

int sum_of(int first, int end) {
    return (first + end - 1) * (end - first) / 2;
}

void local_memory(sycl::queue &queue) {
    auto results = map_items(queue, [](sycl::nd_item<1> item, int i) {
        auto &local = *sycl::ext::oneapi::group_local_memory_for_overwrite<int[size]>(item.get_group());
        local[i % size] = i;
        sycl::group_barrier(item.get_group());
        return local[size - 1 - i % size];
    });
    CHECK(holds(results, [](int i) { return i - i % size + size - 1 - i % size; }));
}

void copies_by_the_group(sycl::queue &queue) {
    auto values = shared<int>(queue, n);
    std::iota(values.begin(), values.end(), 0);
    queue.submit([&](sycl::handler &handler) {
        sycl::local_accessor<int> local(size, handler);
        handler.parallel_for(groups, [=, value = values.data()](sycl::nd_item<1> item) {
            auto global =
                sycl::address_space_cast<sycl::access::address_space::global_space, sycl::access::decorated::yes>(
                    value + item.get_group(0) * size);
            item.wait_for(
                item.async_work_group_copy(local.get_multi_ptr<sycl::access::decorated::yes>(), global, size));
            sycl::group_barrier(item.get_group());
            value[item.get_global_id(0)] = local[(item.get_local_id(0) + 1) % size];
        });
    });
    queue.wait();
    CHECK(holds(values, [](int i) { return i - i % size + (i + 1) % size; }));
}

void hierarchical_kernels(sycl::queue &queue) {
    auto results = shared<int>(queue, n);
    queue.submit([&](sycl::handler &handler) {
        handler.parallel_for_work_group(
            sycl::range(n / size), sycl::range(size), [result = results.data()](sycl::group<1> group) {
                int base = 1000 * group[0], local[size];
                group.parallel_for_work_item(
                    [&](sycl::h_item<1> item) { local[item.get_local_id(0)] = item.get_local_id(0); });
                group.parallel_for_work_item([&](sycl::h_item<1> item) {
                    result[item.get_global_id(0)] = base + local[size - 1 - item.get_local_id(0)];
                });
            });
    });
    queue.wait();
    CHECK(holds(results, [](int i) { return 1000 * (i / size) + size - 1 - i % size; }));
}

void reductions(sycl::queue &queue) {
    constexpr int count = 10007;
    auto sums = shared<double>(queue, 1, 5);
    auto others = shared<int>(queue, 6);
    auto larger_magnitude = [](int a, int b) { return sycl::abs(a) > sycl::abs(b) ? a : b; };
    queue.parallel_for(sycl::range(count), sycl::reduction(sums.data(), sycl::plus<>()),
                       [](sycl::id<1> i, auto &sum) { sum += i; });
    queue.parallel_for(groups, sycl::reduction(&others[0], sycl::maximum<>()),
                       sycl::reduction(&others[1], 0, larger_magnitude),
                       [](sycl::nd_item<1> item, auto &most, auto &furthest) {
                           most.combine(item.get_global_id(0));
                           furthest.combine(7 - int(item.get_global_id(0)));
                       });
    queue.parallel_for(sycl::range(count), sycl::reduction(sycl::span<int, 4>(&others[2], 4), sycl::plus<>()),
                       [](sycl::id<1> i, auto &bins) { bins[i % 4]++; });
    queue.wait();
    CHECK(sums[0] == 5 + sum_of(0, count));
    CHECK(others[0] == n - 1 && others[1] == 8 - n && others[2] == 2502 && others[5] == 2501);
}

void algorithms_of_work_groups(sycl::queue &queue) {
    using item = sycl::nd_item<1>;
    CHECK(
        holds(map_items(queue, [](item it,
                                  int i) { return sycl::reduce_over_group(it.get_group(), float(i), sycl::plus<>()); }),
              [](int i) { return sum_of(i - i % size, i - i % size + size); }));
    CHECK(holds(map_items(queue,
                          [](item it, int i) {
                              return sycl::exclusive_scan_over_group(it.get_group(), long(i), sycl::plus<>());
                          }),
                [](int i) { return sum_of(i - i % size, i); }));
    CHECK(holds(map_items(queue,
                          [](item it, int i) {
                              return sycl::inclusive_scan_over_group(it.get_group(), 1 << i % size / 4,
                                                                     sycl::bit_or<>());
                          }),
                [](int i) { return (2 << i % size / 4) - 1; }));
    CHECK(holds(map_items(queue, [](item it, int i) { return sycl::group_broadcast(it.get_group(), i, 5); }),
                [](int i) { return i - i % size + 5; }));
    CHECK(holds(map_items(queue,
                          [](item it, int i) {
                              return sycl::any_of_group(it.get_group(), i == 100) +
                                     2 * sycl::all_of_group(it.get_group(), i > 100);
                          }),
                [](int i) { return std::min(i / size, 2); }));
}

void joint_algorithms(sycl::queue &queue) {
    auto values = shared<int>(queue, 1000), scanned = values, totals = shared<int>(queue, 1);
    std::iota(values.begin(), values.end(), 0);
    queue.parallel_for(sycl::nd_range<2>({4, 6}, {4, 6}),
                       [in = values.data(), out = scanned.data(), total = totals.data()](sycl::nd_item<2> item) {
                           sycl::joint_exclusive_scan(item.get_group(), in, in + 1000, out, sycl::plus<>());
                           int sum = sycl::joint_reduce(item.get_group(), in, in + 1000, 3, sycl::plus<>());
                           if (item.get_group().leader())
                               *total = sum;
                       });
    queue.wait();
    CHECK(totals[0] == 3 + sum_of(0, 1000) && holds(scanned, [](int i) { return sum_of(0, i); }));
}

void groups_sort(sycl::queue &queue) {
    namespace experimental = sycl::ext::oneapi::experimental;
    auto results = map_items(queue, [](sycl::nd_item<1> item, int i) {
        constexpr size_t bytes = 4 * size * sizeof(int);
        std::byte *scratch = *sycl::ext::oneapi::group_local_memory_for_overwrite<std::byte[bytes]>(item.get_group());
        return experimental::sort_over_group(
            experimental::group_with_scratchpad(item.get_group(), sycl::span(scratch, bytes)), i * 7 % size);
    });
    CHECK(holds(results, [](int i) { return i % size; }));
}

void sub_groups(sycl::queue &queue) {
    using item = sycl::nd_item<1>;
    auto widths = map_items(queue, [](item it, int) { return it.get_sub_group().get_max_local_range()[0]; });
    auto sizes = queue.get_device().get_info<sycl::info::device::sub_group_sizes>();
    CHECK(std::count(sizes.begin(), sizes.end(), widths[0]) == 1);
    auto results = shared<std::array<int, 9>>(queue, n);
    queue.parallel_for(groups, [result = results.data()](item it) {
        sycl::sub_group group = it.get_sub_group();
        int i = it.get_global_id(0), lane = group.get_local_linear_id(), width = group.get_local_linear_range();
        double left = sycl::shift_group_left(group, double(i)), right = sycl::shift_group_right(group, short(i), 2);
        result[i] = {width,
                     int(group.get_group_linear_id()) * width + lane,
                     sycl::reduce_over_group(group, i, sycl::plus<>()),
                     sycl::inclusive_scan_over_group(group, -i, sycl::maximum<>()),
                     sycl::select_from_group(group, i, width - 1 - lane),
                     sycl::permute_group_by_xor(group, i, 1),
                     lane + 1 < width ? int(left) : i + 1,
                     lane >= 2 ? int(right) : i - 2,
                     int(sycl::ext::oneapi::group_ballot(group, i % 2).count())};
    });
    queue.wait();
    CHECK(holds(results, [width = results[0][0]](int i) {
        int first = i - i % width;
        return std::array{
            width, i % size, sum_of(first, first + width), -first, first + width - 1 - i % width, i ^ 1, i + 1,
            i - 2, width / 2};
    }));
}

void required_sub_group_size(sycl::queue &queue) {
    auto results = shared<int>(queue, n);
    queue.parallel_for(groups, [result = results.data()](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(32)]] {
        result[item.get_global_id(0)] = sycl::exclusive_scan_over_group(item.get_sub_group(), 1, sycl::plus<>());
    });
    queue.wait();
    CHECK(holds(results, [](int i) { return i % 32; }));
}

struct rotation {
    int *values;

    void operator()(sycl::nd_item<1> item) const {
        size_t i = item.get_global_id(0);
        for (int round = 0; round < 3; round++) {
            int next = values[(i + size) % n];
            sycl::group_barrier(item.ext_oneapi_get_root_group());
            values[i] = next;
            sycl::group_barrier(item.ext_oneapi_get_root_group());
        }
    }

    auto get(sycl::ext::oneapi::experimental::properties_tag) const {
        return sycl::ext::oneapi::experimental::properties{sycl::ext::oneapi::experimental::use_root_sync};
    }
};

void barriers_of_the_whole_range(sycl::queue &queue) {
    if (queue.get_backend() == sycl::backend::opencl)
        return; // OpenCL has no cooperative launch.
    auto values = shared<int>(queue, n);
    std::iota(values.begin(), values.end(), 0);
    queue.parallel_for(groups, rotation{values.data()}).wait();
    CHECK(holds(values, [](int i) { return (i + 3 * size) % n; }));
}

} // namespace

int main(int argc, char **argv) {
    return run_tests(argc, argv,
                     {TEST(local_memory), TEST(copies_by_the_group), TEST(hierarchical_kernels), TEST(reductions),
                      TEST(algorithms_of_work_groups), TEST(joint_algorithms), TEST(groups_sort), TEST(sub_groups),
                      TEST(required_sub_group_size), TEST(barriers_of_the_whole_range)});
}
