// ui.glsl, with the outputs of Bevy's UI vertex shader.
#pragma once
#include <bevy/ui.glsl>

layout(location = 0) in vec2 v_uv;
layout(location = 1) in vec4 v_border_widths;
// Each corner's radius along x, and along y.
layout(location = 2) in vec4 v_border_radius;
layout(location = 3) in vec4 v_border_radius_y;
layout(location = 4) flat in vec2 v_size;
