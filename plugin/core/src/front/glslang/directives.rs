//! Takes out of an HLSL file's preprocessor lines what DXC only warns of and glslang refuses.

use crate::source::{
    edits::{Edits, Rewritten},
    tokens::tokens,
};

/// Removes each `#warning`, and any words behind `#else` and `#endif`.
pub(super) fn relax(text: &str) -> Rewritten {
    let mut edits = Edits::default();
    let all: Vec<_> = tokens(text).filter(|token| token.directive.is_some()).collect();
    for line in all.chunk_by(|first, second| first.directive == second.directive) {
        let kept = match line.get(1).map(|token| token.text) {
            Some("warning") => 0,
            Some("else" | "endif") if line.get(2).is_none_or(|token| token.text != "if") => 2,
            _ => continue,
        };
        for token in &line[kept..] {
            edits.replace(token.range(), "");
        }
    }
    edits.apply(text)
}
