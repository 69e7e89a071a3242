//! Vertex and fragment shaders, by their pixels.

use bevy::{
    mesh::VertexBufferLayout,
    prelude::*,
    render::{
        render_asset::RenderAssets,
        render_resource::{FragmentState, PipelineCache, RenderPipelineDescriptor, VertexState},
        renderer::RenderQueue,
        texture::GpuImage,
    },
};
use wgpu::{BufferUsages, VertexFormat, VertexStepMode, util::DeviceExt};

use super::{assemble, start};
use crate::harness::{Game, Paint, Picture, Project, SIZE};

/// A triangle over the whole frame, with outputs that `code` declares and sets in `vary`.
fn cover(code: &str) -> String {
    format!(
        "#version 450\n{code}
         void main() {{ gl_Position = vec4(gl_VertexIndex % 3 == 1 ? 3 : -1, gl_VertexIndex % 3 == 2 ? 3 : -1, 0, 1); vary(); }}"
    )
}

/// One draw of a pipeline of our own, with the layout that wgpu derives.
#[derive(Default)]
struct Draw<'a> {
    vertex_buffers: Vec<(VertexBufferLayout, &'a [f32])>,
    /// For group 0, binding 0.
    uniform: &'a [f32],
    /// The first vertex and the instance.
    first: u32,
}

impl Draw<'_> {
    #[track_caller]
    fn run(self, game: &mut Game, vertex: &str, fragment: &str) -> Picture {
        let buffers = self.vertex_buffers.iter().map(|(layout, _)| layout.clone()).collect();
        let descriptor = RenderPipelineDescriptor {
            vertex: VertexState { shader: game.load(vertex), buffers, ..default() },
            fragment: Some(FragmentState {
                shader: game.load(fragment),
                targets: vec![Some(wgpu::TextureFormat::Rgba8Unorm.into())],
                ..default()
            }),
            ..default()
        };
        let id = game.render_world().resource::<PipelineCache>().queue_render_pipeline(descriptor);
        game.settle();
        let (world, device) = (game.render_world(), game.device());
        let pipeline = world.resource::<PipelineCache>().get_render_pipeline(id);
        let pipeline = pipeline.unwrap_or_else(|| {
            panic!("{}\n{}", game.diagnostics(vertex), game.diagnostics(fragment))
        });
        let buffer = |values: &[f32]| {
            let (contents, usage) =
                (bytemuck::cast_slice(values), BufferUsages::VERTEX | BufferUsages::UNIFORM);
            device.wgpu_device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents,
                usage,
            })
        };

        let view =
            &world.resource::<RenderAssets<GpuImage>>().get(&game.target).unwrap().texture_view;
        let target = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: default(),
        };
        let mut encoder = device.create_command_encoder(&default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(target)],
            ..default()
        });
        pass.set_pipeline(pipeline);
        for (slot, (_, values)) in (0..).zip(&self.vertex_buffers) {
            pass.set_vertex_buffer(slot, buffer(values).slice(..));
        }
        if !self.uniform.is_empty() {
            let (uniform, layout) = (buffer(self.uniform), &pipeline.get_bind_group_layout(0));
            let entries =
                &[wgpu::BindGroupEntry { binding: 0, resource: uniform.as_entire_binding() }];
            let group = device.wgpu_device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            });
            pass.set_bind_group(0, &group, &[]);
        }
        pass.draw(self.first..self.first + 3, self.first..self.first + 1);
        drop(pass);
        world.resource::<RenderQueue>().submit([encoder.finish()]);
        game.last_frame()
    }
}

