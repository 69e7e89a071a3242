#version 450
layout(binding = 0) buffer Cells { uint cells[]; };
void main() { cells[gl_GlobalInvocationID.x] = gl_GlobalInvocationID.x * SCALE; }
