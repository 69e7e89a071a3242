//! Gives HLSL's `fmod` and `%` the sign of the dividend. glslang gives them GLSL's, of the divisor.

use rspirv::{
    dr::{Instruction, Module},
    spirv::Op,
};

use super::{dialect::replace, ffi::Source};
use crate::{source::tokens::tokens, spirv::Operands};

/// Keeps glslang from working out an `fmod` of constants, which it would get wrong.
pub(super) fn keep_unfolded(source: &mut Source) {
    if !source.text.contains("fmod") {
        return;
    }
    let code = Vec::from_iter(tokens(&source.text).filter(|token| token.directive.is_none()));
    let mut changes = Vec::new();
    for (at, call) in code.windows(3).enumerate() {
        // After a type, it is a function of the author's own that is being declared.
        let is_declared = call[0].text != "return" && crate::source::tokens::is_word(call[0].text);
        if call[1].text == "fmod" && call[2].text == "(" && !is_declared {
            let mut depth = 0;
            let comma = code[at + 3..].iter().find(|token| {
                depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                depth < 0 || depth == 0 && token.text == ","
            });
            if let Some(comma) = comma.filter(|token| token.text == ",") {
                changes.extend([(call[2], "((".to_owned()), (*comma, ") * kiln_one,".to_owned())]);
            }
        }
    }
    changes.sort_by_key(|(token, _)| token.offset);
    source.text = replace(&source.text, changes.into_iter());
    source.preamble += "static int kiln_one = 1;\n";
}

pub(super) fn correct(module: &mut Module) {
    let blocks = module.functions.iter_mut().flat_map(|function| &mut function.blocks);
    for it in blocks.flat_map(|block| &mut block.instructions) {
        let op = match it.op() {
            Op::FMod => Op::FRem,
            Op::SMod => Op::SRem,
            _ => continue,
        };
        *it = Instruction::new(op, it.result_type, it.result_id, std::mem::take(&mut it.operands));
    }
}
