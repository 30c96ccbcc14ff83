// Memory, queues and events.
#include "check.hpp"

namespace experimental = sycl::ext::oneapi::experimental;

// These must not share a program with bfloat16: see the limits in docs/sycl.md.
static experimental::device_global<int[4]> behind_a_pointer;
static experimental::device_global<long, decltype(experimental::properties{experimental::device_image_scope})>
    in_the_module;

namespace {

constexpr size_t n = 1000;

void usm_of_every_kind(sycl::queue &queue) {
    for (auto kind : {sycl::usm::alloc::host, sycl::usm::alloc::device, sycl::usm::alloc::shared}) {
        int *data = sycl::malloc<int>(n, queue, kind);
        CHECK(sycl::get_pointer_type(data + 1, queue.get_context()) == kind);
        std::vector<int> result(n);
        sycl::event filled = queue.fill(data, 7, n);
        sycl::event cleared = queue.memset(data, 0, 10 * sizeof(int), filled);
        sycl::event added = queue.parallel_for(sycl::range(n), cleared, [=](sycl::id<1> i) { data[i] += i; });
        queue.copy(data, result.data(), n, added).wait();
        CHECK(holds(result, [](int i) { return i < 10 ? i : i + 7; }));
        sycl::free(data, queue);
    }
}

void pointers_inside_memory(sycl::queue &queue) {
    struct node {
        node *next;
        long value;
    };
    auto nodes = shared<node>(queue, 50);
    for (size_t i = 0; i < nodes.size(); i++)
        nodes[i] = {i ? &nodes[i - 1] : nullptr, long(i)};
    auto sums = shared<long>(queue, nodes.size());
    queue.prefetch(nodes.data(), nodes.size() * sizeof(node));
    queue.parallel_for(sums.size(), [all = nodes.data(), sum = sums.data()](size_t i) {
        for (const node *at = &all[i]; at; at = at->next)
            sum[i] += at->value;
    });
    queue.wait();
    CHECK(holds(sums, [](long i) { return i * (i + 1) / 2; }));
}

void buffers_order_their_kernels(sycl::queue &queue) {
    std::vector<int> data(4 * 6 * 8);
    {
        sycl::buffer<int, 3> first({4, 6, 8}), second(data.data(), {4, 6, 8});
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor out(first, handler, sycl::write_only, sycl::no_init);
            handler.parallel_for(out.get_range(), [=](sycl::item<3> item) { out[item] = item.get_linear_id(); });
        });
        queue.submit([&](sycl::handler &handler) {
            sycl::accessor in(first, handler, sycl::read_only);
            sycl::accessor out(second, handler, sycl::write_only);
            handler.parallel_for(out.get_range(), [=](sycl::id<3> i) { out[i] = 2 * in[i[0]][i[1]][i[2]]; });
        });
    }
    CHECK(holds(data, [](int i) { return 2 * i; }));
}

void parts_of_buffers(sycl::queue &queue) {
    std::vector<int> zeros(8 * 64), patch{1, 2, 3, 4, 5, 6};
    sycl::buffer<int, 2> grid(zeros.data(), {8, 64});
    sycl::buffer<int, 2> last_rows(grid, {4, 0}, {4, 64});
    queue.submit([&](sycl::handler &handler) {
        handler.copy(patch.data(), sycl::accessor(grid, handler, sycl::range(2, 3), sycl::id(1, 5), sycl::write_only));
    });
    queue.submit(
        [&](sycl::handler &handler) { handler.fill(sycl::accessor(last_rows, handler, sycl::write_only), 9); });
    CHECK(holds(sycl::host_accessor(grid), [](int i) {
        int y = i / 64 - 1, x = i % 64 - 5;
        return y >= 3 ? 9 : y >= 0 && y < 2 && x >= 0 && x < 3 ? 1 + 3 * y + x : 0;
    }));
}

void device_globals(sycl::queue &queue) {
    int table[4] = {1, 2, 3, 4};
    long total = 100;
    queue.copy(table, behind_a_pointer).wait();
    queue.copy(&total, in_the_module).wait();
    queue.parallel_for(4, [](size_t i) { behind_a_pointer[i]++; }).wait();
    queue.single_task([] { in_the_module = in_the_module + 10; }).wait();
    queue.copy(behind_a_pointer, table).wait();
    queue.copy(in_the_module, &total).wait();
    CHECK(total == 110 && table[0] == 2 && table[3] == 5);
}

