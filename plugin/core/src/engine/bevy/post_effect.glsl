// For a post effect: `view`, `globals`, and the picture and the depth that the camera has drawn.
#pragma once
#include <bevy/ui.glsl>

layout(set = 0, binding = 2) uniform texture2D screen_texture;
layout(set = 0, binding = 3) uniform sampler screen_sampler;
#ifdef SCENE_DEPTH_MULTISAMPLED
layout(set = 0, binding = 4) uniform texture2DMS depth_texture;
#define BEVY_DEPTH sampler2DMS(depth_texture, screen_sampler)
#define BEVY_DEPTH_SIZE textureSize(BEVY_DEPTH)
#elif defined(SCENE_DEPTH)
layout(set = 0, binding = 4) uniform texture2D depth_texture;
#define BEVY_DEPTH sampler2D(depth_texture, screen_sampler)
#define BEVY_DEPTH_SIZE textureSize(BEVY_DEPTH, 0)
#endif

vec2 screen_size() {
    return vec2(textureSize(sampler2D(screen_texture, screen_sampler), 0));
}

vec4 screen_color(vec2 uv) {
    return textureLod(sampler2D(screen_texture, screen_sampler), uv, 0.0);
}

// It is 1 at the near plane, and 0 where nothing was drawn.
float screen_depth(vec2 uv) {
#ifdef BEVY_DEPTH
    ivec2 size = BEVY_DEPTH_SIZE;
    return texelFetch(BEVY_DEPTH, clamp(ivec2(uv * vec2(size)), ivec2(0), size - 1), 0).r;
#else
    return 0.0;
#endif
}

// That depth in world units, along the camera's axis.
float screen_distance(vec2 uv) {
    vec4 in_view = view.view_from_clip * vec4(0.0, 0.0, max(screen_depth(uv), 1e-20), 1.0);
    return -in_view.z / in_view.w;
}
