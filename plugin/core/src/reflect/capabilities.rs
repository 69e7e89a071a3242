//! Infers capabilities from use, since a module may declare too few or too many.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{Capability, Decoration, Dim, GroupOperation, ImageFormat, Op},
};

use super::scalars;
use crate::spirv::{Index, newer_capabilities};

/// A capability, and the first instruction that needs it.
pub(crate) struct CapabilityUse<'a> {
    pub capability: Capability,
    pub instruction: &'a Instruction,
}

pub(crate) fn declared(module: &Module) -> impl Iterator<Item = Capability> {
    let operands = module.capabilities.iter().flat_map(|declaration| &declaration.operands);
    operands.filter_map(|operand| match operand {
        Operand::Capability(capability) => Some(*capability),
        _ => None,
    })
}

/// These capabilities, with all that declaring them implies.
fn with_implied(capabilities: impl Iterator<Item = Capability>) -> HashSet<Capability> {
    let (mut all, mut open) = (HashSet::new(), capabilities.collect::<Vec<_>>());
    while let Some(capability) = open.pop() {
        if all.insert(capability) {
            open.extend(Operand::Capability(capability).required_capabilities());
        }
    }
    all
}

/// The capabilities that the module uses. Where any of several would do, a declared one is taken.
pub(crate) fn inferred(module: &Module) -> Vec<CapabilityUse<'_>> {
    let index = Index::new(module);
    let declared = with_implied(declared(module));
    let mut uses: Vec<CapabilityUse<'_>> = Vec::new();
    let mut note = |any_of: &[Capability], instruction| {
        let chosen = any_of.iter().find(|&one| declared.contains(one)).or(any_of.first());
        if let Some(&capability) = chosen
            && uses.iter().all(|known| known.capability != capability)
        {
            uses.push(CapabilityUse { capability, instruction });
        }
    };
    scalars::infer(module, &index, &mut note);
    for instruction in module.all_inst_iter() {
        match instruction.class.opcode {
            Op::Capability => continue,
            Op::TypeImage => {
                image(&index, instruction).for_each(|one| note(&[one], instruction));
                continue;
            }
            // Compilers declare all of `gl_PerVertex`; a member counts once it is accessed.
            Op::MemberDecorate if instruction.operands.contains(&Decoration::BuiltIn.into()) => {
                continue;
            }
            _ => note(&of_opcode(instruction), instruction),
        }
        for operand in
            instruction.operands.iter().chain(built_in_member(module, &index, instruction))
        {
            note(&of_operand(operand), instruction);
        }
        if let Some(one) = of_access(&index, instruction) {
            note(&[one], instruction);
        }
    }
    uses
}

