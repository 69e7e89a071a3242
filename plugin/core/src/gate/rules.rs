//! What wgpu asks of a device when it makes the layout and the pipeline for an entry point.

use naga::{AddressSpace, valid::ModuleInfo};
use wgpu_types::{BindingType, BufferBindingType, DownlevelFlags, Features, StorageTextureAccess};

use super::Analysis;
use crate::{
    Code, Stage,
    diagnostic::Place,
    reflect::Locator,
    reflection::{EntryPointInterface, Resource},
    requirement::{Need, Requirement},
    target::{Limit, formats},
};

/// The limits on how many resources of a kind a stage has, and what each counts.
const COUNTED: &[(Limit, &str)] = &[
    (Limit::UniformBuffers, "uniform buffer"),
    (Limit::StorageBuffers, "storage buffer"),
    (Limit::Textures, "texture"),
    (Limit::StorageTextures, "storage texture"),
    (Limit::Samplers, "sampler"),
    (Limit::AccelerationStructures, "acceleration structure"),
    (Limit::ArrayElements, "binding array element"),
    (Limit::ArraySamplers, "sampler array element"),
];

/// Collects the requirements of one entry point.
struct RequirementCollector<'a> {
    analysis: &'a mut Analysis,
    user: usize,
    entry: &'a EntryPointInterface,
}

pub(super) fn apply(
    module: &naga::Module,
    info: &ModuleInfo,
    locator: &Locator<'_>,
    analysis: &mut Analysis,
) {
    let interface = std::mem::take(&mut analysis.interface);
    let all = interface.resources.iter().enumerate();
    for (index, resource) in all.clone() {
        // One refusal for each group is enough.
        if all.clone().take(index).any(|(_, earlier)| earlier.group == resource.group) {
            continue;
        }
        let in_group = |used: &usize| interface.resources[*used].group == resource.group;
        let entries = interface.entry_points.iter().enumerate();
        let users = entries.filter(|(_, entry)| entry.resources.iter().any(in_group));
        analysis.require(Requirement {
            need: Need::Limit(Limit::BindGroups, u64::from(resource.group) + 1),
            what: format!("{} is in group {}, counting from 0", resource.label(), resource.group),
            place: resource.site.place.clone(),
            users: users.map(|(user, _)| user).collect(),
        });
    }

    for (user, entry) in interface.entry_points.iter().enumerate() {
        let mut collector = RequirementCollector { analysis, user, entry };
        let used: Vec<_> = entry.resources.iter().map(|used| &interface.resources[*used]).collect();
        if entry.stage == Stage::Compute {
            collector.workgroup(module, info, locator);
        }
        collector.counts(&used);
        for resource in &used {
            collector.resource(resource);
        }
        collector.binding_arrays(&used);
        collector.stage_io();
    }
    analysis.interface = interface;
}

