// mesh3d.hlsl, with Bevy's vertex attributes and vertex outputs.
// An input that the shader does not read is left out, so a mesh need not have it.
#pragma once
#include <bevy/mesh3d.hlsl>
#include <bevy/compression.hlsl>

struct Vertex {
    uint instance_index : BEVY_INSTANCE_INDEX;
#ifdef PREPASS_PIPELINE
    [[vk::location(0)]] float3 BEVY_POSITION : POSITION;
    [[vk::location(1)]] float2 BEVY_UV : TEXCOORD0;
    [[vk::location(2)]] float2 BEVY_UV_B : TEXCOORD1;
    [[vk::location(3)]] float3 BEVY_NORMAL : NORMAL;
    [[vk::location(4)]] float4 BEVY_TANGENT : TANGENT;
    [[vk::location(7)]] float4 color : COLOR;
#else
    [[vk::location(0)]] float3 BEVY_POSITION : POSITION;
    [[vk::location(1)]] float3 BEVY_NORMAL : NORMAL;
    [[vk::location(2)]] float2 BEVY_UV : TEXCOORD0;
    [[vk::location(3)]] float2 BEVY_UV_B : TEXCOORD1;
    [[vk::location(4)]] float4 BEVY_TANGENT : TANGENT;
    [[vk::location(5)]] float4 color : COLOR;
#endif
};

struct VertexOutput {
    float4 position : SV_Position;
#ifdef PREPASS_PIPELINE
    [[vk::location(0)]] float2 uv : TEXCOORD0;
    [[vk::location(1)]] float2 uv_b : TEXCOORD1;
    [[vk::location(2)]] float3 world_normal : NORMAL;
    [[vk::location(3)]] float4 world_tangent : TANGENT;
    [[vk::location(4)]] float4 world_position : POSITION;
    [[vk::location(5)]] float4 previous_world_position : PREVIOUS;
    [[vk::location(6)]] float unclipped_depth : UNCLIPPED;
    [[vk::location(7)]] nointerpolation uint instance_index : INSTANCE;
    [[vk::location(8)]] float4 color : COLOR;
#else
    [[vk::location(0)]] float4 world_position : POSITION;
    [[vk::location(1)]] float3 world_normal : NORMAL;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
    [[vk::location(3)]] float2 uv_b : TEXCOORD1;
    [[vk::location(4)]] float4 world_tangent : TANGENT;
    [[vk::location(5)]] float4 color : COLOR;
    [[vk::location(6)]] nointerpolation uint instance_index : INSTANCE;
#endif
};
