// All that Bevy does before a surface shader's own functions, in each of its passes.
#define_import_path bevy_shader_kiln::surface_inputs

#import bevy_shader_kiln::surface as api
#import bevy_shader_kiln::surface::{Surface, SurfaceInput, SurfaceVertex}
#import bevy_pbr::{mesh_bindings::mesh, mesh_functions, mesh_view_bindings::view, morph, pbr_functions, pbr_types, skinning}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::Vertex
#import bevy_render::globals::Globals
@group(0) @binding(1) var<uniform> bound_globals: Globals;
#else
#import bevy_pbr::{forward_io::Vertex, mesh_view_bindings::globals as bound_globals}
#endif

// Up to location 7 these are the outputs of Bevy's own vertex shader, which can therefore stand in.
struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) world_position: vec4<f32>,
    @location(1) world_normal: vec3<f32>,
#ifdef VERTEX_UVS_A
    @location(2) uv: vec2<f32>,
#endif
#ifdef VERTEX_UVS_B
    @location(3) uv_b: vec2<f32>,
#endif
#ifdef VERTEX_TANGENTS
    @location(4) world_tangent: vec4<f32>,
#endif
#ifdef VERTEX_COLORS
    @location(5) color: vec4<f32>,
#endif
    @location(6) @interpolate(flat) instance_index: u32,
#ifdef VISIBILITY_RANGE_DITHER
    @location(7) @interpolate(flat) visibility_range_dither: i32,
#endif
#ifdef PREPASS_PIPELINE
#ifdef MOTION_VECTOR_PREPASS
    @location(8) previous_world_position: vec4<f32>,
#endif
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    @location(9) unclipped_depth: f32,
#endif
#ifdef SURFACE_USES_CUSTOM
    @location(10) custom: vec4<f32>,
#endif
}

// A vertex after morphing, skinning and the mesh's transform, in this frame or in the last.
fn place_vertex(attributes: Vertex, is_previous: bool) -> SurfaceVertex {
    let instance = attributes.instance_index;
    var local = attributes;
    api::globals = bound_globals;
    var world_from_mesh = mesh_functions::get_world_from_local(instance);
    if is_previous {
        api::globals.time -= bound_globals.delta_time;
        api::globals.frame_count -= 1u;
        world_from_mesh = mesh_functions::get_previous_world_from_local(instance);
    }

#ifdef MORPH_TARGETS
    let morphed = local.index - mesh[instance].first_vertex_index;
    for (var layer = 0u; layer < morph::layer_count(instance); layer++) {
        var weight = morph::weight_at(layer, instance);
        if is_previous {
            weight = 0.0;
#ifdef PREPASS_PIPELINE
#ifdef HAS_PREVIOUS_MORPH
            weight = morph::prev_weight_at(layer, instance);
#endif
#endif
        }
        if weight != 0.0 {
            local.position += weight * morph::morph_position(morphed, layer, instance);
#ifdef VERTEX_NORMALS
            local.normal += weight * morph::morph_normal(morphed, layer, instance);
#endif
#ifdef VERTEX_TANGENTS
            local.tangent += vec4(weight * morph::morph_tangent(morphed, layer, instance), 0.0);
#endif
        }
    }
#endif

    var world_from_local = world_from_mesh;
#ifdef SKINNED
    if !is_previous {
        world_from_local = skinning::skin_model(local.joint_indices, local.joint_weights, instance);
    }
#ifdef PREPASS_PIPELINE
#ifdef HAS_PREVIOUS_SKIN
    if is_previous {
        world_from_local = skinning::skin_prev_model(local.joint_indices, local.joint_weights, instance);
    }
#endif
#endif
#endif

    var placed: SurfaceVertex;
    placed.world_position = (world_from_local * vec4(local.position, 1.0)).xyz;
    placed.color = vec4(1.0);
    placed.local_position = local.position;
    placed.world_origin = world_from_mesh[3].xyz;
    placed.tag = mesh[instance].tag;
#ifdef VERTEX_NORMALS
#ifdef SKINNED
    placed.world_normal = skinning::skin_normals(world_from_local, local.normal);
#else
    placed.world_normal = mesh_functions::mesh_normal_local_to_world(local.normal, instance);
#endif
#endif
#ifdef VERTEX_TANGENTS
    placed.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, local.tangent, instance);
