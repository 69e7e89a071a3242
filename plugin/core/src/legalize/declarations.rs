//! Drops the capabilities and extensions that naga refuses, once nothing needs them.
//!
//! What still needs one is refused by its name.

use hashbrown::HashSet;
use naga::front::spv::{SUPPORTED_CAPABILITIES, SUPPORTED_EXTENSIONS};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{
        AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionMode, Op, StorageClass,
    },
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::{Code, spirv::Operands};

/// The execution modes that wgpu has.
const MODES: &[ExecutionMode] = {
    use ExecutionMode::*;
    &[
        OriginUpperLeft,
        LocalSize,
        EarlyFragmentTests,
        DepthReplacing,
        DepthGreater,
        DepthLess,
        DepthUnchanged,
    ]
};

pub(super) fn run(e: &mut Editor) -> Outcome {
    let declared = e.module.capabilities.iter().flat_map(|inst| &inst.operands);
    let (readable, unreadable): (HashSet<_>, HashSet<_>) = declared
        .filter_map(|operand| match operand {
            Operand::Capability(capability) => Some(*capability),
            _ => None,
        })
        .partition(|capability| SUPPORTED_CAPABILITIES.contains(capability));
    check_modes(e)?;
    if !unreadable.is_empty() {
        let check = |e: &Editor, inst: &Instruction| {
            let mut choices =
                inst.operands.iter().map(Operand::required_capabilities).collect::<Vec<_>>();
            choices.extend([
                inst.class.capabilities.to_vec(),
                implied(e, inst).into_iter().collect::<Vec<_>>(),
            ]);
            choices.retain(|any| !any.iter().any(|capability| readable.contains(capability)));
            let Some(needed) = choices.iter().flatten().find(|&choice| unreadable.contains(choice))
            else {
                return Ok(());
            };
            let message = format!(
                "naga, which reads SPIR-V for wgpu, cannot read the capability {needed:?}, which Op{} needs here",
                inst.class.opname
            );
            Err(e.refuse(Code::NagaLacks, message))
        };
        e.rewrite(|e, inst| check(e, inst).map(|()| Edit::Keep))?;
        let mut globals = e.module.types_global_values.iter().chain(e.annotations());
        globals.try_for_each(|global| check(e, global))?;
    }

    let is_dropped = |operand: &Operand| matches!(operand, Operand::Capability(needed) if unreadable.contains(needed));
    e.module.capabilities.retain(|inst| !inst.operands.iter().any(is_dropped));
    e.module.extensions.retain(|inst| SUPPORTED_EXTENSIONS.contains(&inst.text(0)));
    if let Some(model) = &mut e.module.memory_model {
        model.set(0, AddressingModel::Logical);
    }
    declare_what_was_implied(e);
    Ok(())
}

/// A capability that an instruction needs, though the grammar does not say so.
fn implied(e: &Editor, inst: &Instruction) -> Option<Capability> {
    fn has_halves(e: &Editor, ty: u32) -> bool {
        match e.ty(e.element(ty)) {
            Type::Struct(members) => members.into_iter().any(|member| has_halves(e, member)),
            Type::Matrix(column, _) => e.width(column) == 16,
            _ => e.width(e.element(ty)) == 16,
        }
    }
    let is_device =
        |operand: &Operand| matches!(operand, Operand::IdScope(id) if e.bits(*id) == Some(1));
    match e.variable(inst.result()) {
        Some(variable)
            if variable.class == StorageClass::PushConstant && has_halves(e, variable.holds) =>
        {
            Some(Capability::StoragePushConstant16)
        }
        _ => {
            inst.operands.iter().any(is_device).then_some(Capability::VulkanMemoryModelDeviceScope)
        }
    }
}

fn check_modes(e: &mut Editor) -> Outcome {
    let reads_position = e
        .variables()
        .iter()
        .any(|variable| e.built_in(variable.id, None) == Some(BuiltIn::FragCoord));
    let mut lacking = None;
    for declaration in &mut e.module.execution_modes {
        match declaration.operands.get(1) {
            // OpenGL's origin shows only in the fragment's position.
            Some(Operand::ExecutionMode(ExecutionMode::OriginLowerLeft)) if !reads_position => {
                declaration.set(1, ExecutionMode::OriginUpperLeft);
            }
            Some(Operand::ExecutionMode(mode)) if !MODES.contains(mode) => lacking = Some(*mode),
            _ => {}
        }
    }
    match lacking {
        Some(mode) => {
            Err(e.refuse(Code::WgpuLacks, format!("wgpu has no execution mode {mode:?}")))
        }
        None => Ok(()),
    }
}

/// What a dropped declaration brought with it, or the author's compiler left out.
fn declare_what_was_implied(e: &mut Editor) {
    e.require(Capability::Shader);
    let barycentric = Capability::FragmentBarycentricKHR.into();
    if e.module.capabilities.iter().any(|inst| inst.operands.contains(&barycentric)) {
        e.require_extension("SPV_KHR_fragment_shader_barycentric");
    }
    if e.instructions().any(|inst| inst.class.opname.starts_with("GroupNonUniform")) {
        e.require(Capability::GroupNonUniform);
    }
    for global in e.module.types_global_values.clone() {
        match e.ty(global.result()) {
            // glslang gives no offset to the counter of an HLSL buffer that is passed to a function.
            Type::Pointer(StorageClass::StorageBuffer, block)
                if matches!(e.ty(block), Type::Struct(members) if members.len() == 1)
                    && !e.has(block, Some(0), Decoration::Offset) =>
            {
                e.set_number(block, Some(0), Decoration::Offset, 0);
            }
            Type::Float { bits: 16 } => e.require(Capability::Float16),
            Type::Image(image) if image.dim == Dim::DimCube && image.arrayed && !image.storage => {
                e.require(Capability::SampledCubeArray);
            }
            Type::Pointer(StorageClass::StorageBuffer, _) if e.version() < (1, 3) => {
                e.require_extension("SPV_KHR_storage_buffer_storage_class");
            }
            Type::Array(of, None) if global.op() == Op::TypeRuntimeArray && e.is_opaque(of) => {
                e.require(Capability::RuntimeDescriptorArray);
                e.require_extension("SPV_EXT_descriptor_indexing");
            }
            _ => {}
        }
    }
}