impl RequirementCollector<'_> {
    fn need(&mut self, need: Need, place: &Place, what: String) {
        let users = vec![self.user];
        self.analysis.require(Requirement { need, what, place: place.clone(), users });
    }

    fn limit(&mut self, limit: Limit, least: impl Into<u64>, place: &Place, what: String) {
        self.need(Need::Limit(limit, least.into()), place, what);
    }

    fn workgroup(&mut self, module: &naga::Module, info: &ModuleInfo, locator: &Locator<'_>) {
        let EntryPointInterface { name, place, .. } = self.entry;
        let what = format!("`{name}` is a compute shader");
        self.need(Need::Downlevel(DownlevelFlags::COMPUTE_SHADERS), place, what);

        let size @ [x, y, z] = module.entry_points[self.user].workgroup_size;
        let place = &locator.words_before("workgroup_size numthreads local_size_*", place);
        let total = size.iter().fold(1u64, |total, side| total.saturating_mul(u64::from(*side)));
        let what = format!("the workgroup of {x} x {y} x {z} has {total} invocations");
        self.limit(Limit::Invocations, total, place, what);
        let axes = [(Limit::WorkgroupX, 'x'), (Limit::WorkgroupY, 'y'), (Limit::WorkgroupZ, 'z')];
        for ((limit, axis), side) in axes.into_iter().zip(size).filter(|(_, side)| *side > 1) {
            self.limit(limit, side, place, format!("the workgroup is {side} long in {axis}"));
        }

        let uses = info.get_entry_point(self.user);
        let shared = module.global_variables.iter().filter(|(handle, variable)| {
            variable.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
        });
        // WebGPU rounds each variable up to 16 bytes.
        let sizes: Vec<_> = shared
            .map(|(_, variable)| {
                let size = module.types[variable.ty].inner.size(module.to_ctx());
                (u64::from(size).next_multiple_of(16), variable)
            })
            .collect();
        if let Some((_, largest)) = sizes.iter().max_by_key(|(size, _)| *size) {
            let total: u64 = sizes.iter().map(|(size, _)| size).sum();
            let site = locator.variable(module, largest);
            let what = format!("workgroup memory, with {}, comes to {total} bytes", site.label());
            self.limit(Limit::WorkgroupMemory, total, &site.place, what);
        }
    }

    fn counts(&mut self, used: &[&Resource]) {
        for (limit, noun) in COUNTED {
            let counted = used.iter().map(|resource| (share(resource, *limit), resource));
            let total: u64 = counted.clone().map(|(share, _)| share).sum();
            if let Some((_, last)) = counted.rev().find(|(share, _)| *share > 0) {
                let (stage, plural) = (self.entry.stage, if total == 1 { "" } else { "s" });
                let what =
                    format!("with {}, the {stage} stage uses {total} {noun}{plural}", last.label());
                self.limit(*limit, total, &last.site.place, what);
            }
        }
        if let Some(last) = used.iter().max_by_key(|resource| resource.binding) {
            let what = format!("{} is at binding {}, counting from 0", last.label(), last.binding);
            self.limit(
                Limit::BindingsPerGroup,
                u64::from(last.binding) + 1,
                &last.site.place,
                what,
            );
        }
    }

    fn resource(&mut self, resource: &Resource) {
        let (name, place, stage) = (resource.label(), &resource.site.place, self.entry.stage);
        let mut is_writable = false;
        match resource.ty {
            BindingType::Buffer { ty, min_binding_size, .. } => {
                let size = min_binding_size.map_or(0, u64::from);
                let is_uniform = ty == BufferBindingType::Uniform;
                is_writable = ty == BufferBindingType::Storage { read_only: false };
                let limit = if is_uniform { Limit::UniformSize } else { Limit::StorageSize };
                self.limit(limit, size, place, format!("{name} is {size} bytes"));
                if stage != Stage::Compute && size % 16 != 0 {
                    let what = format!(
                        "{name} is {size} bytes and must be padded to {} bytes",
                        size.next_multiple_of(16)
                    );
                    let flag = DownlevelFlags::BUFFER_BINDINGS_NOT_16_BYTE_ALIGNED;
                    self.need(Need::Downlevel(flag), place, what);
                }
                if stage == Stage::Vertex && !is_uniform {
                    let what = format!("{name} is a storage buffer in the vertex stage");
                    self.need(Need::Downlevel(DownlevelFlags::VERTEX_STORAGE), place, what);
                }
            }
            BindingType::StorageTexture { access, format, .. } => {
                is_writable = access != StorageTextureAccess::ReadOnly;
                let mut features = format.required_features();
                // naga's validator has asked for this one already.
                features.remove(Features::TEXTURE_FORMAT_16BIT_NORM);
                if access == StorageTextureAccess::Atomic {
                    features |= Features::TEXTURE_ATOMIC;
                }
                let (format_name, mode) = (formats::name(format), formats::access(access).0);
                let what = format!("{name} needs `{mode}` access to {format_name} storage");
                if !features.is_empty() {
                    self.need(Need::Features(features), place, what.clone());
                }
                self.need(Need::Storage(format, access), place, what);
            }
            _ => {}
        }
        let need = match stage {
            Stage::Vertex => Need::Features(Features::VERTEX_WRITABLE_STORAGE),
            Stage::Fragment => Need::Downlevel(DownlevelFlags::FRAGMENT_WRITABLE_STORAGE),
            _ => return,
        };
        if is_writable {
            self.need(need, place, format!("{name} is writable storage in the {stage} stage"));
        }
    }

    fn binding_arrays(&mut self, used: &[&Resource]) {
        for array in used.iter().filter(|resource| resource.count.is_some()) {
            let mut beside = used.iter().filter(|other| other.group == array.group);
            let Some(uniform) = beside.find(|other| share(other, Limit::UniformBuffers) > 0) else {
                continue;
            };
            let message = format!(
                "the binding array {} shares group {} with the uniform buffer {}, which wgpu \
                 allows on no GPU",
                array.label(),
                array.group,
                uniform.label()
            );
            let error = array.site.place.error(Code::WgpuLacks, message).with_help(
                "make the uniform a storage buffer, or move one of them to another group \
                 (`remap` in kiln.ron does that without an edit)",
            );
            if !self.analysis.obstacles.contains(&error) {
                self.analysis.obstacles.push(error);
            }
        }
    }

    fn stage_io(&mut self) {
        let EntryPointInterface { stage, inputs, outputs, immediates, built_in_slots, .. } =
            self.entry;
        if let Some((site, size)) = immediates {
            let what = format!("the immediates in {} are {size} bytes", site.label());
            self.limit(Limit::ImmediateSize, *size, &site.place, what);
        }
        let sides = match stage {
            Stage::Vertex => [(inputs, Limit::VertexAttributes), (outputs, Limit::Varyings)],
            Stage::Fragment => [(inputs, Limit::Varyings), (outputs, Limit::ColorAttachments)],
            _ => return,
        };
        for (side, limit) in sides {
            if let Some(last) = side.iter().max_by_key(|varying| varying.location) {
                let (name, location) = (last.site.label(), last.location);
                let what = format!("{name} is at location {location}, counting from 0");
                self.limit(limit, u64::from(location) + 1, &last.site.place, what);
            }
        }
        if *built_in_slots > 0 {
            let total = inputs.len() as u64 + u64::from(*built_in_slots);
            let what = format!(
                "the fragment stage has {total} inputs, {built_in_slots} of them for built-ins"
            );
            self.limit(Limit::Varyings, total, &self.entry.place, what);
        }
    }
}

/// How much of a limit one resource takes.
fn share(resource: &Resource, limit: Limit) -> u64 {
    if let Some(count) = resource.count {
        let is_sampler = matches!(resource.ty, BindingType::Sampler(_));
        let counts = limit == Limit::ArrayElements || limit == Limit::ArraySamplers && is_sampler;
        return if counts { count.max(1).into() } else { 0 };
    }
    match (resource.ty, limit) {
        (BindingType::Buffer { ty: BufferBindingType::Uniform, .. }, Limit::UniformBuffers)
        | (
            BindingType::Buffer { ty: BufferBindingType::Storage { .. }, .. },
            Limit::StorageBuffers,
        )
        | (BindingType::Texture { .. }, Limit::Textures)
        | (BindingType::StorageTexture { .. }, Limit::StorageTextures)
        | (BindingType::Sampler(_), Limit::Samplers)
        | (BindingType::AccelerationStructure { .. }, Limit::AccelerationStructures)
        | (BindingType::ExternalTexture, Limit::Samplers | Limit::UniformBuffers) => 1,
        (BindingType::ExternalTexture, Limit::Textures) => 4,
        _ => 0,
    }
}
