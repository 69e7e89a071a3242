//! The branches of a WESL file: each part of it that has an `@if`, `@elif` or `@else`.

use super::{Branch, Conditional, DefOverrides, outcomes};
use crate::{
    engine::wgsl::scan::without_comments,
    limits,
    source::{SourceFile, tokens::tokens},
};

/// The inside of one pair of brackets, or the file itself.
#[derive(Default)]
struct Level {
    /// The last conditional here, which an `@elif` or an `@else` goes on from.
    last: Conditional,
    /// Whether the part that it stands on has not ended.
    is_open: bool,
}

impl Level {
    fn close(&mut self, branches: &mut [Branch], last_line: usize) {
        if std::mem::take(&mut self.is_open) {
            branches[self.last.branch].lines.end = last_line + 1;
        }
    }
}

pub(in crate::check) fn of(file: &SourceFile) -> Vec<Branch> {
    let text = without_comments(&file.text);
    let all: Vec<_> = tokens(&text).collect();
    let (mut branches, mut outer, mut level) = (Vec::new(), Vec::new(), Level::default());
    let (mut line, mut counted, mut conditions) = (1, 0, 0);
    for (position, token) in all.iter().enumerate() {
        let previous_line = line;
        line += text[counted..token.offset].matches('\n').count();
        counted = token.offset;
        let next = all.get(position + 1);
        // A comma also stands in `array<f32, 3>`, but not at the end of a line.
        let ends_line = || next.is_none_or(|next| text[counted..next.offset].contains('\n'));
        match (token.text, next.map_or("", |next| next.text)) {
            ("(" | "{" | "[", _) => outer.push(std::mem::take(&mut level)),
            (bracket @ (")" | "}" | "]"), next) => {
                level.close(&mut branches, previous_line);
                level = outer.pop().unwrap_or_default();
                if bracket == "}" && next != "else" {
                    level.close(&mut branches, line);
                }
            }
            (";", _) => level.close(&mut branches, line),
            (",", _) if ends_line() => level.close(&mut branches, line),
            ("@", word @ ("if" | "elif" | "else")) => {
                level.close(&mut branches, previous_line);
                let Conditional { past, current: (_, fails), .. } = std::mem::take(&mut level.last);
                let past = past.into_iter().chain(fails).filter(|_| word != "if").collect();
                let current = match word {
                    "else" => Default::default(),
                    _ => outcomes("if", condition(&text[token.offset..])),
                };
                level = Level {
                    last: Conditional { past, current, branch: branches.len() },
                    is_open: true,
                };

                let open = outer.iter().chain([&level]).filter(|level| level.is_open);
                let wanted =
                    open.flat_map(|level| level.last.past.iter().chain(&level.last.current.0));
                let choice: DefOverrides =
                    wanted.map(|(name, value)| (name.clone(), value.clone())).collect();
                conditions += choice.len();
                if conditions > limits::BRANCH_CONDITIONS && branches.len() > limits::BRANCHES {
                    break;
                }
                branches.push(Branch { file: file.path.clone(), lines: line..usize::MAX, choice });
            }
            _ => {}
        }
    }
    branches
}

/// The text in the parentheses of the attribute that a text starts with.
fn condition(attribute: &str) -> &str {
    let inside = attribute.split_once('(').map_or("", |(_, inside)| inside);
    let mut depth = 1;
    let is_end = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    };
    &inside[..inside.find(is_end).unwrap_or(0)]
}
