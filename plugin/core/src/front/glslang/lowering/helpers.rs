//! The functions, variables and structs that lowered code needs.
//!
//! They are written in front of the declaration that first needs them, on its line, so that they
//! can name the author's structs and no line changes its number.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::{
    Lowering,
    types::{Numeric, Type},
};
use crate::front::glslang::short_circuits;

/// The names of a generated function's parameters, as its body uses them.
pub(super) const PARAMETERS: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Default)]
pub(super) struct Helpers {
    /// The name of each function, by the rest of its text.
    names: HashMap<String, String>,
    /// What the current declaration needs in front of it.
    pending: String,
    count: usize,
    has_branches: bool,
    /// The names of the empty functions that stand before global variables.
    placeholders: Vec<String>,
    matrix_structs: BTreeSet<Numeric>,
}

impl Helpers {
    pub fn new_name(&mut self) -> String {
        self.count += 1;
        format!("kiln_{}", self.count)
    }

    /// The name of a function with this text.
    pub fn function(&mut self, result: &str, parameters: &str, body: &str) -> String {
        let rest = format!("({parameters}) {{ {body} }} ");
        let key = format!("{result}{rest}");
        if let Some(name) = self.names.get(&key) {
            return name.clone();
        }
        let name = self.new_name();
        self.pending += &format!("{result} {name}{rest}");
        self.names.insert(key, name.clone());
        name
    }

    /// The name of a new variable that lasts as long as the shader's invocation.
    pub fn variable(&mut self, ty: &str, initializer: &str) -> String {
        let name = self.new_name();
        self.pending += &format!("static {ty} {name}{initializer}; ");
        name
    }

    /// The name of a new variable for the result of an expression that branches.
    pub fn branch_result(&mut self, ty: &str) -> String {
        self.has_branches = true;
        self.variable(ty, "")
    }

    /// Adds a declaration of the author's, which must be on one line.
    pub fn declare(&mut self, declaration: &str) {
        self.pending += declaration;
        self.pending.push(' ');
    }

    pub fn take_pending(&mut self) -> String {
        std::mem::take(&mut self.pending)
    }

    pub fn placeholder_count(&self) -> usize {
        self.placeholders.len()
    }
}

impl Lowering<'_> {
    /// The name that glslang is to see for a type.
    pub(super) fn spell(&mut self, numeric: Numeric) -> String {
        if numeric.is_emulated() {
            self.helpers.matrix_structs.insert(numeric);
            format!("kiln_{numeric}")
        } else {
            numeric.to_string()
        }
    }

    /// The name that glslang is to see for any type that a generated function can name. An array
    /// gets a `typedef`.
    pub(super) fn spell_any(&mut self, ty: &Type) -> Option<String> {
        let (mut element, mut lengths) = (ty, String::new());
        while let Type::Array(inner, length) = element {
            lengths += &format!("[{}]", (*length)?);
            element = inner;
        }
        let element = match element {
            Type::Numeric(numeric) => self.spell(*numeric),
            Type::Struct(index) => self.structs[*index].global_name.clone()?,
            _ => return None,
        };
        if lengths.is_empty() {
            return Some(element);
        }
        let name = self.helpers.new_name();
        self.helpers.pending += &format!("typedef {element} {name}{lengths}; ");
        Some(name)
    }

    /// A function of up to four numeric parameters, which its body knows as `a`, `b`, `c` and `d`.
    pub(super) fn helper(&mut self, result: Numeric, parameters: &[Numeric], body: &str) -> String {
        let declare = |(ty, name): (&Numeric, &str)| format!("{} {name}", self.spell(*ty));
        let parameters: Vec<_> = parameters.iter().zip(PARAMETERS).map(declare).collect();
        let result = self.spell(result);
        self.helpers.function(&result, &parameters.join(", "), body)
    }

    /// A function that returns a value with the given rows, which may use its parameters.
    pub(super) fn helper_of_rows(
        &mut self,
        result: Numeric,
        parameters: &[Numeric],
        rows: &[String],
    ) -> String {
        let body = match result.is_emulated() {
            true => {
                format!("{} r = {{ {{ {} }} }}; return r;", self.spell(result), rows.join(", "))
            }
            false => format!("return {result}({});", rows.join(", ")),
        };
        self.helper(result, parameters, &body)
    }

    /// A function that does for each row of its parameters what `for_row` writes for one.
    pub(super) fn row_by_row(
        &mut self,
        result: Numeric,
        parameters: &[Numeric],
        for_row: impl Fn(&[&str]) -> String,
    ) -> String {
        let operands: Vec<_> =
            parameters.iter().zip(PARAMETERS).map(|(ty, name)| ty.rows_of(name)).collect();
        let row = |index: usize| {
            for_row(&operands.iter().map(|rows| rows[index].as_str()).collect::<Vec<_>>())
        };
        let rows: Vec<_> = (0..result.rows_of("").len()).map(row).collect();
        self.helper_of_rows(result, parameters, &rows)
    }

    /// Prepares for a global variable whose first value may call a function. glslang counts such a
    /// call as one of the last function above it, and drops the callee if that function is unused.
    /// So an empty function is put there, which the entry points will call.
    pub(super) fn add_placeholder(&mut self) {
        let name = self.helpers.new_name();
        self.helpers.pending += &format!("void {name}() {{}} ");
        self.helpers.placeholders.push(name);
    }

    /// Makes each entry point call the placeholders, some of which may stand below it.
    pub(super) fn call_placeholders(&mut self, end: usize) {
        let calls: String =
            self.helpers.placeholders.iter().map(|name| format!("{name}(); ")).collect();
        if let Some(first) = self.cursor.tokens.first().filter(|_| !calls.is_empty()) {
            self.edits.prepend(first.start, "void kiln_placeholders(); ");
            self.edits.append(end, format!("\nvoid kiln_placeholders() {{ {calls}}}"));
            for body in &self.entry_bodies {
                self.edits.append(*body, " kiln_placeholders();");
            }
        }
    }

    /// Declares, in front of the first token, the struct of each emulated matrix and the functions
    /// that mark branches.
    pub(super) fn declare_shared_helpers(&mut self) {
        let declare = |matrix: &Numeric| {
            let rows = matrix.rows_of("").len();
            format!("struct kiln_{matrix} {{ {} rows[{rows}]; }}; ", matrix.row())
        };
        let structs: String = self.helpers.matrix_structs.iter().map(declare).collect();
        if let Some(first) = self.cursor.tokens.first() {
            self.edits.prepend(first.start, structs);
            if self.helpers.has_branches {
                self.edits.prepend(first.start, short_circuits::declarations());
            }
        }
    }
}
