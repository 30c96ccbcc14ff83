// Workloads whose kernels take a plain range, and leave the groups to the runtime.
#include "workload.hpp"

#include <complex>

namespace {

outcome triad_dot(sycl::queue &queue) {
    constexpr size_t n = 1 << 22;
    auto as = shared<double>(queue, n), bs = as, cs = as, sums = shared<double>(queue, 1);
    std::fill(bs.begin(), bs.end(), 2.0);
    std::fill(cs.begin(), cs.end(), 0.5);
    double *a = as.data(), *b = bs.data(), *c = cs.data(), *sum = sums.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class triad>(sycl::range(n), [=](sycl::id<1> i) { a[i] = b[i] + 4 * c[i]; });
        auto total = sycl::reduction(sum, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
        queue.parallel_for<class dot>(sycl::range(n), total, [=](sycl::id<1> i, auto &s) { s += a[i] * b[i]; });
    });
    return {seconds, *sum == 8.0 * n};
}

outcome heat(sycl::queue &queue) {
    constexpr size_t n = 1500;
    auto start = random_floats(queue, n * n);
    sycl::buffer<float, 2> from(static_cast<const float *>(start.data()), {n, n}), to({n, n});
    double seconds = best_time(queue, [&] {
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor u(from, handler, sycl::read_only);
            sycl::accessor next(to, handler, sycl::write_only, sycl::no_init);
            handler.parallel_for<class diffuse>(sycl::range(n, n), [=](sycl::item<2> item) {
                size_t y = item[0], x = item[1];
                float around = (y > 0 ? u[y - 1][x] : 0) + (y < n - 1 ? u[y + 1][x] : 0) + (x > 0 ? u[y][x - 1] : 0) +
                               (x < n - 1 ? u[y][x + 1] : 0);
                next[item] = 0.2f * u[item] + 0.2f * around;
            });
        });
    });
    sycl::host_accessor next(to, sycl::read_only);
    auto at = [&](size_t y, size_t x) { return y < n && x < n ? start[y * n + x] : 0; };
    return {seconds, sampled(n * n, [&](size_t i) {
                size_t y = i / n, x = i % n;
                return close(next[y][x], 0.2 * (at(y, x) + at(y - 1, x) + at(y + 1, x) + at(y, x - 1) + at(y, x + 1)));
            })};
}

struct particle {
    sycl::float3 position, acceleration;
    float mass;
};

sycl::float3 pull(const particle *particles, int count, int i) {
    sycl::float3 sum(0);
    for (int j = 0; j < count; j++) {
        sycl::float3 d = particles[j].position - particles[i].position;
        float inverse = sycl::rsqrt(sycl::dot(d, d) + 0.01f);
        sum += d * (particles[j].mass * inverse * inverse * inverse);
    }
    return sum;
}

outcome nbody(sycl::queue &queue) {
    int n = 4096;
    auto storage = shared<particle>(queue, n);
    for (particle &each : storage)
        each = {{uniform(-1, 1), uniform(-1, 1), uniform(-1, 1)}, {}, uniform(0, 1e-3f)};
    particle *p = storage.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class forces>(sycl::range(n), [=](sycl::id<1> i) { p[i].acceleration = pull(p, n, i); });
    });
    return {seconds, sampled(n, [&](size_t i) { return close(p[i].acceleration.y(), pull(p, n, i).y(), 1e-3); })};
}

template <typename T> T call_price(T spot, T strike, T years) {
    const T rate = 0.02f, volatility = 0.3f, spread = volatility * sycl::sqrt(years);
    T d = (sycl::log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
    auto normal = [](T x) { return T(0.5f) + T(0.5f) * sycl::erf(x * T(M_SQRT1_2)); };
    return spot * normal(d) - strike * sycl::exp(-rate * years) * normal(d - spread);
}

outcome options(sycl::queue &queue) {
    constexpr size_t n = 1 << 21;
    auto spots = random_floats(queue, n, 5, 30), strikes = random_floats(queue, n, 1, 100),
         terms = random_floats(queue, n, 0.25f, 10), prices = shared<float>(queue, n);
    float *spot = spots.data(), *strike = strikes.data(), *years = terms.data(), *price = prices.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class black_scholes>(n,
                                                [=](auto i) { price[i] = call_price(spot[i], strike[i], years[i]); });
    });
    return {seconds,
            sampled(n, [&](size_t i) { return close(price[i], call_price<double>(spot[i], strike[i], years[i])); })};
}

