//! Parses the bytes of a SPIR-V module.

use hashbrown::HashSet;
use rspirv::{dr, spirv::MAGIC_NUMBER};

use super::{
    load::{HEADER_WORDS, load},
    nesting,
    salvage::salvage,
};
use crate::{Code, Diagnostic, limits};

/// Parses a module in either byte order, and checks that it is whole. One that is too new to load
/// still gives its declarations.
pub(crate) fn parse(path: &str, bytes: &[u8]) -> Result<dr::Module, Diagnostic> {
    let fault = |message: String| Diagnostic::error(Code::Spirv, path, message);
    let cut_short = |detail: &str| {
        fault(format!("the SPIR-V is truncated: {detail}"))
            .with_help("copy or compile the file again")
    };
    let (chunks, rest) = bytes.as_chunks::<4>();
    let to_word = match chunks.first() {
        Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
        _ => {
            return Err(fault(
                "this is not SPIR-V: it does not start with the magic number".to_owned(),
            ));
        }
    };
    let words: Vec<u32> = chunks.iter().map(|&chunk| to_word(chunk)).collect();
    if !rest.is_empty() {
        return Err(cut_short(&format!("{} bytes are not a whole number of words", bytes.len())));
    }
    let mut next = HEADER_WORDS;
    while let Some(word) = words.get(next) {
        next += (*word as usize >> 16).max(1);
    }
    if next > words.len() {
        return Err(cut_short("it ends inside its header or an instruction"));
    }
    let bound = words[3];
    if bound > limits::ID_BOUND {
        let message =
            format!("the module's id bound is {bound}; the limit is {}", limits::ID_BOUND);
        return Err(Diagnostic::error(Code::Limit, path, message));
    }

    let module = load(&words).or_else(|error| salvage(&words).ok_or(error));
    let module = module.map_err(|error| match error.to_string() {
        detail if detail.contains("unclosed") => cut_short("it ends inside a function"),
        detail => fault(format!("the SPIR-V is malformed: {detail}")),
    })?;
    let mut defined = HashSet::new();
    for id in module.all_inst_iter().filter_map(|instruction| instruction.result_id) {
        if id >= bound || !defined.insert(id) {
            return Err(fault(format!(
                "the SPIR-V is malformed: %{id} is defined twice or out of bounds"
            )));
        }
    }
    let mut used = module.all_inst_iter().flat_map(|instruction| {
        let operands = instruction.operands.iter().filter_map(dr::Operand::id_ref_any);
        operands.chain(instruction.result_type)
    });
    if let Some(id) = used.find(|id| !defined.contains(id)) {
        return Err(cut_short(&format!("%{id} is used but never defined")));
    }
    drop(used);
    if module.functions.is_empty() {
        return Err(cut_short("it has no code"));
    }
    nesting::check(&module).map_err(|(code, message)| Diagnostic::error(code, path, message))?;
    Ok(module)
}
