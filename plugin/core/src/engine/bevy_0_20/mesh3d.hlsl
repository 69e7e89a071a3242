// For a 3D material: `view`, `globals`, `mesh` and the mesh's transform.
#pragma once

#ifdef PREPASS_PIPELINE
#define BEVY_GLOBALS_BINDING 1
#else
#define BEVY_GLOBALS_BINDING 11
#endif
#define BEVY_MESH_GROUP 2
#define BEVY_METADATA_BINDING 9
#include <bevy/view.hlsl>

struct Mesh {
    float4 world_from_local[3];
    float4 previous_world_from_local[3];
    float4 local_from_world_transpose_a[2];
    float local_from_world_transpose_b;
    uint flags;
    uint2 lightmap_uv_rect;
    uint first_vertex_index;
    uint current_skin_index;
    uint material_and_lightmap_bind_group_slot;
    uint tag;
    uint morph_descriptor_index;
    uint metadata_index;
};

#include <bevy/transform.hlsl>
