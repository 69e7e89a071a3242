//! Reads a module's resources, inputs and outputs from naga's form of it, which is what wgpu sees.

use naga::{
    AddressSpace, ArraySize, BuiltIn, ImageClass, ImageDimension, ScalarKind, StorageAccess,
    TypeInner, common::wgsl::ToWgsl, valid::ModuleInfo,
};
use wgpu_types::{
    BindingType, BufferBindingType, BufferSize, SamplerBindingType, StorageTextureAccess,
    TextureSampleType, TextureViewDimension,
};

use super::Locator;
use crate::{
    Code, Diagnostic, Stage,
    engine::naga_version::CLIP_DISTANCES,
    reflection::{
        EntryPointInterface, Interface, Numeric, Resource, SampleType, StructLayout, Varying,
    },
};

impl Interface {
    /// Adds to `obstacles` each resource in use that no bind group layout can describe.
    pub fn of(
        module: &naga::Module,
        info: &ModuleInfo,
        locator: &Locator<'_>,
        obstacles: &mut Vec<Diagnostic>,
    ) -> Self {
        let (mut handles, mut resources) = (Vec::new(), Vec::new());
        for (handle, variable) in module.global_variables.iter() {
            let Some(naga::ResourceBinding { group, binding }) = variable.binding else { continue };
            let (held, count) = match module.types[variable.ty].inner {
                TypeInner::BindingArray { base, size: ArraySize::Constant(n) } => {
                    (base, Some(n.get()))
                }
                TypeInner::BindingArray { base, .. } => (base, Some(0)),
                _ => (variable.ty, None),
            };
            let site = locator.variable(module, variable);
            let (ty, impossible) = binding_type(module, &module.types[held].inner, variable.space);
            let structs = StructLayout::nested(module, held);
            let resource = Resource { site, group, binding, ty, count, structs };
            let mut entries = (0..module.entry_points.len()).map(|i| info.get_entry_point(i));
            if let Some((what, help)) = impossible
                && entries.any(|uses| !uses[handle].is_empty())
            {
                let message = format!("{} is {what}, which wgpu binds on no GPU", resource.label());
                obstacles.push(resource.site.place.error(Code::WgpuLacks, message).with_help(help));
            }
            handles.push(handle);
            resources.push(resource);
        }

        let entry_points = module.entry_points.iter().enumerate().map(|(index, entry)| {
            let uses = info.get_entry_point(index);
            let position = |handle| handles.binary_search(&handle).ok();
            let pairs = uses.sampling_set.iter();
            let mut samplings: Vec<_> =
                pairs.filter_map(|key| position(key.image).zip(position(key.sampler))).collect();
            samplings.sort_unstable();
            let used =
                || module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty());
            let resources = used().filter_map(|(handle, _)| position(handle)).collect();
            let immediates = used().find(|(_, variable)| variable.space == AddressSpace::Immediate);
            let immediates = immediates.map(|(_, variable)| {
                let size = module.types[variable.ty].inner.size(module.to_ctx());
                (locator.variable(module, variable), size)
            });
            EntryPointInterface {
                resources,
                samplings,
                immediates,
                ..EntryPointInterface::stage_io(module, entry, locator)
            }
        });
        Self { entry_points: entry_points.collect(), resources }
    }
}

impl EntryPointInterface {
    fn stage_io(module: &naga::Module, source: &naga::EntryPoint, locator: &Locator<'_>) -> Self {
        let mut entry = Self {
            name: source.name.clone(),
            stage: Stage::of_naga(source.stage),
            place: locator.entry_point(&source.name),
            resources: Vec::new(),
            samplings: Vec::new(),
            immediates: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            built_in_slots: 0,
            writes_depth: false,
            has_second_source: false,
        };
        let function = &source.function;
        let inputs = function
            .arguments
            .iter()
            .map(|argument| (false, argument.name.as_deref(), argument.ty, &argument.binding));
        let outputs = function.result.iter().map(|result| (true, None, result.ty, &result.binding));
        let flat = inputs.chain(outputs).flat_map(|whole| match &module.types[whole.2].inner {
            TypeInner::Struct { members, .. } => members
                .iter()
                .map(|member| (whole.0, member.name.as_deref(), member.ty, &member.binding))
                .collect::<Vec<_>>(),
            _ => vec![whole],
        });
        for (is_output, name, ty, binding) in flat {
            match *binding {
                Some(naga::Binding::Location {
                    location,
                    interpolation,
                    sampling,
                    blend_src,
                    ..
                }) => {
                    let Some((size, scalar)) = module.types[ty].inner.vector_size_and_scalar()
                    else {
                        continue;
                    };
                    entry.has_second_source |= blend_src == Some(1);
                    let words = [interpolation.map(ToWgsl::to_wgsl), sampling.map(ToWgsl::to_wgsl)];
                    let varying = Varying {
                        site: locator.varying(source, name, location, is_output),
                        location,
                        ty: Numeric {
                            kind: sample_type(scalar.kind),
                            bytes: scalar.width,
                            components: size.map_or(1, |size| size as u8),
                        },
                        interpolation: words.into_iter().flatten().collect::<Vec<_>>().join(", "),
                    };
                    if is_output { &mut entry.outputs } else { &mut entry.inputs }.push(varying);
                }
                Some(naga::Binding::BuiltIn(BuiltIn::FragDepth)) => entry.writes_depth = true,
                Some(naga::Binding::BuiltIn(built_in))
                    if entry.stage == Stage::Fragment && !is_output =>
                {
                    entry.built_in_slots += match built_in {
                        BuiltIn::Position { .. } | CLIP_DISTANCES => 0,
                        BuiltIn::Barycentric { .. } => 3,
                        _ => 1,
                    };
                }
                _ => {}
            }
        }
        entry
    }
}

