// SYCL's image accessors, and DPC++'s bindless images.
#include "check.hpp"

namespace bindless = sycl::ext::oneapi::experimental;

constexpr size_t width = 40, height = 6;

static std::vector<sycl::float4> ramp() {
    std::vector<sycl::float4> pixels;
    for (size_t i = 0; i < width * height; i++)
        pixels.emplace_back(float(i % width), float(i / width), 0.0f, 1.0f);
    return pixels;
}

// Halfway between the centres of two pixels along each axis, a linear filter gives their mean.
static bool is_blended(const std::vector<sycl::float4> &pixels) {
    for (size_t i = 0; i < pixels.size(); i++)
        if (pixels[i].x() != std::max(i % width - 0.5f, 0.0f) || pixels[i].y() != std::max(i / width - 0.5f, 0.0f))
            return false;
    return true;
}

static void accessors(sycl::queue &queue) {
    std::vector<sycl::float4> in = ramp(), out(in.size());
    {
        auto order = sycl::image_channel_order::rgba;
        auto type = sycl::image_channel_type::fp32;
        sycl::image<2> from(in.data(), order, type, {width, height}), to(out.data(), order, type, {width, height});
        sycl::sampler smooth(sycl::coordinate_normalization_mode::unnormalized, sycl::addressing_mode::clamp_to_edge,
                             sycl::filtering_mode::linear);
        queue.submit([&](sycl::handler &handler) {
            auto source = from.get_access<sycl::float4, sycl::access::mode::read>(handler);
            auto target = to.get_access<sycl::float4, sycl::access::mode::write>(handler);
            handler.parallel_for(sycl::range<2>(height, width), [=](sycl::id<2> at) {
                target.write(sycl::int2(at[1], at[0]), source.read(sycl::float2(at[1], at[0]), smooth));
            });
        });
    }
    CHECK(is_blended(out));
}

static void handles(sycl::queue &queue) {
    std::vector<sycl::float4> in = ramp(), out(in.size());
    bindless::image_descriptor desc({width, height}, 4, sycl::image_channel_type::fp32);
    bindless::image_mem from(desc, queue), to(desc, queue);
    queue.ext_oneapi_copy(in.data(), from.get_handle(), desc).wait();
    bindless::bindless_image_sampler smooth(sycl::addressing_mode::clamp_to_edge,
                                            sycl::coordinate_normalization_mode::unnormalized,
                                            sycl::filtering_mode::linear);
    auto source = bindless::create_image(from, smooth, desc, queue);
    auto target = bindless::create_image(to, desc, queue);
    queue
        .parallel_for(sycl::range<2>(height, width),
                      [=](sycl::id<2> at) {
                          auto colour = bindless::sample_image<sycl::float4>(source, sycl::float2(at[1], at[0]));
                          bindless::write_image(target, sycl::int2(at[1], at[0]), colour);
                      })
        .wait();
    queue.ext_oneapi_copy(to.get_handle(), out.data(), desc).wait();
    bindless::destroy_image_handle(source, queue);
    bindless::destroy_image_handle(target, queue);
    CHECK(is_blended(out));
}

int main(int argc, char **argv) {
    return run_tests(argc, argv, {TEST(accessors), TEST(handles)});
}
