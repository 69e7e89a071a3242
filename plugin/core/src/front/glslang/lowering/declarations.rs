//! Declarations of variables, structs' members, constant buffers and namespaces.

use std::{ops::Range, rc::Rc};

use super::{
    Lowering, Step, Stop, Storage, Value, cursor::Token, functions::OpenStruct, refuse,
    scopes::Symbol, types::Type,
};
use crate::source::tokens::is_word;

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site {
    /// In a function, or `static`.
    Local,
    /// In a struct or a buffer.
    Member,
}

impl Site {
    /// Whether the bytes of what is declared here may be shared with the game.
    pub fn has_layout(self) -> bool {
        self == Self::Member
    }
}

/// What all the variables of one declaration share.
pub(super) struct Specifier<'a> {
    pub qualifiers: Vec<Token<'a>>,
    pub ty: Type,
}

impl Specifier<'_> {
    pub fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.iter().any(|token| token.text == qualifier)
    }
}

impl<'a> Lowering<'a> {
    /// Lowers the declarations of the file or of a namespace, up to the token `end`.
    pub(super) fn global_declarations(&mut self, end: &str) -> Step {
        while self.cursor.take_if(end).is_none() {
            let start = self.cursor.offset();
            let outcome = self.global_declaration();
            self.edits.prepend(start, self.helpers.take_pending());
            outcome?;
        }
        Ok(())
    }

    fn global_declaration(&mut self) -> Step {
        if let Some(keyword) = self.cursor.take_if("namespace") {
            self.scopes.namespaces.push(self.cursor.word()?.text.to_owned());
            self.cursor.expect("{")?;
            self.edits.replace(self.cursor.since(keyword.start), " ");
            self.global_declarations("}")?;
            self.edits.replace(self.cursor.last().range(), " ");
            self.scopes.namespaces.pop();
            return Ok(());
        }
        self.cursor.skip_attributes()?;
        // `export` means something only in a library.
        if is_word(self.cursor.ahead(1).text)
            && let Some(export) = self.cursor.take_if("export")
        {
            self.edits.replace(export.range(), "");
        }
        let position = self.cursor.position;
        self.qualifiers()?;
        if self.cursor.take_if("cbuffer").or_else(|| self.cursor.take_if("tbuffer")).is_none() {
            self.cursor.position = position;
            return self.required_declaration(None);
        }
        let _name = self.cursor.word();
        self.skip_semantics()?;
        self.cursor.expect("{")?;
        let mut behind = String::new();
        while self.cursor.take_if("}").is_none() {
            behind += &self.member_declaration(None)?;
        }
        self.edits.append(self.cursor.last().range().end, behind);
        Ok(())
    }

    pub(super) fn required_declaration(&mut self, open: Option<&mut OpenStruct<'a>>) -> Step {
        self.cursor.skip_attributes()?;
        if self.cursor.take_if(";").is_some() {
            return Ok(());
        }
        let qualifiers = self.qualifiers()?;
        let is_private =
            |token: &Token<'_>| ["static", "groupshared", "typedef"].contains(&token.text);
        let site = match qualifiers.iter().any(is_private) || self.starts_function() {
            true => Site::Local,
            false => Site::Member,
        };
        let (start, first_token) = (self.cursor.offset(), self.cursor.position);
        let ty = self.try_type(site)?.ok_or(Stop::Syntax(self.cursor.offset()))?;
        if let (Type::Unsupported(matrix), None) = (&ty, &open) {
            return refuse(start, format!("glslang cannot keep a `{matrix}` in a buffer"));
        }
        let name_token = self.cursor.position;
        self.declarators(Specifier { qualifiers, ty: ty.clone() }, open)?;
        self.lower_constant_buffer(&ty, first_token..name_token)
    }

    /// Whether the declaration that is next has parameters before anything else.
    pub(super) fn starts_function(&self) -> bool {
        let rest = self.cursor.tokens[self.cursor.position..].iter();
        rest.map(|token| token.text).find(|text| ["(", ";", ":", "=", "{", "["].contains(text))
            == Some("(")
    }

    /// Lowers a declaration in a function, with its semicolon. Tells whether one was next.
    pub(super) fn local_declaration(&mut self) -> Step<bool> {
        let position = self.cursor.position;
        let qualifiers = self.qualifiers()?;
        let is_struct = ["struct", "class"].contains(&self.cursor.peek());
        match self.try_type(Site::Local)? {
            Some(ty) if is_struct || is_word(self.cursor.peek()) => {
                self.declarators(Specifier { qualifiers, ty }, None)?;
                Ok(true)
            }
            _ => {
                self.cursor.position = position;
                Ok(false)
            }
        }
    }

    /// Lowers the declaration in `if (float left = f())`. Tells whether one was next.
    pub(super) fn declaration_as_condition(&mut self) -> Step<bool> {
        if !is_word(self.cursor.ahead(1).text) || self.cursor.ahead(2).text != "=" {
            return Ok(false);
        }
        let Some(ty) = self.try_type(Site::Local)? else { return Ok(false) };
        let (name, specifier) =
            (self.cursor.word()?.text, Specifier { qualifiers: Vec::new(), ty });
        self.variable(&specifier, name, specifier.ty.clone(), false)?;
        Ok(true)
    }

