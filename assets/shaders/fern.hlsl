// A frond, cut from a strip. Bevy bends the strip by its joints, and then `vertex` makes it flutter.
#include <bevy/surface.hlsl>

cbuffer Fern {
    float3 old_green;    // @color @default(0.06, 0.45, 0.1)
    float3 young_green;  // @color @default(0.45, 0.95, 0.16)
    float leaflets;      // @default(13) @range(4, 30)
    float flutter;       // @default(0.02) @range(0, 0.1)
};

// This is 0 on the stem, and 1 at either edge of the strip.
float from_stem(float2 uv) { return abs(2.0 * uv.x - 1.0); }

void vertex(inout SurfaceVertex v) {
    float gust = sin(globals.time * 5.0 - v.uv.y * 11.0 + v.world_position.x * 6.0);
    v.world_position += v.world_normal * flutter * gust * from_stem(v.uv);
}

void surface(in SurfaceInput i, inout Surface s) {
    float across = from_stem(i.uv), along = i.uv.y;
    float reach = smoothstep(0.1, 0.35, along) * sqrt(saturate((1.0 - along) * 1.6));
    float from_vein = abs(2.0 * frac((along - 0.05 * across) * leaflets) - 1.0);
    float taper = across / max(reach, 0.001);
    bool is_stem = across < 0.07 * (1.2 - along);
    if (!is_stem && from_vein > 0.9 * (1.0 - taper * taper)) discard;

    s.base_color.rgb = lerp(old_green, young_green, saturate(0.8 * along + 0.3 * across - 0.25 * from_vein));
    s.perceptual_roughness = 0.6;
    s.diffuse_transmission = 0.3;
}
