//! Turns Bevy's shaders, defs and pipeline descriptors into ours, and back.

use std::sync::Arc;

use bevy::{
    mesh::VertexBufferLayout,
    prelude::*,
    render::render_resource::{BindGroupLayoutDescriptor, PipelineDescriptor},
    shader::{ShaderDefVal, Source, ValidateShader},
};
use shader_kiln::{
    DefValue, Defs, MATERIAL_BIND_GROUP, Stage,
    recording::{DrawState, VertexBuffer},
};

use super::{variants, version};
use crate::{
    assets::{AssetCode, Fingerprint, ForeignShader, ShaderAsset, ShaderId},
    gpu::GlobalDefs,
    pipeline::{MaterialKind, Pipeline, PipelineStage, PipelineState},
};

/// Of two defs with one name the later wins, as in Bevy.
pub(super) fn from_bevy_defs(defs: &[ShaderDefVal]) -> Defs {
    let convert = |def: &ShaderDefVal| match *def {
        ShaderDefVal::Bool(ref name, value) => (name.to_string(), value.into()),
        ShaderDefVal::Int(ref name, value) => (name.to_string(), value.into()),
        ShaderDefVal::UInt(ref name, value) => (name.to_string(), value.into()),
    };
    defs.iter().map(convert).collect()
}

/// Leaves out the defs whose value is text, which Bevy cannot hold.
pub(super) fn to_bevy_defs(defs: &Defs) -> Vec<ShaderDefVal> {
    let for_bevy = defs.iter().filter(|(_, value)| !matches!(value, DefValue::Text(_)));
    for_bevy.map(|(name, value)| to_bevy_def(name, value)).collect()
}

/// Bevy's form of a def. It has none for text, so that leaves a flag.
pub(crate) fn to_bevy_def(name: &str, value: &DefValue) -> ShaderDefVal {
    let name = version::def_name(name);
    match *value {
        DefValue::Bool(value) => ShaderDefVal::Bool(name, value),
        DefValue::Int(value) => ShaderDefVal::Int(name, value),
        DefValue::UInt(value) => ShaderDefVal::UInt(name, value),
        _ => ShaderDefVal::Bool(name, true),
    }
}

/// The defs that Bevy's pipeline cache adds to every shader. It keeps them private.
pub(super) fn global_defs(device: &wgpu::Device, adapter: &wgpu::Adapter) -> GlobalDefs {
    let is_webgl = crate::platform::IS_WEB && adapter.get_info().backend == wgpu::Backend::Gl;
    let flags = [
        ("NO_ARRAY_TEXTURES_SUPPORT", is_webgl),
        ("NO_CUBE_ARRAY_TEXTURES_SUPPORT", is_webgl || cfg!(target_abi = "sim")),
        ("SIXTEEN_BYTE_ALIGNMENT", is_webgl),
    ];
    let mut defs =
        version::storage_buffer_defs(device.limits().max_storage_buffers_per_shader_stage);
    let set = flags.into_iter().filter(|(_, is_set)| *is_set);
    defs.extend(set.map(|(name, _)| (name.to_owned(), true.into())));
    GlobalDefs { defs, win_over_own: version::GLOBAL_DEFS_WIN }
}

/// Bevy's form of one of our assets. As Bevy's own loader does, it has `load` load each file that
/// the shader imports, so that other crates can compose it from `Assets<Shader>`.
pub(crate) fn to_bevy_shader(
    asset: ShaderAsset,
    mut load: impl FnMut(&str) -> Handle<Shader>,
) -> Shader {
    let ShaderAsset { path, defs, code } = asset;
    let shader = match code {
        AssetCode::Empty => Shader::from_wgsl("", path),
        AssetCode::Spirv(module) => Shader::from_spirv(module.spirv().to_vec(), path),
        AssetCode::Wgsl { text, language, imported_files } => {
            let shader = version::text_shader(text.to_string(), language, path);
            let is_direct = |file: &&String| shader.imports.contains(&version::import_of(file));
            let file_dependencies =
                imported_files.iter().filter(is_direct).map(|file| load(file)).collect();
            Shader { file_dependencies, ..shader }
        }
    };
    Shader { shader_defs: to_bevy_defs(&defs), ..shader }
}

pub(super) fn fingerprint(shader: &Shader) -> Fingerprint {
    let code = match &shader.source {
        Source::SpirV(bytes) => bytes,
        text => text.as_str().as_bytes(),
    };
    Fingerprint::of(&shader.path, code)
}