fn sample_type(kind: ScalarKind) -> SampleType {
    match kind {
        ScalarKind::Sint => SampleType::Int,
        ScalarKind::Uint => SampleType::Uint,
        _ => SampleType::Float,
    }
}

/// A description of a resource that wgpu cannot bind, and advice on what to use instead.
type Unbindable = (&'static str, &'static str);

fn binding_type(
    module: &naga::Module,
    held: &TypeInner,
    space: AddressSpace,
) -> (BindingType, Option<Unbindable>) {
    let ty = match *held {
        TypeInner::Image { dim, arrayed, class } => return texture(dim, arrayed, class),
        TypeInner::Sampler { comparison: true } => {
            BindingType::Sampler(SamplerBindingType::Comparison)
        }
        TypeInner::Sampler { .. } => BindingType::Sampler(SamplerBindingType::Filtering),
        TypeInner::AccelerationStructure { vertex_return } => {
            BindingType::AccelerationStructure { vertex_return }
        }
        _ => BindingType::Buffer {
            ty: match space {
                AddressSpace::Storage { access } => {
                    BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) }
                }
                _ => BufferBindingType::Uniform,
            },
            has_dynamic_offset: false,
            min_binding_size: BufferSize::new(held.size(module.to_ctx()).into()),
        },
    };
    let is_closed = space == AddressSpace::Storage { access: StorageAccess::empty() };
    (ty, is_closed.then_some(NO_ACCESS))
}

const NO_ACCESS: Unbindable = ("both `readonly` and `writeonly`", "remove one of the two");

fn texture(
    dim: ImageDimension,
    arrayed: bool,
    class: ImageClass,
) -> (BindingType, Option<Unbindable>) {
    let view_dimension = match (dim, arrayed) {
        (ImageDimension::D1, _) => TextureViewDimension::D1,
        (ImageDimension::D2, false) => TextureViewDimension::D2,
        (ImageDimension::D2, true) => TextureViewDimension::D2Array,
        (ImageDimension::D3, _) => TextureViewDimension::D3,
        (ImageDimension::Cube, false) => TextureViewDimension::Cube,
        (ImageDimension::Cube, true) => TextureViewDimension::CubeArray,
    };
    let impossible = match (dim, class) {
        (ImageDimension::D1 | ImageDimension::D3, _) if arrayed => {
            Some(("an array texture that is neither 2D nor cube", "use a 2D array texture"))
        }
        _ if class.is_multisampled() && view_dimension != TextureViewDimension::D2 => {
            Some(("a multisampled array texture", "bind each layer as a multisampled 2D texture"))
        }
        (ImageDimension::Cube, ImageClass::Storage { .. }) => {
            Some(("a cube storage texture", "bind its six faces as a 2D array"))
        }
        (_, ImageClass::Storage { access, .. }) if access.is_empty() => Some(NO_ACCESS),
        _ => None,
    };
    let sampled = |sample_type| BindingType::Texture {
        sample_type,
        view_dimension,
        multisampled: class.is_multisampled(),
    };
    let ty = match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, .. } => sampled(TextureSampleType::Sint),
        ImageClass::Sampled { kind: ScalarKind::Uint, .. } => sampled(TextureSampleType::Uint),
        ImageClass::Sampled { .. } => sampled(TextureSampleType::Float { filterable: true }),
        ImageClass::Depth { .. } => sampled(TextureSampleType::Depth),
        ImageClass::External => BindingType::ExternalTexture,
        ImageClass::Storage { format, access } => BindingType::StorageTexture {
            access: match access {
                StorageAccess::LOAD => StorageTextureAccess::ReadOnly,
                StorageAccess::STORE => StorageTextureAccess::WriteOnly,
                _ if access.contains(StorageAccess::ATOMIC) => StorageTextureAccess::Atomic,
                _ => StorageTextureAccess::ReadWrite,
            },
            format: wgpu_naga_bridge::map_storage_format_from_naga(format),
            view_dimension,
        },
    };
    (ty, impossible)
}
