//! Reads every directive but `#import`, as naga_oil reads it.

use std::{cmp::Ordering, collections::BTreeMap};

use super::{
    condition::{Condition, Guards},
    report::Report,
    token::{self, Kind, Token, directive_words, first_word},
};

/// The values that a file's own `#define` lines give, as WGSL literals.
pub(super) type Defines = BTreeMap<String, String>;

/// The most conditionals that may be open at once, and the most branches that one may have.
const MAX_CONDITIONS: usize = 64;

/// Gives each conditional directive its kind, and removes or reports the other directives.
pub(super) fn read(tokens: &mut Vec<Token>, has_imports: bool, report: &mut Report) -> Defines {
    let defines = take_defines(tokens, has_imports, report);
    let mut is_understood = true;
    for token in tokens.iter_mut().filter(|token| token.kind == Kind::Directive) {
        let words = directive_words(&token.text);
        match first_word(&words) {
            "import" | "define" => {}
            "define_import_path" => token.blank(),
            keyword => match conditional(&words, &defines) {
                Some((kind, ignored)) => {
                    token.kind = kind;
                    if !ignored.trim_matches([' ', '\t', ';']).is_empty() {
                        report.warning(
                            token.line,
                            format!("Bevy 0.19 ignored `{}`, so it is left out", ignored.trim()),
                            "if it was meant to count, add it to the `@if`",
                        );
                    }
                }
                None => {
                    is_understood &= !(keyword.starts_with("if") || keyword.starts_with("el"));
                    report.error(
                        token.line,
                        format!("`#{words}` is not a directive that Bevy 0.19 accepts"),
                        "rewrite it with `import`, `@if`, `@elif` or `@else`",
                    );
                }
            },
        }
    }
    if !(is_understood && are_paired(tokens, report)) {
        for token in tokens.iter_mut().filter(|token| token.is_conditional()) {
            token.kind = Kind::Directive;
        }
    }
    comment_out_dead_branches(tokens);
    read_function_overrides(tokens, report);
    token::sweep(tokens);
    defines
}

/// naga_oil applies a `#define` to the whole file and its imports, even from a branch not taken.
fn take_defines(tokens: &mut [Token], has_imports: bool, report: &mut Report) -> Defines {
    let mut defines = Defines::new();
    let mut depth = 0usize;
    for token in tokens {
        if ["if", "ifdef", "ifndef"].iter().any(|keyword| token.is_directive(keyword)) {
            depth += 1;
        } else if token.is_directive("endif") {
            depth = depth.saturating_sub(1);
        }
        if !token.is_directive("define") {
            continue;
        }
        let words = directive_words(&token.text);
        let mut words = words.split_whitespace().skip(1);
        let (name, value) = (words.next().unwrap_or_default(), words.next().unwrap_or("true"));
        let is_literal = value.parse::<i64>().is_ok() || value.parse::<bool>().is_ok();
        if has_imports || !is_literal || name.is_empty() {
            report.error(
                token.line,
                format!("WESL has no `#define`, so `{name}` cannot be set here"),
                "remove the line, and set the def in the pipeline's `shader_defs`. If only this \
                 file reads it, a `const` will do",
            );
        } else {
            if depth > 0 {
                report.warning(
                    token.line,
                    format!("Bevy 0.19 set `{name}` whichever branch was taken, and so does this"),
                    "if it was meant for this branch alone, test the branch's own def instead",
                );
            }
            defines.insert(name.to_owned(), value.to_owned());
            token.text.insert_str(0, "// ");
            token.kind = Kind::Removed;
        }
    }
    defines
}

/// The kind of a conditional directive, and the end of its line that naga_oil does not look at.
fn conditional<'a>(words: &'a str, defines: &Defines) -> Option<(Kind, &'a str)> {
    if let Some(rest) = words.strip_prefix("else") {
        if rest.starts_with([' ', '\t']) && first_word(rest).starts_with("if") {
            let (condition, ignored) = condition(rest.trim_start(), defines)?;
            return Some((Kind::ElseIf(condition), ignored));
        }
        Some((Kind::Else, rest))
    } else if words.starts_with("endif") {
        Some((Kind::EndIf, ""))
    } else {
        condition(words, defines).map(|(condition, ignored)| (Kind::If(condition), ignored))
    }
}

fn condition<'a>(words: &'a str, defines: &Defines) -> Option<(Condition, &'a str)> {
    let (keyword, rest) = split_word(words)?;
    let (name, rest) = split_word(rest)?;
    if matches!(keyword, "ifdef" | "ifndef") {
        // `#ifdef 0` is a way to switch lines off, and a number cannot be a flag.
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            return Some((Condition::new("true", keyword == "ifndef"), rest));
        }
        let flag = if defines.contains_key(name) { "true" } else { name };
        return Some((Condition::new(flag, keyword == "ifdef"), rest));
    }
    let rest = rest.trim_start();
    let (operator, rest) = rest.split_at(rest.find(|mark| !"=!<>".contains(mark))?);
    let rest = rest.trim_start();
    let (value, ignored) = rest.split_at(
        rest.find(|letter| letter != '-' && !token::is_name_part(letter)).unwrap_or(rest.len()),
    );
    let condition = comparison(name, operator, value, defines).filter(|_| keyword == "if")?;
    Some((condition, ignored))
}

