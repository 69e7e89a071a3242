//! Refuses WGSL whose constants would fill memory while naga parses it.
//!
//! naga copies a constant's whole value each time that it works out an expression with it. So
//! `const b = array(a, a);` doubles the memory with each such line, and a table costs its length
//! for each `table[3]`. This adds up those copies from the tokens alone. It ignores `#ifdef`, and of
//! two declarations with one name it takes the larger.

use hashbrown::{HashMap, HashSet};

use super::Imports;
use crate::{
    Code, Diagnostic, limits,
    source::{
        SourceFile,
        tokens::{Token, is_word, tokens},
    },
};

/// The number of values in an array or struct, then in its largest part, then in the largest part
/// of that, and so on. It is empty for a scalar, a vector, a matrix and whatever is not constant.
type Shape = Vec<usize>;

fn widen(shape: &mut Shape, other: &[usize]) {
    shape.resize(shape.len().max(other.len()), 0);
    shape.iter_mut().zip(other).for_each(|(own, other)| *own = (*own).max(*other));
}

/// An open bracket in an expression.
#[derive(Default)]
struct Group {
    /// Whether it holds the arguments of an array or a struct.
    is_constructor: bool,
    /// Whether it is an index or a call, whose value is not that of what it holds.
    is_opaque: bool,
    /// The values in the finished arguments, and the largest of those arguments.
    total: usize,
    largest: Shape,
    /// The operand that was read last.
    operand: Shape,
}

impl Group {
    fn end_argument(&mut self) {
        let argument = std::mem::take(&mut self.operand);
        self.total = self.total.saturating_add(argument.first().copied().unwrap_or(1));
        widen(&mut self.largest, &argument);
    }

    fn take_part(&mut self) {
        self.operand = self.operand.get(1..).unwrap_or_default().to_vec();
    }
}

#[derive(Default)]
struct Counter<'a> {
    /// The names of structs and aliases.
    constructors: HashSet<&'a str>,
    /// The constants of the modules so far, of this file, and of this function.
    imported: HashMap<&'a str, Shape>,
    globals: HashMap<&'a str, Shape>,
    locals: HashMap<&'a str, Shape>,
    copied: usize,
}

pub(super) fn check<'a>(imports: &'a Imports) -> Result<(), Diagnostic> {
    let mut counter = Counter::default();
    let check_file = |counter: &mut Counter<'a>, file: &'a SourceFile| {
        counter.file(file).map_err(|offset| {
            let message = format!(
                "the constants up to here hold over {} values, counting each use as a copy",
                limits::CONSTANT_COPIES
            );
            Diagnostic::error(Code::Limit, &file.path, message)
                .at(file.span_of_offset(offset))
                .with_help("put the values in a buffer or a texture")
        })
    };
    for mut files in imports.turns_of_own_files() {
        counter.copied = 0;
        files.try_for_each(|file| check_file(&mut counter, file))?;
    }
    Ok(())
}

impl<'a> Counter<'a> {
    /// The error is the offset at which the limit was passed.
    fn file(&mut self, file: &'a SourceFile) -> Result<(), usize> {
        let all: Vec<Token<'a>> = tokens(&file.text).collect();
        for words in all.windows(3) {
            match [words[0].text, words[1].text, words[2].text] {
                ["struct" | "alias", name, _] => _ = self.constructors.insert(name),
                [name, "as", alias] => {
                    if self.constructors.contains(name) {
                        self.constructors.insert(alias);
                    }
                    if let Some(shape) = self.imported.get(name).cloned() {
                        widen(self.imported.entry(alias).or_default(), &shape);
                    }
                }
                _ => {}
            }
        }
        let code: Vec<Token<'a>> =
            all.into_iter().filter(|token| token.directive.is_none()).collect();

        // Each statement, and whether it stands outside all braces.
        let mut depth = 0usize;
        let statements = code.split_inclusive(|token| matches!(token.text, ";" | "{" | "}"));
        let (mut constants, mut others) = (Vec::new(), Vec::new());
        for statement in statements {
            match declared_name(statement) {
                Some(name) if depth == 0 => constants.push((name, statement)),
                _ => others.push((depth == 0, statement)),
            }
            match statement.last().map(|token| token.text) {
                Some("{") => depth += 1,
                Some("}") => depth = depth.saturating_sub(1),
                _ => {}
            }
        }

        self.locals.clear();
        for position in dependency_order(&constants) {
            let (name, statement) = constants[position];
            let shape = self.statement(statement)?;
            widen(self.globals.entry(name).or_default(), &shape);
        }
        for (is_global, statement) in others {
            if is_global && !self.locals.is_empty() {
                self.locals = HashMap::new();
            }
            let shape = self.statement(statement)?;
            if let Some(name) = declared_name(statement).filter(|_| !shape.is_empty()) {
                widen(self.locals.entry(name).or_default(), &shape);
            }
        }
        for (name, shape) in std::mem::take(&mut self.globals) {
            widen(self.imported.entry(name).or_default(), &shape);
        }
        Ok(())
    }

