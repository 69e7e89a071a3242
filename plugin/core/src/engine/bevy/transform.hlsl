// A mesh's transform. mesh3d.hlsl and mesh2d.hlsl include this, after they declare `Mesh`.
#pragma once

#ifdef PER_OBJECT_BUFFER_BATCH_SIZE
[[vk::binding(0, BEVY_MESH_GROUP)]] cbuffer Meshes { Mesh mesh[PER_OBJECT_BUFFER_BATCH_SIZE]; };
#else
[[vk::binding(0, BEVY_MESH_GROUP)]] StructuredBuffer<Mesh> mesh;
#endif

float4x4 get_world_from_local(uint instance) {
    return float4x4(
        mesh[instance].world_from_local[0],
        mesh[instance].world_from_local[1],
        mesh[instance].world_from_local[2],
        float4(0.0, 0.0, 0.0, 1.0));
}

float4 mesh_position_local_to_world(float3 position, uint instance) {
    return mul(get_world_from_local(instance), float4(position, 1.0));
}

float4 mesh_position_local_to_clip(float3 position, uint instance) {
    return position_world_to_clip(mesh_position_local_to_world(position, instance).xyz);
}

float3 mesh_normal_local_to_world(float3 normal, uint instance) {
    float4 a = mesh[instance].local_from_world_transpose_a[0];
    float4 b = mesh[instance].local_from_world_transpose_a[1];
    float c = mesh[instance].local_from_world_transpose_b;
    if (all(normal == 0.0)) return normal;
    return normalize(a.xyz * normal.x + float3(a.w, b.xy) * normal.y + float3(b.zw, c) * normal.z);
}

float4 mesh_tangent_local_to_world(float4 tangent, uint instance) {
    float3x3 turn = (float3x3)get_world_from_local(instance);
    if (all(tangent == 0.0)) return tangent;
    return float4(normalize(mul(turn, tangent.xyz)), determinant(turn) < 0.0 ? -tangent.w : tangent.w);
}

uint get_tag(uint instance) {
    return mesh[instance].tag;
}
