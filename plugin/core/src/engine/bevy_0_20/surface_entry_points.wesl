// The entry points of a surface shader. They are added at its end.
@vertex
fn surface_vertex(
    @if(PREPASS_PIPELINE) kiln_mesh: bevy_pbr::prepass::io::Vertex,
    @if(!PREPASS_PIPELINE) kiln_mesh: bevy_pbr::render::forward_io::Vertex,
) -> bevy_shader_kiln::surface_inputs::Varyings {
    var kiln_now = bevy_shader_kiln::surface_inputs::place_vertex(kiln_mesh, false);
    vertex(&kiln_now);
    var kiln_out = bevy_shader_kiln::surface_inputs::varyings_of(kiln_now, kiln_mesh.instance_index);
    @if(PREPASS_PIPELINE && MOTION_VECTOR_PREPASS) {
        var kiln_before = bevy_shader_kiln::surface_inputs::place_vertex(kiln_mesh, true);
        vertex(&kiln_before);
        kiln_out.previous_world_position = vec4(kiln_before.world_position, 1.0);
    }
    return kiln_out;
}

@if(!PREPASS_PIPELINE)
@fragment
fn surface_fragment(kiln_in: bevy_shader_kiln::surface_inputs::Varyings, @builtin(front_facing) kiln_is_front: bool)
    -> bevy_pbr::render::forward_io::FragmentOutput
{
    let kiln_input = bevy_shader_kiln::surface_inputs::surface_input(kiln_in, kiln_is_front);
    var kiln_surface = bevy_shader_kiln::surface_inputs::default_surface(kiln_input);
    surface(kiln_input, &kiln_surface);
    return bevy_shader_kiln::surface_outputs::finish(kiln_in, kiln_input, kiln_surface);
}

@if(PREPASS_PIPELINE && PREPASS_FRAGMENT)
@fragment
fn surface_fragment(kiln_in: bevy_shader_kiln::surface_inputs::Varyings, @builtin(front_facing) kiln_is_front: bool)
    -> bevy_pbr::prepass::io::FragmentOutput
{
    let kiln_input = bevy_shader_kiln::surface_inputs::surface_input(kiln_in, kiln_is_front);
    var kiln_surface = bevy_shader_kiln::surface_inputs::default_surface(kiln_input);
    surface(kiln_input, &kiln_surface);
    return bevy_shader_kiln::surface_outputs::finish(kiln_in, kiln_input, kiln_surface);
}

@if(PREPASS_PIPELINE && !PREPASS_FRAGMENT)
@fragment
fn surface_fragment(kiln_in: bevy_shader_kiln::surface_inputs::Varyings, @builtin(front_facing) kiln_is_front: bool)
{
    let kiln_input = bevy_shader_kiln::surface_inputs::surface_input(kiln_in, kiln_is_front);
    var kiln_surface = bevy_shader_kiln::surface_inputs::default_surface(kiln_input);
    surface(kiln_input, &kiln_surface);
    bevy_shader_kiln::surface_outputs::cut_out(kiln_surface);
}
