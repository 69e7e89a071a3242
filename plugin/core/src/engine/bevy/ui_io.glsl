// ui.glsl, with the outputs of Bevy's UI vertex shader.
#pragma once
#include <bevy/ui.glsl>

layout(location = 0) in vec2 v_uv;
layout(location = 1) in vec4 v_border_widths;
layout(location = 2) in vec4 v_border_radius;
layout(location = 3) flat in vec2 v_size;
