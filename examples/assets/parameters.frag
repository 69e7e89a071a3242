// Each uniform is a parameter. Its comment may give it a default and a range.
#include <bevy/surface.glsl>

uniform vec3 paint;         // @color @default(0.1, 0.35, 0.1)
uniform vec3 ink;           // @color
uniform float roughness;    // @default(0.7) @range(0, 1)
uniform vec2 repeats;       // @default(10, 5)
uniform vec2 offset;
uniform sampler2D pattern;  // @default(black)

void surface(in SurfaceInput i, inout Surface s) {
    float inked = texture(pattern, fract(i.uv * repeats + offset)).r;
    s.base_color.rgb = mix(paint, ink, inked);
    s.perceptual_roughness = roughness;
}
