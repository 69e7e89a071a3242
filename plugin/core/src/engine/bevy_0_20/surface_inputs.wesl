// All that Bevy does before a surface shader's own functions, in each of its passes.

import bevy_shader_kiln::surface as api;
import bevy_shader_kiln::surface::{Surface, SurfaceInput, SurfaceVertex};
import bevy_pbr::render::{mesh_bindings::mesh, mesh_functions, mesh_view_bindings::view, morph, pbr_functions, pbr_types, skinning};
@if(PREPASS_PIPELINE) import bevy_pbr::prepass::io::{Vertex, decompress_vertex};
@if(PREPASS_PIPELINE) import bevy_render::globals::Globals;
@if(!PREPASS_PIPELINE) import bevy_pbr::render::{forward_io::{Vertex, decompress_vertex}, mesh_view_bindings::globals as bound_globals};

@if(PREPASS_PIPELINE) {
    @group(0) @binding(1) var<uniform> bound_globals: Globals;
}

// Up to location 7 these are the outputs of Bevy's own vertex shader, which can therefore stand in.
struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) world_position: vec4<f32>,
    @location(1) world_normal: vec3<f32>,

    @if(VERTEX_UVS_A) @location(2) uv: vec2<f32>,

    @if(VERTEX_UVS_B) @location(3) uv_b: vec2<f32>,

    @if(VERTEX_TANGENTS) @location(4) world_tangent: vec4<f32>,

    @if(VERTEX_COLORS) @location(5) color: vec4<f32>,

    @location(6) @interpolate(flat) instance_index: u32,

    @if(VISIBILITY_RANGE_DITHER) @location(7) @interpolate(flat) visibility_range_dither: i32,

    @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS) @location(8) previous_world_position: vec4<f32>,

    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) @location(9) unclipped_depth: f32,

    @if(SURFACE_USES_CUSTOM) @location(10) custom: vec4<f32>,

}

// A vertex after morphing, skinning and the mesh's transform, in this frame or in the last.
fn place_vertex(attributes: Vertex, is_previous: bool) -> SurfaceVertex {
    let instance = attributes.instance_index;
    var local = decompress_vertex(attributes, instance);
    api::globals = bound_globals;
    var world_from_mesh = mesh_functions::get_world_from_local(instance);
    if is_previous {
        api::globals.time -= bound_globals.delta_time;
        api::globals.frame_count -= 1u;
        world_from_mesh = mesh_functions::get_previous_world_from_local(instance);
    }

    @if(MORPH_TARGETS) {
        let morphs = mesh[instance].morph_descriptor_index;
        let morphed = local.index - mesh[instance].first_vertex_index;
        for (var layer = 0u; layer < morph::layer_count(morphs); layer++) {
            var weight = morph::weight_at(layer, morphs);
            if is_previous {
                weight = 0.0;
                @if(PREPASS_PIPELINE) {
                    @if(HAS_PREVIOUS_MORPH) {
                        weight = morph::prev_weight_at(layer, morphs);
                    }
                }
            }
            if weight != 0.0 {
                local.position += weight * morph::morph_position(morphed, layer, morphs);
                @if(VERTEX_NORMALS) {
                    local.normal += weight * morph::morph_normal(morphed, layer, morphs);
                }
                @if(VERTEX_TANGENTS) {
                    local.tangent += vec4(weight * morph::morph_tangent(morphed, layer, morphs), 0.0);
                }
            }
        }
    }

    var world_from_local = world_from_mesh;
    @if(SKINNED) {
        if !is_previous {
            world_from_local = skinning::skin_model(local.joint_indices, local.joint_weights, instance);
        }
        @if(PREPASS_PIPELINE) {
            @if(HAS_PREVIOUS_SKIN) {
                if is_previous {
                    world_from_local = skinning::skin_prev_model(local.joint_indices, local.joint_weights, instance);
                }
            }
        }
    }

    var placed: SurfaceVertex;
    placed.world_position = (world_from_local * vec4(local.position, 1.0)).xyz;
    placed.color = vec4(1.0);
    placed.local_position = local.position;
    placed.world_origin = world_from_mesh[3].xyz;
    placed.tag = mesh[instance].tag;
    @if(VERTEX_NORMALS) {
        @if(SKINNED) {
            placed.world_normal = skinning::skin_normals(world_from_local, local.normal);
        } @else {
            placed.world_normal = mesh_functions::mesh_normal_local_to_world(local.normal, instance);
        }
    }
    @if(VERTEX_TANGENTS) {
        placed.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, local.tangent, instance);
    }
    @if(VERTEX_UVS_A) {
        placed.uv = local.uv;
    }
    @if(VERTEX_UVS_B) {
        placed.uv_b = local.uv_b;
    }
    @if(VERTEX_COLORS) {
        placed.color = local.color;
    }
    return placed;
}

