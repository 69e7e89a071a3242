//! Spells out the zero that a `var` with no initial value starts from, where it stands in a loop.
//!
//! WGSL gives such a variable that zero on each turn. naga's parser moves it to the top of the
//! function, where it is zeroed once, and keeps no trace of where it stood. So the text is amended,
//! which also mends the shaders that Bevy composes.

use std::{borrow::Cow, ops::Range, sync::Arc};

use crate::{
    Diagnostic,
    engine::{
        self,
        wgsl::{Composed, Imports, compose, scan::without_comments},
    },
    source::{
        SourceFile,
        tokens::{Token, tokens},
    },
    unit::Unit,
};

/// The text of a file as it is to be composed. Bevy's own files stay as they are.
fn zeroed_text(file: &SourceFile) -> Arc<str> {
    amended(file).unwrap_or_else(|| file.text.clone())
}

/// Composes a shader with each of its files amended.
pub(super) fn compose_zeroed(unit: &Unit, imports: &Imports) -> Result<Composed, Diagnostic> {
    let defs = &unit.options.defs;
    if imports.files().all(|file| amended(file).is_none()) {
        return compose(imports, defs);
    }
    let mut zeroed = imports.clone();
    let modules = zeroed.modules.iter_mut().map(|module| &mut module.file);
    for file in modules.chain([&mut zeroed.root]) {
        file.text = zeroed_text(file);
    }
    // An error is found again in the text as it was written, so that its place is the author's.
    compose(&zeroed, defs).map_err(|error| compose(imports, defs).err().unwrap_or(error))
}

fn amended(file: &SourceFile) -> Option<Arc<str>> {
    let has_loop = ["for", "loop", "while"].iter().any(|keyword| file.text.contains(keyword));
    if !has_loop || engine::is_engine_file(&file.path) {
        return None;
    }
    // WGSL's block comments nest, which the lexer does not know.
    let text = if file.text.contains("/*") {
        Cow::Owned(without_comments(&file.text))
    } else {
        Cow::Borrowed(&*file.text)
    };
    let (mut amended, mut copied) = (String::new(), 0);
    for ty in types_to_zero(&text) {
        amended += &format!("{} ={}()", &text[copied..ty.end], &text[ty.clone()]);
        copied = ty.end;
    }
    (copied > 0).then(|| (amended + &text[copied..]).into())
}

/// How far into a function's braces the scan is.
#[derive(Clone, Copy, Default)]
struct Nesting {
    /// The braces that are open, counted from the body of the outermost loop.
    in_loop: usize,
    /// Whether the next brace opens the body of a loop.
    awaits_body: bool,
}

/// For each `var` in a loop that has no initial value, the text between its `:` and its `;`.
fn types_to_zero(text: &str) -> Vec<Range<usize>> {
    let all: Vec<Token<'_>> = tokens(text).collect();
    let (mut nesting, mut at_conditionals, mut found) =
        (Nesting::default(), Vec::new(), Vec::new());
    let mut position = 0;
    while let Some(token) = all.get(position) {
        position += 1;
        match (token.text, all.get(position).map_or("", |next| next.text)) {
            // The braces of `#{NAME}` open no block.
            ("#", "{") => position += 3,
            // Each branch of a conditional may open the same block in its own way.
            ("#", "if" | "ifdef" | "ifndef") => at_conditionals.push(nesting),
            ("#", "else") => nesting = at_conditionals.last().copied().unwrap_or(nesting),
            ("#", "endif") => drop(at_conditionals.pop()),
            ("for" | "loop" | "while", _) => nesting.awaits_body = token.directive.is_none(),
            ("{", _) if nesting.awaits_body || nesting.in_loop > 0 => {
                nesting = Nesting { in_loop: nesting.in_loop + 1, awaits_body: false };
            }
            ("}", _) => nesting.in_loop = nesting.in_loop.saturating_sub(1),
            ("var", _) if nesting.in_loop > 0 => found.extend(without_value(&all[position..])),
            _ => {}
        }
    }
    found
}

/// Where the type of a declaration with no initial value stands, from the tokens after `var`.
fn without_value(rest: &[Token<'_>]) -> Option<Range<usize>> {
    let length = rest.iter().position(|token| matches!(token.text, ";" | "=" | "var"))?;
    let (declaration, end) = (&rest[..length], rest[length]);
    let colon = declaration.iter().position(|token| token.text == ":")?;
    let ty = &declaration[colon + 1..];
    let count = |directives: &[&str]| {
        let pairs = ty.windows(2);
        pairs.filter(|pair| pair[0].text == "#" && directives.contains(&pair[1].text)).count()
    };
    // A type can be copied only with the whole of each conditional that chooses it.
    let is_whole = count(&["if", "ifdef", "ifndef"]) == count(&["endif"]);
    // A ray query has no zero value.
    let has_zero = ty.first()?.text != "ray_query";
    (end.text == ";" && is_whole && has_zero).then_some(declaration[colon].offset + 1..end.offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that a text gains just what stands between `«` and `»`.
    #[track_caller]
    fn assert_amended(marked: &str) {
        let written: String = marked.split(['«', '»']).step_by(2).collect();
        let amended = zeroed_text(&SourceFile::new("a.wgsl", written));
        assert_eq!(*amended, marked.replace(['«', '»'], ""));
    }

    #[test]
    fn only_variables_in_loops_are_given_a_zero() {
        assert_amended(
            "fn f() {
                var a: f32;
                for (var i: i32; i < 2; i++) {
                    var b: array<vec2<f32>, 2>« = array<vec2<f32>, 2>()»;
                    var c: f32 = 1.0; // var d: f32;
                    for (var j: u32« = u32()»; j < 2; j++) { var query: ray_query; }
                    if a > 0.0 { var<function> e: my::Type« = my::Type()»; }
                }
                var f: f32;
                loop { continuing { var g: bool« = bool()»; break if g; } }
            }
            @group(0) @binding(0) var image: texture_2d<f32>;",
        );
    }

    #[test]
    fn directives_do_not_upset_the_count_of_braces() {
        assert_amended(
            "fn f() {
            #ifdef A
                while i < #{COUNT} {
            #else
                loop {
            #endif
                    var a: array<f32, #{COUNT}>« = array<f32, #{COUNT}>()»;
                    var chosen:\n#ifdef A\nf32\n#else\nu32\n#endif\n« =\n#ifdef A\nf32\n#else\nu32\n#endif\n()»;
                }
                var b: f32;
            }",
        );
    }

    #[test]
    fn a_loop_in_a_nested_comment_is_none() {
        assert_amended("/* /* */ loop { */ var<private> a: f32;");
    }
}
