//! Refusals, placed in the author's source.

use rspirv::{
    dr::{Instruction, Operand},
    spirv::Op,
};

use super::{Editor, Outcome, Variable};
use crate::{
    Code, Diagnostic,
    limits::GROWTH,
    spirv::{Line, Operands, Place, with_lines},
};

impl Editor<'_> {
    /// Refuses the instruction being edited.
    pub fn refuse(&self, code: Code, message: impl Into<String>) -> Diagnostic {
        let place = self.line.as_ref().and_then(|line| {
            let strings = &self.module.debug_string_source;
            let file = strings.iter().find(|string| string.result() == line.id(0))?.text(0);
            Place::of_line(self.unit, Line { file, line: line.literal(1), column: line.literal(2) })
        });
        place.unwrap_or_else(|| Place::of_entry_point(self.unit, self.module)).error(code, message)
    }

    /// Refuses a variable, where it is first used or else where it is declared.
    pub fn refuse_variable(
        &self,
        variable: Variable,
        code: Code,
        message: impl Into<String>,
    ) -> Diagnostic {
        let used = with_lines(self.module).find_map(|(instruction, line)| {
            let uses = instruction.operands.contains(&Operand::IdRef(variable.id));
            Place::of_line(self.unit, line.filter(|_| uses)?)
        });
        used.unwrap_or_else(|| self.declaration(&self.variable_name(variable))).error(code, message)
    }

    /// Where a name is declared.
    pub fn declaration(&self, name: &str) -> Place {
        Place::of_word(self.unit, name)
            .unwrap_or_else(|| Place::of_entry_point(self.unit, self.module))
    }

    /// Keeps [`Editor::line`] current. Call it for each instruction in order.
    pub fn follow_line(&mut self, instruction: &Instruction) {
        match instruction.op() {
            Op::Line => self.line = Some(instruction.clone()),
            Op::NoLine => self.line = None,
            _ => {}
        }
    }

    /// Counts a step that may make no id against the limit on growth.
    pub fn count_growth(&mut self) -> Outcome {
        self.growth += 1;
        self.check_growth()
    }

    /// Call this in each loop whose length the shader decides, such as one over an array.
    pub fn check_growth(&self) -> Outcome {
        if self.growth < GROWTH {
            return Ok(());
        }
        let message = format!("making this shader fit wgpu would add over {GROWTH} instructions");
        Err(self.refuse(Code::Limit, message))
    }
}
