// The strip behind the captions, with a hot wire along its top.
import bevy_ui_render::ui_vertex_output::UiVertexOutput;

@group(1) @binding(0) var<uniform> glow: vec4<f32>;

@fragment
fn fragment(in: UiVertexOutput) -> @location(0) vec4<f32> {
    let down = in.uv.y * in.size.y;
    let heat = sin(in.uv.x * 3.14159) * (exp(-down * 0.9) + 0.05 * exp(-down * 0.07));
    return vec4(vec3(0.004, 0.004, 0.006) + glow.rgb * heat, 0.92);
}
