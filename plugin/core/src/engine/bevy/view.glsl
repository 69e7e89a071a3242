// Bevy's view and globals. Each kind of pipeline has a header that includes this.
#pragma once

#ifdef GL_ES
precision highp float;
precision highp int;
#endif

struct ColorGrading {
    mat3 balance;
    vec3 saturation;
    vec3 contrast;
    vec3 gamma;
    vec3 gain;
    vec3 lift;
    vec2 midtone_range;
    float exposure;
    float hue;
    float post_saturation;
};

layout(set = 0, binding = 0) uniform View {
    mat4 clip_from_world;
    mat4 unjittered_clip_from_world;
    mat4 world_from_clip;
    mat4 world_from_view;
    mat4 view_from_world;
    mat4 clip_from_view;
    mat4 view_from_clip;
    vec3 world_position;
    float exposure;
    vec4 viewport;
    vec4 main_pass_viewport;
    vec4 frustum[6];
    vec3 lod_view_world_position;
    ColorGrading color_grading;
    float mip_bias;
    uint frame_count;
} view;

vec4 position_world_to_clip(vec3 world_position) {
    return view.clip_from_world * vec4(world_position, 1.0);
}

#ifdef BEVY_GLOBALS_BINDING
layout(set = 0, binding = BEVY_GLOBALS_BINDING) uniform Globals {
    float time;
    float delta_time;
    uint frame_count;
#ifdef SIXTEEN_BYTE_ALIGNMENT
    float padding;
#endif
} globals;
#endif
