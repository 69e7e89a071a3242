//! Mesh pipelines, which are left to Bevy.

use bevy::{
    material::descriptor::{MeshPipelineDescriptor, MeshState},
    prelude::*,
    render::{
        render_asset::RenderAssets,
        render_resource::{CachedRenderPipelineId, FragmentState, PipelineCache, TextureFormat},
        renderer::RenderQueue,
        texture::GpuImage,
    },
};
use bevy_shader_kiln::ShaderState;

use crate::harness::{BLUE, GREEN, Game, Picture, Project, RED, flat_wgsl};

/// One triangle that covers the frame if `reach` is 3.
const TRIANGLE: &str = "enable wgpu_mesh_shader;
override reach: f32;
struct Vertex { @builtin(position) position: vec4f }
struct Primitive { @builtin(triangle_indices) indices: vec3u }
struct Output {
    @builtin(vertices) vertices: array<Vertex, 3>,
    @builtin(primitives) primitives: array<Primitive, 1>,
    @builtin(vertex_count) vertex_count: u32,
    @builtin(primitive_count) primitive_count: u32,
}
var<workgroup> output: Output;
@mesh(output) @workgroup_size(1) fn main() {
    output.vertex_count = 3;
    output.primitive_count = 1;
    output.vertices[0].position = vec4(-1.0, -1.0, 0.0, 1.0);
    output.vertices[1].position = vec4(reach, -1.0, 0.0, 1.0);
    output.vertices[2].position = vec4(-1.0, reach, 0.0, 1.0);
    output.primitives[0].indices = vec3(0, 1, 2);
}";

/// Draws with a pipeline over the game's last frame.
fn draw(game: &Game, pipeline: CachedRenderPipelineId) -> Picture {
    let world = game.render_world();
    let target = world.resource::<RenderAssets<GpuImage>>().get(&game.target).unwrap();
    let mut encoder = game.device().create_command_encoder(&default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &target.texture_view,
            depth_slice: None,
            resolve_target: None,
            ops: default(),
        })],
        ..default()
    });
    pass.set_pipeline(world.resource::<PipelineCache>().get_render_pipeline(pipeline).unwrap());
    pass.draw_mesh_tasks(1, 1, 1);
    drop(pass);
    world.resource::<RenderQueue>().submit([encoder.finish()]);
    game.last_frame()
}

#[test]
#[ignore = "needs a driver with mesh shaders, on which scripts/test-0.20 runs it"]
fn a_mesh_pipeline_draws_and_reloads_beside_a_material_with_the_same_fragment_shader() {
    let project = Project::new().with("mesh.wesl", TRIANGLE).with("a.wesl", flat_wgsl(RED));
    let mut game = project.start();
    assert!(game.device().features().contains(wgpu::Features::EXPERIMENTAL_MESH_SHADER));
    game.show_2d(game.fragment("a.wesl"));
    game.picture().assert_centre(RED);

    let descriptor = MeshPipelineDescriptor {
        label: None,
        layout: Vec::new(),
        immediate_size: 0,
        task: None,
        mesh: MeshState {
            shader: game.load("mesh.wesl"),
            shader_defs: Vec::new(),
            entry_point: None,
            constants: vec![("reach".into(), 3.0)],
        },
        primitive: default(),
        depth_stencil: None,
        multisample: default(),
        fragment: Some(FragmentState {
            shader: game.load("a.wesl"),
            targets: vec![Some(TextureFormat::Rgba8Unorm.into())],
            ..default()
        }),
        zero_initialize_workgroup_memory: true,
    };
    let pipeline = game.render_world().resource::<PipelineCache>().queue_mesh_pipeline(descriptor);
    for colour in [RED, GREEN, BLUE] {
        if colour != RED {
            game.edit("a.wesl", || project.write("a.wesl", flat_wgsl(colour)));
        }
        game.picture().assert_centre(colour);
        draw(&game, pipeline).assert_at(60, 4, colour);
    }
    assert_eq!(game.status("mesh.wesl").state, ShaderState::Ready);
}
