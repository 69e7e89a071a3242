//! What each name stands for at the place that is being read.

use hashbrown::HashMap;

use super::{Value, types::Type};

#[derive(Clone)]
pub(super) enum Symbol {
    Type(Type),
    /// What reading the variable gives.
    Variable(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub ty: Type,
    pub direction: Direction,
    pub has_default: bool,
}

#[derive(Clone)]
pub(super) struct Function {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    /// Whether it may change more than its own locals and its `out` parameters.
    pub has_effects: bool,
    /// The name by which glslang knows it. A method that takes `this` has none.
    pub spelling: Option<String>,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// By their full names, such as `lighting::Sun`. A type and a variable may share one.
    globals: HashMap<String, Vec<Symbol>>,
    functions: HashMap<String, Vec<Function>>,
    /// The blocks that are open, outermost first.
    blocks: Vec<HashMap<String, Vec<Symbol>>>,
    /// The namespaces and structs that are open, outermost first.
    pub namespaces: Vec<String>,
}

/// Makes one word of a full name. glslang does not look a name up in the namespace that it is used
/// in, so it is given no namespaces.
fn flatten(full_name: &str) -> String {
    full_name.replace("::", "__")
}

impl Scopes {
    pub fn open_block(&mut self) {
        self.blocks.push(HashMap::new());
    }

    pub fn close_block(&mut self) {
        self.blocks.pop();
    }

    pub fn is_global(&self) -> bool {
        self.blocks.is_empty()
    }

    /// The full name of something that is declared here.
    pub fn full_name(&self, name: &str) -> String {
        self.name_at_depth(name, self.namespaces.len())
    }

    fn name_at_depth(&self, name: &str, depth: usize) -> String {
        self.namespaces[..depth].iter().map(|space| format!("{space}::")).collect::<String>() + name
    }

    /// The full names that a name may stand for, innermost first.
    fn candidates(&self, name: &str) -> impl Iterator<Item = String> {
        (0..=self.namespaces.len()).rev().map(move |depth| self.name_at_depth(name, depth))
    }

    pub fn declare(&mut self, name: &str, symbol: Symbol) {
        let full_name = self.full_name(name);
        let symbols = match self.blocks.last_mut() {
            Some(block) => block.entry(name.to_owned()).or_default(),
            None => self.globals.entry(full_name).or_default(),
        };
        symbols.retain(|known| std::mem::discriminant(known) != std::mem::discriminant(&symbol));
        symbols.push(symbol);
    }

    /// All that a name stands for, starting with what hides the rest.
    pub fn find(&self, name: &str) -> impl Iterator<Item = &Symbol> {
        let locals = self.blocks.iter().rev().filter_map(move |block| block.get(name));
        let globals = self.candidates(name).filter_map(|name| self.globals.get(&name));
        locals.chain(globals).flat_map(|symbols| symbols.iter().rev())
    }

    /// The name that glslang is to see for something that is declared here.
    pub fn new_spelling(&self, name: &str) -> String {
        if self.is_global() { flatten(&self.full_name(name)) } else { name.to_owned() }
    }

    /// The name that glslang is to see for a variable or a type that has been declared.
    pub fn spelling(&self, name: &str) -> String {
        let is_local = self.blocks.iter().any(|block| block.contains_key(name));
        match self.candidates(name).find(|name| self.globals.contains_key(name)) {
            Some(full_name) if !is_local => flatten(&full_name),
            _ => name.to_owned(),
        }
    }

    /// Adds an overload, or puts a definition in the place of its prototype.
    pub fn declare_function(&mut self, name: &str, mut function: Function) {
        let full_name = self.full_name(name);
        let overloads = self.functions.entry(full_name).or_default();
        let is_same = |known: &Function| {
            let types = known.parameters.iter().map(|parameter| &parameter.ty);
            types.eq(function.parameters.iter().map(|parameter| &parameter.ty))
        };
        if let Some(index) = overloads.iter().position(is_same) {
            let prototype = overloads.remove(index);
            for (new, old) in function.parameters.iter_mut().zip(prototype.parameters) {
                new.has_default |= old.has_default;
            }
        }
        overloads.push(function);
    }

    pub fn overloads(&self, name: &str) -> &[Function] {
        let found = self.candidates(name).find_map(|name| self.functions.get(&name));
        found.map_or(&[], Vec::as_slice)
    }
}
