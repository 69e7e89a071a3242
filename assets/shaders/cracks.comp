#version 450
// Cells on a sphere. Red is the distance to the nearest crack, and green is a number for each cell.
layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0, rgba8) writeonly uniform image2D cracks;

const float PI = 3.14159265;

vec3 scatter(ivec3 cell) {
    uvec3 bits = uvec3(cell + 64) * uvec3(73856093u, 19349663u, 83492791u);
    return vec3((bits.x ^ bits.y ^ bits.z) * uvec3(2654435761u, 2246822519u, 3266489917u) >> 16) / 65535.0;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec2 angle = (vec2(texel) + 0.5) / vec2(imageSize(cracks)) * vec2(2.0 * PI, PI);
    vec3 point = 2.4 * vec3(sin(angle.y) * cos(angle.x), sin(angle.y) * sin(angle.x), cos(angle.y));

    float nearest = 9.0, second = 9.0, number = 0.0;
    for (int n = 0; n < 27; n++) {
        ivec3 cell = ivec3(floor(point)) + ivec3(n % 3, n / 3 % 3, n / 9) - 1;
        vec3 offset = scatter(cell);
        float away = distance(point, vec3(cell) + offset);
        second = min(second, max(away, nearest));
        number = away < nearest ? offset.x : number;
        nearest = min(nearest, away);
    }
    imageStore(cracks, texel, vec4(second - nearest, number, 0.0, 1.0));
}
