//! Splits each combined sampler, such as GLSL's `sampler2D`, into a texture and a sampler.
//!
//! The `spirv-webgpu-transform` crate has such a pass, but it renumbers the bindings that follow
//! and takes no arrays.

use hashbrown::{HashMap, HashSet};
use rspirv::spirv::{Dim, Op, Word};

use super::{
    editor::{Edit, Editor, Outcome, Type, Variable},
    remap,
};
use crate::spirv::Operands;

/// This is added to the texture's binding when the next one is taken. wgpu's bindings end at 999.
const SAMPLER_OFFSET: u32 = 500;

pub(super) fn run(e: &mut Editor) -> Outcome {
    let mut textures = Vec::new();
    for variable in e.variables() {
        if let Type::SampledImage(image) = e.ty(e.element(variable.holds)) {
            textures.push(Variable { holds: e.with_element(variable.holds, image), ..variable });
        }
    }
    if textures.is_empty() {
        return Ok(());
    }
    textures.sort_by_key(|texture| e.slot(texture.id));
    e.redeclare(&textures);
    let samplers = add_samplers(e, &textures);

    // This maps each combined pointer or value to its texture and the indices into that.
    let mut combined: HashMap<Word, (Word, Vec<Word>)> =
        textures.iter().map(|texture| (texture.id, (texture.id, Vec::new()))).collect();
    e.rewrite(|e, inst| {
        let Some((texture, indices)) = combined.get(&inst.id(0)).cloned() else {
            return Ok(Edit::Keep);
        };
        match inst.op() {
            Op::AccessChain => combined.insert(inst.result(), (texture, inst.ids(1))),
            Op::Load => combined.insert(inst.result(), (texture, indices)),
            Op::Image => return Ok(Edit::Value(e.load(texture, &indices))),
            _ => {
                let Some(&sampler) = samplers.get(&texture) else { return Ok(Edit::Keep) };
                let is_array = matches!(e.ty(e.pointee(e.type_of(sampler))), Type::Array(..));
                let image = e.load(texture, &indices);
                let sampler = e.load(sampler, if is_array { &indices } else { &[] });
                inst.set_id(0, e.sampled_image(image, sampler));
                return Ok(Edit::Keep);
            }
        };
        Ok(Edit::Remove)
    })
}

/// Declares and binds the sampler of each texture that can have one.
fn add_samplers(e: &mut Editor, textures: &[Variable]) -> HashMap<Word, Word> {
    let mut taken: HashSet<_> =
        e.variables().iter().filter_map(|variable| e.slot(variable.id)).collect();
    let mut samplers = HashMap::new();
    // Textures that share a binding are views of one resource, with one sampler.
    let mut placed = HashMap::new();
    for &texture in textures {
        let (Some(image), Some((group, binding))) = (e.image(texture.holds), e.slot(texture.id))
        else {
            continue;
        };
        if image.multisampled || image.dim == Dim::DimBuffer {
            continue;
        }
        let single = e.declare(Type::Sampler);
        // naga panics on an array of comparison samplers, so an array of shadow maps shares one.
        let holds = if image.depth { single } else { e.with_element(texture.holds, single) };
        let sampler = e.add_variable(texture.class, holds);
        let name = format!("{}_sampler", e.variable_name(texture));
        let slot = *placed.entry((group, binding)).or_insert_with(|| {
            let mut choices = [binding.saturating_add(1)]
                .into_iter()
                .chain(binding.saturating_add(SAMPLER_OFFSET)..u32::MAX)
                .map(|binding| (group, binding));
            choices.find(|slot| !taken.contains(slot)).unwrap_or((group, binding))
        });
        let slot = remap::of_split_sampler(e.unit, &name, slot);
        taken.insert(slot);
        e.set_slot(sampler, slot);
        e.set_name(sampler, None, &name);
        samplers.insert(texture.id, sampler);
    }
    samplers
}
