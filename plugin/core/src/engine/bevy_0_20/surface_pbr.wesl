// Turns a surface into what Bevy lights. Only the forward and the deferred pass have its bindings.

import bevy_shader_kiln::surface as api;
import bevy_shader_kiln::surface::{Surface, SurfaceInput};
import bevy_shader_kiln::surface_inputs::{Varyings, alpha_mode, is_orthographic};
import bevy_pbr::{
    decal::clustered::apply_decals,
    render::pbr_lighting::perceptualRoughnessToRoughness,
    lightmap::lightmap,
    render::mesh_bindings::mesh,
    render::mesh_view_bindings::{screen_space_ambient_occlusion_texture, view},
    render::pbr_functions,
    render::pbr_types,
    prepass::utils::prepass_normal,
    ssao::utils::ssao_multibounce,
};

fn pbr_input_of(in: Varyings, input: SurfaceInput, s: Surface) -> pbr_types::PbrInput {
    var pbr = pbr_types::pbr_input_new();
    pbr.flags = api::current_mesh_flags;
    pbr.is_orthographic = is_orthographic();
    pbr.frag_coord = in.position;
    pbr.world_position = in.world_position;
    pbr.world_normal = api::current.world_normal;
    pbr.V = input.view_direction;
    @if(LOAD_PREPASS_NORMALS) {
        pbr.N = prepass_normal(in.position, 0u);
    } @else {
        pbr.N = normalize(s.normal);
        pbr.clearcoat_N = input.world_normal;
        @if(VERTEX_TANGENTS) {
            @if(STANDARD_MATERIAL_ANISOTROPY) {
                let bitangent = in.world_tangent.w * cross(pbr.world_normal, in.world_tangent.xyz);
                pbr.anisotropy_strength = s.anisotropy_strength;
                pbr.anisotropy_T = normalize(cos(s.anisotropy_rotation) * in.world_tangent.xyz + sin(s.anisotropy_rotation) * bitangent);
                pbr.anisotropy_B = normalize(cross(pbr.world_normal, pbr.anisotropy_T));
            }
        }
    }

    pbr.material.flags = alpha_mode()
        | select(0u, pbr_types::STANDARD_MATERIAL_FLAGS_UNLIT_BIT, s.unlit)
        | select(0u, pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT, s.fog_enabled)
        | select(0u, pbr_types::STANDARD_MATERIAL_FLAGS_ATTENUATION_ENABLED_BIT, s.attenuation_distance < 1e30);
    pbr.material.base_color = s.base_color;
    pbr.material.alpha_cutoff = s.alpha_cutoff;
    pbr.material.emissive = vec4(s.emissive.rgb, s.emissive_exposure_weight);
    pbr.material.metallic = s.metallic;
    pbr.material.perceptual_roughness = s.perceptual_roughness;
    pbr.material.reflectance = s.specular_tint.rgb * s.reflectance;
    pbr.material.diffuse_transmission = s.diffuse_transmission;
    pbr.material.specular_transmission = s.specular_transmission;
    let scale = length((transpose(mesh[in.instance_index].world_from_local) * vec4(pbr.N, 0.0)).xyz);
    pbr.material.thickness = s.thickness * scale;
    pbr.material.ior = s.ior;
    pbr.material.attenuation_distance = s.attenuation_distance;
    pbr.material.attenuation_color = s.attenuation_color;
    pbr.material.clearcoat = s.clearcoat;
    pbr.material.clearcoat_perceptual_roughness = s.clearcoat_perceptual_roughness;
    pbr.diffuse_occlusion = vec3(s.occlusion);
    @if(SCREEN_SPACE_AMBIENT_OCCLUSION) {
        let open = textureLoad(screen_space_ambient_occlusion_texture, vec2<i32>(in.position.xy - view.viewport.xy), 0).r;
        pbr.diffuse_occlusion = min(pbr.diffuse_occlusion, ssao_multibounce(open, s.base_color.rgb));
        let sharpness = exp2(-16.0 * perceptualRoughnessToRoughness(s.perceptual_roughness) - 1.0);
        pbr.specular_occlusion = saturate(pow(max(dot(pbr.N, pbr.V), 0.0001) + open, sharpness) - 1.0 + open);
    }
    @if(LIGHTMAP) {
        pbr.lightmap_light = lightmap(input.uv_b, s.lightmap_exposure, in.instance_index);
    }
    @if(ALPHA_TO_COVERAGE) {
        // As for a `StandardMaterial`, a fade is narrowed to one pixel and an even alpha is left as it is.
        let slope = fwidth(s.base_color.a);
        let narrowed = (s.base_color.a - s.alpha_cutoff) / max(slope, 0.0001) + 0.5;
        pbr.material.base_color.a = select(narrowed, s.base_color.a, slope == 0.0);
    }
    pbr.material.base_color = pbr_functions::alpha_discard(pbr.material.flags, pbr.material.alpha_cutoff, pbr.material.base_color);
    apply_decals(&pbr);
    return pbr;
}
