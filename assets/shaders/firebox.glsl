// Flames behind a grate, written as for Shadertoy.
#include "lib/heat.glsl"

void mainImage(out vec4 colour, in vec2 position) {
    vec2 uv = position / iResolution.xy;
    float sway = 0.02 * sin(uv.y * 9.0 - iTime * 3.0);
    float tongues = sin((uv.x + sway) * 31.0 + iTime) * sin((uv.x - sway) * 17.0 - iTime * 1.3);
    float heat = 1.0 - uv.y / (1.05 + 0.35 * tongues);

    vec2 to_edge = min(position, iResolution.xy - position);
    float gap = smoothstep(0.05, 0.08, abs(fract(uv.x * 8.0 + 0.5) - 0.5));
    float opening = gap * smoothstep(3.0, 5.0, min(to_edge.x, to_edge.y));
    vec3 fire = sqrt(heat_colour(heat)) + vec3(0.12, 0.02, 0.0);
    colour = vec4(mix(vec3(0.04), fire, opening), 1.0);
}
