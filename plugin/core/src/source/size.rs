//! Refuses text that is too long to compile in seconds, before any compiler has spent time on it.

use super::{SourceFile, tokens::tokens};
use crate::{Code, Diagnostic, limits};

pub(crate) const HELP: &str = "put data in a buffer or a texture, and code that repeats in a loop";

/// Counts the tokens in the files of one shader. The end of a line counts as one.
pub(crate) struct TokenBudget {
    limit: usize,
    spent: usize,
}

impl TokenBudget {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: 0 }
    }

    /// Adds a file, and fails at the place in it where the limit is passed.
    pub fn spend(&mut self, file: &SourceFile) -> Result<(), Diagnostic> {
        let line_ends = file.text.match_indices('\n').map(|(offset, _)| offset);
        for offset in tokens(&file.text).map(|token| token.offset).chain(line_ends) {
            self.spent += 1;
            if self.spent > self.limit {
                let message = format!("the shader has over {} tokens and lines", self.limit);
                return Err(refusal(file, (offset, message)));
            }
        }
        Ok(())
    }
}

/// The error for what one of this module's checks has found in a file.
pub(crate) fn refusal(file: &SourceFile, (offset, message): (usize, String)) -> Diagnostic {
    Diagnostic::error(Code::Limit, &file.path, message)
        .at(file.span_of_offset(offset))
        .with_help(HELP)
}

/// The offset at which the text that a compiler will parse passes a limit, and which.
pub(crate) fn check(text: &str) -> Result<(), (usize, String)> {
    // The offset of each open bracket, and the commas in it so far.
    let mut lists = Vec::<(usize, usize)>::new();
    for (count, token) in (1..).zip(tokens(text)) {
        match (token.text, lists.last_mut()) {
            ("(" | "{", _) => lists.push((token.offset, 0)),
            (")" | "}", _) => _ = lists.pop(),
            (",", Some((start, commas))) => {
                *commas += 1;
                if *commas >= limits::LIST_LENGTH {
                    let most = limits::LIST_LENGTH;
                    return Err((
                        *start,
                        format!(
                            "this list has over {most} elements, which is all that SPIR-V can hold"
                        ),
                    ));
                }
            }
            _ => {}
        }
        if count > limits::TOKENS {
            return Err((token.offset, format!("the shader has over {} tokens", limits::TOKENS)));
        }
    }
    Ok(())
}
