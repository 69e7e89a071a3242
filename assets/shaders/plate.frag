#version 450
// A porcelain plate, painted with a part of the Mandelbrot set that is too small for floats.
// kiln.ron defines NO_DOUBLES for a GPU that cannot run this, which then paints the whole set.
layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform Plate { vec4 ink; };
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 pixel;

#ifdef NO_DOUBLES
#define real2 vec2
const real2 CENTRE = real2(-0.65, 0.0);
const float SPAN = 1.7;
#else
#define real2 dvec2
const real2 CENTRE = real2(-0.77568377lf, 0.13646737lf);
const float SPAN = 2e-5;
#endif

const int STEPS = 400;

void main() {
    vec2 point = uv * 2.0 - 1.0;
    real2 seed = CENTRE + real2(point * SPAN), z = seed;
    int steps = 0;
    for (; steps < STEPS && dot(z, z) < 256.0; steps++) {
        z = real2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + seed;
    }
    float escape = float(steps) + 4.0 - log2(log2(max(float(dot(z, z)), 2.0)));
    float paint = steps == STEPS ? 1.0 : 0.5 - 0.5 * cos(0.9 * sqrt(escape));

    float radius = length(point);
    paint *= 1.0 - smoothstep(0.8, 0.81, radius);
    paint += 1.0 - smoothstep(0.012, 0.024, min(abs(radius - 0.82), abs(radius - 0.94)));
    float shade = 0.68 - 0.14 * (point.x + point.y);
    pixel = vec4(mix(vec3(0.95, 0.93, 0.88), ink.rgb, min(paint, 1.0)) * shade, 1.0);
}
