// mesh2d.glsl, with Bevy's vertex attributes and vertex outputs.
// An input that the shader does not read is left out, so a mesh need not have it.
#pragma once
#include <bevy/mesh2d.glsl>

#ifdef GL_VERTEX_SHADER
#define BEVY_VARYING out
#define a_instance_index uint(gl_InstanceIndex)
layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec2 a_uv;
layout(location = 3) in vec4 a_tangent;
layout(location = 4) in vec4 a_color;
#include <bevy/compression.glsl>
#else
#define BEVY_VARYING in
#endif

layout(location = 0) BEVY_VARYING vec4 v_world_position;
layout(location = 1) BEVY_VARYING vec3 v_world_normal;
layout(location = 2) BEVY_VARYING vec2 v_uv;
layout(location = 3) BEVY_VARYING vec4 v_world_tangent;
layout(location = 4) BEVY_VARYING vec4 v_color;
layout(location = 5) flat BEVY_VARYING uint v_instance_index;
