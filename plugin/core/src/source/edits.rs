//! The one way in which source text is rewritten: a list of edits that maps positions back.
#![cfg_attr(not(has_glslang), expect(dead_code, reason = "only glslang needs all of it"))]

use std::{cmp::Reverse, ops::Range};

/// Changes to one text. Every position is a byte offset in the original, so the edits can be made
/// in any order and by parties that know nothing of each other.
#[derive(Default)]
pub(crate) struct Edits {
    list: Vec<Edit>,
}

struct Edit {
    range: Range<usize>,
    role: Role,
    text: String,
}

/// Orders the edits at one offset. Each holds its place in the list: what is wrapped later
/// encloses what was wrapped earlier, and the later of two replacements is the one that counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Closes(usize),
    Opens(Reverse<usize>),
    Replaces(Reverse<usize>),
}

impl Edits {
    /// Puts other text in the place of a range. The lines that follow keep their numbers.
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        let role = Role::Replaces(Reverse(self.list.len()));
        self.list.push(Edit { range, role, text: text.into() });
    }

    /// Puts text in front of all that starts at an offset, earlier insertions included.
    pub fn prepend(&mut self, offset: usize, text: impl Into<String>) {
        let role = Role::Opens(Reverse(self.list.len()));
        self.list.push(Edit { range: offset..offset, role, text: text.into() });
    }

    /// Puts text behind all that ends at an offset, earlier insertions included.
    pub fn append(&mut self, offset: usize, text: impl Into<String>) {
        let role = Role::Closes(self.list.len());
        self.list.push(Edit { range: offset..offset, role, text: text.into() });
    }

    /// Puts text on both sides of a range, around whatever has been wrapped inside it.
    pub fn wrap(&mut self, range: &Range<usize>, before: impl Into<String>, after: &str) {
        self.prepend(range.start, before);
        self.append(range.end, after);
    }

    /// How many edits there are so far.
    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// Removes a range of the text, and gives it as the edits in it have left it. Those must be
    /// among the edits from the `first` on.
    pub fn cut(&mut self, original: &str, range: Range<usize>, first: usize) -> String {
        let mut inner = Self::default();
        for edit in &mut self.list[first..] {
            if range.start <= edit.range.start && edit.range.end <= range.end {
                let shifted = edit.range.start - range.start..edit.range.end - range.start;
                let text = std::mem::take(&mut edit.text);
                inner.list.push(Edit { range: shifted, role: edit.role, text });
            }
        }
        self.replace(range.clone(), "");
        inner.apply(&original[range]).text
    }

    /// Makes the edits. One that starts inside a replaced range is left out.
    pub fn apply(mut self, original: impl Into<String>) -> Rewritten {
        let original: String = original.into();
        self.list.sort_by_key(|edit| (edit.range.start, edit.role));
        let (mut text, mut changes, mut copied) = (String::new(), Vec::new(), 0);
        for edit in self.list {
            let Some(kept) = original.get(copied..edit.range.start) else { continue };
            let Some(replaced) = original.get(edit.range.clone()) else { continue };
            text += kept;
            let start = text.len();
            text += &edit.text;
            text.extend(replaced.matches('\n'));
            copied = edit.range.end;
            changes.push(Change { new: start..text.len(), old: edit.range });
        }
        text += &original[copied..];
        Rewritten { text, original, changes }
    }
}

/// A text after its edits.
pub(crate) struct Rewritten {
    pub text: String,
    pub original: String,
    /// In the order of the text.
    changes: Vec<Change>,
}

struct Change {
    new: Range<usize>,
    old: Range<usize>,
}

/// Where a position of a rewritten text came from.
#[derive(Debug, PartialEq)]
pub(crate) struct Origin {
    /// The offset in the original. For new text, it is where the edit was made.
    pub offset: usize,
    /// Whether the text at that position was written by an edit.
    pub is_new: bool,
}

impl Rewritten {
    /// Where an offset of the original is now. That is behind what was put in front of it.
    pub fn position(&self, original: usize) -> usize {
        let passed = self.changes.partition_point(|change| change.old.end <= original);
        let last = self.changes[..passed].last();
        last.map_or(original, |change| change.new.end + original - change.old.end)
    }

    /// Where an offset of the rewritten text came from.
    pub fn origin(&self, offset: usize) -> Origin {
        let started = self.changes.partition_point(|change| change.new.start <= offset);
        match self.changes[..started].last() {
            Some(change) if offset < change.new.end => {
                Origin { offset: change.old.start, is_new: true }
            }
            Some(change) => {
                Origin { offset: change.old.end + offset - change.new.end, is_new: false }
            }
            None => Origin { offset, is_new: false },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_wraps_enclose_earlier_ones() {
        let mut edits = Edits::default();
        edits.wrap(&(0..1), "f(", ")");
        edits.wrap(&(2..3), "g[", "]");
        edits.replace(1..2, ", ");
        edits.wrap(&(0..3), "h{", "}");
        assert_eq!(edits.apply("a*b;").text, "h{f(a), g[b]};");
    }

    #[test]
    fn a_replacement_keeps_lines_and_hides_the_edits_inside_it() {
        let mut edits = Edits::default();
        edits.replace(0..1, "lost");
        edits.prepend(2, "lost");
        edits.replace(0..3, "x");
        assert_eq!(edits.apply("a\nb c").text, "x\n c");
    }

    #[test]
    fn a_cut_takes_its_own_edits_with_it() {
        let (text, mut edits) = ("a + b; c", Edits::default());
        edits.wrap(&(0..5), "f(", ")");
        edits.replace(4..5, "B");
        edits.replace(7..8, "C");
        assert_eq!(edits.cut(text, 0..5, 0), "f(a + B)");
        assert_eq!(edits.apply(text).text, "; C");
    }

    #[test]
    fn every_position_maps_back() {
        let mut edits = Edits::default();
        edits.prepend(0, "head ");
        edits.replace(4..7, "2");
        edits.replace(8..13, "");
        let rewritten = edits.apply("one two three four");
        assert_eq!(rewritten.text, "head one 2  four");
        for (word, offset, is_new) in
            [("head", 0, true), ("ne ", 1, false), ("2", 4, true), ("four", 14, false)]
        {
            let found = rewritten.origin(rewritten.text.find(word).unwrap());
            assert_eq!(found, Origin { offset, is_new }, "{word}");
        }
        assert_eq!([0, 14].map(|offset| rewritten.position(offset)), [5, 12]);
    }
}
