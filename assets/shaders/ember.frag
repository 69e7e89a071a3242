#version 450
// A crust with fire in its cracks. cracks.comp draws the texture.
#include <bevy/mesh3d_io.glsl>
#include "lib/heat.glsl"

layout(set = MATERIAL_BIND_GROUP, binding = 0) uniform sampler2D cracks;
layout(location = 0) out vec4 pixel;

void main() {
    vec2 cell = texture(cracks, v_uv).rg;
    vec3 normal = normalize(v_world_normal);
    float facing = max(dot(normal, normalize(view.world_position - v_world_position.xyz)), 0.0);
    float pulse = 0.88 + 0.12 * sin(globals.time * 1.7 + cell.g * 6.28);

    float heat = pulse * exp(-4.5 * cell.r) + 0.3 * pow(1.0 - facing, 2.0);
    vec3 crust = vec3(0.022, 0.016, 0.016) * (0.4 + cell.g) * (1.2 + normal.y);
    pixel = vec4(crust + heat_colour(heat), 1.0);
}
