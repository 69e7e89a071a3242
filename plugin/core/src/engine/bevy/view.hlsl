// Bevy's view and globals. Each kind of pipeline has a header that includes this.
#pragma once

struct ColorGrading {
    column_major float3x3 balance;
    float3 saturation;
    float3 contrast;
    float3 gamma;
    float3 gain;
    float3 lift;
    float2 midtone_range;
    float exposure;
    float hue;
    float post_saturation;
    // Compilers disagree on whether the next member may start inside a struct's last 16 bytes.
    float padding_a, padding_b, padding_c;
};

struct View {
    column_major float4x4 clip_from_world;
    column_major float4x4 unjittered_clip_from_world;
    column_major float4x4 world_from_clip;
    column_major float4x4 world_from_view;
    column_major float4x4 view_from_world;
    column_major float4x4 clip_from_view;
    column_major float4x4 view_from_clip;
    float3 world_position;
    float exposure;
    float4 viewport;
    float4 main_pass_viewport;
    float4 frustum[6];
    float3 lod_view_world_position;
    ColorGrading color_grading;
    float mip_bias;
    uint frame_count;
};

[[vk::binding(0, 0)]] ConstantBuffer<View> view;

float4 position_world_to_clip(float3 world_position) {
    return mul(view.clip_from_world, float4(world_position, 1.0));
}

#ifdef BEVY_GLOBALS_BINDING
struct Globals {
    float time;
    float delta_time;
    uint frame_count;
#ifdef SIXTEEN_BYTE_ALIGNMENT
    float padding;
#endif
};

[[vk::binding(BEVY_GLOBALS_BINDING, 0)]] ConstantBuffer<Globals> globals;
#endif

// Bevy indexes its meshes from the start of the buffer. Slang's SV_InstanceID counts from the draw.
#ifdef __SLANG__
#define BEVY_INSTANCE_INDEX SV_VulkanInstanceID
#else
#define BEVY_INSTANCE_INDEX SV_InstanceID
#endif