/// The names of what a module declares, and of what it uses without declaring.
pub(crate) fn names(module: &Module, uses: &[CapabilityUse<'_>]) -> Vec<String> {
    let used: Vec<_> = uses.iter().map(|found| found.capability).collect();
    let (allowed, all_used) = (with_implied(declared(module)), with_implied(used.iter().copied()));
    let undeclared = used.iter().copied().filter(|one| !allowed.contains(one));
    // `Shader` implies `Matrix`, and no compiler names it.
    let is_telling =
        |one: &_| *one != Capability::Matrix || !all_used.contains(&Capability::Shader);
    let all = declared(module).chain(undeclared.filter(is_telling));
    let newer = newer_capabilities(module).into_iter().flatten().map(str::to_owned);
    all.map(name).chain(newer).collect::<BTreeSet<_>>().into_iter().collect()
}

/// A capability's name in the specification, which has renamed one since rspirv's grammar.
pub(crate) fn name(capability: Capability) -> String {
    match capability {
        Capability::SplitBarrierINTEL => "SplitBarrierEXT".to_owned(),
        _ => format!("{capability:?}"),
    }
}

/// The extensions that a module declares, and those that its capabilities need at its version.
pub(crate) fn extensions(module: &Module, uses: &[CapabilityUse<'_>]) -> Vec<String> {
    let operands = module.extensions.iter().flat_map(|declaration| &declaration.operands);
    let mut names: BTreeSet<_> = operands
        .filter_map(|operand| match operand {
            Operand::LiteralString(name) => Some(name.as_str()),
            _ => None,
        })
        .collect();
    let version = module.header.as_ref().map_or((1, 0), |header| header.version());
    for capability in declared(module).chain(uses.iter().map(|found| found.capability)) {
        let any_of = Operand::Capability(capability).required_extensions();
        let is_at_hand = |name: &&str| {
            names.contains(name)
                || MERGED.iter().any(|(old, since)| old == name && version >= *since)
        };
        if !any_of.iter().any(is_at_hand) {
            names.extend(any_of.first());
        }
    }
    names.into_iter().map(str::to_owned).collect()
}

/// Extensions with capabilities that became part of SPIR-V itself, and in which version.
const MERGED: &[(&str, (u8, u8))] = &[
    ("SPV_KHR_shader_draw_parameters", (1, 3)),
    ("SPV_KHR_16bit_storage", (1, 3)),
    ("SPV_KHR_device_group", (1, 3)),
    ("SPV_KHR_multiview", (1, 3)),
    ("SPV_KHR_variable_pointers", (1, 3)),
    ("SPV_KHR_float_controls", (1, 4)),
    ("SPV_KHR_8bit_storage", (1, 5)),
    ("SPV_EXT_descriptor_indexing", (1, 5)),
    ("SPV_KHR_physical_storage_buffer", (1, 5)),
    ("SPV_KHR_vulkan_memory_model", (1, 5)),
    ("SPV_EXT_demote_to_helper_invocation", (1, 6)),
    ("SPV_KHR_integer_dot_product", (1, 6)),
];

/// What an image type needs. The grammar lists only the sampled half of each pair.
fn image(index: &Index<'_>, ty: &Instruction) -> impl Iterator<Item = Capability> {
    use Capability::*;
    let is = |position, value| ty.operands.get(position) == Some(&Operand::LiteralBit32(value));
    let (arrayed, multisampled, storage) = (is(3, 1), is(4, 1), is(5, 2));
    let pair = |sampled, stored| Some(if storage { stored } else { sampled });
    let by_dimension = match ty.operands.get(1) {
        Some(Operand::Dim(Dim::Dim1D)) => pair(Sampled1D, Image1D),
        Some(Operand::Dim(Dim::DimCube)) if arrayed => pair(SampledCubeArray, ImageCubeArray),
        Some(Operand::Dim(Dim::DimRect)) => pair(SampledRect, ImageRect),
        Some(Operand::Dim(Dim::DimBuffer)) => pair(SampledBuffer, ImageBuffer),
        Some(Operand::Dim(Dim::DimSubpassData)) => Some(InputAttachment),
        _ => None,
    };
    let is_attachment = by_dimension == Some(InputAttachment)
        || ty.operands.get(1) == Some(&Dim::DimTileImageDataEXT.into());
    let is_multisampled_storage = storage && multisampled && !is_attachment;
    let is_64_bit = index.operand(ty, 0).is_some_and(|texel| scalars::is_int(texel, 64));
    let by_format = ty.operands.get(6).map(Operand::required_capabilities).unwrap_or_default();
    [
        by_dimension,
        is_multisampled_storage.then_some(StorageImageMultisample),
        (is_multisampled_storage && arrayed).then_some(ImageMSArray),
        is_64_bit.then_some(Int64ImageEXT),
        by_format.first().copied(),
    ]
    .into_iter()
    .flatten()
}

/// The grammar's alternatives, with those that only OpenCL has last.
fn for_shaders(mut any_of: Vec<Capability>) -> Vec<Capability> {
    any_of.sort_by_key(|one| matches!(one, Capability::Kernel | Capability::Addresses));
    any_of
}

fn of_opcode(instruction: &Instruction) -> Vec<Capability> {
    let operation = instruction.operands.iter().find_map(|operand| match operand {
        Operand::GroupOperation(operation) => Some(*operation),
        _ => None,
    });
    let any_of = instruction.class.capabilities;
    match operation {
        Some(GroupOperation::ClusteredReduce)
            if any_of.contains(&Capability::GroupNonUniformClustered) =>
        {
            vec![Capability::GroupNonUniformClustered]
        }
        _ => for_shaders(any_of.to_vec()),
    }
}

fn of_operand(operand: &Operand) -> Vec<Capability> {
    match operand {
        Operand::IdRef(_) | Operand::LiteralBit32(_) | Operand::GroupOperation(_) => Vec::new(),
        // The grammar joins the needs of a mask's bits into one list, so the rarest is taken.
        Operand::ImageOperands(_) => {
            let all = operand.required_capabilities().into_iter();
            all.filter(|one| *one != Capability::Shader).take(1).collect()
        }
        _ => for_shaders(operand.required_capabilities()),
    }
}

/// The `BuiltIn` of the struct member that an access chain reaches.
fn built_in_member<'a>(
    module: &'a Module,
    index: &Index<'a>,
    chain: &Instruction,
) -> Option<&'a Operand> {
    if !matches!(chain.class.opcode, Op::AccessChain | Op::InBoundsAccessChain) {
        return None;
    }
    let base = index.operand(chain, 0)?;
    let block = index.element_type(base)?.result_id?;
    index.decoration(block, Decoration::BuiltIn)?;
    let is_arrayed =
        index.operand(index.definition(base.result_type?)?, 1)?.result_id != Some(block);
    let member = index.operand(chain, 1 + usize::from(is_arrayed))?.operands.first()?;
    module.annotations.iter().find_map(|annotation| match &annotation.operands[..] {
        [Operand::IdRef(id), number, _, built_in @ Operand::BuiltIn(_)]
            if *id == block && number == member =>
        {
            Some(built_in)
        }
        _ => None,
    })
}

/// What an instruction needs because of the type that it works on.
fn of_access(index: &Index<'_>, instruction: &Instruction) -> Option<Capability> {
    let type_of = |position| index.definition(index.operand(instruction, position)?.result_type?);
    match instruction.class.opcode {
        opcode @ (Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite) => {
            let image = type_of(0)?;
            let lacks_format = image.operands.get(6) == Some(&ImageFormat::Unknown.into())
                && image.operands.get(1) != Some(&Dim::DimSubpassData.into());
            lacks_format.then_some(match opcode {
                Op::ImageWrite => Capability::StorageImageWriteWithoutFormat,
                _ => Capability::StorageImageReadWithoutFormat,
            })
        }
        _ if instruction.class.opname.starts_with("Atomic") => {
            scalars::is_int(index.operand(type_of(0)?, 1)?, 64).then_some(Capability::Int64Atomics)
        }
        _ => None,
    }
}
