// What each pass writes for a surface.

import bevy_shader_kiln::surface as api;
import bevy_shader_kiln::surface::{Surface, SurfaceInput};
import bevy_shader_kiln::surface_inputs::{Varyings, alpha_mode};
import bevy_shader_kiln::surface_pbr::pbr_input_of;
import bevy_pbr::render::{mesh_view_bindings::view, pbr_functions, pbr_types};

@if(PREPASS_PIPELINE) import bevy_pbr::{
    deferred::functions::deferred_gbuffer_from_pbr_input,
    prepass::bindings::previous_view_uniforms,
    prepass::io::FragmentOutput,
};

@if(!PREPASS_PIPELINE) import bevy_core_pipeline::oit::draw::oit_draw;
@if(!PREPASS_PIPELINE) import bevy_pbr::render::forward_io::FragmentOutput;

@if(PREPASS_PIPELINE) {
    // The normal as `StandardMaterial` has it, which is not of unit length unless something has bent it.
    fn shading_normal(input: SurfaceInput, s: Surface) -> vec3<f32> {
        return select(normalize(s.normal), api::current.world_normal, all(s.normal == input.world_normal));
    }

    // Discards what casts no shadow and writes no depth.
    fn cut_out(s: Surface) {
        @if(MAY_DISCARD) {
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
        }
    }

    @if(PREPASS_FRAGMENT) {
        fn finish(in: Varyings, input: SurfaceInput, s: Surface) -> FragmentOutput {
            var out: FragmentOutput;
            @if(DEFERRED_PREPASS) {
                let pbr = pbr_input_of(in, input, s);
                out.deferred = deferred_gbuffer_from_pbr_input(pbr);
                out.deferred_lighting_pass_id = pbr.material.deferred_lighting_pass_id;
                let normal = in.world_normal;
            } @else {
                cut_out(s);
                let normal = select(shading_normal(input, s), in.world_normal, s.unlit);
            }
            @if(NORMAL_PREPASS) {
                out.normal = vec4(normal * 0.5 + 0.5, 1.0);
            }
            @if(MOTION_VECTOR_PREPASS) {
                let now = view.unjittered_clip_from_world * in.world_position;
                let before = previous_view_uniforms.unjittered_clip_from_world * in.previous_world_position;
                out.motion_vector = (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
            }
            @if(UNCLIPPED_DEPTH_ORTHO_EMULATION) {
                out.frag_depth = in.unclipped_depth;
            }
            return out;
        }
    }

} @else {

    fn finish(in: Varyings, input: SurfaceInput, s: Surface) -> FragmentOutput {
        let pbr = pbr_input_of(in, input, s);
        var color = pbr.material.base_color;
        if !s.unlit {
            color = pbr_functions::apply_pbr_lighting(pbr);
        }
        color = pbr_functions::main_pass_post_lighting_processing(pbr, color);
        @if(MATERIAL_OIT_ENABLED) {
            let is_straight = alpha_mode() == pbr_types::STANDARD_MATERIAL_FLAGS_ALPHA_MODE_BLEND;
            oit_draw(in.position, select(color, vec4(color.rgb * color.a, color.a), is_straight));
            discard;
        }
        return FragmentOutput(color);
    }
}
