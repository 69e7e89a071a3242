//! The HLSL attributes that glslang needs help with.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;
use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::{BuiltIn, Capability, Decoration, Op},
};

use super::semantics::declared_ports;
use crate::{
    Code, Diagnostic,
    front::hlsl::{Entry, Program},
    source::{
        declarations::{self, Declaration, Node},
        edits::Edits,
        tokens::is_word,
    },
    spirv::{Operands, Place},
    unit::Unit,
};

static SHADER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)\[ *shader *\( *"\w*" *\) *\]"#).unwrap());
static IMAGE_FORMAT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?-u)vk *:: *image_format *\( *"(\w*)" *\)"#).unwrap());

/// What `[[vk::builtin]]` may name. glslang takes all but `PointSize` for ordinary inputs.
const BUILT_INS: &[(&str, BuiltIn, Capability)] = &[
    ("PointSize", BuiltIn::PointSize, Capability::Shader),
    ("HelperInvocation", BuiltIn::HelperInvocation, Capability::Shader),
    ("BaseVertex", BuiltIn::BaseVertex, Capability::DrawParameters),
    ("BaseInstance", BuiltIn::BaseInstance, Capability::DrawParameters),
    ("DrawIndex", BuiltIn::DrawIndex, Capability::DrawParameters),
    ("DeviceIndex", BuiltIn::DeviceIndex, Capability::DeviceGroup),
];

/// Removes `[shader]`, which has done its work, and spells formats as glslang does.
pub(super) fn respell(text: &str, edits: &mut Edits) {
    for attribute in SHADER.find_iter(text) {
        edits.replace(attribute.range(), "");
    }
    for found in IMAGE_FORMAT.captures_iter(text) {
        let format = found[1].replace("r11g11b10f", "r11fg11fb10f");
        edits.replace(found.get_match().range(), format!("spv::format_{format}"));
    }
}

pub(super) fn apply_built_ins(
    module: &mut Module,
    program: &Program<'_>,
    entry: &Entry,
    unit: &Unit,
) -> Result<(), Diagnostic> {
    for (port, signal) in declared_ports(module, program, entry) {
        let Some([name]) = signal.declaration.attribute("builtin") else { continue };
        let name = name.text.trim_matches('"');
        let Some(&(_, built_in, capability)) = BUILT_INS.iter().find(|(known, ..)| *known == name)
        else {
            let known = BUILT_INS.iter().map(|(known, ..)| *known).collect::<Vec<_>>().join(", ");
            let place = Place::of_word(unit, name).unwrap_or_else(|| Place::of_unit(unit));
            return Err(place
                .error(Code::Source, format!("`{name}` is not a built-in"))
                .with_help(format!("use one of {known}")));
        };
        module.annotations.retain(|annotation| {
            annotation.id(0) != port.id || annotation.operands.contains(&Decoration::Flat.into())
        });
        let operands = vec![Operand::IdRef(port.id), Decoration::BuiltIn.into(), built_in.into()];
        module.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
        let declaration = Instruction::new(Op::Capability, None, None, vec![capability.into()]);
        if !module.capabilities.contains(&declaration) {
            module.capabilities.push(declaration);
        }
    }
    Ok(())
}

/// Refuses a `[numthreads]` that is not made of constants, on which glslang would crash.
pub(super) fn check_thread_counts(nodes: &[Node<'_>], unit: &Unit) -> Result<(), Diagnostic> {
    let mut constants = HashSet::from([
        "int", "uint", "float", "int2", "int3", "uint2", "uint3", "min", "max", "true", "false",
    ]);
    for declaration in declarations::split(nodes) {
        if let Some(counts) = declaration.attribute("numthreads") {
            let (word, message) = match variable(counts, &constants) {
                Some(name) => (name, format!("`{name}` in `numthreads` is not a constant")),
                None if counts.is_empty() => {
                    ("numthreads", "`numthreads` has no numbers".to_owned())
                }
                None => continue,
            };
            let place = Place::of_word(unit, word).unwrap_or_else(|| Place::of_unit(unit));
            return Err(place
                .error(Code::Source, message)
                .with_help("use numbers, shader defs or `static const` values"));
        }
        if declaration.has("const") && declaration.attribute("constant_id").is_none() {
            for part in declaration.0.split(|node| node.text == ",").map(Declaration) {
                if part
                    .position("=")
                    .is_some_and(|at| variable(&part.0[at..], &constants).is_none())
                {
                    constants.extend(part.names().next());
                }
            }
        }
    }
    Ok(())
}

/// The first name in an expression that is not among the constants.
fn variable<'a>(expression: &[Node<'a>], constants: &HashSet<&str>) -> Option<&'a str> {
    expression.iter().enumerate().find_map(|(at, node)| {
        let is_member = at > 0 && expression[at - 1].text == ".";
        let is_variable = is_word(node.text) && !is_member && !constants.contains(node.text);
        is_variable.then_some(node.text).or_else(|| variable(&node.inner, constants))
    })
}
