//! Lowers HLSL to the part of the language that glslang gets right.
//!
//! glslang's HLSL front end applies GLSL's rules wherever nobody taught it HLSL's: `*` multiplies
//! matrices, a scalar fills only a diagonal, and `n *= 0.5` converts the wrong side. So this reads
//! the preprocessed text, gives each expression the type that DXC gives it, and edits the text
//! until nothing is left to those rules. Conversions become casts, and what glslang lacks becomes a
//! call of a small generated function.
//!
//! It finds no faults that glslang would find. Whatever has no known type is left as it is.

mod algebra;
mod calls;
mod constant_buffers;
mod conversions;
mod cursor;
mod declarations;
mod expressions;
mod functions;
mod helpers;
mod initializers;
mod intrinsics;
mod literals;
mod operators;
mod overloads;
mod resources;
mod scopes;
mod specifiers;
mod statements;
mod static_members;
mod swizzles;
mod types;

use std::ops::Range;

use hashbrown::HashMap;

use crate::{front::hlsl::Entry, limits, source::edits::Edits};
use cursor::Cursor;
use helpers::Helpers;
use scopes::Scopes;
use types::{Numeric, Struct, Type};

/// Why the text was not lowered to its end.
pub(super) enum Stop {
    /// The text at this offset could not be parsed. glslang will most likely say why.
    Syntax(usize),
    /// glslang would crash on this, misread it, or refuse it with no word of the cause.
    Refused { offset: usize, message: String, help: Option<&'static str> },
    /// The code at this offset passes one of the [`limits`].
    Limit { offset: usize, message: String, help: &'static str },
}

type Step<T = ()> = Result<T, Stop>;

fn refuse<T>(offset: usize, message: impl Into<String>) -> Step<T> {
    Err(Stop::Refused { offset, message: message.into(), help: None })
}

/// An expression that has been lowered.
#[derive(Clone)]
struct Value {
    ty: Type,
    range: Range<usize>,
    /// Whether glslang may work it out while it compiles.
    is_constant: bool,
    /// The expression's value, if it is a constant integer that is easily worked out.
    integer: Option<i64>,
    storage: Storage,
}

/// What an assignment to an expression would change.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    /// A variable that ends with the function's call.
    Local,
    /// Elements that were gathered from several rows of a matrix. They are a copy.
    Gathered,
    /// A constant, or what a constant buffer holds.
    ReadOnly,
    /// A result, which no variable holds.
    Temporary,
    Other,
}

impl Value {
    /// A value that is worked out while the shader runs.
    fn new(ty: impl Into<Type>, range: Range<usize>) -> Self {
        Self {
            ty: ty.into(),
            range,
            is_constant: false,
            integer: None,
            storage: Storage::Temporary,
        }
    }

    fn numeric(&self) -> Option<Numeric> {
        self.ty.numeric()
    }
}

/// Counts of the side effects that have been read so far. Two counts tell whether the code between
/// them has any.
#[derive(Clone, Copy, Default, PartialEq)]
struct Effects {
    on_locals: usize,
    /// The side effects that the function's caller would see.
    outside: usize,
}

struct Lowering<'a> {
    text: &'a str,
    cursor: Cursor<'a>,
    edits: &'a mut Edits,
    scopes: Scopes,
    structs: Vec<Struct>,
    /// The structs that share their name with a global variable, which glslang does not allow.
    renamed_structs: Vec<&'a str>,
    /// How often each word stands alone, which tells how a `ConstantBuffer<T>` is used.
    bare_words: HashMap<&'a str, usize>,
    /// Whether a `#pragma` sets the order of matrices.
    packs_matrices: bool,
    /// The `row_major` or `column_major` of each `typedef` that has one.
    matrix_orders: HashMap<String, &'static str>,
    ignored_values: &'a mut Vec<usize>,
    helpers: Helpers,
    definitions: overloads::Definitions,
    effects: Effects,
    /// The numbers that generated functions have had to copy one by one so far.
    regrouped: usize,
    entries: &'a [Entry],
    /// The offset behind the opening brace of each entry point.
    entry_bodies: Vec<usize>,
    /// What the current function returns.
    result: Type,
}

/// Adds the edits that lower a preprocessed text. Those up to a stop are added all the same.
/// `ignored_values` gets the offset of each uniform's first value, which has no effect.
pub(super) fn lower(
    text: &str,
    entries: &[Entry],
    edits: &mut Edits,
    ignored_values: &mut Vec<usize>,
) -> Result<(), Stop> {
    let cursor = Cursor::new(text);
    let mut lowering = Lowering {
        renamed_structs: specifiers::structs_named_like_globals(&cursor),
        bare_words: constant_buffers::count_bare_words(&cursor),
        packs_matrices: text.contains("pack_matrix"),
        matrix_orders: HashMap::new(),
        ignored_values,
        text,
        cursor,
        edits,
        scopes: Scopes::default(),
        structs: Vec::new(),
        helpers: Helpers::default(),
        definitions: overloads::Definitions::default(),
        effects: Effects::default(),
        regrouped: 0,
        entries,
        entry_bodies: Vec::new(),
        result: Type::Unknown,
    };
    let outcome = lowering.global_declarations("");
    lowering.call_placeholders(text.len());
    lowering.declare_shared_helpers();
    outcome
}

impl Lowering<'_> {
    /// Removes a range of the text, and gives its lowered code as one line. The edits in it are
    /// among those from `first_edit` on.
    fn cut_line(&mut self, range: Range<usize>, first_edit: usize) -> String {
        let text = self.edits.cut(self.text, range, first_edit);
        let code: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
        code.join(" ")
    }

    /// Counts the statements of a function that is about to be generated for the code at `offset`.
    fn note_regrouping(&mut self, count: usize, offset: usize) -> Step {
        self.regrouped = self.regrouped.saturating_add(count);
        if self.regrouped > limits::REGROUPED_SCALARS {
            let most = limits::REGROUPED_SCALARS;
            let message = format!("the shader's casts and lists regroup over {most} numbers");
            let help = "fill a long array in a loop, and give each member a value of its own shape";
            return Err(Stop::Limit { offset, message, help });
        }
        Ok(())
    }

    /// Notes that an expression is assigned to.
    fn note_store(&mut self, target: &Value) -> Step {
        match target.storage {
            Storage::Local => self.effects.on_locals += 1,
            Storage::Temporary | Storage::Other => self.effects.outside += 1,
            Storage::Gathered => {
                let message = "a swizzle over several rows of a matrix can be changed only by an assignment to all of it";
                return refuse(target.range.start, message);
            }
            Storage::ReadOnly => {
                return Err(Stop::Refused {
                    offset: target.range.start,
                    message: "a constant or a uniform cannot be changed".to_owned(),
                    help: Some("copy it to a local variable, or make a global variable `static`"),
                });
            }
        }
        Ok(())
    }
}
