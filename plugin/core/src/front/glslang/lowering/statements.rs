//! Statements. They open scopes, and convert conditions and returned values.

use super::{Lowering, Step, types::Scalar};

impl Lowering<'_> {
    pub(super) fn statement(&mut self) -> Step {
        self.cursor.skip_attributes()?;
        match self.cursor.peek() {
            "{" => {
                self.cursor.take();
                self.scopes.open_block();
                while self.cursor.take_if("}").is_none() {
                    self.statement()?;
                }
                self.scopes.close_block();
            }
            "if" | "while" | "switch" | "for" | "do" => {
                self.scopes.open_block();
                self.control_statement()?;
                self.scopes.close_block();
            }
            "case" | "default" => {
                if self.cursor.take().text == "case" {
                    self.assignment()?;
                }
                self.cursor.expect(":")?;
            }
            "break" | "continue" | "discard" => {
                self.effects.outside += usize::from(self.cursor.take().text == "discard");
                self.cursor.expect(";")?;
            }
            "return" => {
                self.cursor.take();
                if self.cursor.peek() != ";" {
                    let (mut value, result) = (self.expression()?, self.result.clone());
                    self.convert_to_any(&mut value, &result);
                }
                self.cursor.expect(";")?;
            }
            _ => self.simple_statement()?,
        }
        Ok(())
    }

    /// A declaration, an expression or nothing, with its semicolon.
    fn simple_statement(&mut self) -> Step {
        if self.cursor.take_if(";").is_none() && !self.local_declaration()? {
            self.expression()?;
            self.cursor.expect(";")?;
        }
        Ok(())
    }

    fn control_statement(&mut self) -> Step {
        let keyword = self.cursor.take().text;
        if keyword == "do" {
            self.statement()?;
            self.cursor.expect("while")?;
        }
        self.cursor.expect("(")?;
        match keyword {
            "for" => {
                self.simple_statement()?;
                if self.cursor.peek() != ";" {
                    self.condition()?;
                }
                self.cursor.expect(";")?;
                if self.cursor.peek() != ")" {
                    self.expression()?;
                }
            }
            "switch" => {
                let mut selector = self.expression()?;
                if selector.numeric().is_some_and(|numeric| numeric.scalar != Scalar::Uint) {
                    self.convert(&mut selector, Scalar::Int.alone());
                }
            }
            _ => self.condition()?,
        }
        self.cursor.expect(")")?;
        self.statement()?;
        if keyword == "if" && self.cursor.take_if("else").is_some() {
            self.statement()?;
        }
        Ok(())
    }

    fn condition(&mut self) -> Step {
        if self.declaration_as_condition()? {
            return Ok(());
        }
        let mut value = self.expression()?;
        if value.numeric().is_some_and(|numeric| numeric.shape.count() == 1) {
            self.convert(&mut value, Scalar::Bool.alone());
        }
        Ok(())
    }
}
