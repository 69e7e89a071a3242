//! Turns `#ifdef`, `#else` and `#endif` into `@if`, `@elif` and `@else`.

use super::{
    condition::Condition,
    duplicate::{self, MAX_COPIES},
    report::Report,
    syntax::{self, Group, Layout, List, Split, Stop},
    token::{self, Kind, Token},
};

/// The most constructs of one file that are repeated. The file is parsed again after each.
const MAX_SPLITS: usize = 256;

/// How many lines a repeated construct may have before the user is told about it.
const QUIET_LINES: usize = 20;

/// Rewrites the conditionals that stand among declarations, and inside them.
pub(super) fn rewrite(tokens: &mut Vec<Token>, report: &mut Report) {
    if !tokens.iter().any(Token::is_conditional) {
        return;
    }
    let original = tokens.clone();
    let layout = match remove_splits(tokens, report) {
        Ok(layout) => layout,
        Err(line) => {
            report.error(
                line,
                "the code here cannot be parsed, so this file's conditionals are not converted",
                "check that its brackets match in every branch",
            );
            *tokens = original;
            return;
        }
    };
    for (at, attribute) in &layout.attributes {
        tokens[*at].text.insert_str(0, attribute);
    }
    for &at in &layout.missing_commas {
        tokens[at].text.push(',');
    }
    for group in &layout.groups {
        write_group(tokens, group, report);
    }
}

/// Repeats each construct that a conditional cuts through. An error is the line that is at fault.
fn remove_splits(tokens: &mut Vec<Token>, report: &mut Report) -> Result<Layout, usize> {
    let mut count = 0;
    loop {
        count += 1;
        let split = match syntax::parse(tokens, List::Declarations) {
            Ok(layout) => return Ok(layout),
            Err(Stop::Split(split)) if count <= MAX_SPLITS => split,
            Err(Stop::Split(split)) => return Err(split.line),
            Err(Stop::Cut(at) | Stop::Invalid(at)) => return Err(tokens[at].line),
        };
        let replacement = replace_split(tokens, &split, report);
        tokens.splice(split.tokens, replacement);
    }
}

fn replace_split(tokens: &[Token], split: &Split, report: &mut Report) -> Vec<Token> {
    let text = token::join(&tokens[split.tokens.clone()]);
    let Some(copies) = duplicate::expand(tokens, split) else {
        report.error(
            split.line,
            format!(
                "this conditional cuts through a construct that cannot be written out in \
                 {MAX_COPIES} copies or fewer"
            ),
            "`@if` goes on whole statements: give each part that varies a `let` of its own",
        );
        return vec![Token::new(Kind::Verbatim, "", text, split.line)];
    };
    if text.trim().lines().count() > QUIET_LINES {
        report.warning(
            split.line,
            "this conditional cuts through a long construct, which is now repeated in each branch",
            "move what the copies share into a function",
        );
    }
    copies
}

fn write_group(tokens: &mut [Token], group: &Group, report: &mut Report) {
    let conditions: Vec<(usize, Condition)> = (group.directives.iter())
        .filter_map(|&at| match &tokens[at].kind {
            Kind::If(condition) | Kind::ElseIf(condition) => {
                Some((tokens[at].line, condition.clone()))
            }
            _ => None,
        })
        .collect();
    // An ordinary `if` can compare numbers, but it would end the scope of a `let` inside it.
    let is_plain_if = group.list == List::Statements
        && !group.declares
        && conditions.iter().all(|(_, condition)| condition.is_comparison());
    if is_plain_if {
        report.warning(
            conditions[0].0,
            "`@if` cannot compare numbers, so this is now an ordinary `if` on a constant",
            "check that every branch compiles with every value of the def",
        );
    }
    // A conditional that held only imports is empty by now.
    let is_empty = group.directives.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    let has_blocks = matches!(group.list, List::Declarations | List::Statements) && !is_empty;
    for &at in &group.directives {
        let token = &mut tokens[at];
        // WESL splices a conditional block into the one around it, so names keep their scope.
        token.text = match (&token.kind, is_plain_if) {
            _ if !has_blocks => {
                token.blank();
                continue;
            }
            (Kind::If(condition), false) => format!("@if({condition}) {{"),
            (Kind::ElseIf(condition), false) => format!("}} @elif({condition}) {{"),
            (Kind::Else, false) => "} @else {".to_owned(),
            (Kind::If(condition), true) => format!("if {condition} {{"),
            (Kind::ElseIf(condition), true) => format!("}} else if {condition} {{"),
            (Kind::Else, true) => "} else {".to_owned(),
            _ => "}".to_owned(),
        };
    }
    if !is_plain_if {
        for (line, condition) in &conditions {
            report.comparison(*line, condition);
        }
    }
}
