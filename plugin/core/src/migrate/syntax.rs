//! Parses as much of WGSL as it takes to see where each conditional stands.
//!
//! WESL's `@if` goes on whole items of a [`List`]. A conditional that cuts through an item is a
//! [`Split`], and the parser says which tokens must be repeated to get rid of it.

use std::ops::Range;

use super::{
    condition::Guards,
    token::{Kind, Token},
};

/// The most blocks and conditionals that may be open at once.
const MAX_DEPTH: usize = 128;

/// How many items before a split one may belong with it, as an `if` does with its `else`.
const MAX_LOOK_BACK: usize = 4;

/// A sequence whose items can be conditional.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    Declarations,
    Statements,
    Cases,
    /// A struct's members, or a function's parameters.
    Fields,
}

/// A conditional whose branches hold whole items.
pub(super) struct Group {
    pub list: List,
    /// Its directives, from the `#if` to the `#endif`.
    pub directives: Vec<usize>,
    /// Whether a branch declares a name that the statements behind the `#endif` can see.
    pub declares: bool,
}

/// The conditionals of a file in which none is a split.
#[derive(Default)]
pub(super) struct Layout {
    pub groups: Vec<Group>,
    /// The first token of each conditional field or case, and the attribute that it needs.
    pub attributes: Vec<(usize, String)>,
    /// The last token of each conditional field that has no comma.
    pub missing_commas: Vec<usize>,
}

/// Whole items of a list, and the test of a conditional that cuts through them.
pub(super) struct Split {
    pub list: List,
    pub tokens: Range<usize>,
    pub test: String,
    pub line: usize,
}

/// Why there is no layout.
pub(super) enum Stop {
    Split(Split),
    /// The `#if` at this token cuts through something, and no list has yet been found to hold it.
    Cut(usize),
    /// The code at this token is not WGSL.
    Invalid(usize),
}

/// Parses tokens that make up a list, and whose last is the end of the file.
pub(super) fn parse(tokens: &[Token], list: List) -> Result<Layout, Stop> {
    let mut parser =
        Parser { tokens, at: 0, depth: 0, open: Vec::new(), layout: Layout::default() };
    parser.items(list, &mut Guards::default())?;
    if parser.token().kind == Kind::End { Ok(parser.layout) } else { Err(parser.stuck()) }
}

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    depth: usize,
    /// The `#if` of each conditional around the current token.
    open: Vec<usize>,
    layout: Layout,
}

fn is_closing(token: &Token) -> bool {
    token.is("}") || token.is(")") || token.kind == Kind::End
}

/// Whether the tokens start with a statement that can only come last, and so not in a block.
fn is_loop_end(tokens: &[Token]) -> bool {
    matches!(tokens, [first, second, ..] if first.is("continuing") || first.is("break") && second.is("if"))
}

impl<'a> Parser<'a> {
    fn token(&self) -> &'a Token {
        &self.tokens[self.at]
    }

    /// Blames the current token on the conditional that starts there or that is around it.
    fn stuck(&self) -> Stop {
        match (&self.token().kind, self.open.last()) {
            (Kind::If(_), _) => Stop::Cut(self.at),
            (_, Some(&conditional)) => Stop::Cut(conditional),
            _ => Stop::Invalid(self.at),
        }
    }

    /// Parses items up to the end of the list or of a branch, and says if one declares a name.
    fn items(&mut self, list: List, guards: &mut Guards) -> Result<bool, Stop> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Stop::Invalid(self.at));
        }
        let (mut starts, mut declares) = (Vec::new(), false);
        while !is_closing(self.token()) && !self.token().is_branch_end() {
            starts.push(self.at);
            let result = match self.token().kind {
                Kind::If(_) => self.group(list, guards),
                _ => self.item(list, guards),
            };
            declares |= result.map_err(|stop| match stop {
                Stop::Cut(cut) => {
                    let mut starts = starts.iter().rev().take(MAX_LOOK_BACK);
                    let split = starts.find_map(|&start| split(self.tokens, list, start, cut));
                    split.map_or(stop, Stop::Split)
                }
                _ => stop,
            })?;
        }
        self.depth -= 1;
        Ok(declares)
    }

    fn group(&mut self, list: List, guards: &mut Guards) -> Result<bool, Stop> {
        let mut group = Group { list, directives: Vec::new(), declares: false };
        self.open.push(self.at);
        loop {
            let directive = self.token();
            if !directive.is_conditional() {
                return Err(self.stuck());
            }
            directive.update(guards);
            group.directives.push(self.at);
            self.at += 1;
            if directive.kind == Kind::EndIf {
                break;
            }
            group.declares |= self.items(list, guards)?;
        }
        self.open.pop();
        if self.token().is("else") || self.token().is(",") {
            return Err(Stop::Cut(group.directives[0]));
        }
        let declares = group.declares;
        self.layout.groups.push(group);
        Ok(declares)
    }

    fn item(&mut self, list: List, guards: &Guards) -> Result<bool, Stop> {
        let (first, is_conditional) = (self.token(), guards.depth() > 0);
        if matches!(first.kind, Kind::Verbatim | Kind::Directive) {
            self.at += 1;
            return Ok(true);
        }
        if first.is("else")
            || first.is(",")
            || is_conditional && is_loop_end(&self.tokens[self.at..])
        {
            return Err(self.stuck());
        }
        if is_conditional && matches!(list, List::Fields | List::Cases) {
            self.layout.attributes.push((self.at, guards.attribute()));
        }
        if list == List::Fields {
            self.field(is_conditional)?
        } else {
            self.statement()?
        }
        Ok(["let", "var", "const"].iter().any(|keyword| first.is(keyword)))
    }

    fn field(&mut self, is_conditional: bool) -> Result<(), Stop> {
        let mut brackets = Brackets::default();
        loop {
            let token = self.token();
            if brackets.are_closed() && token.is(",") {
                self.at += 1;
                return Ok(());
            }
            if brackets.are_closed() && self.is_at_list_end() {
                self.layout.missing_commas.extend(is_conditional.then(|| self.at - 1));
                return Ok(());
            }
            if token.is_conditional() || token.kind == Kind::End || !brackets.pass(token, true) {
                return Err(self.stuck());
            }
            self.at += 1;
        }
    }

    /// Whether only the other branches of open conditionals come before the closing bracket.
    fn is_at_list_end(&self) -> bool {
        let mut skipped = 0;
        for token in &self.tokens[self.at..] {
            match token.kind {
                Kind::ElseIf(_) | Kind::Else if skipped == 0 => skipped = 1,
                Kind::EndIf => skipped = usize::saturating_sub(skipped, 1),
                Kind::If(_) if skipped > 0 => skipped += 1,
                _ if skipped > 0 => {}
                _ => return is_closing(token),
            }
        }
        false
    }

    /// Parses a declaration, a statement or a case.
    fn statement(&mut self) -> Result<(), Stop> {
        let (mut brackets, mut body) = (Brackets::default(), List::Statements);
        loop {
            let token = self.token();
            if token.is("struct") {
                body = List::Fields;
            } else if token.is("switch") {
                body = List::Cases;
            }
            if token.is("{") {
                self.nested(body, "}")?;
                if !self.token().is("else") {
                    return Ok(());
                }
            } else if token.is("(") && self.at >= 2 && self.tokens[self.at - 2].is("fn") {
                self.nested(List::Fields, ")")?;
            } else if token.is_conditional()
                || token.kind == Kind::End
                || !brackets.pass(token, false)
            {
                return Err(self.stuck());
            } else {
                self.at += 1;
                if token.is(";") && brackets.are_closed() {
                    return Ok(());
                }
            }
        }
    }

    /// Parses a list from its opening bracket to its closing one.
    fn nested(&mut self, list: List, closing: &str) -> Result<(), Stop> {
        self.at += 1;
        self.items(list, &mut Guards::default())?;
        if !self.token().is(closing) {
            return Err(self.stuck());
        }
        self.at += 1;
        Ok(())
    }
}