#[test]
fn varyings_and_attributes_are_where_glsl_puts_them() {
    let vertex = |ty: &str, value: &str| {
        cover(&format!("layout(location = 0) out {ty} o; void vary() {{ o = {value}; }}"))
    };
    let project = Project::warm()
        .with_cases(&["glsl_io_block.frag", "glsl_isnan.frag", "glsl_modf.frag", "glsl_mat2_in_uniform.frag"])
        .with_cases(&["glsl_mat4_attribute.vert", "glsl_version_460.frag", "glsl_spec_constant_op.frag"])
        .with("columns.vert", vertex("mat2", "mat2(0.2, 0.4, 0.6, 1)"))
        .with("scalar.vert", vertex("float", "2.25"))
        .with("indices.vert", vertex("vec4", "vec4(gl_VertexIndex / 3, gl_InstanceIndex, 0, 10) / 10"))
        .with("nan.vert", vertex("vec4", "vec4(uintBitsToFloat(0x7fc00000u + gl_VertexIndex))"))
        .with("block.vert", cover("
            struct Pair { float a[2]; };
            layout(location = 0) out Block { Pair pair; flat int n; layout(location = 5) vec3 packed; } o;
            void vary() { o.pair.a = float[](0.1, 0.3); o.n = 2; o.packed = vec3(0.9, 0.5, 0.7); }"))
        .with("loose.frag", "#version 450
            layout(location = 1) in float second; layout(location = 2) flat in int n;
            layout(location = 5) in float x; layout(location = 5, component = 1) in vec2 yz;
            layout(location = 0) out vec3 c;
            void main() { c = vec3(second * n, x, yz.y); }")
        .with("kiln.ron", r#"(shaders: {"glsl_spec_constant_op.frag": (constants: {"N": 0})})"#)
        .with("four.frag", crate::harness::case("glsl_spec_constant_op.frag"));
    let mut game = start(&project);
    for (vertex, fragment, colour) in [
        ("columns.vert", "glsl_io_block.frag", [0.2, 0.4, 0.6]),
        ("block.vert", "loose.frag", [0.6, 0.9, 0.7]),
        ("scalar.vert", "glsl_modf.frag", [0.25; 3]),
        ("nan.vert", "glsl_isnan.frag", [1.0, 0.0, 1.0]),
        ("scalar.vert", "four.frag", [1.0; 3]),
        ("scalar.vert", "glsl_spec_constant_op.frag", [0.0; 3]),
    ] {
        Draw::default().run(&mut game, vertex, fragment).assert_centre(colour);
    }
    let late = Draw { first: 6, ..default() };
    late.run(&mut game, "indices.vert", "glsl_isnan.frag").assert_centre([0.2, 0.6, 0.0]);

    let std140 = Draw { uniform: &[0.2, 0.4, 9.0, 9.0, 0.6, 1.0, 9.0, 9.0], ..default() };
    std140
        .run(&mut game, "scalar.vert", "glsl_mat2_in_uniform.frag")
        .assert_centre([0.2, 0.4, 0.6]);

    // The matrix moves a triangle's corner from the middle of the frame to the middle of its top right.
    let corners =
        VertexBufferLayout::from_vertex_formats(VertexStepMode::Vertex, [VertexFormat::Float32x3]);
    let columns = VertexBufferLayout::from_vertex_formats(
        VertexStepMode::Instance,
        [VertexFormat::Float32x4; 4],
    );
    let placement = Mat4::from_translation(vec3(0.5, 0.5, 0.0)).to_cols_array();
    let triangle = [0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 3.0, 0.0];
    let draw = Draw {
        vertex_buffers: vec![(corners, &triangle), (columns.offset_locations_by(4), &placement)],
        ..default()
    };
    let picture = draw.run(&mut game, "glsl_mat4_attribute.vert", "glsl_version_460.frag");
    let (x, y) = (SIZE * 3 / 4, SIZE / 4);
    picture.assert_at(x + 1, y - 2, [0.2, 0.4, 0.6]);
    picture.assert_at(x - 2, y - 2, [0.0; 3]);
    picture.assert_at(x + 1, y + 1, [0.0; 3]);
}

/// White, but demoted in the left half, as DXC writes `discard` in SPIR-V 1.6.
const DEMOTING: &str = r#"
    OpCapability Shader OpCapability DemoteToHelperInvocation OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %at %c OpExecutionMode %main OriginUpperLeft
    OpDecorate %at BuiltIn FragCoord OpDecorate %c Location 0
    %void = OpTypeVoid %procedure = OpTypeFunction %void %bool = OpTypeBool %float = OpTypeFloat 32
    %vec4 = OpTypeVector %float 4 %in = OpTypePointer Input %vec4 %out = OpTypePointer Output %vec4
    %one = OpConstant %float 1 %half = OpConstant %float 32 %white = OpConstantComposite %vec4 %one %one %one %one
    %at = OpVariable %in Input %c = OpVariable %out Output %white
    %main = OpFunction %void None %procedure %start = OpLabel
    %p = OpLoad %vec4 %at %x = OpCompositeExtract %float %p 0 %left = OpFOrdLessThan %bool %x %half
    OpSelectionMerge %end None OpBranchConditional %left %gone %end
    %gone = OpLabel OpDemoteToHelperInvocation OpBranch %end %end = OpLabel OpReturn OpFunctionEnd"#;

#[test]
fn materials_get_split_samplers_and_shifted_registers() {
    let registers = "
        cbuffer Look : register(b0, space3) { float4 tint; };
        Texture2D paint : register(t0, space3); SamplerState tap : register(s0, space3);
        float4 main([[vk::location(2)]] float2 uv : TEXCOORD0) : SV_Target { return tint * paint.Sample(tap, uv); }";
    let project = Project::warm()
        .with_cases(&["glsl_combined_sampler.frag", "spirv_combined_sampler.spv"])
        .with("registers.frag.hlsl", registers)
        .with("demoting.spv", assemble(DEMOTING));
    let mut game = start(&project);
    let texture = Some(game.quadrants());
    for (path, level) in [
        ("glsl_combined_sampler.frag", 1.0),
        ("spirv_combined_sampler.spv", 1.0),
        ("registers.frag.hlsl", 0.5),
    ] {
        let picture = game.paint(Paint {
            tint: Vec4::splat(0.5),
            texture: texture.clone(),
            shaders: game.fragment(path),
        });
        picture.assert_at(8, 8, [level, 0.0, 0.0]);
        picture.assert_at(56, 8, [0.0, level, 0.0]);
        picture.assert_at(8, 56, [0.0, 0.0, level]);
    }
    let picture = game.draw("demoting.spv");
    picture.assert_at(30, 8, [0.0; 3]);
    picture.assert_at(34, 8, [1.0; 3]);
}