    /// Counts the copies in a statement, and gives the shape of the value that it ends in.
    fn statement(&mut self, statement: &[Token<'a>]) -> Result<Shape, usize> {
        let (mut group, mut outer) = (Group::default(), Vec::<Group>::new());
        // A constructor's name has been read, and its `(` may follow a `<...>`.
        let (mut is_constructor, mut last) = (false, "");
        let start = if declared_name(statement).is_some() { 2 } else { 0 };
        for token in &statement[start..] {
            match token.text {
                "(" | "[" => {
                    let is_index = token.text == "[";
                    let is_constructor = std::mem::take(&mut is_constructor) && !is_index;
                    let is_opaque = is_index || !is_constructor && (is_word(last) || last == ">");
                    let inner = Group { is_constructor, is_opaque, ..Group::default() };
                    outer.push(std::mem::replace(&mut group, inner));
                }
                ")" | "]" => {
                    let mut inner = std::mem::replace(&mut group, outer.pop().unwrap_or_default());
                    inner.end_argument();
                    if token.text == "]" {
                        group.take_part();
                    } else if inner.is_opaque {
                        group.operand.clear();
                    } else {
                        group.operand = inner.largest;
                        if inner.is_constructor {
                            group.operand.insert(0, inner.total);
                            group.operand.truncate(limits::NESTING);
                        }
                    }
                }
                "," if !is_constructor => group.end_argument(),
                "=" => (is_constructor, group.operand) = (false, Shape::new()),
                _ if last == "." => group.take_part(),
                name if name == "array" || self.constructors.contains(name) => {
                    is_constructor = true
                }
                name if is_word(name) => {
                    group.operand = self.shape_of(name, last == "::");
                    self.copied = self.copied.saturating_add(*group.operand.first().unwrap_or(&0));
                    if self.copied > limits::CONSTANT_COPIES {
                        return Err(token.offset);
                    }
                }
                _ => {}
            }
            last = token.text;
        }
        Ok(group.operand)
    }

    fn shape_of(&self, name: &str, is_qualified: bool) -> Shape {
        let own = || self.locals.get(name).or_else(|| self.globals.get(name));
        let found = if is_qualified { None } else { own() };
        found.or_else(|| self.imported.get(name)).cloned().unwrap_or_default()
    }
}

/// The name that a `const` or `let` statement declares.
fn declared_name<'a>(statement: &[Token<'a>]) -> Option<&'a str> {
    match statement {
        [keyword, name, ..] if matches!(keyword.text, "const" | "let") => Some(name.text),
        _ => None,
    }
}

/// The positions of a file's constants or types, each after those that it names. WGSL lets them
/// stand in any order.
pub(super) fn dependency_order(constants: &[(&str, &[Token<'_>])]) -> Vec<usize> {
    let mut unvisited = HashMap::<&str, Vec<usize>>::new();
    for (position, (name, _)) in constants.iter().enumerate() {
        unvisited.entry(name).or_default().push(position);
    }
    let (mut order, mut open) = (Vec::new(), Vec::new());
    let unread = |position: usize| (position, constants[position].1.iter());
    for (name, _) in constants {
        open.extend(unvisited.remove(name).into_iter().flatten().map(unread));
        while let Some((position, rest)) = open.last_mut() {
            match rest.find_map(|token| unvisited.remove(token.text)) {
                Some(named) => open.extend(named.into_iter().map(unread)),
                None => {
                    order.push(*position);
                    open.pop();
                }
            }
        }
    }
    order
}
