//! Casts, constructors, and the conversions that HLSL makes unasked.

use std::ops::Range;

use super::{
    Lowering, Step, Stop, Storage, Value, refuse,
    types::{Numeric, Scalar, Shape, Type},
};

impl Lowering<'_> {
    /// What to put in front of `(value))` to convert it. `None` if it has that type already, or if
    /// HLSL has no such conversion.
    fn conversion(&mut self, from: Numeric, to: Numeric) -> Option<String> {
        if from == to || !from.shape.converts_to(to.shape) {
            return None;
        }
        if !from.shape.is_matrix() && !to.shape.is_matrix() {
            // glslang folds a cast of a constant wrongly if it changes both the size and the scalar.
            let resized = from.scalar.with(to.shape);
            let first = if resized == from || resized == to {
                String::new()
            } else {
                format!("({resized})")
            };
            return Some(format!("(({to}){first}"));
        }
        let mut components = from.components_of("a");
        if let (Shape::Matrix { columns, .. }, true) = (from.shape, to.shape.is_matrix()) {
            let kept = to.row().shape.count().into();
            let rows = components.chunks(columns.into());
            components = rows.flat_map(|row| row.iter().take(kept).cloned()).collect();
        }
        let components: Vec<_> =
            components.into_iter().cycle().take(to.shape.count().into()).collect();
        Some(self.helper_of_components(to, &[from], &components) + "(")
    }

    /// A function that returns a value with the given components, which may use its parameters.
    pub(super) fn helper_of_components(
        &mut self,
        result: Numeric,
        parameters: &[Numeric],
        components: &[String],
    ) -> String {
        let row = result.row();
        let rows = components.chunks(row.shape.count().into());
        let rows: Vec<_> = rows.map(|parts| format!("{row}({})", parts.join(", "))).collect();
        self.helper_of_rows(result, parameters, &rows)
    }

    /// Converts an expression of a generated function.
    pub(super) fn convert_text(&mut self, text: &str, from: Numeric, to: Numeric) -> String {
        match self.conversion(from, to) {
            Some(start) => format!("{start}({text}))"),
            None => text.to_owned(),
        }
    }

    /// Makes a value's conversion explicit, if it needs one and HLSL has it.
    pub(super) fn convert(&mut self, value: &mut Value, to: Numeric) {
        let Some(from) = value.numeric() else { return };
        let Some(start) = self.conversion(from, to) else { return };
        if to == Scalar::Float.alone() && self.is_plain_int(value) {
            // A long table of numbers would be several times as long with casts.
            self.edits.append(value.range.end, ".0");
        } else {
            self.edits.wrap(&value.range, start + "(", "))");
        }
        value.is_constant &= !from.shape.is_matrix() && !to.shape.is_matrix();
        value.integer = value.integer.filter(|_| matches!(to.scalar, Scalar::Int | Scalar::Uint));
        (value.ty, value.storage) = (to.into(), Storage::Other);
    }

    /// Whether a value is nothing but an `int` in decimal digits.
    fn is_plain_int(&self, value: &Value) -> bool {
        let index = self.cursor.tokens.partition_point(|token| token.start < value.range.start);
        let token = self.cursor.tokens.get(index).filter(|token| token.range() == value.range);
        value.ty == Scalar::Int.alone().into()
            && token
                .zip(value.integer)
                .is_some_and(|(token, number)| token.text == number.to_string())
    }

    /// Converts a value if the wanted type is numeric, and otherwise leaves it as it is.
    pub(super) fn convert_to_any(&mut self, value: &mut Value, to: &Type) {
        if let Some(to) = to.numeric() {
            self.convert(value, to);
        }
    }

    /// Converts the components of a value, and keeps its shape.
    pub(super) fn convert_scalar(&mut self, value: &mut Value, scalar: Scalar) {
        if let Some(from) = value.numeric() {
            self.convert(value, scalar.with(from.shape));
        }
    }

    /// Lowers `(type)value` or `type(value)`. `head` is the range of `(type)` or `type`.
    pub(super) fn cast(&mut self, to: Type, head: Range<usize>, mut value: Value) -> Step<Value> {
        let range = self.cursor.since(head.start);
        match (value.numeric(), to.numeric()) {
            (Some(from), Some(to)) if from.shape.converts_to(to.shape) => {
                self.edits.replace(head, " ");
                self.convert(&mut value, to);
                return Ok(Value { range, ..value });
            }
            (Some(from), Some(to)) if from.is_emulated() || to.is_emulated() => {
                return refuse(head.start, format!("a `{from}` cannot be cast to `{to}`"));
            }
            (Some(_), Some(_)) => return Ok(Value::new(to, range)),
            (Some(from), None) if from.shape == Shape::Scalar && matches!(to, Type::Struct(_)) => {
                return Ok(Value { is_constant: value.is_constant, ..Value::new(to, range) });
            }
            _ => {}
        }
        if let (Some(given), Some(wanted)) = (self.scalar_count(&value.ty), self.scalar_count(&to))
            && value.ty != to
            && (given == 1 || given >= wanted)
        {
            let function = self.regroup(&to, std::slice::from_ref(&value), head.start)?;
            self.edits.replace(head, " ");
            self.edits.wrap(&value.range, function + "((", "))");
        }
        Ok(Value::new(to, range))
    }

    /// Lowers `type(a, b, ...)`. `name` is the range of the type.
    pub(super) fn construct(
        &mut self,
        ty: Type,
        name: Range<usize>,
        mut arguments: Vec<Value>,
    ) -> Step<Value> {
        let range = self.cursor.since(name.start);
        let Some(numeric) = ty.numeric() else { return Ok(Value::new(ty, range)) };
        if let [only] = &mut arguments[..] {
            if numeric.shape.is_matrix()
                && numeric.shape.count() > 1
                && only.numeric().is_some_and(|only| only.shape == Shape::Scalar)
            {
                return Err(Stop::Refused {
                    offset: name.start,
                    message: format!("`{numeric}(...)` needs a value for every element"),
                    help: Some(
                        "list them all, or use a cast, which gives every element the one value",
                    ),
                });
            }
            return self.cast(ty, name, only.clone());
        }
        let counts = arguments.iter().map(|argument| self.scalar_count(&argument.ty));
        if counts.sum::<Option<usize>>() != Some(numeric.shape.count().into()) {
            return Ok(Value::new(ty, range));
        }
        let callee = self.constructor(numeric, &mut arguments, name.start)?;
        let is_constant =
            callee == numeric.to_string() && arguments.iter().all(|part| part.is_constant);
        self.edits.replace(name, callee);
        Ok(Value { is_constant, ..Value::new(ty, range) })
    }

    /// What to call to make a value of parts that have as many components as it has.
    pub(super) fn constructor(
        &mut self,
        ty: Numeric,
        parts: &mut [Value],
        offset: usize,
    ) -> Step<String> {
        let is_plain = |part: &Value| part.numeric().is_some_and(|part| !part.shape.is_matrix());
        if ty.is_emulated() || !parts.iter().all(is_plain) {
            return self.regroup(&ty.into(), parts, offset);
        }
        for part in parts {
            self.convert_scalar(part, ty.scalar);
        }
        Ok(ty.to_string())
    }

    /// The scalars in a type, unless it holds something else.
    pub(super) fn scalar_count(&self, ty: &Type) -> Option<usize> {
        match ty {
            Type::Numeric(numeric) => Some(numeric.shape.count().into()),
            Type::Struct(index) => self.structs[*index].scalar_count,
            Type::Array(element, length) => self.scalar_count(element)?.checked_mul((*length)?),
            _ => None,
        }
    }

    /// A function that deals the scalars of its arguments out to the members of a result, in order.
    /// A lone scalar goes to all of them.
    pub(super) fn regroup(
        &mut self,
        result: &Type,
        parts: &[Value],
        offset: usize,
    ) -> Step<String> {
        let types = parts.iter().map(|part| &part.ty).chain([result]);
        let count = types.filter_map(|ty| self.scalar_count(ty)).max();
        self.note_regrouping(count.unwrap_or(0), offset)?;
        let mut spell = |ty| match self.spell_any(ty) {
            Some(name) => Ok(name),
            None => refuse(offset, "glslang cannot regroup numbers to or from a local struct"),
        };
        let name = spell(result)?;
        let mut parameters = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            parameters.push(format!("{} p{index}", spell(&part.ty)?));
        }
        let (mut sources, mut targets) = (Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            self.list_scalars(&part.ty, &format!("p{index}"), &mut sources);
        }
        self.list_scalars(result, "r", &mut targets);
        let assign = |((target, scalar), (source, _)): (&(String, Scalar), &(String, Scalar))| {
            format!("{target} = ({}){source}; ", scalar.alone())
        };
        let assignments: String = targets.iter().zip(sources.iter().cycle()).map(assign).collect();
        let body = format!("{name} r; {assignments}return r;");
        Ok(self.helpers.function(&name, &parameters.join(", "), &body))
    }

    /// Adds an expression for each scalar in a variable.
    fn list_scalars(&self, ty: &Type, variable: &str, all: &mut Vec<(String, Scalar)>) {
        match ty {
            _ if self.scalar_count(ty) == Some(0) => {}
            Type::Numeric(numeric) => {
                let components = numeric.components_of(variable).into_iter();
                all.extend(components.map(|component| (component, numeric.scalar)));
            }
            Type::Struct(index) => {
                for (name, member) in &self.structs[*index].members {
                    self.list_scalars(member, &format!("{variable}.{name}"), all);
                }
            }
            Type::Array(element, length) => {
                for index in 0..length.unwrap_or(0) {
                    self.list_scalars(element, &format!("{variable}[{index}]"), all);
                }
            }
            _ => {}
        }
    }
}
