// ui.hlsl, with the outputs of Bevy's UI vertex shader.
#pragma once
#include <bevy/ui.hlsl>

struct VertexOutput {
    float4 position : SV_Position;
    [[vk::location(0)]] float2 uv : TEXCOORD0;
    [[vk::location(1)]] float4 border_widths : BORDER;
    // Each corner's radius along x, and along y.
    [[vk::location(2)]] float4 border_radius : RADIUS;
    [[vk::location(3)]] float4 border_radius_y : VERTICAL_RADIUS;
    [[vk::location(4)]] nointerpolation float2 size : SIZE;
};
