//! Splits GLSL or HLSL into its top-level declarations, without understanding them.
//!
//! SPIR-V does not say which bindings the author left out, in what order things were declared, or
//! what an HLSL semantic was. This does.

use super::tokens::{code, is_word, tokens};
use crate::limits;

/// A token, or an opening bracket with all that it holds.
#[derive(Debug)]
pub(crate) struct Node<'a> {
    pub text: &'a str,
    pub inner: Vec<Node<'a>>,
}

/// Words whose parentheses are no parameter list.
const QUALIFIERS: &[&str] = &["layout", "register", "packoffset"];

/// Whether a text has `name(` after a type or `#define`, as where a function is defined.
pub(crate) fn defines(text: &str, name: &str) -> bool {
    let words = || tokens(text).map(|token| token.text);
    text.contains(name)
        && words().zip(words().skip(1)).zip(words().skip(2)).any(|((before, word), after)| {
            is_word(before) && !["return", "else"].contains(&before) && word == name && after == "("
        })
}

pub(crate) fn parse(text: &str) -> Vec<Node<'_>> {
    let mut open = vec![Node { text: "", inner: Vec::new() }];
    fn close(open: &mut Vec<Node<'_>>) {
        if let Some(group) = open.pop()
            && let Some(outer) = open.last_mut()
        {
            outer.inner.push(group);
        }
    }
    for text in code(text) {
        let is_closing = matches!(text, ")" | "]" | "}");
        if !is_closing {
            open.push(Node { text, inner: Vec::new() });
        }
        let stays_open = matches!(text, "(" | "[" | "{") && open.len() <= limits::NESTING + 1;
        if !stays_open && open.len() > 1 {
            close(&mut open);
        }
    }
    while open.len() > 1 {
        close(&mut open);
    }
    open.swap_remove(0).inner
}

/// One declaration, member or parameter, without the mark that ends it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Declaration<'a>(pub &'a [Node<'a>]);

/// The declarations in a file or in a struct's body.
pub(crate) fn split<'a>(nodes: &'a [Node<'a>]) -> Vec<Declaration<'a>> {
    let (mut all, mut start) = (Vec::new(), 0);
    // What the declaration so far has had. Searching it at each brace would take quadratic time.
    let (mut has_brace, mut is_block) = (false, false);
    for (at, node) in nodes.iter().enumerate() {
        let so_far = Declaration(&nodes[start..=at]);
        is_block |= matches!(node.text, "cbuffer" | "tbuffer" | "namespace");
        if node.text == ";" {
            all.push(Declaration(&nodes[start..at]));
        } else if node.text == "{" && (is_block || !has_brace && so_far.function().is_some()) {
            all.push(so_far);
        } else {
            has_brace |= node.text == "{";
            continue;
        }
        (start, has_brace, is_block) = (at + 1, false, false);
    }
    all.retain(|declaration| !declaration.0.is_empty());
    all
}

impl<'a> Declaration<'a> {
    /// Whether a token stands outside all brackets.
    pub fn has(self, text: &str) -> bool {
        self.position(text).is_some()
    }

    pub fn position(self, text: &str) -> Option<usize> {
        self.0.iter().position(|node| node.text == text)
    }

    /// What is between the braces.
    pub fn body(self) -> Option<&'a [Node<'a>]> {
        Some(&self.0[self.position("{")?].inner)
    }

    /// For a function, the position of its name.
    pub fn function(self) -> Option<usize> {
        let head = self.0.split(|node| matches!(node.text, "=" | "{")).next()?;
        head.windows(2).position(|pair| {
            pair[1].text == "(" && is_word(pair[0].text) && !QUALIFIERS.contains(&pair[0].text)
        })
    }

    /// What stands in `layout(...)` or `register(...)`.
    pub fn qualifiers(self) -> impl Iterator<Item = &'a str> {
        let lists = self.0.windows(2).filter(|pair| QUALIFIERS.contains(&pair[0].text));
        lists.flat_map(|pair| &pair[1].inner).map(|node| node.text)
    }

    /// The arguments of `[name(...)]` or `[[space::name(...)]]`, in any case.
    pub fn attribute(self, name: &str) -> Option<&'a [Node<'a>]> {
        let mut brackets = self.0.iter().take_while(|node| node.text == "[");
        brackets.find_map(|bracket| {
            let list = match &bracket.inner[..] {
                [double] if double.text == "[" => &double.inner,
                single => single,
            };
            let at = list.iter().position(|node| node.text.eq_ignore_ascii_case(name))?;
            Some(list.get(at + 1).map_or(&[][..], |arguments| &arguments.inner))
        })
    }

    /// The names that this declares: a block's, and the variables'.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.0.iter().enumerate().filter_map(move |(at, node)| {
            let next = self.0.get(at + 1).map_or(",", |next| next.text);
            let is_value = at > 0 && matches!(self.0[at - 1].text, ":" | "=");
            (is_word(node.text) && !is_value && matches!(next, "," | "[" | ":" | "=" | "{"))
                .then_some(node.text)
        })
    }

    /// Whether the author gave a resource its binding.
    pub fn has_binding(self) -> bool {
        let is_register =
            |word: &str| self.has("register") && !word.starts_with("space") && is_word(word);
        self.qualifiers().any(|word| word == "binding" || is_register(word))
            || self.attribute("binding").is_some()
    }

    /// Whether this is a GLSL input or uniform that only the OpenGL linker could place.
    pub fn is_unplaced(self) -> bool {
        let is_placed = self.qualifiers().any(|word| match word {
            "location" => !self.has("uniform"),
            _ => matches!(word, "binding" | "push_constant"),
        });
        let is_named =
            self.names().any(|name| name != "in" && name != "uniform" && !name.starts_with("gl_"));
        ["in", "varying", "uniform"].iter().any(|word| self.has(word)) && is_named && !is_placed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_end_where_their_kind_does() {
        let nodes = parse(
            "layout(binding = 1) uniform Look { vec4 a; } look; float f(in float x) { return x; }
             cbuffer B : register(b0) { float c; } uniform vec2 d[2], e; const int g[] = { 1 };",
        );
        let all = split(&nodes);
        let names: Vec<_> =
            all.iter().map(|found| found.names().collect::<Vec<_>>().join(" ")).collect();
        assert_eq!(names, ["Look look", "", "B", "d e", "g"]);
        assert_eq!(
            all.iter().map(|found| found.has_binding()).collect::<Vec<_>>(),
            [true, false, true, false, false]
        );
        assert_eq!(all.iter().position(|found| found.is_unplaced()), Some(3));
    }
}
