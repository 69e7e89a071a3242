//! The branches of a file's `#if` lines, and the defs that lead into each.

pub(super) mod wesl;

use std::{collections::BTreeMap, ops::Range, sync::LazyLock};

use regex::Regex;

use crate::{
    DefValue, Diagnostic, Span, engine::wgsl::scan::without_comments, limits, source::SourceFile,
};

/// `#else ifdef A` and `#elif A > 1`, as the word for "else", the word for "if", and the rest.
static CONDITIONAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[ \t]*#[ \t]*(else[ \t]*|el|end)?(ifdef|ifndef|if)?(?-u:\b)(.*)").unwrap()
});
/// `A`, `!defined(A)` or `A >= 2`.
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[ \t(]*(!?)[ \t(]*(defined)?[ \t(]*([A-Za-z_][0-9A-Za-z_]*)[ \t)]*(?:([=!<>]+)[ \t]*([0-9a-z]+))?").unwrap()
});

/// Values for defs. `None` leaves one undefined.
pub(super) type DefOverrides = BTreeMap<String, Option<DefValue>>;

pub(super) struct Branch {
    pub file: String,
    /// The lines from the branch's directive to the next one, counted from 1.
    pub lines: Range<usize>,
    pub choice: DefOverrides,
}

impl Branch {
    pub fn holds(&self, diagnostic: &Diagnostic) -> bool {
        let is_within = |span: &Span| self.lines.contains(&(span.line as usize));
        diagnostic.file == self.file && diagnostic.span.as_ref().is_some_and(is_within)
    }
}

/// An `#if` that has not ended.
#[derive(Default)]
struct Conditional {
    /// The defs that fail its earlier branches.
    past: DefOverrides,
    /// The defs that pass the current branch, and those that fail it.
    current: (DefOverrides, DefOverrides),
    branch: usize,
}

pub(super) fn of(file: &SourceFile) -> Vec<Branch> {
    let (mut branches, mut levels) = (Vec::<Branch>::new(), Vec::<Conditional>::new());
    if !file.text.contains("if") {
        return branches;
    }
    let mut conditions = 0;
    for (line, text) in (1..).zip(without_comments(&file.text).lines()) {
        let Some(found) = text.contains('#').then(|| CONDITIONAL.captures(text)).flatten() else {
            continue;
        };
        let [before, word, rest] =
            [1, 2, 3].map(|group| found.get(group).map_or("", |part| part.as_str()));
        let mut level = Conditional::default();
        if !before.is_empty() {
            let Some(last) = levels.pop() else { continue };
            branches[last.branch].lines.end = line;
            level.past = last.past.into_iter().chain(last.current.1).collect();
        }
        if before == "end" || before.is_empty() && word.is_empty() {
            continue;
        }
        (level.current, level.branch) = (outcomes(word, rest), branches.len());
        levels.push(level);
        let wanted = levels.iter().flat_map(|level| level.past.iter().chain(&level.current.0));
        let choice: DefOverrides =
            wanted.map(|(name, value)| (name.clone(), value.clone())).collect();
        // Each `#elif` of a chain has the conditions of all those before it.
        conditions += choice.len();
        if conditions > limits::BRANCH_CONDITIONS && branches.len() > limits::BRANCHES {
            break;
        }
        branches.push(Branch { file: file.path.clone(), lines: line..usize::MAX, choice });
    }
    branches
}

/// Gives the defs that pass a condition, and those that fail it. Of alternatives, the first is
/// taken.
fn outcomes(word: &str, condition: &str) -> (DefOverrides, DefOverrides) {
    let (mut passes, mut fails) = (DefOverrides::new(), DefOverrides::new());
    let first = condition.split("||").next().filter(|_| !word.is_empty()).unwrap_or_default();
    for found in first.split("&&").filter_map(|test| TEST.captures(test)) {
        let [not, name, operator, value] =
            [1, 3, 4, 5].map(|group| found.get(group).map_or("", |part| part.as_str()));
        let (yes, no) = match (operator, DefValue::from(value)) {
            ("", _) => (Some(true.into()), None),
            (_, DefValue::Bool(value)) => (
                Some((value == (operator == "==")).into()),
                Some((value != (operator == "==")).into()),
            ),
            (_, DefValue::UInt(at)) => {
                let (below, above) = (at.saturating_sub(1), at.saturating_add(1));
                let (yes, no) = match operator {
                    ">=" => (at, below),
                    "<" => (below, at),
                    ">" | "!=" => (above, at),
                    _ => (at, above),
                };
                (Some(yes.into()), Some(no.into()))
            }
            _ => continue,
        };
        let (yes, no) = if (word == "ifndef") == not.is_empty() { (no, yes) } else { (yes, no) };
        passes.insert(name.to_owned(), yes);
        if fails.is_empty() {
            fails.insert(name.to_owned(), no);
        }
    }
    (passes, fails)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(branch: Branch) -> (Range<usize>, String) {
        let words = branch.choice.iter().map(|(name, value)| match value {
            Some(value) => format!("{name}={value}"),
            None => format!("!{name}"),
        });
        (branch.lines, words.collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn each_branch_of_wesl_has_the_defs_that_reach_it() {
        let text = "struct S {\n@if(A) a: array<f32, 2>,\nb: f32 }
            @if(B && !C) fn f() {\n@if(D) { g(); }\n@elif(E)\nh();\n@else if true {} else {\n}\n}
            // @if(F)\nconst c = 1;";
        let found: Vec<_> =
            wesl::of(&SourceFile::new("a", text)).into_iter().map(describe).collect();
        let expected = [
            (2..3, "A=true"),
            (4..11, "B=true !C"),
            (5..6, "B=true !C D=true"),
            (6..8, "B=true !C !D E=true"),
            (8..10, "B=true !C !D !E"),
        ];
        assert_eq!(found, expected.map(|(lines, words)| (lines, words.to_owned())));
    }

    #[test]
    fn each_branch_has_the_defs_that_reach_it() {
        let text = "#ifdef A\n#if N >= 2 // #ifdef C\n#else ifndef B\n#endif\n#elif !defined(D) && E\n#else\n#endif\n#import x";
        let found: Vec<_> = of(&SourceFile::new("a", text)).into_iter().map(describe).collect();
        let expected = [
            (1..5, "A=true"),
            (2..3, "A=true N=2"),
            (3..4, "A=true !B N=1"),
            (5..6, "!A !D E=true"),
            (6..7, "!A D=true"),
        ];
        assert_eq!(found, expected.map(|(lines, words)| (lines, words.to_owned())));
    }
}
