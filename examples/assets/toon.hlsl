// Flat bands of light, and a dark line where the surface stands in front of something far behind it.
#include <bevy/surface.hlsl>

cbuffer Toon {
    float3 paint;      // @color
    float bands;       // @default(2) @range(1, 6)
    float line_width;  // @default(3) @range(0, 8)
};

bool is_on_outline(float2 pixel) {
    float farthest = 0.0;
    for (int n = 0; n < 8; n++) {
        float angle = radians(45.0 * n);
        farthest = max(farthest, scene_distance(pixel + line_width * float2(cos(angle), sin(angle))));
    }
    return farthest > scene_distance(pixel) + 0.25;
}

void surface(in SurfaceInput i, inout Surface s) {
    float3 light = 2.0 * ambient_light();
    for (uint n = 0; n < light_count(); n++) {
        Light source = get_light(n);
        float facing = saturate(dot(s.normal, source.direction) - 0.15) * step(0.5, source.shadow);
        light += source.color * ceil(facing * bands) / bands;
    }
    s.base_color.rgb = paint * (is_on_outline(i.frag_coord.xy) ? 0.03 : light);
    // The colour is final, so Bevy must not light it again.
    s.unlit = true;
}
