// For a post effect: `view`, `globals`, and the picture and the depth that the camera has drawn.
#pragma once
#include <bevy/ui.hlsl>

[[vk::binding(2, 0)]] Texture2D<float4> screen_texture;
[[vk::binding(3, 0)]] SamplerState screen_sampler;
#ifdef SCENE_DEPTH_MULTISAMPLED
[[vk::binding(4, 0)]] Texture2DMS<float4> depth_texture;
#elif defined(SCENE_DEPTH)
[[vk::binding(4, 0)]] Texture2D<float4> depth_texture;
#endif

float2 screen_size() {
    uint width, height;
    screen_texture.GetDimensions(width, height);
    return float2(width, height);
}

float4 screen_color(float2 uv) {
    return screen_texture.SampleLevel(screen_sampler, uv, 0.0);
}

// It is 1 at the near plane, and 0 where nothing was drawn.
float screen_depth(float2 uv) {
    float2 size = screen_size();
    int2 pixel = int2(clamp(uv * size, float2(0.0, 0.0), size - 1.0));
#ifdef SCENE_DEPTH_MULTISAMPLED
    return depth_texture.Load(pixel, 0).r;
#elif defined(SCENE_DEPTH)
    return depth_texture.Load(int3(pixel, 0)).r;
#else
    return 0.0;
#endif
}

// That depth in world units, along the camera's axis.
float screen_distance(float2 uv) {
    float4 in_view = mul(view.view_from_clip, float4(0.0, 0.0, max(screen_depth(uv), 1e-20), 1.0));
    return -in_view.z / in_view.w;
}
