// A mesh's transform. mesh3d.glsl and mesh2d.glsl include this, after they declare `Mesh`.
#pragma once

#ifdef PER_OBJECT_BUFFER_BATCH_SIZE
layout(set = BEVY_MESH_GROUP, binding = 0) uniform Meshes { Mesh mesh[PER_OBJECT_BUFFER_BATCH_SIZE]; };
#else
layout(set = BEVY_MESH_GROUP, binding = 0, std430) readonly buffer Meshes { Mesh mesh[]; };
#endif

mat4 get_world_from_local(uint instance) {
    mat3x4 rows = mesh[instance].world_from_local;
    return transpose(mat4(rows[0], rows[1], rows[2], vec4(0.0, 0.0, 0.0, 1.0)));
}

vec4 mesh_position_local_to_world(vec3 position, uint instance) {
    return get_world_from_local(instance) * vec4(position, 1.0);
}

vec4 mesh_position_local_to_clip(vec3 position, uint instance) {
    return position_world_to_clip(mesh_position_local_to_world(position, instance).xyz);
}

vec3 mesh_normal_local_to_world(vec3 normal, uint instance) {
    mat2x4 a = mesh[instance].local_from_world_transpose_a;
    vec3 turned = mat3(a[0], a[1], mesh[instance].local_from_world_transpose_b) * normal;
    return normal == vec3(0.0) ? normal : normalize(turned);
}

vec4 mesh_tangent_local_to_world(vec4 tangent, uint instance) {
    mat3 turn = mat3(get_world_from_local(instance));
    if (tangent == vec4(0.0)) return tangent;
    return vec4(normalize(turn * tangent.xyz), tangent.w * sign(determinant(turn)));
}

uint get_tag(uint instance) {
    return mesh[instance].tag;
}
