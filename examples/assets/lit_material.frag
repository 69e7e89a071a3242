// A peel that wobbles. The gaps and the wobble both show in its shadow.
#include <bevy/surface.glsl>

void vertex(inout SurfaceVertex v) {
    v.world_position.x += 0.12 * sin(3.0 * v.world_position.y + 2.0 * globals.time);
}

void surface(in SurfaceInput i, inout Surface s) {
    vec3 point = i.world_position - i.world_origin;
    if (fract(2.5 * point.y + atan(point.x, point.z) / 6.2831853) > 0.6) discard;

    s.base_color.rgb = i.is_front ? vec3(0.9, 0.25, 0.02) : vec3(0.9, 0.8, 0.6);
    s.perceptual_roughness = 0.35;
}
