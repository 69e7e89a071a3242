// For a 2D material: `view`, `globals`, `mesh` and the mesh's transform.
#pragma once

#define BEVY_GLOBALS_BINDING 1
#define BEVY_MESH_GROUP 1
#define BEVY_METADATA_BINDING 1
#include <bevy/view.hlsl>

struct Mesh {
    float4 world_from_local[3];
    float4 local_from_world_transpose_a[2];
    float local_from_world_transpose_b;
    uint flags;
    uint material_bind_group_slot;
    uint tag;
    uint metadata_index;
};

#include <bevy/transform.hlsl>
