/* Image filters as programs write them. Each runs once for every pixel of `to`. */
constant sampler_t pixels = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
constant sampler_t framed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

static int2 position(void) {
    return (int2)(get_global_id(0), get_global_id(1));
}

kernel void invert(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, position(), 1 - read_imagef(from, position()));
}

kernel void blur(read_only image2d_t from, write_only image2d_t to) {
    float4 sum = 0;
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            sum += read_imagef(from, pixels, position() + (int2)(x, y));
    write_imagef(to, position(), sum / 25);
}

kernel void sharpen(read_only image2d_t from, write_only image2d_t to) {
    float2 at = convert_float2(position()) + 0.5f;
    float4 around = read_imagef(from, pixels, at + (float2)(-1, 0)) + read_imagef(from, pixels, at + (float2)(1, 0)) +
                    read_imagef(from, pixels, at + (float2)(0, -1)) + read_imagef(from, pixels, at + (float2)(0, 1));
    write_imagef(to, position(), 5 * read_imagef(from, pixels, at) - around);
}

kernel void tile(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, position(), read_imagef(from, tiled, (convert_float2(position()) + 0.25f) * (3.0f / 1024)));
}

kernel void enlarge(read_only image2d_t from, write_only image2d_t to) {
    float2 at = (convert_float2(position()) + 0.5f) / convert_float2(get_image_dim(to));
    write_imagef(to, position(), read_imagef(from, smooth, 0.7f * at));
}

kernel void turn(read_only image2d_t from, write_only image2d_t to) {
    float2 centre = 0.5f * convert_float2(get_image_dim(from)), at = convert_float2(position()) - centre;
    at = (float2)(0.8f * at.x - 0.6f * at.y, 0.6f * at.x + 0.8f * at.y);
    write_imagef(to, position(), read_imagef(from, framed, at + centre));
}
