// Gives a vertex shader the plain attributes of a mesh that stores them compressed.
// mesh3d_io.glsl and mesh2d_io.glsl include this, after they declare the attributes.
#pragma once

#if defined(VERTEX_POSITIONS_COMPRESSED) || defined(VERTEX_UVS_COMPRESSED) || defined(VERTEX_UVS_A_COMPRESSED) || defined(VERTEX_UVS_B_COMPRESSED)
struct MeshMetadata {
    vec3 aabb_center;
    uint pad_a;
    vec3 aabb_half_extents;
    uint pad_b;
    vec4 uv_channels_min_and_extents[2];
};

#ifdef METADATA_USE_UNIFORM_BUFFERS
layout(set = BEVY_MESH_GROUP, binding = BEVY_METADATA_BINDING) uniform Metadata { MeshMetadata bevy_metadata; };
#define BEVY_METADATA bevy_metadata
#else
layout(set = BEVY_MESH_GROUP, binding = BEVY_METADATA_BINDING, std430) readonly buffer Metadata { MeshMetadata bevy_metadata[]; };
#define BEVY_METADATA bevy_metadata[mesh[a_instance_index].metadata_index]
#endif

vec3 bevy_decompress_position(vec3 position) {
    return BEVY_METADATA.aabb_center + BEVY_METADATA.aabb_half_extents * position;
}

vec2 bevy_decompress_uv(vec2 uv, int channel) {
    vec4 range = BEVY_METADATA.uv_channels_min_and_extents[channel];
    return range.xy + range.zw * uv;
}
#endif

#if defined(VERTEX_NORMALS_COMPRESSED) || defined(VERTEX_TANGENTS_COMPRESSED)
// A direction is stored as a point on an unfolded octahedron.
vec3 bevy_decompress_normal(vec2 point) {
    float z = 1.0 - abs(point.x) - abs(point.y);
    float fold = clamp(-z, 0.0, 1.0);
    return normalize(vec3(point + mix(vec2(fold), vec2(-fold), greaterThanEqual(point, vec2(0.0))), z));
}

// The sign of a tangent's second number is its handedness.
vec4 bevy_decompress_tangent(vec2 point) {
    return vec4(bevy_decompress_normal(vec2(point.x, abs(point.y) * 2.0 - 1.0)), sign(point.y));
}
#endif

#ifdef VERTEX_POSITIONS_COMPRESSED
#define a_position bevy_decompress_position(a_position)
#endif
#ifdef VERTEX_NORMALS_COMPRESSED
#define a_normal bevy_decompress_normal(a_normal.xy)
#endif
#ifdef VERTEX_TANGENTS_COMPRESSED
#define a_tangent bevy_decompress_tangent(a_tangent.xy)
#endif
#if defined(VERTEX_UVS_COMPRESSED) || defined(VERTEX_UVS_A_COMPRESSED)
#define a_uv bevy_decompress_uv(a_uv, 0)
#endif
#ifdef VERTEX_UVS_B_COMPRESSED
#define a_uv_b bevy_decompress_uv(a_uv_b, 1)
#endif
