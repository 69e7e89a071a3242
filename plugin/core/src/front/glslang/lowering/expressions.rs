//! The grammar of expressions. The other modules say what each operation becomes.

use super::{
    Lowering, Step, Stop, Storage, Value,
    declarations::Site,
    refuse, resources,
    scopes::Symbol,
    static_members,
    types::{Resource, Scalar, Shape, Type},
};
use crate::source::tokens::is_word;

/// The binary operators, from those that bind least to those that bind most.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) const ASSIGNMENTS: &[&str] =
    &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

impl Lowering<'_> {
    pub(super) fn expression(&mut self) -> Step<Value> {
        let mut value = self.assignment()?;
        while self.cursor.take_if(",").is_some() {
            let last = self.assignment()?;
            value = Value::new(last.ty, value.range.start..last.range.end);
        }
        Ok(value)
    }

    /// An expression with no comma outside its brackets.
    pub(super) fn assignment(&mut self) -> Step<Value> {
        let left = self.binary_chain(0)?;
        if let Some(question) = self.cursor.take_if("?") {
            let effects = self.effects;
            let accepted = self.expression()?;
            let colon = self.cursor.expect(":")?;
            let values = [left, accepted, self.assignment()?];
            if matches!(values[1].ty, Type::Resource(..)) {
                return Err(Stop::Refused {
                    offset: question.start,
                    message: "`?:` cannot choose between textures or buffers".to_owned(),
                    help: Some("read each of them, and choose between the results"),
                });
            }
            return Ok(self.conditional(values, [question, colon], self.effects != effects));
        }
        if !ASSIGNMENTS.contains(&self.cursor.peek()) {
            return Ok(left);
        }
        let operator = self.cursor.take();
        let right = self.assignment()?;
        self.assign(left, operator, right)
    }

    /// A chain of the operators from one level of [`PRECEDENCE`] on.
    fn binary_chain(&mut self, lowest: usize) -> Step<Value> {
        let mut left = self.unary()?;
        while let Some(level) =
            PRECEDENCE.iter().position(|level| level.contains(&self.cursor.peek()))
            && level >= lowest
        {
            let (operator, effects) = (self.cursor.take(), self.effects);
            let right = self.binary_chain(level + 1)?;
            left = match operator.text {
                "&&" | "||" if self.effects != effects => self.short_circuit(left, operator, right),
                _ => self.binary(left, operator, right),
            };
        }
        Ok(left)
    }

    pub(super) fn unary(&mut self) -> Step<Value> {
        if ["+", "-", "!", "~", "++", "--"].contains(&self.cursor.peek()) {
            let operator = self.cursor.take();
            let operand = self.unary()?;
            return self.unary_operation(operator, operand);
        }
        let (position, start) = (self.cursor.position, self.cursor.offset());
        if self.cursor.take_if("(").is_some() {
            self.qualifiers()?;
            if let Some(ty) = self.try_type(Site::Local)?
                && [")", "["].contains(&self.cursor.peek())
            {
                let (ty, _) = self.array_lengths(&ty)?;
                self.cursor.expect(")")?;
                let head = self.cursor.since(start);
                let operand = self.unary()?;
                return self.cast(ty, head, operand);
            }
            self.cursor.position = position;
        }
        let first_edit = self.edits.count();
        let mut value = self.primary()?;
        loop {
            if let Type::Unsupported(matrix) = value.ty {
                let message = format!("glslang cannot keep a `{matrix}` in a struct or a buffer");
                return refuse(value.range.start, message);
            }
            value = match self.cursor.peek() {
                "[" => self.index(value)?,
                "." => self.member(value, first_edit)?,
                "++" | "--" => {
                    let operator = self.cursor.take();
                    self.unary_operation(operator, value)?
                }
                _ => return Ok(value),
            };
        }
    }

    fn primary(&mut self) -> Step<Value> {
        let token = self.cursor.ahead(0);
        match token.text.as_bytes() {
            [b'0'..=b'9', ..] | [b'.', _, ..] => Ok(self.number()),
            [b'"', ..] => Ok(Value::new(Type::Unknown, self.cursor.take().range())),
            b"true" | b"false" => {
                let value = Value::new(Scalar::Bool.alone(), self.cursor.take().range());
                Ok(Value { is_constant: true, ..value })
            }
            b"(" => {
                self.cursor.take();
                let inner = self.expression()?;
                self.cursor.expect(")")?;
                Ok(Value { range: self.cursor.since(token.start), ..inner })
            }
            b"::" => refuse(token.start, "glslang's HLSL lacks a `::` that starts a name"),
            _ if is_word(token.text) => self.named(),
            _ => Err(Stop::Syntax(token.start)),
        }
    }

    /// A constructor, a call or a variable.
    fn named(&mut self) -> Step<Value> {
        let (position, start) = (self.cursor.position, self.cursor.offset());
        let name = self.path()?;
        let variable = self.scopes.find(&name).find_map(|symbol| match symbol {
            Symbol::Variable(variable) => Some(variable.clone()),
            Symbol::Type(_) => None,
        });
        let range = self.cursor.since(start);
        if let Some(variable) = variable.filter(|_| self.cursor.peek() != "(") {
            self.respell(range.clone(), self.scopes.spelling(&name));
            return Ok(Value { range, ..variable });
        }
        let behind_name = std::mem::replace(&mut self.cursor.position, position);
        if let Some(ty) = self.try_type(Site::Local)? {
            let (ty, _) = self.array_lengths(&ty)?;
            let range = self.cursor.since(start);
            let arguments = self.arguments()?;
            return self.construct(ty, range, arguments);
        }
        self.cursor.position = behind_name;
        if self.cursor.peek() != "(" {
            return Ok(Value::new(Type::Unknown, range));
        }
        let arguments = self.arguments()?;
        self.call(&name, range, arguments)
    }

    fn arguments(&mut self) -> Step<Vec<Value>> {
        let mut arguments = Vec::new();
        self.cursor.expect("(")?;
        while self.cursor.take_if(")").is_none() {
            if !arguments.is_empty() {
                self.cursor.expect(",")?;
            }
            arguments.push(self.assignment()?);
        }
        Ok(arguments)
    }

    fn index(&mut self, base: Value) -> Step<Value> {
        let (start, effects) = (self.cursor.take().start, self.effects);
        let mut index = self.expression()?;
        self.cursor.expect("]")?;
        let ty = match &base.ty {
            Type::Resource(resource, element) => {
                self.convert_resource_index(*resource, &mut index);
                Type::clone(element)
            }
            Type::Array(element, _) => Type::clone(element),
            Type::Numeric(numeric) => {
                if numeric.is_emulated() {
                    self.edits.append(base.range.end, ".rows");
                } else if numeric.shape == Shape::Scalar && self.effects == effects {
                    // A row of one column is a scalar once it is lowered.
                    self.edits.wrap(&self.cursor.since(start), "/*", "*/");
                }
                if numeric.shape.is_matrix() { numeric.row() } else { numeric.scalar.alone() }
                    .into()
            }
            _ => Type::Unknown,
        };
        let is_constant = base.is_constant && index.is_constant;
        let storage =
            if matches!(base.ty, Type::Resource(..)) { Storage::Other } else { base.storage };
        let range = self.cursor.since(base.range.start);
        Ok(Value { is_constant, storage, ..Value::new(ty, range) })
    }

    /// Lowers a member or a method call. The edits in `base` are those from `first_edit` on.
    fn member(&mut self, base: Value, first_edit: usize) -> Step<Value> {
        let dot = self.cursor.take();
        let name = self.cursor.word()?;
        if matches!(base.ty, Type::Resource(..)) && self.cursor.peek() == "<" {
            return refuse(
                name.start,
                format!("`{}<>`: glslang's HLSL lacks templates", name.text),
            );
        }
        if self.cursor.peek() == "(" {
            let effects = self.effects;
            let mut arguments = self.arguments()?;
            let Type::Resource(resource, element) = &base.ty else {
                return self.method_call(&base, name.text, arguments);
            };
            let (range, has_effects) =
                (self.cursor.since(base.range.start), self.effects != effects);
            let ty = self.resource_method(*resource, element, name.text, &mut arguments);
            match (*resource, name.text, &arguments[..]) {
                (Resource::ByteAddress, "GetDimensions", [size]) => self.count_bytes(&range, size),
                _ if resources::repeats_arguments(name.text, has_effects) => {
                    self.evaluate_arguments_first(&range, &arguments, first_edit);
                }
                _ => {}
            }
            return Ok(Value { storage: Storage::Other, ..Value::new(ty, range) });
        }
        let ty = match &base.ty {
            Type::Numeric(numeric) if numeric.shape.is_matrix() => {
                return self.matrix_swizzle(*numeric, base, dot.start, name.text);
            }
            Type::Numeric(numeric) if name.text.len() <= 4 => {
                numeric.scalar.with(Shape::vector(name.text.len() as u8)).into()
            }
            Type::Struct(index) => {
                let found =
                    self.structs[*index].members.iter().find(|(known, _)| known == name.text);
                let full_name = || format!("{}::{}", self.structs[*index].path, name.text);
                if found.is_none() && self.scopes.find(&full_name()).next().is_some() {
                    return Err(static_members::reached_through_value(&full_name(), name.start));
                }
                found.map_or(Type::Unknown, |(_, ty)| ty.clone())
            }
            // `texture.mips[level]` and `texture.sample[index]` are indexed as the texture is.
            Type::Resource(..) if ["mips", "sample"].contains(&name.text) => {
                Type::Array(base.ty.clone().into(), None)
            }
            _ => Type::Unknown,
        };
        let storage = if matches!(ty, Type::Resource(..)) { Storage::Other } else { base.storage };
        let range = self.cursor.since(base.range.start);
        Ok(Value { is_constant: base.is_constant, storage, ..Value::new(ty, range) })
    }
}
