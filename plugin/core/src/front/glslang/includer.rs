//! Answers glslang's `#include` requests from the files that were read for the key.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use crate::{
    Code, Diagnostic, limits,
    source::{Includes, edits::Edits},
};

static PRAGMA_ONCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b").unwrap());

/// The index of the file that glslang calls `name`. Files go by number, so that no path has to
/// survive a `#line` directive or glslang's log; `root`, the file being compiled, has no name, or `0`.
pub(super) fn file_index(name: &str, root: usize) -> usize {
    name.parse().ok().filter(|index| *index != 0).unwrap_or(root)
}

/// Preprocessed text in which each return from an include names the root. After a bare number, glslang
/// would go on writing the included file into each `OpLine`.
pub(super) fn with_named_root(text: &str) -> String {
    static RETURN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^(#line \d+) 0$").unwrap());
    RETURN.replace_all(text, r#"$1 "0""#).into_owned()
}

pub(super) struct Includer<'a> {
    includes: &'a Includes,
    served: HashSet<usize>,
    root: usize,
    count: usize,
    size: usize,
    /// Why the first refused include was refused.
    pub refusal: Refusal,
}

pub(super) type Refusal = Option<(Code, String)>;

impl<'a> Includer<'a> {
    pub fn new(includes: &'a Includes, root: usize) -> Self {
        Self { includes, served: HashSet::from([root]), root, count: 0, size: 0, refusal: None }
    }

    /// The name and text of the file that `written`, with its quotes or brackets, means in `from`.
    pub fn include(&mut self, from: &str, written: &str, depth: usize) -> Option<(String, String)> {
        // After one refusal, refuse all: a header that includes itself twice must not run on.
        if self.refusal.is_some() {
            return None;
        }
        self.find(from, written, depth).map_err(|refusal| self.refusal = Some(refusal)).ok()
    }

    fn find(
        &mut self,
        from: &str,
        written: &str,
        depth: usize,
    ) -> Result<(String, String), (Code, String)> {
        self.count += 1;
        if depth > limits::INCLUDE_DEPTH {
            let message = format!(
                "includes nest more than {} deep: does {written} include itself?",
                limits::INCLUDE_DEPTH
            );
            return Err((Code::Limit, message));
        }
        if self.count > limits::INCLUDE_COUNT {
            return Err((Code::Limit, format!("more than {} includes", limits::INCLUDE_COUNT)));
        }
        let found = self.includes.resolved.get(&(file_index(from, self.root), written.to_owned()));
        let &index = found
            .ok_or_else(|| (Code::Include, format!("cannot find the included file {written}")))?;
        let text = &self.includes.files[index].text;
        let repeated = !self.served.insert(index);
        let text = match repeated && PRAGMA_ONCE.is_match(text) {
            true => String::new(),
            false => {
                let mut edits = Edits::default();
                PRAGMA_ONCE.find_iter(text).for_each(|pragma| edits.replace(pragma.range(), ""));
                edits.apply(&**text).text
            }
        };
        self.size += text.len();
        if self.size > limits::INCLUDED_SIZE {
            return Err((
                Code::Limit,
                format!("includes bring in more than {} MiB", limits::INCLUDED_SIZE >> 20),
            ));
        }
        Ok((index.to_string(), text + "\n"))
    }
}

/// Replaces glslang's errors with the reason for a refused include, if there was one.
pub(super) fn explain(refusal: Refusal, diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let at_include = diagnostics.iter().find(|found| found.message.contains("#include"));
    let (Some((code, message)), Some(place)) = (refusal, at_include) else {
        return diagnostics;
    };
    let mut span = place.span.clone();
    if let Some(span) = &mut span {
        span.column =
            span.excerpt.chars().position(|c| c == '"' || c == '<').unwrap_or(0) as u32 + 1;
    }
    vec![Diagnostic::error(code, &place.file, message).at(span)]
}