#endif
#ifdef VERTEX_UVS_A
    placed.uv = local.uv;
#endif
#ifdef VERTEX_UVS_B
    placed.uv_b = local.uv_b;
#endif
#ifdef VERTEX_COLORS
    placed.color = local.color;
#endif
    return placed;
}

fn varyings_of(placed: SurfaceVertex, instance: u32) -> Varyings {
    var out: Varyings;
    out.world_position = vec4(placed.world_position, 1.0);
    out.position = view.clip_from_world * out.world_position;
    out.world_normal = placed.world_normal;
    out.instance_index = instance;
#ifdef VERTEX_UVS_A
    out.uv = placed.uv;
#endif
#ifdef VERTEX_UVS_B
    out.uv_b = placed.uv_b;
#endif
#ifdef VERTEX_TANGENTS
    out.world_tangent = placed.world_tangent;
#endif
#ifdef VERTEX_COLORS
    out.color = placed.color;
#endif
#ifdef SURFACE_USES_CUSTOM
    out.custom = placed.custom;
#endif
#ifdef VISIBILITY_RANGE_DITHER
    let origin = mesh_functions::get_world_from_local(instance)[3];
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(instance, origin);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
    return out;
}

// The interpolated normal, turned over on a back face wherever `StandardMaterial` turns it over.
fn facing_normal(in: Varyings, is_front: bool) -> vec3<f32> {
#ifdef SURFACE_DOUBLE_SIDED
#ifndef VERTEX_TANGENTS
    if !is_front {
        return -in.world_normal;
    }
#endif
#endif
    return in.world_normal;
}

fn is_orthographic() -> bool {
    return view.clip_from_view[3].w == 1.0;
}

fn surface_input(in: Varyings, front_facing: bool) -> SurfaceInput {
#ifdef VISIBILITY_RANGE_DITHER
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
#endif
    let flags = mesh[in.instance_index].flags;
    var input: SurfaceInput;
    input.is_front = front_facing;
    input.world_position = in.world_position.xyz;
    input.world_normal = normalize(facing_normal(in, input.is_front));
    input.color = vec4(1.0);
    input.frag_coord = in.position;
    let backward = vec3(view.clip_from_world[0].z, view.clip_from_world[1].z, view.clip_from_world[2].z);
    input.view_direction = normalize(select(view.world_position - input.world_position, backward, is_orthographic()));
    input.world_origin = mesh_functions::get_world_from_local(in.instance_index)[3].xyz;
    input.tag = mesh[in.instance_index].tag;
#ifdef VERTEX_UVS_A
    input.uv = in.uv;
#endif
#ifdef VERTEX_UVS_B
    input.uv_b = in.uv_b;
#endif
#ifdef VERTEX_TANGENTS
    input.world_tangent = in.world_tangent;
#endif
#ifdef VERTEX_COLORS
    input.color = in.color;
#endif
#ifdef SURFACE_USES_CUSTOM
    input.custom = in.custom;
#endif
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
#ifdef SURFACE_ALPHA_CUTOFF
    s.alpha_cutoff = f32(#{SURFACE_ALPHA_CUTOFF}) / 65536.0;
#endif
    return s;
}

// The bits of `StandardMaterial`'s flags that hold the alpha mode. A Rust material does not say.
fn alpha_mode() -> u32 {
#ifdef SURFACE_ALPHA_MODE
    return u32(#{SURFACE_ALPHA_MODE}) << 29u;
#else
#ifdef MAY_DISCARD
    return pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MASK;
#else
    return pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_PREMULTIPLIED;
#endif
#endif
}
