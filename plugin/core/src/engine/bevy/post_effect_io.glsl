// post_effect.glsl, with the output of Bevy's fullscreen vertex shader.
#pragma once
#include <bevy/post_effect.glsl>

layout(location = 0) in vec2 v_uv;
