// mesh2d.hlsl, with Bevy's vertex attributes and vertex outputs.
// An input that the shader does not read is left out, so a mesh need not have it.
#pragma once
#include <bevy/mesh2d.hlsl>
#include <bevy/compression.hlsl>

struct Vertex {
    uint instance_index : BEVY_INSTANCE_INDEX;
    [[vk::location(0)]] float3 BEVY_POSITION : POSITION;
    [[vk::location(1)]] float3 BEVY_NORMAL : NORMAL;
    [[vk::location(2)]] float2 BEVY_UV : TEXCOORD0;
    [[vk::location(3)]] float4 BEVY_TANGENT : TANGENT;
    [[vk::location(4)]] float4 color : COLOR;
};

struct VertexOutput {
    float4 position : SV_Position;
    [[vk::location(0)]] float4 world_position : POSITION;
    [[vk::location(1)]] float3 world_normal : NORMAL;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
    [[vk::location(3)]] float4 world_tangent : TANGENT;
    [[vk::location(4)]] float4 color : COLOR;
    [[vk::location(5)]] nointerpolation uint instance_index : INSTANCE;
};
