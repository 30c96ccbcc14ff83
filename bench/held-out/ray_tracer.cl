/* Traces spheres that are matt, mirrors or glass, with shadows. A few grazing rays differ between drivers. */
//! size 384 4096
//! global N*N
//! local 64
//! out f32 N*N*4
//! in f32 192
//! int 24
//! int N
//! int N
//! tolerance 0.02
typedef struct {
    float x, y, z, radius, red, green, blue, material;
} sphere;

typedef struct {
    float3 origin, direction;
} ray;

float3 centre_of(constant sphere *s) { return (float3)(s->x * 8 - 4, s->y * 8 - 4, s->z * 4 + 5); }

bool intersect(constant sphere *spheres, int count, const ray *r, float *distance, int *which) {
    *distance = 1e20f;
    for (int i = 0; i < count; i++) {
        float3 to = centre_of(&spheres[i]) - r->origin;
        float radius = 0.4f + spheres[i].radius * 0.7f;
        float b = dot(to, r->direction), discriminant = b * b - dot(to, to) + radius * radius;
        if (discriminant < 0) continue;
        float root = sqrt(discriminant);
        float t = b - root > 0.01f ? b - root : b + root;
        if (t > 0.01f && t < *distance) {
            *distance = t;
            *which = i;
        }
    }
    return *distance < 1e20f;
}

kernel void k(global float4 *image, constant sphere *spheres, int count, int width, int height) {
    const int pixel = get_global_id(0);
    const float3 light = normalize((float3)(1, 2, -1.5f));
    float u = (float)(pixel % width) / width - 0.5f, v = (float)(pixel / width) / height - 0.5f;
    ray r = {(float3)(0), normalize((float3)(u, v, 0.9f))};
    float3 colour = 0, filter = 1;
    for (int depth = 0; depth < 6; depth++) {
        float t;
        int hit;
        if (!intersect(spheres, count, &r, &t, &hit)) {
            colour += filter * mix((float3)(1), (float3)(0.4f, 0.6f, 1), 0.5f + 0.5f * r.direction.y);
            break;
        }
        constant sphere *s = &spheres[hit];
        r.origin += t * r.direction;
        float3 normal = normalize(r.origin - centre_of(s));
        float cosine = dot(normal, r.direction);
        filter *= 0.5f + 0.5f * (float3)(s->red, s->green, s->blue);
        if (s->material < 0.4f) {
            ray shadow = {r.origin, light};
            float lit = dot(normal, light);
            colour += filter * 0.1f;
            if (lit > 0 && !intersect(spheres, count, &shadow, &t, &hit))
                colour += filter * (lit + pow(fmax(dot(normal, normalize(light - r.direction)), 0.0f), 20.0f));
            break;
        }
        float ratio = cosine < 0 ? 1 / 1.5f : 1.5f, bent = 1 - ratio * ratio * (1 - cosine * cosine);
        if (s->material < 0.75f || bent < 0)
            r.direction -= 2 * cosine * normal;
        else
            r.direction = normalize(ratio * r.direction + normal * (sign(cosine) * sqrt(bent) - ratio * cosine));
    }
    image[pixel] = (float4)(colour, 1);
}
