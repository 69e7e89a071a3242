//! Declares a texture that is compared with as a depth texture, as wgpu's layout will.
//!
//! HLSL has one texture type for both uses. A sampler, though, either compares or does not.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use rspirv::dr::{Function, Operand};

use super::{
    editor::{Edit, Editor, Image, Outcome, Type, Variable},
    sampling::{compares, samples},
};
use crate::{Code, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    if !e.instructions().any(|inst| compares(inst.op())) {
        return Ok(());
    }
    merge_twins(e)?;
    let sources = e.sources();
    let (mut compared, mut samplers) = (BTreeSet::new(), HashMap::new());
    e.rewrite(|e, inst| {
        let source = sources.get(&inst.id(0)).filter(|_| samples(inst.op()));
        let Some((texture, sampler)) = source.and_then(|source| Some((source.variable, e.variable(source.sampler?)?)))
        else {
            return Ok(Edit::Keep);
        };
        let (compares, name) = (compares(inst.op()), e.variable_name(sampler));
        if *samplers.entry(sampler.id).or_insert(compares) != compares {
            let message = format!("`{name}` both compares and samples; wgpu has no such sampler");
            return Err(e.refuse(Code::WgpuLacks, message).with_help("declare a sampler for each use"));
        }
        if compares && e.element(sampler.holds) != sampler.holds {
            let message = format!(
                "`{name}`: naga, which reads SPIR-V for wgpu, cannot read arrays of comparison samplers"
            );
            return Err(e.refuse(Code::NagaLacks, message).with_help("use one comparison sampler"));
        }
        compared.extend(compares.then_some(texture));
        Ok(Edit::Keep)
    })?;

    let mut changed = Vec::new();
    for texture in compared {
        let Some(texture) = e.variable(texture) else { continue };
        let Some(image) = e.image(texture.holds).filter(|image| !image.depth) else { continue };
        let depth = e.declare(Type::Image(Image { depth: true, ..image }));
        changed.push(Variable { holds: e.with_element(texture.holds, depth), ..texture });
    }
    e.redeclare(&changed);
    e.refresh_types()
}

/// glslang declares a texture twice if one call compares with it and another samples it, as soft
/// shadows do. The depth texture serves both.
fn merge_twins(e: &mut Editor) -> Outcome {
    let describe = |variable: Variable| {
        let name = e.name(variable.id, None)?.to_owned();
        Some((variable.id, (e.slot(variable.id)?, name), e.image(variable.holds)?))
    };
    let (depths, others): (Vec<_>, Vec<_>) =
        e.variables().into_iter().filter_map(describe).partition(|(_, _, image)| image.depth);
    let depths: HashMap<_, _> =
        depths.iter().map(|(id, key, image)| (key, (*id, *image))).collect();
    let twins: HashMap<_, _> = (others.iter())
        .filter_map(|(id, key, image)| {
            let &(twin, of_twin) = depths.get(key)?;
            (of_twin == Image { depth: true, ..*image }).then_some((*id, twin))
        })
        .collect();
    if twins.is_empty() {
        return Ok(());
    }
    let code = e.module.functions.iter_mut().flat_map(Function::all_inst_iter_mut);
    for id in code.flat_map(|user| &mut user.operands).filter_map(Operand::id_ref_any_mut) {
        *id = twins.get(id).copied().unwrap_or(*id);
    }
    e.retain_annotations(|annotation| !twins.contains_key(&annotation.id(0)));
    e.retain_globals(|global| !twins.contains_key(&global.result()));
    e.refresh_types()
}
