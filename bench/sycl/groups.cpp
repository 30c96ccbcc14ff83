// Workloads whose kernels take an nd_range, and use local memory, sub-groups or group algorithms.
#include "workload.hpp"

#include <numeric>

namespace {

double dot(const float *a, const float *b, size_t count, size_t b_stride) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i * b_stride];
    return sum;
}

outcome gemm(sycl::queue &queue) {
    constexpr size_t tile = 16;
    size_t n = 512;
    auto left = random_floats(queue, n * n), right = random_floats(queue, n * n);
    sycl::buffer<float, 2> as(static_cast<const float *>(left.data()), {n, n}),
        bs(static_cast<const float *>(right.data()), {n, n}), cs({n, n});
    double seconds = best_time(queue, [&] {
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor a(as, handler, sycl::read_only), b(bs, handler, sycl::read_only);
            sycl::accessor c(cs, handler, sycl::write_only, sycl::no_init);
            sycl::local_accessor<float, 2> a_tile({tile, tile}, handler), b_tile({tile, tile}, handler);
            handler.parallel_for<class tiled>(sycl::nd_range<2>({n, n}, {tile, tile}), [=](sycl::nd_item<2> item) {
                size_t row = item.get_global_id(0), column = item.get_global_id(1);
                size_t y = item.get_local_id(0), x = item.get_local_id(1);
                float sum = 0;
                for (size_t start = 0; start < n; start += tile) {
                    a_tile[y][x] = a[row][start + x];
                    b_tile[y][x] = b[start + y][column];
                    sycl::group_barrier(item.get_group());
                    for (size_t k = 0; k < tile; k++)
                        sum += a_tile[y][k] * b_tile[k][x];
                    sycl::group_barrier(item.get_group());
                }
                c[row][column] = sum;
            });
        });
    });
    sycl::host_accessor c(cs, sycl::read_only);
    return {seconds, sampled(n * n, [&](size_t i) {
                return close(c[i / n][i % n], dot(&left[i / n * n], &right[i % n], n, n));
            })};
}

template <sycl::memory_scope scope, sycl::access::address_space space>
using counter = sycl::atomic_ref<uint32_t, sycl::memory_order::relaxed, scope, space>;

outcome histogram(sycl::queue &queue) {
    constexpr size_t n = 1 << 22, bins = 256, items = 64 * bins;
    auto values = shared<uint8_t>(queue, n);
    auto counts = shared<uint32_t>(queue, bins), expected = counts;
    for (uint8_t &value : values)
        expected[value = generator()]++;
    uint8_t *data = values.data();
    uint32_t *count = counts.data();
    double seconds = best_time(queue, [&] {
        queue.fill(count, 0u, bins);
        queue.submit([&](sycl::handler &handler) {
            sycl::local_accessor<uint32_t> local(bins, handler);
            handler.parallel_for<class tally>(sycl::nd_range<1>(items, bins), [=](sycl::nd_item<1> item) {
                using sycl::access::address_space;
                size_t own = item.get_local_id(0);
                local[own] = 0;
                sycl::group_barrier(item.get_group());
                for (size_t i = item.get_global_id(0); i < n; i += item.get_global_range(0))
                    counter<sycl::memory_scope::work_group, address_space::local_space>(local[data[i]])++;
                sycl::group_barrier(item.get_group());
                counter<sycl::memory_scope::device, address_space::global_space>(count[own]).fetch_add(local[own]);
            });
        });
    });
    return {seconds, counts == expected};
}

outcome scan(sycl::queue &queue) {
    constexpr size_t n = 1 << 21, size = 256, groups = n / size;
    auto values = shared<int>(queue, n), results = values, totals = shared<int>(queue, groups);
    std::generate(values.begin(), values.end(), [] { return generator() % 100; });
    int *in = values.data(), *out = results.data(), *total = totals.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class scan_groups>(sycl::nd_range<1>(n, size), [=](sycl::nd_item<1> item) {
            size_t i = item.get_global_id(0);
            out[i] = sycl::inclusive_scan_over_group(item.get_group(), in[i], sycl::plus<>());
            if (item.get_local_id(0) == size - 1)
                total[item.get_group(0)] = out[i];
        });
        queue.parallel_for<class scan_totals>(sycl::nd_range<1>(size, size), [=](sycl::nd_item<1> item) {
            sycl::joint_inclusive_scan(item.get_group(), total, total + groups, total, sycl::plus<>());
        });
        queue.parallel_for<class add_totals>(sycl::nd_range<1>(n, size), [=](sycl::nd_item<1> item) {
            if (item.get_group(0) > 0)
                out[item.get_global_id(0)] += total[item.get_group(0) - 1];
        });
    });
    std::inclusive_scan(values.begin(), values.end(), values.begin());
    return {seconds, values == results};
}

outcome softmax(sycl::queue &queue) {
    size_t rows = 2048, columns = 1000, size = 128;
    auto scores = random_floats(queue, rows * columns, -5, 5), results = shared<float>(queue, rows * columns);
    float *in = scores.data(), *out = results.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class normalize>(sycl::nd_range<1>(rows * size, size), [=](sycl::nd_item<1> item) {
            size_t start = item.get_group(0) * columns, end = start + columns, first = start + item.get_local_id(0);
            float most = sycl::joint_reduce(item.get_group(), in + start, in + end, sycl::maximum<>()), sum = 0;
            for (size_t i = first; i < end; i += item.get_local_range(0))
                sum += out[i] = sycl::exp(in[i] - most);
            sum = sycl::reduce_over_group(item.get_group(), sum, sycl::plus<>());
            for (size_t i = first; i < end; i += item.get_local_range(0))
                out[i] /= sum;
        });
    });
    return {seconds, sampled(rows * columns, [&](size_t i) {
                const float *row = in + i / columns * columns;
                double sum =
                    std::accumulate(row, row + columns, 0.0, [](double s, double x) { return s + std::exp(x); });
                return close(out[i] * sum, std::exp(in[i]));
            })};
}

// A sub-group takes each row of a sparse matrix.
outcome spmv(sycl::queue &queue) {
    constexpr int rows = 1 << 15, lanes = 16;
    auto starts = shared<int>(queue, rows + 1);
    for (int row = 0; row < rows; row++)
        starts[row + 1] = starts[row] + 16 + generator() % 96;
    auto columns = shared<int>(queue, starts[rows]);
    std::generate(columns.begin(), columns.end(), [] { return generator() % rows; });
    auto values = random_floats(queue, starts[rows]), xs = random_floats(queue, rows), ys = xs;
    const int *start = starts.data(), *column = columns.data();
    float *value = values.data(), *x = xs.data(), *y = ys.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class csr>(
            sycl::nd_range<1>(rows * lanes, 128), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(lanes)]] {
                sycl::sub_group group = item.get_sub_group();
                int row = item.get_global_id(0) / lanes;
                float sum = 0;
                for (int i = start[row] + group.get_local_linear_id(); i < start[row + 1]; i += lanes)
                    sum += value[i] * x[column[i]];
                sum = sycl::reduce_over_group(group, sum, sycl::plus<>());
                if (group.leader())
                    y[row] = sum;
            });
    });
    return {seconds, sampled(rows, [&](size_t row) {
                double sum = 0;
                for (int i = start[row]; i < start[row + 1]; i++)
                    sum += value[i] * x[column[i]];
                return close(y[row], sum);
            })};
}

} // namespace

int main(int argc, char **argv) {
    return run_workloads(
        argc, argv, {{"gemm", gemm}, {"histogram", histogram}, {"scan", scan}, {"softmax", softmax}, {"spmv", spmv}});
}
