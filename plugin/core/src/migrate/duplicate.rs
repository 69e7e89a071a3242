//! Repeats a construct that a conditional cuts through, once for each result of its test.

use super::{
    condition::Condition,
    syntax::{self, Split, Stop},
    token::{self, Kind, Token},
};

/// The most copies that one construct may have. Each independent test doubles their number.
pub(super) const MAX_COPIES: usize = 32;

/// The tokens of a split, repeated until each conditional in them holds whole items.
pub(super) fn expand(tokens: &[Token], split: &Split) -> Option<Vec<Token>> {
    let mut copies = branch_on(&tokens[split.tokens.clone()], &split.test);
    copies.push(Token::new(Kind::End, "", "", split.line));
    for _ in 1..MAX_COPIES {
        match syntax::parse(&copies, split.list) {
            Ok(_) => {
                copies.pop();
                return Some(copies);
            }
            Err(Stop::Split(inner)) => {
                let repeated = branch_on(&copies[inner.tokens.clone()], &inner.test);
                copies.splice(inner.tokens, repeated);
            }
            Err(_) => break,
        }
    }
    None
}

/// A conditional with one copy of the tokens for when a test is true, and one for when it is false.
fn branch_on(tokens: &[Token], test: &str) -> Vec<Token> {
    let first_code = tokens.iter().find(|token| !token.is_conditional()).unwrap_or(&tokens[0]);
    let indent = first_code.before.rsplit('\n').next().filter(|text| text.trim().is_empty());
    let new_line = format!("\n{}", indent.unwrap_or_default());
    let first_test = tokens
        .iter()
        .find(|token| matches!(&token.kind, Kind::If(condition) if condition.test == test));
    let line = first_test.unwrap_or(&tokens[0]).line;

    // The comments above the construct are written once, above the conditional.
    let mut tokens = tokens.to_vec();
    let mut above = std::mem::replace(&mut tokens[0].before, new_line.clone());
    if tokens[0].is_conditional() && above.ends_with('\n') {
        above += &new_line[1..];
    }
    let mut result = vec![Token::new(Kind::If(Condition::new(test, true)), above, "", line)];
    result.extend(assuming(&tokens, test, true));
    result.push(Token::new(Kind::Else, &new_line, "", line));
    result.extend(assuming(&tokens, test, false));
    result.push(Token::new(Kind::EndIf, &new_line, "", line));
    token::sweep(&mut result);
    result
}

/// What has become of a conditional, now that the result of one test is known.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// Whether one of its directives stays, so that its `#endif` must stay too.
    is_written: bool,
    /// Whether a branch was certain, so that no later one can be taken.
    is_settled: bool,
    /// Whether the current branch can be taken.
    is_live: bool,
}

/// The tokens without the directives and branches that a test's result decides.
fn assuming(tokens: &[Token], test: &str, result: bool) -> Vec<Token> {
    let (mut kept, mut open) = (Vec::new(), Vec::<Progress>::new());
    for token in tokens {
        let was_live = open.last().is_none_or(|innermost| innermost.is_live);
        let mut token = token.clone();
        if matches!(token.kind, Kind::If(_)) {
            open.push(Progress { is_settled: !was_live, ..Progress::default() });
        }
        let stays = match (token.kind.clone(), open.last_mut()) {
            (Kind::EndIf, _) => open.pop().is_some_and(|closed| closed.is_written),
            (Kind::If(condition) | Kind::ElseIf(condition), Some(progress))
                if condition.test != test =>
            {
                progress.is_live = !progress.is_settled;
                token.kind =
                    if progress.is_written { Kind::ElseIf(condition) } else { Kind::If(condition) };
                progress.is_written |= progress.is_live;
                progress.is_live
            }
            (kind, Some(progress)) if token.is_conditional() => {
                let holds = match kind {
                    Kind::If(condition) | Kind::ElseIf(condition) => condition.expected == result,
                    _ => true,
                };
                progress.is_live = holds && !progress.is_settled;
                progress.is_settled |= holds;
                token.kind = Kind::Else;
                progress.is_live && progress.is_written
            }
            _ => was_live,
        };
        if stays {
            kept.push(token);
        } else if was_live {
            token.delete();
            kept.push(token);
        }
    }
    kept
}
