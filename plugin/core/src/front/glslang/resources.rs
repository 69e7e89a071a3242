//! Tells the resources that have a binding in the source from those that glslang left at 0.

use std::collections::HashMap;

use rspirv::dr::Module;

use super::modernize;
use crate::{
    front::bindings::{Bindings, Wish, default_group},
    source::{
        declarations::{self, Node},
        tokens::{self, is_word},
    },
    unit::Unit,
};

/// What glslang calls the block of GLSL's loose uniforms.
pub(super) const LOOSE_GLSL_BLOCK: &str = "gl_DefaultUniformBlock";
/// What glslang calls the blocks of loose uniforms in GLSL and in HLSL.
const LOOSE_BLOCKS: &[&str] = &[LOOSE_GLSL_BLOCK, "$Global"];
/// The blocks of `atomic_uint` counters. The binding follows.
const COUNTER_BLOCK: &str = "gl_AtomicCounterBlock_";

pub(super) fn place(module: &mut Module, nodes: &[Node<'_>], unit: &Unit, bindings: &mut Bindings) {
    let all = declarations::split(nodes);
    let mut by_name = HashMap::new();
    for (rank, declaration) in (1..).zip(&all).filter(|(_, found)| !found.has("struct")) {
        by_name.extend(declaration.names().map(|name| (name, (rank, *declaration))));
    }
    let binds_loose_block =
        all.iter().any(|found| found.attribute("global_cbuffer_binding").is_some());
    let group = default_group(module, unit);

    bindings.assign(module, |resource| {
        let (name, (own_group, own_binding)) = (resource.name.as_str(), resource.slot);
        if name == modernize::VIEW {
            return Wish::At(0, 0);
        } else if LOOSE_BLOCKS.contains(&name) && !binds_loose_block {
            return Wish::Next { group, rank: 0 };
        } else if let Some(binding) = name.strip_prefix(COUNTER_BLOCK) {
            return binding.parse().map_or(Wish::Next { group, rank: usize::MAX }, |binding| {
                Wish::At(group, binding)
            });
        }
        // A sampler in a uniform struct is `material.diffuse`; a buffer's counter, `items@count`.
        let declared = name.split(['.', '[', '@']).next().and_then(|root| by_name.get(root));
        match declared {
            Some(&(rank, declaration)) if !declaration.has_binding() || name.contains('@') => {
                let has_group = declaration.has_binding()
                    || declaration
                        .qualifiers()
                        .any(|word| word == "set" || word.starts_with("space"));
                Wish::Next { group: if has_group { own_group } else { group }, rank }
            }
            _ => Wish::At(own_group, own_binding),
        }
    });
}

/// Whether a function in preprocessed GLSL has an array of samplers, textures or images as a parameter.
pub(super) fn takes_sampler_array(text: &str) -> bool {
    let (mut depth, code) = (0, tokens::code(text).collect::<Vec<_>>());
    code.windows(3).any(|words| {
        depth += i32::from(words[0] == "(") - i32::from(words[0] == ")");
        let is_opaque = ["sampler", "texture", "image"].iter().any(|part| words[0].contains(part));
        depth > 0 && is_opaque && is_word(words[1]) && words[2] == "["
    })
}