fn varyings_of(placed: SurfaceVertex, instance: u32) -> Varyings {
    var out: Varyings;
    out.world_position = vec4(placed.world_position, 1.0);
    out.position = view.clip_from_world * out.world_position;
    out.world_normal = placed.world_normal;
    out.instance_index = instance;
    @if(VERTEX_UVS_A) {
        out.uv = placed.uv;
    }
    @if(VERTEX_UVS_B) {
        out.uv_b = placed.uv_b;
    }
    @if(VERTEX_TANGENTS) {
        out.world_tangent = placed.world_tangent;
    }
    @if(VERTEX_COLORS) {
        out.color = placed.color;
    }
    @if(SURFACE_USES_CUSTOM) {
        out.custom = placed.custom;
    }
    @if(VISIBILITY_RANGE_DITHER) {
        let origin = mesh_functions::get_world_from_local(instance)[3];
        out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(instance, origin);
    }
    @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
        out.unclipped_depth = out.position.z;
        out.position.z = min(out.position.z, 1.0);
    }
    return out;
}

// The interpolated normal, turned over on a back face wherever `StandardMaterial` turns it over.
fn facing_normal(in: Varyings, is_front: bool) -> vec3<f32> {
    @if(SURFACE_DOUBLE_SIDED) {
        @if(!VERTEX_TANGENTS) {
            if !is_front {
                return -in.world_normal;
            }
        }
    }
    return in.world_normal;
}

fn is_orthographic() -> bool {
    return view.clip_from_view[3].w == 1.0;
}

fn surface_input(in: Varyings, front_facing: bool) -> SurfaceInput {
    @if(VISIBILITY_RANGE_DITHER) {
        pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
    }
    let flags = mesh[in.instance_index].flags;
    var input: SurfaceInput;
    input.is_front = pbr_functions::winding_corrected_front_facing(flags, front_facing);
    input.world_position = in.world_position.xyz;
    input.world_normal = normalize(facing_normal(in, input.is_front));
    input.color = vec4(1.0);
    input.frag_coord = in.position;
    let backward = vec3(view.clip_from_world[0].z, view.clip_from_world[1].z, view.clip_from_world[2].z);
    input.view_direction = normalize(select(view.world_position - input.world_position, backward, is_orthographic()));
    input.world_origin = mesh_functions::get_world_from_local(in.instance_index)[3].xyz;
    input.tag = mesh[in.instance_index].tag;
    @if(VERTEX_UVS_A) {
        input.uv = in.uv;
    }
    @if(VERTEX_UVS_B) {
        input.uv_b = in.uv_b;
    }
    @if(VERTEX_TANGENTS) {
        input.world_tangent = in.world_tangent;
    }
    @if(VERTEX_COLORS) {
        input.color = in.color;
    }
    @if(SURFACE_USES_CUSTOM) {
        input.custom = in.custom;
    }
    api::globals = bound_globals;
    api::current = input;
    // A normal map is baked against the normal as it is interpolated, and not against a unit one.
    api::current.world_normal = facing_normal(in, input.is_front);
    api::current_mesh_flags = flags;
    return input;
}

// The values of `StandardMaterial::default()`.
fn default_surface(input: SurfaceInput) -> Surface {
    var s: Surface;
    s.base_color = input.color;
    s.emissive = vec4(0.0, 0.0, 0.0, 1.0);
    s.normal = input.world_normal;
    s.perceptual_roughness = 0.5;
    s.reflectance = 0.5;
    s.specular_tint = vec4(1.0);
    s.occlusion = 1.0;
    s.ior = 1.5;
    s.attenuation_distance = 1e30;
    s.attenuation_color = vec4(1.0);
    s.clearcoat_perceptual_roughness = 0.5;
    s.lightmap_exposure = 1.0;
    s.fog_enabled = true;
    s.alpha_cutoff = 0.5;
    @if(SURFACE_ALPHA_CUTOFF) {
        s.alpha_cutoff = f32(constants::SURFACE_ALPHA_CUTOFF) / 65536.0;
    }
    return s;
}

// The bits of `StandardMaterial`'s flags that hold the alpha mode. A Rust material does not say.
fn alpha_mode() -> u32 {
    @if(SURFACE_ALPHA_MODE) {
        return u32(constants::SURFACE_ALPHA_MODE) << 29u;
    } @else {
        @if(MAY_DISCARD) {
            return pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MASK;
        } @else {
            return pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_PREMULTIPLIED;
        }
    }
}