    fn declarators(
        &mut self,
        mut specifier: Specifier<'a>,
        mut open: Option<&mut OpenStruct<'a>>,
    ) -> Step {
        specifier.qualifiers.extend(self.cursor.take_if("const"));
        while is_word(self.cursor.peek()) {
            self.refuse_if_lacking(self.cursor.peek(), self.cursor.offset())?;
            let start = self.cursor.offset();
            let name = self.path()?;
            let name_range = self.cursor.since(start);
            self.refuse_member_outside_struct(&name, start)?;
            if self.cursor.peek() == "(" {
                let spelling = match &open {
                    Some(open) => {
                        specifier.has("static").then(|| format!("{}::{name}", open.spelling))
                    }
                    None => Some(self.respell(name_range, self.scopes.new_spelling(&name))),
                };
                return self.function(name, spelling, specifier.ty, open);
            }
            let (ty, is_unsized) = self.array_lengths(&specifier.ty)?;
            self.skip_semantics()?;
            match &mut open {
                Some(open) if !specifier.has("static") => {
                    self.structs[open.index].members.push((name, ty));
                }
                _ if specifier.has("typedef") => {
                    let spelling = self.respell(name_range, self.scopes.new_spelling(&name));
                    self.note_matrix_order(&specifier, spelling);
                    self.scopes.declare(&name, Symbol::Type(ty));
                }
                _ => {
                    self.respell(name_range, self.scopes.new_spelling(&name));
                    self.variable(&specifier, &name, ty, is_unsized)?;
                }
            }
            if self.cursor.take_if(",").is_none() {
                break;
            }
        }
        // glslang lets a declaration that ends in a brace go without its semicolon.
        if self.cursor.last().text != "}" || self.cursor.peek() == ";" {
            self.cursor.expect(";")?;
        }
        Ok(())
    }

    /// Gives a name that was just taken the spelling that glslang is to see, and returns that.
    pub(super) fn respell(&mut self, range: Range<usize>, spelling: String) -> String {
        if self.text[range.clone()] != spelling {
            self.edits.replace(range, &spelling);
        }
        spelling
    }

    /// Takes the brackets behind a name or a type. Tells too whether the first pair is empty.
    pub(super) fn array_lengths(&mut self, element: &Type) -> Step<(Type, bool)> {
        let is_unsized = self.cursor.peek() == "[" && self.cursor.ahead(1).text == "]";
        let mut lengths = Vec::new();
        while self.cursor.take_if("[").is_some() {
            let length = match self.cursor.peek() {
                "]" => None,
                _ => self.assignment()?.integer,
            };
            lengths.push(length.and_then(|length| usize::try_from(length).ok()));
            self.cursor.expect("]")?;
        }
        let array_of = |element, length| Type::Array(Rc::new(element), length);
        Ok((lengths.into_iter().rev().fold(element.clone(), array_of), is_unsized))
    }

    /// Passes over semantics, registers, annotations and a sampler's state.
    pub(super) fn skip_semantics(&mut self) -> Step {
        while self.cursor.take_if(":").is_some() {
            if self.cursor.peek().starts_with(|first: char| first.is_ascii_digit()) {
                return refuse(self.cursor.offset(), "glslang's HLSL lacks bit fields");
            }
            self.cursor.word()?;
            self.cursor.skip_group("(", ")")?;
        }
        self.cursor.skip_group("<", ">").map(drop)
    }

    fn variable(
        &mut self,
        specifier: &Specifier<'a>,
        name: &str,
        ty: Type,
        is_unsized: bool,
    ) -> Step {
        let is_uniform = self.scopes.is_global()
            && !["static", "groupshared", "out"].iter().any(|word| specifier.has(word));
        let storage = match ty {
            Type::Resource(..) => Storage::Other,
            _ if is_uniform || specifier.has("const") => Storage::ReadOnly,
            _ if self.scopes.is_global() || specifier.has("static") => Storage::Other,
            _ => Storage::Local,
        };
        let mut variable = Value { storage, ..Value::new(ty, 0..0) };
        // A sampler may have its state in braces.
        self.cursor.skip_group("{", "}")?;
        if let Some(equals) = self.cursor.take_if("=") {
            if self.cursor.take_if("sampler_state").is_some() {
                return self.cursor.skip_group("{", "}").map(drop);
            }
            // glslang takes a `const` with a value for a constant, even if it is not `static`.
            if is_uniform && !specifier.has("const") && variable.ty != Type::Unknown {
                self.ignored_values.push(equals.start);
            }
            let first = self.initializer(&variable.ty, is_unsized)?;
            variable.is_constant = first.is_constant && specifier.has("const");
            variable.integer = first.integer.filter(|_| variable.is_constant);
            if !first.is_constant && self.scopes.is_global() {
                self.add_placeholder();
            } else if !first.is_constant && specifier.has("static") {
                self.initialize_once(specifier, name, equals, &first)?;
            }
            variable.ty = first.ty;
        }
        self.scopes.declare(name, Symbol::Variable(variable));
        Ok(())
    }

    /// Makes a static local take its first value when control first reaches it. glslang would give
    /// it that on every call if it is `const`, and otherwise before the shader starts.
    fn initialize_once(
        &mut self,
        specifier: &Specifier<'a>,
        name: &str,
        equals: Token<'a>,
        first: &Value,
    ) -> Step {
        let is_alone = self.cursor.peek() == ";";
        let Some(ty) = self.spell_any(&first.ty).filter(|_| is_alone) else {
            return Err(Stop::Refused {
                offset: equals.start,
                message: format!(
                    "glslang cannot give the static local `{name}` a first value that is not constant"
                ),
                help: Some(
                    "declare it in a statement of its own with a type that is global, or use slangc or DXC",
                ),
            });
        };
        for constant in specifier.qualifiers.iter().filter(|token| token.text == "const") {
            self.edits.replace(constant.range(), "");
        }
        let (started, value) = (self.helpers.variable("bool", " = false"), self.helpers.new_name());
        self.edits.replace(
            equals.range(),
            format!("; if (!{started}) {{ {started} = true; {ty} {value} ="),
        );
        self.edits.append(first.range.end, format!("; {name} = {value}; }}"));
        self.effects.outside += 1;
        Ok(())
    }
}
