//! An entry point's resources against the pipeline's layout.

use wgpu_types::{
    BindGroupLayoutEntry, BindingType, BufferBindingType, SamplerBindingType, ShaderStages,
    StorageTextureAccess, TextureSampleType, TextureViewDimension,
};

use super::PipelineInterface;
use crate::{
    Code, Diagnostic, Stage,
    engine::{MATERIAL_BIND_GROUP, wgsl::spelling},
    reflection::{EntryPointInterface, Interface, Resource, TextureDimension},
    target::formats,
};

pub(super) fn check(
    pipeline: &PipelineInterface<'_>,
    interface: &Interface,
    entry: &EntryPointInterface,
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    if let Some((site, size)) = &entry.immediates
        && *size > pipeline.immediate_size
    {
        let (name, given) = (site.label(), pipeline.immediate_size);
        let message = format!("{name} is {size} bytes of immediates, but the pipeline has {given}");
        let help = "raise the pipeline's `immediate_size`, or use a uniform buffer";
        errors.push(site.place.error(Code::Pipeline, message).with_help(help));
    }
    if pipeline.groups.is_empty() && pipeline.immediate_size == 0 {
        return errors;
    }

    let used = entry.resources.iter().filter_map(|index| interface.resources.get(*index));
    errors.extend(used.filter_map(|resource| misfit(pipeline, entry.stage, resource)));
    for (texture, sampler) in &entry.samplings {
        let pair = interface.resources.get(*texture).zip(interface.resources.get(*sampler));
        errors.extend(pair.and_then(|(texture, sampler)| filtering(pipeline, texture, sampler)));
    }
    errors
}

fn given<'a>(
    pipeline: &PipelineInterface<'a>,
    group: u32,
    binding: u32,
) -> Option<&'a BindGroupLayoutEntry> {
    pipeline.groups.get(group as usize)?.iter().find(|entry| entry.binding == binding)
}

fn misfit(
    pipeline: &PipelineInterface<'_>,
    stage: Stage,
    resource: &Resource,
) -> Option<Diagnostic> {
    let Resource { group, binding, .. } = *resource;
    let subject = format!("{} (group {group}, binding {binding})", resource.label());
    let wanted = describe(resource.ty, resource.count.is_some());
    let (message, help) = match given(pipeline, group, binding) {
        None => {
            let has = match pipeline.groups.get(group as usize) {
                None => format!("the pipeline has only {} groups", pipeline.groups.len()),
                Some([]) => "that group of the pipeline is empty".to_owned(),
                Some(entries) => {
                    let numbers: Vec<_> = entries.iter().map(|e| e.binding.to_string()).collect();
                    format!("that group of the pipeline has only binding {}", numbers.join(", "))
                }
            };
            let help = "add it to the layout (for a material, to its `AsBindGroup` struct)";
            (format!("{subject} is {wanted}, but {has}"), help)
        }
        Some(entry) if !fits(resource, entry) => {
            let has = describe(entry.ty, entry.count.is_some());
            let message = format!("{subject} is {wanted}, but the pipeline has {has} there");
            (message, "change the declaration or the layout, so that they agree")
        }
        Some(entry) if !entry.visibility.contains(visibility(stage)) => {
            let stages: Vec<_> = entry.visibility.iter_names().map(|(name, _)| name).collect();
            let message = format!(
                "{subject} is used in the {stage} stage, but the pipeline shows it only to [{}]",
                stages.join(", ").to_lowercase()
            );
            (message, "add the stage to the binding's `visibility`")
        }
        Some(entry) => {
            let (size, least) = (buffer_size(resource.ty)?, buffer_size(entry.ty)?);
            if size <= least {
                return None;
            }
            let message =
                format!("{subject} is {size} bytes, but the pipeline's buffer has {least}");
            (message, "give the Rust type and the shader's struct the same fields")
        }
    };
    let help = match elsewhere(pipeline, stage, resource) {
        Some(other) => format!(
            "group {other} has such a binding. If this is a material's, write its group as \
             `{}` in {}, or `MATERIAL_BIND_GROUP` in GLSL and HLSL",
            spelling::value_of(MATERIAL_BIND_GROUP),
            spelling::NAME
        ),
        None => help.to_owned(),
    };
    Some(resource.site.place.error(Code::Pipeline, message).with_help(help))
}

/// The last group, if the resource would fit there. That is where Bevy puts a material.
fn elsewhere(pipeline: &PipelineInterface<'_>, stage: Stage, resource: &Resource) -> Option<u32> {
    let last = pipeline.groups.len().checked_sub(1)? as u32;
    let entry = given(pipeline, last, resource.binding).filter(|_| last != resource.group)?;
    (fits(resource, entry) && entry.visibility.contains(visibility(stage))).then_some(last)
}

