//! Refuses the atomic operations that naga would misread or panic on.

use hashbrown::HashMap;
use rspirv::{
    dr::Instruction,
    spirv::{Op, Word},
};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::{
    Code,
    spirv::{Operands, used_compare_exchanges},
};

pub(super) fn run(e: &mut Editor) -> Outcome {
    if !e.instructions().any(is_atomic) {
        return Ok(());
    }
    let (exchanges, components) = (used_compare_exchanges(e.module), atomic_components(e));
    e.rewrite(|e, inst| {
        let is_signed = matches!(e.ty(inst.ty()), Type::Int { signed: true, .. });
        let (code, message, help) = match inst.op() {
            _ if exchanges.contains(&inst.result()) => (
                Code::NagaLacks,
                "naga, which reads SPIR-V for wgpu, cannot read the result of an atomic compare-exchange",
                "use another atomic operation, or write this shader in WGSL",
            ),
            _ if is_atomic(inst) && components.contains_key(&inst.id(0)) => (
                Code::WgpuLacks,
                "wgpu has no atomic operations on the components of a shared vector",
                "make it an array or separate variables",
            ),
            // Memory has one sign in wgpu, so there is nothing to cast.
            op @ (Op::AtomicSMin | Op::AtomicSMax | Op::AtomicUMin | Op::AtomicUMax)
                if is_signed != matches!(op, Op::AtomicSMin | Op::AtomicSMax) =>
            {
                (
                    Code::WgpuLacks,
                    "wgpu has no atomic minimum or maximum on memory of the other sign",
                    "give the buffer's element the sign of the value",
                )
            }
            _ => return Ok(Edit::Keep),
        };
        Err(e.refuse(code, message).with_help(help))
    })
}

fn is_atomic(inst: &Instruction) -> bool {
    inst.class.opname.starts_with("Atomic")
}

/// The pointers to one component of a vector that atomics use, each with its variable.
pub(super) fn atomic_components(e: &Editor) -> HashMap<Word, Word> {
    let (mut found, mut previous) = (HashMap::new(), None::<&Instruction>);
    for inst in e.instructions() {
        if is_atomic(inst)
            && let Some(chain) = previous.filter(|chain| chain.result() == inst.id(0))
            && let [variable, ref path @ .., _] = chain.ids(0)[..]
            && e.lanes(e.part_at(e.pointee(e.type_of(variable)), path)) > 1
        {
            found.insert(chain.result(), variable);
        }
        previous = Some(inst).filter(|inst| inst.op() == Op::AccessChain);
    }
    found
}
