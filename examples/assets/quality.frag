// Marble, whose veins are folded more times at each level of QUALITY.
#include <bevy/surface.glsl>

#ifndef QUALITY
#define QUALITY 1
#endif

void surface(in SurfaceInput i, inout Surface s) {
    vec3 point = 2.0 * (i.world_position - i.world_origin);
    float frequency = 1.5;
    for (int fold = 0; fold < 1 + 3 * int(QUALITY); fold++) {
        point += 0.7 * sin(frequency * point.yzx + float(fold)) / frequency;
        frequency *= 1.8;
    }
    float vein = pow(1.0 - abs(sin(2.0 * (point.x + point.y))), 3.0);
    s.base_color.rgb = mix(vec3(0.02, 0.18, 0.14), vec3(0.9, 0.85, 0.7), vein);
    s.perceptual_roughness = 0.25;
}
