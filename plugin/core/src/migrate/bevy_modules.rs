//! Where the modules and items of Bevy 0.19's shaders are in Bevy 0.20.

/// The `#define_import_path` of each module of Bevy 0.19, and the path of its file in Bevy 0.20.
#[rustfmt::skip]
pub(super) const MODULES: &[(&str, &str)] = &[
    ("bevy_core_pipeline::fullscreen_vertex_shader", "bevy_core_pipeline::fullscreen_vertex_shader"),
    ("bevy_core_pipeline::oit", "bevy_core_pipeline::oit::draw"),
    ("bevy_core_pipeline::tonemapping", "bevy_core_pipeline::tonemapping"),
    ("bevy_core_pipeline::tonemapping_lut_bindings", "bevy_core_pipeline::tonemapping::lut_bindings"),
    ("bevy_pbr::ambient", "bevy_pbr::render::pbr_ambient"),
    ("bevy_pbr::atmosphere::bindings", "bevy_pbr::atmosphere::bindings"),
    ("bevy_pbr::atmosphere::bruneton_functions", "bevy_pbr::atmosphere::bruneton_functions"),
    ("bevy_pbr::atmosphere::functions", "bevy_pbr::atmosphere::functions"),
    ("bevy_pbr::atmosphere::types", "bevy_pbr::atmosphere::types"),
    ("bevy_pbr::cluster", "bevy_pbr::cluster"),
    ("bevy_pbr::clustered_forward", "bevy_pbr::render::clustered_forward"),
    ("bevy_pbr::decal::clustered", "bevy_pbr::decal::clustered"),
    ("bevy_pbr::decal::forward", "bevy_pbr::decal::forward"),
    ("bevy_pbr::environment_map", "bevy_pbr::light_probe::environment_map"),
    ("bevy_pbr::fog", "bevy_pbr::render::fog"),
    ("bevy_pbr::forward_io", "bevy_pbr::render::forward_io"),
    ("bevy_pbr::irradiance_volume", "bevy_pbr::light_probe::irradiance_volume"),
    ("bevy_pbr::light_probe", "bevy_pbr::light_probe"),
    ("bevy_pbr::lighting", "bevy_pbr::render::pbr_lighting"),
    ("bevy_pbr::lightmap", "bevy_pbr::lightmap"),
    ("bevy_pbr::mesh_bindings", "bevy_pbr::render::mesh_bindings"),
    ("bevy_pbr::mesh_functions", "bevy_pbr::render::mesh_functions"),
    ("bevy_pbr::mesh_preprocess_types", "bevy_render::occlusion_culling::mesh_preprocess_types"),
    ("bevy_pbr::mesh_types", "bevy_pbr::render::mesh_types"),
    ("bevy_pbr::mesh_view_bindings", "bevy_pbr::render::mesh_view_bindings"),
    ("bevy_pbr::mesh_view_types", "bevy_pbr::render::mesh_view_types"),
    ("bevy_pbr::meshlet_bindings", "bevy_pbr::meshlet::bindings"),
    ("bevy_pbr::meshlet_cull_shared", "bevy_pbr::meshlet::cull_shared"),
    ("bevy_pbr::meshlet_visibility_buffer_resolve", "bevy_pbr::meshlet::visibility_buffer_resolve"),
    ("bevy_pbr::morph", "bevy_pbr::render::morph"),
    ("bevy_pbr::occlusion_culling", "bevy_pbr::render::occlusion_culling"),
    ("bevy_pbr::parallax_mapping", "bevy_pbr::render::parallax_mapping"),
    ("bevy_pbr::pbr_bindings", "bevy_pbr::render::pbr_bindings"),
    ("bevy_pbr::pbr_deferred_functions", "bevy_pbr::deferred::functions"),
    ("bevy_pbr::pbr_deferred_types", "bevy_pbr::deferred::types"),
    ("bevy_pbr::pbr_fragment", "bevy_pbr::render::pbr_fragment"),
    ("bevy_pbr::pbr_functions", "bevy_pbr::render::pbr_functions"),
    ("bevy_pbr::pbr_prepass_functions", "bevy_pbr::render::pbr_prepass_functions"),
    ("bevy_pbr::pbr_types", "bevy_pbr::render::pbr_types"),
    ("bevy_pbr::prepass_bindings", "bevy_pbr::prepass::bindings"),
    ("bevy_pbr::prepass_io", "bevy_pbr::prepass::io"),
    ("bevy_pbr::prepass_utils", "bevy_pbr::prepass::utils"),
    ("bevy_pbr::raymarch", "bevy_pbr::ssr::raymarch"),
    ("bevy_pbr::rgb9e5", "bevy_pbr::render::rgb9e5"),
    ("bevy_pbr::shadow_sampling", "bevy_pbr::render::shadow_sampling"),
    ("bevy_pbr::shadows", "bevy_pbr::render::shadows"),
    ("bevy_pbr::skinning", "bevy_pbr::render::skinning"),
    ("bevy_pbr::ssao_utils", "bevy_pbr::ssao::utils"),
    ("bevy_pbr::ssr", "bevy_pbr::ssr"),
    ("bevy_pbr::transmission", "bevy_pbr::transmission"),
    ("bevy_pbr::utils", "bevy_pbr::render::utils"),
    ("bevy_pbr::view_transformations", "bevy_pbr::render::view_transformations"),
    ("bevy_post_process::effect_stack::chromatic_aberration", "bevy_post_process::effect_stack::chromatic_aberration"),
    ("bevy_post_process::effect_stack::lens_distortion", "bevy_post_process::effect_stack::lens_distortion"),
    ("bevy_post_process::effect_stack::vignette", "bevy_post_process::effect_stack::vignette"),
    ("bevy_post_process::gaussian_blur", "bevy_post_process::gaussian_blur"),
    ("bevy_render::bindless", "bevy_render::bindless"),
    ("bevy_render::color_operations", "bevy_render::color_operations"),
    ("bevy_render::globals", "bevy_render::globals"),
    ("bevy_render::maths", "bevy_render::maths"),
    ("bevy_render::view", "bevy_render::view"),
    ("bevy_solari::brdf", "bevy_solari::scene::brdf"),
    ("bevy_solari::gbuffer_utils", "bevy_solari::realtime::gbuffer_utils"),
    ("bevy_solari::presample_light_tiles", "bevy_solari::realtime::presample_light_tiles"),
    ("bevy_solari::realtime_bindings", "bevy_solari::realtime::bindings"),
    ("bevy_solari::resolve_dlss_rr_textures", "bevy_solari::realtime::resolve_dlss_rr_textures"),
    ("bevy_solari::sampling", "bevy_solari::scene::sampling"),
    ("bevy_solari::scene_bindings", "bevy_solari::scene::bindings"),
    ("bevy_solari::world_cache", "bevy_solari::realtime::world_cache_query"),
    ("bevy_sprite::mesh2d_bindings", "bevy_sprite_render::mesh2d::bindings"),
    ("bevy_sprite::mesh2d_functions", "bevy_sprite_render::mesh2d::functions"),
    ("bevy_sprite::mesh2d_types", "bevy_sprite_render::mesh2d::types"),
    ("bevy_sprite::mesh2d_vertex_output", "bevy_sprite_render::mesh2d::vertex_output"),
    ("bevy_sprite::mesh2d_view_bindings", "bevy_sprite_render::mesh2d::view_bindings"),
    ("bevy_sprite::sprite_view_bindings", "bevy_sprite_render::render::sprite_view_bindings"),
    ("bevy_ui::ui_node", "bevy_ui_render::ui"),
    ("bevy_ui::ui_vertex_output", "bevy_ui_render::ui_vertex_output"),
];

