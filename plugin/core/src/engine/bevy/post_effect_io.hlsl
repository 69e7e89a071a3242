// post_effect.hlsl, with the output of Bevy's fullscreen vertex shader.
#pragma once
#include <bevy/post_effect.hlsl>

struct VertexOutput {
    float4 position : SV_Position;
    [[vk::location(0)]] float2 uv : TEXCOORD0;
};
