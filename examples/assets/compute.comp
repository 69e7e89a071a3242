#version 450
// A Julia set. Try other values of SEED.
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0, rgba16f) writeonly uniform image2D canvas;

const vec2 SEED = vec2(-0.79, 0.15);
const int STEPS = 120;

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec2 z = 3.2 * (vec2(texel) / vec2(imageSize(canvas)) - 0.5);
    int steps = 0;
    for (; steps < STEPS && dot(z, z) < 16.0; steps++) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + SEED;
    }
    vec3 colour = pow(vec3(float(steps) / float(STEPS)), vec3(1.6, 2.2, 1.1));
    imageStore(canvas, texel, vec4(colour, 1.0));
}
