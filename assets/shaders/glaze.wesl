// A glaze that has run down a clay pot, lit by Bevy's own PBR.
import bevy_pbr::render::{
    forward_io::VertexOutput,
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::{apply_pbr_lighting, main_pass_post_lighting_processing},
};

@group(constants::MATERIAL_BIND_GROUP) @binding(100) var<uniform> glaze: vec4<f32>;

const TAU = 6.2831853;

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    var pbr = pbr_input_from_standard_material(in, is_front);

    let angle = in.uv.x * TAU;
    let drips = pow(0.5 + 0.5 * sin(angle * 13.0), 3.0) * (0.6 + 0.4 * sin(angle * 5.0 + 1.0));
    let depth = in.uv.y - (0.36 - 0.17 * drips);
    let cover = smoothstep(0.0, 0.008, depth);
    // It pools, and darkens, where it stops.
    let pooled = mix(glaze.rgb * 0.3, glaze.rgb, smoothstep(0.0, 0.14, depth));
    let fired = mix(pooled, vec3(0.8, 0.85, 0.75), smoothstep(0.6, 1.0, in.uv.y));

    pbr.material.base_color = vec4(mix(pbr.material.base_color.rgb, fired, cover), 1.0);
    pbr.material.perceptual_roughness = mix(pbr.material.perceptual_roughness, 0.22, cover);
    return main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr));
}
