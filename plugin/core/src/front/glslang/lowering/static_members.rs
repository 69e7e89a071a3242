//! The `static` members of structs and constant buffers.
//!
//! glslang takes one for an ordinary member: it drops the value, and moves the members that follow.
//! So the declaration is moved out of the struct or the buffer.

use super::{Lowering, Step, Stop, functions::OpenStruct, refuse, scopes::Symbol};

impl<'a> Lowering<'a> {
    /// Lowers the next declaration in a constant buffer, or in the struct `open`.
    ///
    /// A static constant goes in front, since it may be the length of a later member. A static whose
    /// value is not constant may read the buffer, so its text is returned for the caller to place.
    pub(super) fn member_declaration(&mut self, open: Option<&mut OpenStruct<'a>>) -> Step<String> {
        let (position, start) = (self.cursor.position, self.cursor.offset());
        let is_static = self.qualifiers()?.iter().any(|token| token.text == "static");
        let is_moved = is_static && !self.starts_function();
        if is_moved && !self.scopes.is_global() {
            return refuse(start, "glslang's HLSL lacks static members in a local struct");
        }
        self.cursor.position = position;
        let (first_edit, placeholders) = (self.edits.count(), self.helpers.placeholder_count());
        self.required_declaration(open)?;
        if is_moved {
            let text = self.cut_line(self.cursor.since(start), first_edit);
            if self.helpers.placeholder_count() > placeholders {
                return Ok(text);
            }
            self.helpers.declare(&text);
        }
        Ok(String::new())
    }

    /// Refuses a definition such as `float Light::range = 1;`.
    pub(super) fn refuse_member_outside_struct(&self, name: &str, offset: usize) -> Step {
        let is_type = |symbol| matches!(symbol, &Symbol::Type(_));
        match name.rsplit_once("::") {
            Some((owner, _)) if self.scopes.find(owner).any(is_type) => {
                refuse(offset, format!("glslang needs the definition of `{name}` in its struct"))
            }
            _ => Ok(()),
        }
    }
}

/// The refusal of a static member that is reached through a value, as in `light.RANGE`.
pub(super) fn reached_through_value(full_name: &str, offset: usize) -> Stop {
    let message = format!("glslang cannot reach the static `{full_name}` through a value");
    Stop::Refused { offset, message, help: Some("write the struct's name and `::` in front of it") }
}