/// Counts the brackets that are open.
#[derive(Default)]
struct Brackets {
    round_and_curly: usize,
    angle: usize,
}

impl Brackets {
    fn are_closed(&self) -> bool {
        self.round_and_curly == 0 && self.angle == 0
    }

    /// Moves past a token, unless it closes what is not open. Only in a field is `<` a bracket.
    fn pass(&mut self, token: &Token, is_field: bool) -> bool {
        let has_angles = is_field && self.round_and_curly == 0;
        match token.text.as_str() {
            "(" | "{" => self.round_and_curly += 1,
            ")" | "}" if self.round_and_curly == 0 => return false,
            ")" | "}" => self.round_and_curly -= 1,
            "<" if has_angles => self.angle += 1,
            ">" if has_angles => self.angle = self.angle.saturating_sub(1),
            _ => {}
        }
        true
    }
}

/// The fewest tokens from `start` on that hold the conditional at `cut`, and are whole items
/// whichever way its test goes.
fn split(tokens: &[Token], list: List, start: usize, cut: usize) -> Option<Split> {
    let Kind::If(condition) = &tokens[cut].kind else {
        return None;
    };
    // The other tests are tried all false and all true. Parsing the result again checks the rest.
    let ends = [(false, false), (false, true), (true, false), (true, true)].map(|(own, others)| {
        item_ends(tokens, list, start, |test| if test == condition.test { own } else { others })
    });
    let is_shared = |end: &usize| ends.iter().all(|ends| ends.binary_search(end).is_ok());
    let end = ends[0].iter().copied().find(|end| (start..*end).contains(&cut) && is_shared(end))?;
    Some(Split { list, tokens: start..end, test: condition.test.clone(), line: tokens[cut].line })
}

/// The places outside all conditionals at which the tokens from `start` on have been whole items.
fn item_ends(
    tokens: &[Token],
    list: List,
    start: usize,
    result: impl Fn(&str) -> bool,
) -> Vec<usize> {
    let (mut guards, mut brackets, mut ends) = (Guards::default(), Brackets::default(), Vec::new());
    let (mut is_whole, mut last_code) = (true, None);
    for (at, token) in tokens.iter().enumerate().skip(start) {
        let is_last_field = list == List::Fields && is_closing(token) && brackets.are_closed();
        if guards.depth() == 0 && (is_whole || is_last_field) {
            ends.push(at);
        }
        if guards.depth() == 0 && token.is_branch_end() {
            break;
        }
        token.update(&mut guards);
        if token.is_conditional() || !guards.hold(&result) {
            continue;
        }
        if brackets.are_closed() && (token.is("else") || token.is(",")) {
            let Some(last_code) = last_code else {
                return Vec::new();
            };
            ends.retain(|&end| end <= last_code);
        }
        if brackets.are_closed() && is_loop_end(&tokens[at..])
            || !brackets.pass(token, list == List::Fields)
        {
            break;
        }
        let ends_item =
            if list == List::Fields { token.is(",") } else { token.is(";") || token.is("}") };
        is_whole = brackets.are_closed() && (ends_item || token.kind != Kind::Code);
        last_code = Some(at);
    }
    ends
}