void host_tasks_run_between_kernels(sycl::queue &queue) {
    sycl::queue in_order(queue.get_context(), queue.get_device(), sycl::property::queue::in_order());
    auto values = shared<unsigned>(queue, 1, 1);
    unsigned *value = values.data(), expected = 1;
    for (int round = 0; round < 300; round++) { // More than a pool of events has.
        in_order.single_task([=] { *value *= 3; });
        in_order.submit([&](sycl::handler &handler) { handler.host_task([=] { *value += round; }); });
        expected = expected * 3 + round;
    }
    in_order.wait();
    CHECK(*value == expected);
}

void queues_wait_for_each_other(sycl::queue &queue) {
    sycl::queue other(queue.get_context(), queue.get_device());
    auto values = shared<int>(queue, n);
    sycl::event last;
    for (int round = 0; round < 600; round++)
        last = (round % 2 ? queue : other).parallel_for(sycl::range(n), last, [round, value = values.data()](size_t i) {
            value[i] += value[i] == round;
        });
    queue.ext_oneapi_submit_barrier({last}).wait();
    CHECK(holds(values, [](int) { return 600; }));
}

void events_are_profiled(sycl::queue &queue) {
    using namespace sycl::info::event_profiling;
    sycl::queue timed(queue.get_context(), queue.get_device(), sycl::property::queue::enable_profiling());
    auto values = shared<int>(queue, 1 << 16);
    sycl::event first = timed.parallel_for(values.size(), [value = values.data()](size_t i) { value[i] = i; });
    sycl::event second = timed.memcpy(values.data(), values.data() + n, n * sizeof(int), first);
    second.wait();
    CHECK(0 < first.get_profiling_info<command_submit>());
    CHECK(first.get_profiling_info<command_submit>() <= first.get_profiling_info<command_start>());
    CHECK(first.get_profiling_info<command_start>() < first.get_profiling_info<command_end>());
    CHECK(first.get_profiling_info<command_end>() <= second.get_profiling_info<command_start>());
    CHECK(second.get_profiling_info<command_start>() <= second.get_profiling_info<command_end>());
}

void graphs_replay(sycl::queue &queue) {
    if (queue.get_backend() == sycl::backend::opencl)
        return; // DPC++ has no graphs there.
    sycl::queue in_order(queue.get_context(), queue.get_device(), sycl::property::queue::in_order());
    auto values = shared<int>(queue, n);
    experimental::command_graph graph(in_order);
    graph.begin_recording(in_order);
    in_order.parallel_for(n, [value = values.data()](size_t i) { value[i] += i; });
    in_order.parallel_for(n, [value = values.data()](size_t i) { value[i] *= 2; });
    graph.end_recording();
    auto ready = graph.finalize();
    for (int round = 0; round < 3; round++)
        in_order.ext_oneapi_graph(ready);
    in_order.wait();
    CHECK(holds(values, [](int i) { return 14 * i; }));
}

void the_device_has_the_usual_aspects(sycl::queue &queue) {
    using sycl::aspect;
    for (aspect each : {aspect::fp16, aspect::fp64, aspect::atomic64, aspect::queue_profiling, aspect::online_compiler,
                        aspect::usm_device_allocations, aspect::usm_host_allocations, aspect::usm_shared_allocations})
        CHECK(queue.get_device().has(each));
    CHECK(queue.get_device().get_info<sycl::info::device::max_compute_units>() > 0);
}

} // namespace

int main(int argc, char **argv) {
    return run_tests(argc, argv,
                     {TEST(usm_of_every_kind), TEST(pointers_inside_memory), TEST(buffers_order_their_kernels),
                      TEST(parts_of_buffers), TEST(device_globals), TEST(host_tasks_run_between_kernels),
                      TEST(queues_wait_for_each_other), TEST(events_are_profiled), TEST(graphs_replay),
                      TEST(the_device_has_the_usual_aspects)});
}
