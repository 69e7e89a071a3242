// What a surface shader can use. The structs that it fills in are added at the end of this module.
#define_import_path bevy_shader_kiln::surface

#import bevy_render::globals::Globals

#ifndef PREPASS_PIPELINE
#import bevy_pbr::{
    clustered_forward as clusters,
    lighting::getDistanceAttenuation,
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::{clustered_lights, lights, view},
    mesh_view_types as light_types,
    prepass_utils,
    shadows,
    view_transformations::{depth_ndc_to_view_z, position_world_to_view},
}
#import bevy_render::maths::PI
#endif

// A copy of Bevy's globals, which are bound elsewhere in each pass. For motion vectors, `vertex` runs
// a second time with the last frame's.
var<private> globals: Globals;

// The fragment that is being shaded.
var<private> current: SurfaceInput;
var<private> current_mesh_flags: u32;

// The world normal that a texel of a tangent-space normal map stands for.
fn normal_from_map(texel: vec3<f32>) -> vec3<f32> {
    var normal = current.world_normal;
#ifdef VERTEX_TANGENTS
    let tangent = current.world_tangent;
    let axes = mat3x3(tangent.xyz, tangent.w * cross(normal, tangent.xyz), normal);
    normal = normalize(axes * (texel * 2.0 - 1.0));
#ifdef SURFACE_DOUBLE_SIDED
    normal = select(-normal, normal, current.is_front);
#endif
#endif
    return normal;
}

#ifdef PREPASS_PIPELINE

fn light_count() -> u32 { return 0u; }
fn get_light(index: u32) -> Light { return Light(vec3(0.0, 1.0, 0.0), vec3(0.0), 1.0); }
fn ambient_light() -> vec3<f32> { return vec3(0.0); }
fn scene_depth(pixel: vec2<f32>) -> f32 { return 0.0; }
fn scene_distance(pixel: vec2<f32>) -> f32 { return 1e30; }

#else

fn current_cluster() -> clusters::ClusterableObjectIndexRanges {
    let view_z = position_world_to_view(current.world_position).z;
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let cluster = clusters::view_fragment_cluster_index(current.frag_coord.xy, view_z, is_orthographic);
    return clusters::unpack_clusterable_object_index_ranges(cluster);
}

// How many directional, point and spot lights may reach this fragment.
fn light_count() -> u32 {
    let cluster = current_cluster();
    let nearby = cluster.first_reflection_probe_index_offset - cluster.first_point_light_index_offset;
    return lights.n_directional_lights + nearby;
}

// One of those lights. The directional ones come first.
fn get_light(index: u32) -> Light {
    var light = Light(vec3(0.0, 1.0, 0.0), vec3(0.0), 1.0);
    if index < lights.n_directional_lights {
        light = sunlight(index);
    } else if index < light_count() {
        light = nearby_light(index - lights.n_directional_lights);
    }
    light.color *= view.exposure / PI;
    return light;
}

fn takes_shadows(light_flags: u32, shadow_bit: u32) -> bool {
    return (current_mesh_flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u && (light_flags & shadow_bit) != 0u;
}

fn sunlight(index: u32) -> Light {
    let sun = &lights.directional_lights[index];
    var light = Light((*sun).direction_to_light, (*sun).color.rgb, 1.0);
    if takes_shadows((*sun).flags, light_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) {
        let position = vec4(current.world_position, 1.0);
        let view_z = position_world_to_view(position.xyz).z;
        light.shadow = shadows::fetch_directional_shadow(
            index, position, current.world_normal, view_z, current.frag_coord.xy);
    }
    return light;
}

// A point light or a spot light, by its place in the fragment's cluster.
fn nearby_light(place: u32) -> Light {
    let cluster = current_cluster();
    let entry = cluster.first_point_light_index_offset + place;
    let is_spot = entry >= cluster.first_spot_light_index_offset;
    let id = clusters::get_clusterable_object_id(entry);
    let lamp = clustered_lights.data[id];

    let to_lamp = lamp.position_radius.xyz - current.world_position;
    let falloff = getDistanceAttenuation(dot(to_lamp, to_lamp), lamp.color_inverse_square_range.w);
    var light = Light(normalize(to_lamp), lamp.color_inverse_square_range.rgb * falloff, 1.0);
    if is_spot {
        // Bevy stores the x and z of the cone's axis, and the sign of its y in a flag.
        let cone = lamp.light_custom_data;
        let height = sqrt(max(0.0, 1.0 - dot(cone.xy, cone.xy)));
        let points_down = (lamp.flags & light_types::POINT_LIGHT_FLAGS_SPOT_LIGHT_Y_NEGATIVE) != 0u;
        let axis = vec3(cone.x, select(height, -height, points_down), cone.y);
        let inside = saturate(dot(-axis, light.direction) * cone.z + cone.w);
        light.color *= inside * inside;
    }
    if takes_shadows(lamp.flags, light_types::POINT_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) {
        let position = vec4(current.world_position, 1.0);
        let pixel = current.frag_coord.xy;
        if is_spot {
            light.shadow = shadows::fetch_spot_shadow(id, position, current.world_normal, lamp.shadow_map_near_z, pixel);
        } else {
            light.shadow = shadows::fetch_point_shadow(id, position, current.world_normal, pixel);
        }
    }
    return light;
}

fn ambient_light() -> vec3<f32> {
    return lights.ambient_color.rgb * view.exposure;
}

// What the depth prepass has at a pixel: 1 at the near plane, and 0 where it has drawn nothing.
fn scene_depth(pixel: vec2<f32>) -> f32 {
#ifdef DEPTH_PREPASS
    let inside = clamp(pixel, view.viewport.xy, view.viewport.xy + view.viewport.zw - 1.0);
    return prepass_utils::prepass_depth(vec4(inside, 0.0, 0.0), 0u);
#else
    return 0.0;
#endif
}

// That depth in world units, along the camera's axis.
fn scene_distance(pixel: vec2<f32>) -> f32 {
    return -depth_ndc_to_view_z(max(scene_depth(pixel), 1e-20));
}

#endif
