//! The built-in headers, where Bevy 0.20's vertices and varyings differ from 0.19's.

use bevy::{mesh::MeshCompressionArgs, prelude::*};

use crate::harness::{Game, Paint, Paint2d, Picture, Project, SIZE, Shaders};

const GLSL: &str = "#version 450
#include <bevy/HEADER_io.glsl>
void main() {
    gl_Position = mesh_position_local_to_clip(a_position, a_instance_index);
    v_world_position = vec4(a_uv, a_tangent.x * a_tangent.w, 1.0);
    v_world_normal = a_normal;
}";

const HLSL: &str = "#include <bevy/HEADER_io.hlsl>
VertexOutput main(Vertex v) {
#ifdef VERTEX_POSITIONS_COMPRESSED
    float3 position = decompress_vertex_position(v.compressed_position, v.instance_index);
    float3 normal = decompress_vertex_normal(v.compressed_normal);
    float4 tangent = decompress_vertex_tangent(v.compressed_tangent);
    float2 uv = decompress_vertex_uv(v.compressed_uv, 0, v.instance_index);
#else
    float3 position = v.position, normal = v.normal;
    float4 tangent = v.tangent;
    float2 uv = v.uv;
#endif
    VertexOutput output = (VertexOutput)0;
    output.position = mesh_position_local_to_clip(position, v.instance_index);
    output.world_position = float4(uv, tangent.x * tangent.w, 1.0);
    output.world_normal = normal;
    return output;
}";

const SHOWS_ATTRIBUTES: &str = "
@fragment fn fragment(@location(0) rest: vec4f, @location(1) normal: vec3f) -> @location(0) vec4f {
    return vec4(rest.xy * 0.25, -rest.z * 0.5 - normal.z * 0.25 + normal.y * 0.25, 1.0);
}";

/// A rectangle in the right half of the frame, whose attributes are far from their compressed forms.
fn draw(game: &mut Game, shaders: Shaders, is_2d: bool, is_compressed: bool) -> Picture {
    let unit = if is_2d { SIZE as f32 / 2.0 } else { 1.0 };
    let mut mesh = Mesh::from(Rectangle::new(unit, 2.0 * unit))
        .translated_by(Vec3::X * unit / 2.0)
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_UV_0,
            vec![[3.0, 1.0], [1.0, 1.0], [1.0, 2.0], [3.0, 2.0]],
        )
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, vec![[0.0, 0.6, -0.8]; 4])
        .with_inserted_attribute(Mesh::ATTRIBUTE_TANGENT, vec![[0.8, 0.6, 0.0, -1.0]; 4]);
    if is_compressed {
        // The errors are for the attributes that it does not have.
        let _ = mesh.compress_mesh(&MeshCompressionArgs::regular());
    }
    let mesh = game.add::<Mesh>(mesh);
    let shown =
        if is_2d { game.show_2d(Paint2d::from(shaders)) } else { game.show(Paint::from(shaders)) };
    let mut entity = game.world().entity_mut(shown);
    if is_2d {
        entity.insert(Mesh2d(mesh))
    } else {
        entity.insert(Mesh3d(mesh))
    };
    game.snap(shown)
}

#[test]
fn a_vertex_shader_gets_the_plain_attributes_of_a_compressed_mesh() {
    for (header, is_2d) in [("mesh3d", false), ("mesh2d", true)] {
        let project = Project::new()
            .with("a.vert", GLSL.replace("HEADER", header))
            .with("a.vert.hlsl", HLSL.replace("HEADER", header))
            .with("a.wesl", SHOWS_ATTRIBUTES)
            .with("broken.vert", "#version 450\nvoid main() { typo; }");
        let mut game = project.start();
        for is_compressed in [false, true] {
            for vertex in ["a.vert", "a.vert.hlsl"] {
                let shaders = game.stages(vertex, "a.wesl");
                let picture = draw(&mut game, shaders, is_2d, is_compressed);
                assert!(game.status(vertex).in_use, "{}", game.diagnostics(vertex));
                picture.assert_at(24, 32, [0.0; 3]);
                picture.assert_at(48, 32, [0.508, 0.377, 0.75]);
            }
            let shaders = game.stages("broken.vert", "a.wesl");
            let error_look = draw(&mut game, shaders, is_2d, is_compressed);
            error_look.assert_at(24, 32, [0.0; 3]);
            assert!([48, 56].iter().any(|x| error_look.at(*x, 32) != [0; 3]));
        }
    }
}

#[test]
fn a_2d_vertex_shader_that_was_written_for_0_19_still_fits_bevys_fragment_shader() {
    let project = Project::new().with("a.vert", GLSL.replace("HEADER", "mesh2d"));
    let mut game = project.start();
    let shaders = Shaders { vertex: Some(game.load("a.vert")), ..default() };
    let picture = draw(&mut game, shaders, true, false);
    assert!(game.status("a.vert").in_use, "{}", game.diagnostics("a.vert"));
    picture.assert_at(48, 32, [1.0, 0.0, 1.0]);
}

#[test]
fn a_ui_shader_gets_the_size_and_radii_that_bevys_own_struct_has() {
    let colour = "size.x / 256.0, radius.x, radius_y.y, 1.0";
    let glsl = colour.replace("size", "v_size").replace("radius", "v_border_radius");
    let hlsl = colour.replace("size", "i.size").replace("radius", "i.border_radius");
    let wesl = hlsl.replace("radius.x", "radius_x.x");
    let project = Project::new()
        .with("a.frag", format!("#version 450\n#include <bevy/ui_io.glsl>\nout vec4 pixel;\nvoid main() {{ pixel = vec4({glsl}); }}"))
        .with("a.hlsl", format!("#include <bevy/ui_io.hlsl>\nfloat4 main(VertexOutput i) : SV_Target {{ return float4({hlsl}); }}"))
        .with("a.wesl", format!("@fragment fn fragment(i: bevy_ui_render::ui_vertex_output::UiVertexOutput) -> @location(0) vec4f {{ return vec4({wesl}); }}"));
    let mut game = project.start();
    let [bevys, ours @ ..] = ["a.wesl", "a.frag", "a.hlsl"].map(|path| {
        let shown = game.show_ui(game.fragment(path));
        let border_radius =
            BorderRadius { top_left: px(0.5).into(), top_right: px(0.25).into(), ..default() };
        game.world().get_mut::<Node>(shown).unwrap().border_radius = border_radius;
        game.snap(shown)
    });
    assert_eq!(bevys.at(32, 32)[0], 64);
    ours.iter().for_each(|picture| picture.assert_same(&bevys, "Bevy's struct"));
}
