//! The conditions of `#if` lines, as WESL writes them.

use std::fmt;

/// A test, or its opposite.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Condition {
    /// A feature flag, `true`, or a comparison such as `constants::COUNT == 3`.
    pub test: String,
    /// The result of the test with which the condition holds.
    pub expected: bool,
}

impl Condition {
    pub fn new(test: impl Into<String>, expected: bool) -> Self {
        Self { test: test.into(), expected }
    }

    /// Whether this compares a number, which `@if` cannot do.
    pub fn is_comparison(&self) -> bool {
        self.test.contains(' ')
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.expected, self.test.as_str()) {
            (true, test) => write!(out, "{test}"),
            (false, "true") => write!(out, "false"),
            (false, test) if self.is_comparison() => write!(out, "!({test})"),
            (false, test) => write!(out, "!{test}"),
        }
    }
}

/// The conditions under which a place in the file is compiled, kept up while walking through it.
#[derive(Default)]
pub(super) struct Guards {
    /// For each open conditional, the opposites of its earlier branches and then its current one.
    open: Vec<Vec<Condition>>,
}

impl Guards {
    pub fn enter(&mut self, condition: &Condition) {
        self.open.push(vec![condition.clone()]);
    }

    /// Moves on to an `#else`, which may have a condition of its own.
    pub fn next_branch(&mut self, condition: Option<&Condition>) {
        if let Some(conditions) = self.open.last_mut() {
            if let Some(last) = conditions.last_mut() {
                last.expected = !last.expected;
            }
            conditions.extend(condition.cloned());
        }
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// All the conditions as one expression, which is empty outside every conditional.
    pub fn expression(&self) -> String {
        self.open.iter().flatten().map(Condition::to_string).collect::<Vec<_>>().join(" && ")
    }

    /// The `@if` for this place with a space behind it, or nothing outside every conditional.
    pub fn attribute(&self) -> String {
        if self.open.is_empty() { String::new() } else { format!("@if({}) ", self.expression()) }
    }

    /// Whether the place is compiled, given the result of each test.
    pub fn hold(&self, result: impl Fn(&str) -> bool) -> bool {
        self.open.iter().flatten().all(|guard| result(&guard.test) == guard.expected)
    }

    /// Whether the place is left out whatever the defs are.
    pub fn never_hold(&self) -> bool {
        self.open.iter().flatten().any(|guard| guard.test == "true" && !guard.expected)
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }
}
