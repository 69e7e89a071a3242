//! Traces an instruction back to the author's line.

use regex::Regex;
use rspirv::{
    dr::{Instruction, Module, Operand},
    spirv::Op,
};

use crate::{diagnostic::Place, unit::Unit};

/// What an `OpLine` says.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// Every instruction in order, with the `OpLine` in force there.
pub(crate) fn with_lines(
    module: &Module,
) -> impl Iterator<Item = (&Instruction, Option<Line<'_>>)> {
    let string = |id| {
        let string =
            module.debug_string_source.iter().find(|string| string.result_id == Some(id))?;
        Some(string.operands.first()?.unwrap_literal_string())
    };
    module.all_inst_iter().scan(None, move |current, instruction| {
        match (instruction.class.opcode, &instruction.operands[..]) {
            (
                Op::Line,
                &[Operand::IdRef(file), Operand::LiteralBit32(line), Operand::LiteralBit32(column)],
            ) => {
                *current = string(file).map(|file| Line { file, line, column });
            }
            (Op::NoLine | Op::Function, _) => *current = None,
            _ => {}
        }
        // rspirv files the `OpLine`s that stand between functions among the globals.
        let is_global =
            instruction.class.opcode.is_type() || instruction.class.opcode.is_constant();
        Some((instruction, current.filter(|_| !is_global)))
    })
}

impl Place {
    /// The shader as a whole.
    pub fn of_unit(unit: &Unit) -> Self {
        Self { file: unit.path.clone(), span: None }
    }

    /// The place of an `OpLine`. Without a column, it is the start of the line's code.
    pub fn of_line(unit: &Unit, line: Line<'_>) -> Option<Self> {
        let file = unit.input.files().into_iter().find(|file| file.path == line.file)?;
        let indent =
            file.line(line.line as usize)?.chars().take_while(|c| c.is_whitespace()).count();
        let column = (line.column as usize).max(indent + 1);
        Some(Self { file: file.path.clone(), span: file.span_at(line.line as usize, column) })
    }

    /// Where a word first stands outside a line comment. Declarations have no `OpLine`.
    pub fn of_word(unit: &Unit, word: &str) -> Option<Self> {
        if word.is_empty() {
            return None;
        }
        let pattern = Regex::new(&format!(r"//.*|\b({})\b", regex::escape(word))).ok()?;
        unit.input.files().into_iter().find_map(|file| {
            let found = pattern.captures_iter(&file.text).find_map(|found| found.get(1))?;
            Some(Self { file: file.path.clone(), span: file.span_of_offset(found.start()) })
        })
    }

    /// Where the first entry point is named, for a fault that has no better place.
    pub fn of_entry_point(unit: &Unit, module: &Module) -> Self {
        let name = module.entry_points.first().map(|entry| super::describe_entry_point(entry).0);
        name.and_then(|name| Self::of_word(unit, name)).unwrap_or_else(|| Self::of_unit(unit))
    }
}
