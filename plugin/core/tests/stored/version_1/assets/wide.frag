#version 450
layout(set = 3, binding = 0) uniform Look { vec4 tint; };
layout(location = 0) out vec4 pixel;
void main() { pixel = vec4(double(tint.r) * WEIGHT); }
