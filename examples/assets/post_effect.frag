#version 450
// Blurs what is nearer or farther than the focus, and darkens the corners.
#include <bevy/post_effect_io.glsl>

uniform float focus;     // @default(6) @range(1, 30)
uniform float blur;      // @default(12) @range(0, 30)
uniform float vignette;  // @range(0, 1)

layout(location = 0) out vec4 pixel;

const int TAPS = 24;

void main() {
    float radius = blur * min(abs(1.0 - focus / screen_distance(v_uv)), 1.0);
    vec3 sum = vec3(0.0);
    for (int n = 0; n < TAPS; n++) {
        float angle = 2.4 * float(n);
        vec2 offset = radius * sqrt(float(n) / float(TAPS)) * vec2(cos(angle), sin(angle));
        sum += screen_color(v_uv + offset / screen_size()).rgb;
    }
    float shade = 1.0 - vignette * smoothstep(0.3, 0.75, distance(v_uv, vec2(0.5)));
    pixel = vec4(shade * sum / float(TAPS), 1.0);
}
