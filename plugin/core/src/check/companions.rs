//! Chooses the other branches to try a failing branch with, in case it needs one of them.
//!
//! Trying every pair would take a number of compiles that grows with the square of the branches.

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
    iter,
};

use super::branches::Branch;
use crate::{
    Diagnostic, limits,
    source::{
        SourceFile,
        tokens::{is_word, tokens},
    },
};

/// The words in each of a shader's branches.
type BranchWords<'a> = Vec<HashSet<&'a str>>;

pub(super) struct Companions<'a> {
    branches: &'a [Branch],
    words: LazyCell<BranchWords<'a>, Box<dyn FnOnce() -> BranchWords<'a> + 'a>>,
    /// How many more branches may be tried though nothing in the errors points to them.
    chances: usize,
}

impl<'a> Companions<'a> {
    /// `affordable` is the number of compiles that the shader's size allows.
    pub fn new(branches: &'a [Branch], files: Vec<&'a SourceFile>, affordable: usize) -> Self {
        let words = LazyCell::new(Box::new(move || words_in(branches, &files)) as _);
        Self { branches, words, chances: limits::UNLIKELY_COMPANIONS.min(affordable) }
    }

    /// First the branches that have a name which the errors quote, since they may declare it, and
    /// then any others while the shader has chances left.
    pub fn of(
        &mut self,
        failed: &Branch,
        errors: &[Diagnostic],
    ) -> impl Iterator<Item = &'a Branch> + use<'_, 'a> {
        let quotes = errors.iter().flat_map(|error| error.message.split('`').skip(1).step_by(2));
        let names: Vec<&str> = quotes.filter_map(|quote| quote.rsplit("::").next()).collect();
        let others = (self.branches.iter().zip(&*self.words))
            .filter(|(other, _)| other.choice != failed.choice);
        let (mut likely, mut unlikely) = (Vec::new(), Vec::new());
        for (other, words) in others {
            let is_likely = likely.len() < limits::LIKELY_COMPANIONS
                && names.iter().any(|name| words.contains(name));
            if is_likely { likely.push(other) } else { unlikely.push(other) }
        }
        let mut unlikely = unlikely.into_iter();
        likely.into_iter().chain(iter::from_fn(move || {
            self.chances = self.chances.checked_sub(1)?;
            unlikely.next()
        }))
    }
}

fn words_in<'a>(branches: &[Branch], files: &[&'a SourceFile]) -> BranchWords<'a> {
    let lines: HashMap<&str, Vec<&str>> =
        files.iter().map(|file| (file.path.as_str(), file.text.lines().collect())).collect();
    let words = |branch: &Branch| {
        let lines = lines.get(branch.file.as_str()).into_iter().flatten();
        // A `#if` line is no part of its branch, but WESL's `@if` may share a line with the code.
        let inside = lines.take(branch.lines.end - 1).skip(branch.lines.start - 1);
        let inside = inside.filter(|line| !line.trim_start().starts_with("#if"));
        let words = inside.flat_map(|line| tokens(line)).map(|token| token.text);
        words.filter(|word| is_word(word)).collect()
    };
    branches.iter().map(words).collect()
}
