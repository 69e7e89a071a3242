// For a 3D material: `view`, `globals`, `mesh` and the mesh's transform.
#pragma once

#ifdef PREPASS_PIPELINE
#define BEVY_GLOBALS_BINDING 1
#else
#define BEVY_GLOBALS_BINDING 11
#endif
#define BEVY_MESH_GROUP 2
#define BEVY_METADATA_BINDING 9
#include <bevy/view.glsl>

struct Mesh {
    mat3x4 world_from_local;
    mat3x4 previous_world_from_local;
    mat2x4 local_from_world_transpose_a;
    float local_from_world_transpose_b;
    uint flags;
    uvec2 lightmap_uv_rect;
    uint first_vertex_index;
    uint current_skin_index;
    uint material_and_lightmap_bind_group_slot;
    uint tag;
    uint morph_descriptor_index;
    uint metadata_index;
};

#include <bevy/transform.glsl>
