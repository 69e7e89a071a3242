// For a post effect: `view`, `globals`, and the picture and the depth that the camera has drawn.

import bevy_render::globals::Globals;
import bevy_render::view::View;

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<uniform> globals: Globals;
@group(0) @binding(2) var screen_texture: texture_2d<f32>;
@group(0) @binding(3) var screen_sampler: sampler;
@if(SCENE_DEPTH_MULTISAMPLED) {
    @group(0) @binding(4) var depth_texture: texture_multisampled_2d<f32>;
} @elif(SCENE_DEPTH) {
    @group(0) @binding(4) var depth_texture: texture_2d<f32>;
}

fn screen_size() -> vec2<f32> {
    return vec2<f32>(textureDimensions(screen_texture));
}

fn screen_color(uv: vec2<f32>) -> vec4<f32> {
    return textureSampleLevel(screen_texture, screen_sampler, uv, 0.0);
}

// It is 1 at the near plane, and 0 where nothing was drawn.
fn screen_depth(uv: vec2<f32>) -> f32 {
    @if(SCENE_DEPTH) {
        let size = screen_size();
        return textureLoad(depth_texture, vec2<i32>(clamp(uv * size, vec2(0.0), size - 1.0)), 0).r;
    } @else {
        return 0.0;
    }
}

// That depth in world units, along the camera's axis.
fn screen_distance(uv: vec2<f32>) -> f32 {
    let in_view = view.view_from_clip * vec4(0.0, 0.0, max(screen_depth(uv), 1e-20), 1.0);
    return -in_view.z / in_view.w;
}