/// The items that have left their module, or have another name.
#[rustfmt::skip]
pub(super) const MOVED_ITEMS: &[(&str, &str)] = &[
    ("bevy_pbr::atmosphere::functions::sample_transmittance_lut_segment", "bevy_pbr::atmosphere::bruneton_functions::sample_transmittance_lut_segment"),
    ("bevy_pbr::environment_map::quat_rotate", "bevy_render::maths::quat_rotate"),
    ("bevy_pbr::pbr_prepass_functions::prepass_alpha_discard", "bevy_pbr::render::pbr_prepass_functions::prepass_sample_color_and_alpha_discard"),
    ("bevy_pbr::utils::octahedral_decode", "bevy_render::utils::octahedral_decode"),
    ("bevy_pbr::utils::octahedral_decode_signed", "bevy_render::utils::octahedral_decode_signed"),
    ("bevy_pbr::utils::octahedral_encode", "bevy_render::utils::octahedral_encode"),
];

/// The changed function that most extended materials call.
pub(super) const ALPHA_DISCARD: &str = "bevy_pbr::pbr_functions::alpha_discard";

const TWO_RADII: &str = "pass the corner radii twice, once for x and once for y";
const ONE_METADATA: &str = "use `IndirectParametersMetadata`, which has taken its place";
const DESCRIPTOR_INDEX: &str =
    "pass `mesh[instance_index].morph_descriptor_index` in place of the instance index";

