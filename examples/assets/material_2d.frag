#version 450
// A flower that turns.
#include <bevy/mesh2d_io.glsl>

uniform vec3 tint;   // @color
uniform int petals;  // @default(6) @range(3, 20)

layout(location = 0) out vec4 pixel;

void main() {
    vec2 point = 2.0 * v_uv - 1.0;
    float radius = length(point), angle = atan(point.y, point.x) + 0.3 * globals.time;
    float rim = 0.5 + 0.45 * abs(cos(0.5 * angle * float(petals)));
    vec3 colour = mix(vec3(1.0, 0.9, 0.7), tint * radius / rim, smoothstep(0.19, 0.2, radius));
    pixel = vec4(colour, smoothstep(0.0, 0.015, rim - radius));
}
