//! Initializer lists. HLSL ignores the braces inside one and deals its scalars out in order, while
//! glslang wants braces that match the type.

use std::{ops::Range, rc::Rc};

use super::{Lowering, Step, Value, refuse, types::Type};

/// A list, flattened.
#[derive(Default)]
struct List {
    values: Vec<Value>,
    /// The list's braces, and each comma that no value follows.
    marks: Vec<Range<usize>>,
}

/// The values from one index to another that make up one part of the variable.
struct Group {
    values: Range<usize>,
    ty: Type,
}

impl Lowering<'_> {
    /// Lowers what follows the `=` of a declaration, and gives the variable's first value.
    /// `is_unsized` says that an array takes its length from the list.
    pub(super) fn initializer(&mut self, ty: &Type, is_unsized: bool) -> Step<Value> {
        if self.cursor.peek() != "{" {
            let mut value = self.assignment()?;
            self.convert_to_any(&mut value, ty);
            return Ok(if is_unsized { value } else { Value { ty: ty.clone(), ..value } });
        }
        let (start, mut list) = (self.cursor.offset(), List::default());
        if self.holds_resource(ty) {
            return refuse(
                start,
                "glslang cannot take a texture or a buffer from an initializer list",
            );
        }
        self.list(&mut list)?;
        let range = self.cursor.since(start);
        let given: Option<usize> =
            list.values.iter().map(|value| self.scalar_count(&value.ty)).sum();
        let mut ty = ty.clone();
        if let (Type::Array(element, length), true) = (&mut ty, is_unsized) {
            *length =
                given.zip(self.scalar_count(element)).and_then(|(all, each)| all.checked_div(each));
        }
        if given.is_none_or(|given| given == 0) || given != self.scalar_count(&ty) {
            let is_constant = list.values.iter().all(|value| value.is_constant);
            return Ok(Value { is_constant, ..Value::new(ty, range) });
        }

        for mark in list.marks {
            self.edits.replace(mark, " ");
        }
        let mut groups = Vec::new();
        if self.group(&ty, &list.values, 0, &mut groups) != Some(list.values.len()) {
            let function = self.regroup(&ty, &list.values, start)?;
            self.edits.wrap(&range, function + "(", ")");
            return Ok(Value::new(ty, range));
        }
        let mut is_constant = true;
        for group in groups {
            is_constant &= self.enclose(&group.ty, &mut list.values[group.values])?;
        }
        Ok(Value { is_constant, ..Value::new(ty, range) })
    }

    fn list(&mut self, list: &mut List) -> Step {
        list.marks.push(self.cursor.expect("{")?.range());
        while self.cursor.peek() != "}" {
            if self.cursor.peek() == "{" {
                self.list(list)?;
            } else {
                list.values.push(self.assignment()?);
            }
            let Some(comma) = self.cursor.take_if(",") else { break };
            list.marks.extend((self.cursor.peek() == "}").then(|| comma.range()));
        }
        list.marks.push(self.cursor.expect("}")?.range());
        Ok(())
    }

    /// Finds the values from `first` on that make up a type, inner groups first, and gives the index
    /// behind them. `None` if a value lies across the end of a part.
    fn group(
        &self,
        ty: &Type,
        values: &[Value],
        first: usize,
        groups: &mut Vec<Group>,
    ) -> Option<usize> {
        let mut next = first;
        match ty {
            _ if self.scalar_count(ty)? == 0 => return None,
            _ if values.get(first)?.ty == *ty => return Some(first + 1),
            Type::Numeric(numeric) => {
                let mut missing = numeric.shape.count();
                while missing > 0 {
                    missing = missing.checked_sub(values.get(next)?.numeric()?.shape.count())?;
                    next += 1;
                }
            }
            Type::Struct(index) => {
                for (_, member) in &self.structs[*index].members {
                    next = self.group(member, values, next, groups)?;
                }
            }
            Type::Array(element, length) => {
                for _ in 0..(*length)? {
                    next = self.group(Rc::as_ref(element), values, next, groups)?;
                }
            }
            _ => return None,
        }
        groups.push(Group { values: first..next, ty: ty.clone() });
        Some(next)
    }

    /// Puts braces or a constructor around the values of one part. Tells whether it is a constant.
    fn enclose(&mut self, ty: &Type, values: &mut [Value]) -> Step<bool> {
        let [first, ..] = values else { return Ok(true) };
        let range = first.range.start..values.last().map_or(0, |last| last.range.end);
        let mut is_constant = true;
        match (ty.numeric(), &mut *values) {
            (Some(numeric), [only]) if !numeric.shape.is_matrix() => self.convert(only, numeric),
            (Some(numeric), _) => {
                let callee = self.constructor(numeric, values, range.start)?;
                is_constant = callee == numeric.to_string();
                self.edits.wrap(&range, callee + "(", ")");
            }
            (None, _) => self.edits.wrap(&range, "{", "}"),
        }
        Ok(is_constant && values.iter().all(|value| value.is_constant))
    }
}
