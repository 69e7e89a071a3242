//! The `static` members of structs and constant buffers.
//!
//! glslang takes one for an ordinary member: it drops the value, and moves the members that follow.
//! So the declaration is moved in front of the struct or the buffer.

use super::{Lowering, Step, functions::OpenStruct};

impl<'a> Lowering<'a> {
    /// Lowers the next declaration in a constant buffer, or in the struct `open`.
    pub(super) fn member_declaration(&mut self, open: Option<&mut OpenStruct<'a>>) -> Step {
        let (position, start) = (self.cursor.position, self.cursor.offset());
        let is_static = self.qualifiers()?.iter().any(|token| token.text == "static");
        let is_moved = is_static && self.scopes.is_global() && !self.starts_function();
        self.cursor.position = position;
        let first_edit = self.edits.count();
        self.required_declaration(open)?;
        if is_moved {
            let text = self.edits.cut(self.text, self.cursor.since(start), first_edit);
            let code = text.lines().filter(|line| !line.starts_with('#'));
            self.helpers.declare(&code.collect::<Vec<_>>().join(" "));
        }
        Ok(())
    }
}
