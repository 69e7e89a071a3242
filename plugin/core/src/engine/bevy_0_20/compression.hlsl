// For a mesh that stores its attributes compressed. `Vertex` then has `compressed_position` in the
// place of `position`, and so on, and these functions give the plain values.
// mesh3d_io.hlsl and mesh2d_io.hlsl include this, before they declare `Vertex`.
#pragma once

#if defined(VERTEX_POSITIONS_COMPRESSED) || defined(VERTEX_UVS_COMPRESSED) || defined(VERTEX_UVS_A_COMPRESSED) || defined(VERTEX_UVS_B_COMPRESSED)
struct MeshMetadata {
    float3 aabb_center;
    uint pad_a;
    float3 aabb_half_extents;
    uint pad_b;
    float4 uv_channels_min_and_extents[2];
};

#ifdef METADATA_USE_UNIFORM_BUFFERS
[[vk::binding(BEVY_METADATA_BINDING, BEVY_MESH_GROUP)]] cbuffer Metadata { MeshMetadata bevy_metadata; };
#define BEVY_METADATA bevy_metadata
#else
[[vk::binding(BEVY_METADATA_BINDING, BEVY_MESH_GROUP)]] StructuredBuffer<MeshMetadata> bevy_metadata;
#define BEVY_METADATA bevy_metadata[mesh[instance].metadata_index]
#endif

float3 decompress_vertex_position(float3 position, uint instance) {
    return BEVY_METADATA.aabb_center + BEVY_METADATA.aabb_half_extents * position;
}

// The channel is 0 for `uv`, and 1 for `uv_b`.
float2 decompress_vertex_uv(float2 uv, uint channel, uint instance) {
    float4 range = BEVY_METADATA.uv_channels_min_and_extents[channel];
    return range.xy + range.zw * uv;
}
#endif

#if defined(VERTEX_NORMALS_COMPRESSED) || defined(VERTEX_TANGENTS_COMPRESSED)
// A direction is stored as a point on an unfolded octahedron.
float3 decompress_vertex_normal(float3 normal) {
    float z = 1.0 - abs(normal.x) - abs(normal.y);
    float fold = saturate(-z);
    float x = normal.x + (normal.x >= 0.0 ? -fold : fold);
    float y = normal.y + (normal.y >= 0.0 ? -fold : fold);
    return normalize(float3(x, y, z));
}

// The sign of a tangent's second number is its handedness.
float4 decompress_vertex_tangent(float4 tangent) {
    float3 direction = decompress_vertex_normal(float3(tangent.x, abs(tangent.y) * 2.0 - 1.0, 0.0));
    return float4(direction, float(sign(tangent.y)));
}
#endif

#ifdef VERTEX_POSITIONS_COMPRESSED
#define BEVY_POSITION compressed_position
#else
#define BEVY_POSITION position
#endif
#ifdef VERTEX_NORMALS_COMPRESSED
#define BEVY_NORMAL compressed_normal
#else
#define BEVY_NORMAL normal
#endif
#ifdef VERTEX_TANGENTS_COMPRESSED
#define BEVY_TANGENT compressed_tangent
#else
#define BEVY_TANGENT tangent
#endif
#if defined(VERTEX_UVS_COMPRESSED) || defined(VERTEX_UVS_A_COMPRESSED)
#define BEVY_UV compressed_uv
#else
#define BEVY_UV uv
#endif
#ifdef VERTEX_UVS_B_COMPRESSED
#define BEVY_UV_B compressed_uv_b
#else
#define BEVY_UV_B uv_b
#endif
