// What each pass writes for a surface.
#define_import_path bevy_shader_kiln::surface_outputs

#import bevy_shader_kiln::surface as api
#import bevy_shader_kiln::surface::{Surface, SurfaceInput}
#import bevy_shader_kiln::surface_inputs::{Varyings, alpha_mode}
#import bevy_shader_kiln::surface_pbr::pbr_input_of
#import bevy_pbr::{mesh_view_bindings::view, pbr_functions, pbr_types}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::{
    pbr_deferred_functions::deferred_gbuffer_from_pbr_input,
    prepass_bindings::previous_view_uniforms,
    prepass_io::FragmentOutput,
}
#else
#import bevy_core_pipeline::oit::oit_draw
#import bevy_pbr::forward_io::FragmentOutput
#endif

#ifdef PREPASS_PIPELINE
// The normal as `StandardMaterial` has it, which is not of unit length unless something has bent it.
fn shading_normal(input: SurfaceInput, s: Surface) -> vec3<f32> {
    return select(normalize(s.normal), api::current.world_normal, all(s.normal == input.world_normal));
}

// Discards what casts no shadow and writes no depth.
fn cut_out(s: Surface) {
#ifdef MAY_DISCARD
    const FAINT = 0.05;
    let mode = alpha_mode();
    var is_cut = s.base_color.a < FAINT;
    if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MASK {
        is_cut = s.base_color.a < s.alpha_cutoff;
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_PREMULTIPLIED {
        is_cut = all(s.base_color < vec4(FAINT));
    } else if mode == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_MULTIPLY {
        is_cut = false;
    }
    if is_cut {
        discard;
    }
#endif
}

#ifdef PREPASS_FRAGMENT
fn finish(in: Varyings, input: SurfaceInput, s: Surface) -> FragmentOutput {
    var out: FragmentOutput;
#ifdef DEFERRED_PREPASS
    let pbr = pbr_input_of(in, input, s);
    out.deferred = deferred_gbuffer_from_pbr_input(pbr);
    out.deferred_lighting_pass_id = pbr.material.deferred_lighting_pass_id;
    let normal = in.world_normal;
#else
    cut_out(s);
    let normal = select(shading_normal(input, s), in.world_normal, s.unlit);
#endif
#ifdef NORMAL_PREPASS
    out.normal = vec4(normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let now = view.unjittered_clip_from_world * in.world_position;
    let before = previous_view_uniforms.clip_from_world * in.previous_world_position;
    out.motion_vector = (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.frag_depth = in.unclipped_depth;
#endif
    return out;
}
#endif

#else

fn finish(in: Varyings, input: SurfaceInput, s: Surface) -> FragmentOutput {
    let pbr = pbr_input_of(in, input, s);
    var color = pbr.material.base_color;
    if !s.unlit {
        color = pbr_functions::apply_pbr_lighting(pbr);
    }
    color = pbr_functions::main_pass_post_lighting_processing(pbr, color);
#ifdef OIT_ENABLED
    if alpha_mode() != pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_OPAQUE {
        oit_draw(in.position, color);
        discard;
    }
#endif
    return FragmentOutput(color);
}
#endif