pub(super) fn foreign_shader(shader: &Shader) -> ForeignShader {
    let text: Option<(Arc<str>, _)> =
        version::text_of(shader).map(|(text, language)| (text.into(), language));
    let shared =
        |module: &str| text.as_ref().map_or_else(|| module.into(), |(text, _)| text.clone());
    let name = version::module_name(&shader.import_path);
    ForeignShader {
        path: shader.path.clone(),
        module: version::text_as_module(shader).map(|module| (name, shared(module))),
        text,
        imports: shader.imports.iter().map(version::module_name).collect(),
        defs: from_bevy_defs(&shader.shader_defs),
        wants_runtime_checks: matches!(shader.validate_shader, ValidateShader::Enabled),
    }
}

/// Our description of a pipeline, and the id under which Bevy looks for each stage's shader.
pub(super) fn pipeline(descriptor: &PipelineDescriptor) -> (Pipeline, Vec<ShaderId>) {
    let (mut stages, mut ids) = (Vec::new(), Vec::new());
    let mut add_stage = |stage,
                         shader: &Handle<Shader>,
                         entry_point: Option<&str>,
                         defs: &[ShaderDefVal],
                         constants: Defs| {
        let entry_point = entry_point.map(str::to_owned);
        let defs = from_bevy_defs(defs).into_iter().chain(constants).collect();
        stages.push(PipelineStage { stage, entry_point, defs });
        ids.push(shader.id());
    };
    let state =
        |layout: &[BindGroupLayoutDescriptor], immediate_size, zeroes_workgroup_memory, draw| {
            let groups = layout.iter().map(|group| {
                let mut entries = group.entries.clone();
                entries.sort_by_key(|entry| entry.binding);
                entries
            });
            Arc::new(PipelineState {
                groups: groups.collect(),
                immediate_size,
                zeroes_workgroup_memory,
                draw,
            })
        };
    let (label, state) = match descriptor {
        PipelineDescriptor::ComputePipelineDescriptor(compute) => {
            add_stage(
                Stage::Compute,
                &compute.shader,
                compute.entry_point.as_deref(),
                &compute.shader_defs,
                version::constants_of(&**compute),
            );
            let zeroes = compute.zero_initialize_workgroup_memory;
            (&compute.label, state(&compute.layout, compute.immediate_size, zeroes, None))
        }
        PipelineDescriptor::RenderPipelineDescriptor(render) => {
            let vertex = &render.vertex;
            add_stage(
                Stage::Vertex,
                &vertex.shader,
                vertex.entry_point.as_deref(),
                &vertex.shader_defs,
                version::constants_of(vertex),
            );
            if let Some(fragment) = &render.fragment {
                add_stage(
                    Stage::Fragment,
                    &fragment.shader,
                    fragment.entry_point.as_deref(),
                    &fragment.shader_defs,
                    version::constants_of(fragment),
                );
            }
            let buffer = |VertexBufferLayout { array_stride, step_mode, attributes }| {
                VertexBuffer { array_stride, step_mode, attributes }
            };
            let draw = DrawState {
                buffers: vertex.buffers.iter().cloned().map(buffer).collect(),
                targets: render
                    .fragment
                    .iter()
                    .flat_map(|fragment| fragment.targets.clone())
                    .collect(),
                primitive: render.primitive,
                depth_stencil: render.depth_stencil.clone(),
                multisample: render.multisample,
            };
            let zeroes = render.zero_initialize_workgroup_memory;
            (&render.label, state(&render.layout, render.immediate_size, zeroes, Some(draw)))
        }
        #[cfg(bevy_0_20)]
        PipelineDescriptor::MeshPipelineDescriptor(mesh) => {
            // Bevy compiles these, so all that matters is their shaders, in the order that it takes them.
            let fragment = mesh.fragment.iter().map(|state| (Stage::Fragment, &state.shader));
            let task = mesh.task.iter().map(|state| (Stage::Task, &state.shader));
            for (stage, shader) in
                [(Stage::Mesh, &mesh.mesh.shader)].into_iter().chain(fragment).chain(task)
            {
                add_stage(stage, shader, None, &[], Defs::new());
            }
            (&mesh.label, state(&[], 0, false, Some(DrawState::default())))
        }
    };

    let label = label.as_deref().map(str::to_owned);
    let material = match stages[0].defs.get(MATERIAL_BIND_GROUP) {
        // A post effect, which must not paint the error look over the game.
        Some(DefValue::UInt(1)) if label.as_deref() != Some("ui_material_pipeline") => None,
        Some(DefValue::UInt(2)) => Some(MaterialKind::Mesh2d),
        Some(_) => Some(MaterialKind::Mesh3d),
        None => (label.as_deref() == Some("ui_material_pipeline")).then_some(MaterialKind::Ui),
    };
    // Bevy gives UI materials no such def.
    if material == Some(MaterialKind::Ui) {
        for stage in &mut stages {
            stage.defs.insert(MATERIAL_BIND_GROUP.to_owned(), DefValue::UInt(1));
        }
    }
    let has_variants = ids.iter().all(|id| variants::source_of(*id) != *id);
    (Pipeline { label, stages, state, material, has_variants }, ids)
}
