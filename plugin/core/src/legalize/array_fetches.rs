//! Moves each fetch from a binding array into a function that takes the texture.
//!
//! naga's reader mistakes the element for the array in a fetch, but not if it is a parameter. That
//! does not help a storage image, whose access a parameter cannot state, nor an index that differs
//! between invocations, which naga would no longer mark as such.

use std::mem::take;

use hashbrown::{HashMap, HashSet};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Capability, Op, Word},
};

use super::editor::{Edit, Editor, Outcome};
use crate::{Code, Language, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut arrays = e.variables();
    arrays.retain(|array| e.is_opaque(array.holds) && e.element(array.holds) != array.holds);
    if arrays.is_empty() {
        return Ok(());
    }
    let sources = e.sources();
    let non_uniform = Capability::ShaderNonUniform.into();
    // glslang has no way to mark such an index in HLSL.
    let may_diverge = e.unit.options.language == Language::Hlsl
        || e.module.capabilities.iter().any(|inst| inst.operands.contains(&non_uniform));
    // The pointers and images that a run-time index leads to.
    let mut chosen = HashSet::new();
    for inst in e.instructions().filter(|inst| {
        [Op::AccessChain, Op::Load, Op::Image, Op::SampledImage].contains(&inst.op())
    }) {
        if chosen.contains(&inst.id(0))
            || inst.op() == Op::AccessChain && e.global(inst.id(1)).is_none()
        {
            chosen.insert(inst.result());
        }
    }
    let arrays: HashMap<_, _> = arrays.into_iter().map(|array| (array.id, array)).collect();
    e.rewrite(|e, inst| {
        let array = sources.get(&inst.id(0)).and_then(|source| arrays.get(&source.variable));
        match (inst.op(), array) {
            (Op::ImageFetch, Some(&array))
                if may_diverge && chosen.contains(&inst.id(0)) =>
            {
                let name = e.variable_name(array);
                let message = format!("`{name}`: naga, which reads SPIR-V for wgpu, cannot fetch from a binding array at a non-uniform index");
                Err(e.refuse(Code::NagaLacks, message).with_help("sample it at a fixed level, or write this shader in WGSL"))
            }
            (Op::ImageFetch, Some(_)) => {
                let call = [vec![fetcher(e, inst)], inst.ids(0)].concat();
                Ok(Edit::Value(e.op(Op::FunctionCall, inst.ty(), &call)))
            }
            (Op::ImageRead | Op::ImageWrite, Some(&array)) => {
                let name = e.variable_name(array);
                let message = format!(
                    "`{name}`: naga, which reads SPIR-V for wgpu, cannot read binding arrays of storage images"
                );
                let help = "bind each image on its own, or write this shader in WGSL";
                Err(e.refuse(Code::NagaLacks, message).with_help(help))
            }
            _ => Ok(Edit::Keep),
        }
    })
}

/// Adds a function that does the fetch, with a parameter for each of its ids.
fn fetcher(e: &mut Editor, fetch: &Instruction) -> Word {
    let (mut operands, mut parameters) = (fetch.operands.clone(), Vec::new());
    for id in operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
        *id = e.op(Op::FunctionParameter, e.type_of(*id), &[]);
        parameters.extend(e.code.pop());
    }
    let caller = take(&mut e.code);
    let texel = e.emit(Op::ImageFetch, fetch.ty(), operands);
    e.statement(Op::ReturnValue, &[texel]);
    let function = e.add_function(fetch.ty(), parameters);
    e.code = caller;
    function
}