/// The items whose uses must change, and how.
#[rustfmt::skip]
pub(super) const CHANGED_ITEMS: &[(&str, &str)] = &[
    ("bevy_pbr::lighting::rect_light", "pass a pointer to the `RectLight` in place of its index"),
    ("bevy_pbr::mesh_preprocess_types::IndirectParametersCpuMetadata", ONE_METADATA),
    ("bevy_pbr::mesh_preprocess_types::IndirectParametersGpuMetadata", ONE_METADATA),
    ("bevy_pbr::meshlet_visibility_buffer_resolve::compute_partial_derivatives", "pass 2 divided by the screen's size in place of half that size"),
    ("bevy_pbr::morph::get_morph_target", DESCRIPTOR_INDEX),
    ("bevy_pbr::morph::layer_count", DESCRIPTOR_INDEX),
    ("bevy_pbr::morph::morph_normal", DESCRIPTOR_INDEX),
    ("bevy_pbr::morph::morph_position", DESCRIPTOR_INDEX),
    ("bevy_pbr::morph::morph_tangent", DESCRIPTOR_INDEX),
    ("bevy_pbr::morph::prev_weight_at", DESCRIPTOR_INDEX),
    ("bevy_pbr::morph::weight_at", DESCRIPTOR_INDEX),
    (ALPHA_DISCARD, "pass `material.flags, material.alpha_cutoff` in place of `material`"),
    ("bevy_ui::ui_node::draw_uinode_background", TWO_RADII),
    ("bevy_ui::ui_node::draw_uinode_border", TWO_RADII),
    ("bevy_ui::ui_node::sd_inset_rounded_box", TWO_RADII),
    ("bevy_ui::ui_node::sd_rounded_box", TWO_RADII),
];

/// The structs with a member that is now two, whose names end in `_x` and `_y`.
pub(super) const SPLIT_MEMBERS: &[(&str, &str)] = &[
    ("bevy_ui::ui_node::VertexOutput", "radius"),
    ("bevy_ui::ui_vertex_output::UiVertexOutput", "border_radius"),
];

/// The crate that has changed too much for its items to be listed here.
pub(super) const REWORKED_CRATE: &str = "bevy_solari";

/// The entry of one of these tables for a path of Bevy 0.19.
pub(super) fn look_up(table: &[(&str, &'static str)], path: &str) -> Option<&'static str> {
    table.iter().find(|(old, _)| *old == path).map(|&(_, entry)| entry)
}

#[cfg(all(test, bevy_0_20, feature = "bake"))]
mod tests {
    use std::fs;

    use super::{MODULES, MOVED_ITEMS, REWORKED_CRATE};

    #[test]
    fn the_new_paths_exist_in_bevys_crates() {
        let mut command = cargo_metadata::MetadataCommand::new();
        let packages = command.current_dir(env!("CARGO_MANIFEST_DIR")).exec().unwrap().packages;
        let text_of = |module: &str| {
            let (name, path) = module.split_once("::").unwrap();
            let package = packages.iter().find(|package| package.name.as_str() == name);
            let sources = package.expect(name).manifest_path.with_file_name("src");
            fs::read_to_string(sources.join(path.replace("::", "/") + ".wesl")).ok()
        };
        // No package of this workspace depends on the reworked crate.
        for (_, module) in MODULES.iter().filter(|(old, _)| !old.starts_with(REWORKED_CRATE)) {
            assert!(text_of(module).is_some(), "{module}");
        }
        for (_, item) in MOVED_ITEMS {
            let (module, name) = item.rsplit_once("::").unwrap();
            assert!(text_of(module).unwrap().contains(&format!("fn {name}(")), "{item}");
        }
    }
}
