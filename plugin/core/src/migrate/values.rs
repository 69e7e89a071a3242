//! Turns `#NAME` and `#{NAME}` into `constants::NAME`.

use super::{
    directives::Defines,
    report::Report,
    token::{Token, split_def_value},
};

/// Rewrites each use of a def's value. One that the file defines itself becomes its literal.
pub(super) fn rewrite(tokens: &mut [Token], defines: &Defines, report: &mut Report) {
    let mut follows_dot = false;
    for token in tokens {
        if token.has_def_value() {
            match expression(&token.text, defines).filter(|_| !follows_dot) {
                Some(expression) => token.text = expression,
                None => report.error(
                    token.line,
                    format!("WESL cannot paste a def's value into `{}`", token.text),
                    "an integer def is the constant `constants::NAME`: compute with that, or \
                     choose between names with `@if`",
                ),
            }
        }
        follows_dot = token.is(".");
    }
}

fn expression(word: &str, defines: &Defines) -> Option<String> {
    let (name, suffix) = split_def_value(word)?;
    if let Some(value) = defines.get(name).filter(|_| !suffix.contains('#')) {
        return Some(format!("{value}{suffix}"));
    }
    // Bevy declares the constant as an abstract integer, which is what the bare number was.
    let constant = format!("constants::{name}");
    Some(match suffix {
        "" => constant,
        "u" => format!("u32({constant})"),
        "i" => format!("i32({constant})"),
        "f" | ".f" | ".0f" => format!("f32({constant})"),
        "h" | ".h" | ".0h" => format!("f16({constant})"),
        "." | ".0" => format!("({constant} * 1.0)"),
        _ => return None,
    })
}
