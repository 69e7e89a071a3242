// A surface that burns away. Bevy lights what is left, and the holes show in its shadow.
#include <bevy/surface.glsl>

uniform vec4 tint;       // @color
uniform vec3 edge_tint;  // @color @default(1.0, 0.25, 0.02)
uniform float amount;    // @default(0.5) @range(0, 1)
uniform float swing;     // @default(0.0) @range(0, 0.5)
uniform float height;    // @default(1.0) @range(0.1, 4)

float hash(vec3 corner) {
    uvec3 bits = uvec3(ivec3(corner) + 512) * uvec3(73856093u, 19349663u, 83492791u);
    return float((bits.x ^ bits.y ^ bits.z) * 2654435761u >> 16) / 65535.0;
}

float value_noise(vec3 point) {
    vec3 cell = floor(point), blend = smoothstep(0.0, 1.0, fract(point));
    float sum = 0.0;
    for (int n = 0; n < 8; n++) {
        vec3 corner = vec3(n & 1, n >> 1 & 1, n >> 2);
        vec3 weight = mix(1.0 - blend, blend, corner);
        sum += hash(cell + corner) * weight.x * weight.y * weight.z;
    }
    return sum;
}

void surface(in SurfaceInput i, inout Surface s) {
    vec3 point = (i.world_position - i.world_origin) / height;
    float grain = 0.72 * value_noise(point * 8.0) + 0.28 * value_noise(point * 21.0);
    // The top burns first.
    float left = mix(grain, 1.0 - point.y, 0.3) - amount - swing * sin(globals.time * 0.8 - 1.6);
    if (left < 0.0) discard;

    float unburnt = smoothstep(0.02, 0.07, left);
    s.base_color = vec4(tint.rgb * unburnt, 1.0);
    s.perceptual_roughness = mix(0.9, 0.25, unburnt);
    s.emissive.rgb = 4.0 * edge_tint * (1.0 - smoothstep(0.0, 0.028, left));
}