fn filtering(
    pipeline: &PipelineInterface<'_>,
    texture: &Resource,
    sampler: &Resource,
) -> Option<Diagnostic> {
    use TextureSampleType::{Float, Sint, Uint};
    let [texture_type, sampler_type] =
        [texture, sampler].map(|found| Some(given(pipeline, found.group, found.binding)?.ty));
    let unfilterable = matches!(
        texture_type?,
        BindingType::Texture { sample_type: Float { filterable: false } | Sint | Uint, .. }
    );
    (unfilterable && sampler_type? == BindingType::Sampler(SamplerBindingType::Filtering)).then(|| {
        let message = format!(
            "{} is sampled with {}, but the pipeline has a texture that cannot be filtered and a \
             sampler that filters",
            texture.label(),
            sampler.label()
        );
        let help = "make the sampler `non_filtering`, or load texels without one";
        texture.site.place.error(Code::Pipeline, message).with_help(help)
    })
}

fn visibility(stage: Stage) -> ShaderStages {
    match stage {
        Stage::Vertex => ShaderStages::VERTEX,
        Stage::Fragment => ShaderStages::FRAGMENT,
        Stage::Task => ShaderStages::TASK,
        Stage::Mesh => ShaderStages::MESH,
        _ => ShaderStages::COMPUTE,
    }
}

fn buffer_size(ty: BindingType) -> Option<u64> {
    match ty {
        BindingType::Buffer { min_binding_size, .. } => min_binding_size.map(u64::from),
        _ => None,
    }
}

fn fits(resource: &Resource, entry: &BindGroupLayoutEntry) -> bool {
    let mut given = essence(entry.ty);
    // A shader may leave the reading half of a read-write texture unused.
    if let BindingType::StorageTexture { access: StorageTextureAccess::WriteOnly, .. } = resource.ty
        && let BindingType::StorageTexture { access, .. } = &mut given
        && *access == StorageTextureAccess::ReadWrite
    {
        *access = StorageTextureAccess::WriteOnly;
    }
    // wgpu lets an array meet a single binding, and the driver then reads past it.
    essence(resource.ty) == given && (resource.count.is_none() || entry.count.is_some())
}

/// A binding type without the parts that a shader does not declare.
fn essence(mut ty: BindingType) -> BindingType {
    match &mut ty {
        BindingType::Buffer { has_dynamic_offset, min_binding_size, .. } => {
            (*has_dynamic_offset, *min_binding_size) = (false, None);
        }
        BindingType::Sampler(kind @ SamplerBindingType::NonFiltering) => {
            *kind = SamplerBindingType::Filtering;
        }
        BindingType::Texture { sample_type: TextureSampleType::Float { filterable }, .. } => {
            *filterable = true;
        }
        _ => {}
    }
    ty
}

fn describe(ty: BindingType, is_array: bool) -> String {
    let dimension = |view: TextureViewDimension| TextureDimension::of_view(view);
    let single = match ty {
        BindingType::Buffer { ty, min_binding_size, .. } => {
            let kind = match ty {
                BufferBindingType::Uniform => "uniform",
                BufferBindingType::Storage { read_only: true } => "read-only storage",
                BufferBindingType::Storage { read_only: false } => "read-write storage",
            };
            let size = min_binding_size.map(|size| format!(" of {size} bytes"));
            format!("a {kind} buffer{}", size.unwrap_or_default())
        }
        BindingType::Sampler(SamplerBindingType::Comparison) => "a comparison sampler".to_owned(),
        BindingType::Sampler(_) => "a sampler without comparison".to_owned(),
        BindingType::Texture { sample_type, view_dimension, multisampled } => {
            let texel = match sample_type {
                TextureSampleType::Float { .. } => "float",
                TextureSampleType::Sint => "int",
                TextureSampleType::Uint => "uint",
                TextureSampleType::Depth => "depth",
            };
            let multisampled = if multisampled { "multisampled " } else { "" };
            format!("a {multisampled}{} {texel} texture", dimension(view_dimension))
        }
        BindingType::StorageTexture { access, format, view_dimension } => format!(
            "a {} {} storage texture with `{}` access",
            dimension(view_dimension),
            formats::name(format),
            formats::access(access).0
        ),
        BindingType::AccelerationStructure { vertex_return } => {
            let returns = if vertex_return { " that returns vertices" } else { "" };
            format!("an acceleration structure{returns}")
        }
        BindingType::ExternalTexture => "an external texture".to_owned(),
    };
    if is_array { format!("a binding array, each element {single}") } else { single }
}