fn split_word(text: &str) -> Option<(&str, &str)> {
    let word = first_word(text);
    Some((word, text.trim_start().strip_prefix(word)?)).filter(|_| !word.is_empty())
}

fn comparison(name: &str, operator: &str, value: &str, defines: &Defines) -> Option<Condition> {
    let accepts: fn(Ordering) -> bool = match operator {
        "==" => Ordering::is_eq,
        "!=" => Ordering::is_ne,
        "<" => Ordering::is_lt,
        "<=" => Ordering::is_le,
        ">" => Ordering::is_gt,
        ">=" => Ordering::is_ge,
        _ => return None,
    };
    let number = |text: &str| text.parse().or_else(|_| text.parse::<bool>().map(i64::from)).ok();
    let right = number(value)?;
    let holds = |left: i64| accepts(left.cmp(&right));
    if let Some(defined) = defines.get(name) {
        return Some(Condition::new("true", holds(number(defined)?)));
    }
    if value.parse::<bool>().is_ok() {
        return Some(Condition::new(if holds(0) == holds(1) { "true" } else { name }, holds(1)));
    }
    // Bevy 0.20 sets a flag for each of the two comparisons that its own shaders make.
    if name == "AVAILABLE_STORAGE_BUFFER_BINDINGS"
        && !matches!(operator, "==" | "!=")
        && let Some(least) = [3, 6].into_iter().find(|&least| holds(least - 1) != holds(least))
    {
        return Some(Condition::new(format!("{name}__GE_{least}"), holds(least)));
    }
    Some(Condition::new(format!("constants::{name} {operator} {right}"), true))
}

/// Whether each `#if` has its `#endif`, with at most one plain `#else`, which comes last.
fn are_paired(tokens: &[Token], report: &mut Report) -> bool {
    let fault = || {
        // Each open conditional has its line, its number of branches, and whether it had `#else`.
        let mut open = Vec::new();
        for token in tokens.iter().filter(|token| token.is_conditional()) {
            match (&token.kind, open.last_mut()) {
                (Kind::If(_), _) => open.push((token.line, 1, false)),
                (Kind::EndIf, Some(_)) => drop(open.pop()),
                (kind, Some((_, branches, has_else @ false))) => {
                    *branches += 1;
                    *has_else = *kind == Kind::Else;
                }
                _ => return Some((token.line, "this directive has no `#if` to belong to")),
            }
            if open.len().max(open.last().map_or(0, |last| last.1)) > MAX_CONDITIONS {
                return Some((token.line, "this conditional is too deep or has too many branches"));
            }
        }
        open.pop().map(|(line, ..)| (line, "this conditional has no `#endif`"))
    };
    let Some((line, message)) = fault() else {
        return true;
    };
    report.error(line, message, "correct it first: none of this file's conditionals is converted");
    false
}

/// WESL parses every branch, but one that could never be taken may hold anything.
fn comment_out_dead_branches(tokens: &mut [Token]) {
    let mut guards = Guards::default();
    // The first token of the dead branch that is being passed, and that branch's depth.
    let mut dead: Option<(usize, usize)> = None;
    for at in 0..tokens.len() {
        if let Some((start, depth)) = dead
            && guards.depth() == depth
            && tokens[at].is_branch_end()
        {
            dead = None;
            if start < at {
                tokens[start].text.insert_str(0, "/* ");
                tokens[at - 1].after.push_str(" */");
                tokens[start..at].iter_mut().for_each(|token| token.kind = Kind::Removed);
            }
        }
        tokens[at].update(&mut guards);
        if dead.is_none() && guards.never_hold() {
            dead = Some((at + 1, guards.depth()));
        }
    }
}

fn read_function_overrides(tokens: &mut [Token], report: &mut Report) {
    const HELP: &str = "choose between the functions with `@if` and a shader def";
    for at in 1..tokens.len() {
        let [modifier, keyword] = &mut tokens[at - 1..=at] else { continue };
        if keyword.is("fn") && modifier.is("virtual") {
            let message = "WESL has no `virtual fn`, so nothing can override this function now";
            report.warning(modifier.line, message, format!("if something did, {HELP}"));
            (modifier.kind, modifier.text) = (Kind::Removed, String::new());
            keyword.before = keyword.before.trim_start_matches(' ').to_owned();
        } else if keyword.is("fn") && modifier.is("override") {
            report.error(modifier.line, "WESL has no `override fn`", HELP);
        }
    }
}