template <typename Image> uint8_t edge_at(const Image &image, int width, int height, int x, int y) {
    const int weights[3] = {1, 2, 1};
    int gx = 0, gy = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            int value = image[sycl::clamp(y + dy, 0, height - 1) * width + sycl::clamp(x + dx, 0, width - 1)];
            gx += value * dx * weights[dy + 1];
            gy += value * dy * weights[dx + 1];
        }
    }
    return sycl::min(sycl::abs(gx) + sycl::abs(gy), 255);
}

outcome sobel(sycl::queue &queue) {
    int width = 1920, height = 1080;
    std::vector<uint8_t> pixels(width * height);
    std::generate(pixels.begin(), pixels.end(), [] { return generator() % 64; });
    sycl::buffer<uint8_t> from(pixels.cbegin(), pixels.cend()), to(pixels.size());
    double seconds = best_time(queue, [&] {
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in(from, handler, sycl::read_only);
            sycl::accessor out(to, handler, sycl::write_only, sycl::no_init);
            handler.parallel_for<class edges>(sycl::range(height, width), [=](sycl::id<2> id) {
                out[id[0] * width + id[1]] = edge_at(in, width, height, id[1], id[0]);
            });
        });
    });
    sycl::host_accessor out(to, sycl::read_only);
    return {seconds, sampled(pixels.size(),
                             [&](int i) { return out[i] == edge_at(pixels, width, height, i % width, i / width); })};
}

int escape_time(size_t row, size_t column, size_t n) {
    std::complex<float> c(3.0f * column / n - 2, 3.0f * row / n - 1.5f), z = 0;
    int count = 0;
    for (; count < 100 && z.real() * z.real() + z.imag() * z.imag() < 4; count++)
        z = z * z + c;
    return count;
}

outcome mandelbrot(sycl::queue &queue) {
    constexpr size_t n = 1024;
    auto counts = shared<int>(queue, n * n);
    int *count = counts.data();
    double seconds = best_time(queue, [&] {
        queue.parallel_for<class escape>(
            sycl::range(n, n), [=](sycl::id<2> id) { count[id[0] * n + id[1]] = escape_time(id[0], id[1], n); });
    });
    size_t different = 0; // Points at the edge of the set depend on how the products are rounded.
    for (size_t i = 0; i < n * n; i += 97)
        different += count[i] != escape_time(i / n, i % n, n);
    return {seconds, different < 20};
}

bool hits_circle(uint32_t seed) {
    auto next = [&] {
        seed = (seed ^ seed >> 16) * 0x45d9f3bu + 1;
        seed = (seed ^ seed >> 16) * 0x45d9f3bu;
        return uint64_t{seed >> 17};
    };
    uint64_t x = next(), y = next();
    return x * x + y * y < 1 << 30;
}

outcome monte_carlo(sycl::queue &queue) {
    constexpr uint32_t n = 1 << 23;
    sycl::buffer<uint32_t> total(1);
    double seconds = best_time(queue, [&] {
        queue.submit([&](sycl::handler &handler) {
            auto hits =
                sycl::reduction(total, handler, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
            handler.parallel_for<class darts>(sycl::range(n), hits,
                                              [=](sycl::id<1> i, auto &h) { h += hits_circle(i); });
        });
    });
    uint32_t expected = 0;
    for (uint32_t i = 0; i < n; i++)
        expected += hits_circle(i);
    return {seconds, sycl::host_accessor(total)[0] == expected};
}

} // namespace

int main(int argc, char **argv) {
    return run_workloads(argc, argv,
                         {{"triad_dot", triad_dot},
                          {"heat", heat},
                          {"nbody", nbody},
                          {"options", options},
                          {"sobel", sobel},
                          {"mandelbrot", mandelbrot},
                          {"monte_carlo", monte_carlo}});
}
