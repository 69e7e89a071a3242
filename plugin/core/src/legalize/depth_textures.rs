//! Declares a texture that is compared with as a depth texture, as wgpu's layout will.
//!
//! HLSL has one texture type for both uses. A sampler, though, either compares or does not.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::{
    editor::{Edit, Editor, Image, Outcome, Type, Variable},
    sampling::{compares, samples},
};
use crate::{Code, spirv::Operands};

pub(super) fn run(e: &mut Editor) -> Outcome {
    if !e.instructions().any(|it| compares(it.op())) {
        return Ok(());
    }
    let sources = e.sources();
    let (mut compared, mut samplers) = (BTreeSet::new(), HashMap::new());
    e.rewrite(|e, it| {
        let source = sources.get(&it.id(0)).filter(|_| samples(it.op()));
        let Some((texture, sampler)) = source.and_then(|it| Some((it.variable, e.variable(it.sampler?)?)))
        else {
            return Ok(Edit::Keep);
        };
        let (compares, name) = (compares(it.op()), e.variable_name(sampler));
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
