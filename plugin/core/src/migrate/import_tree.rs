//! Parses one `#import`, and writes it again with other paths in the same layout.

use std::ops::Range;

use super::{
    resolve::split_last,
    token::{Kind, Token, without_comments, word_length},
};

/// The most braces that may be open in one import.
const MAX_DEPTH: usize = 16;

/// One name that an import brings in.
pub(super) struct Leaf {
    /// The whole path, with the prefixes of the braces around it.
    pub path: String,
    pub alias: Option<String>,
    pub line: usize,
    /// Where the last part of the path and the alias are written.
    span: Range<usize>,
    /// The innermost list around it.
    list: Option<usize>,
}

impl Leaf {
    /// The name by which the file refers to it.
    pub fn name(&self) -> &str {
        let last = split_last(&self.path).map_or(&*self.path, |(_, last)| last);
        self.alias.as_deref().unwrap_or(last)
    }
}

/// What a leaf becomes.
#[derive(Clone)]
pub(super) struct NewLeaf {
    pub path: String,
    /// The name that it must have in the file.
    pub name: String,
}

impl NewLeaf {
    /// The leaf as it is written inside braces that supply the first parts of its path.
    pub fn written(&self, supplied: usize) -> String {
        let parts: Vec<_> = self.path.split("::").skip(supplied).collect();
        let alias = if parts.last() == Some(&&*self.name) { "" } else { &self.name };
        format!("{}{}{alias}", parts.join("::"), if alias.is_empty() { "" } else { " as " })
    }
}

/// A prefix with a list in braces.
struct List {
    prefix: String,
    /// Where the prefix and the opening brace are written.
    opening: Range<usize>,
    closing: usize,
    leaves: Range<usize>,
    parent: Option<usize>,
}

/// One `#import`.
pub(super) struct ImportTree {
    pub leaves: Vec<Leaf>,
    lists: Vec<List>,
    /// Where the text behind `#import` starts.
    start: usize,
}

impl ImportTree {
    pub fn parse(token: &Token) -> Option<Self> {
        let code = without_comments(&token.text);
        let code = code.trim_end_matches(';');
        let start = code.find("import")? + "import".len();
        let mut tree = Self { leaves: Vec::new(), lists: Vec::new(), start };
        let (mut at, mut line, mut open) = (start, token.line, Vec::<usize>::new());
        // The deprecated `#import module a, b` has a prefix and no braces.
        let mut outer_prefix = String::new();
        let word_at = |from: usize| {
            let start = code.len() - code[from..].trim_start().len();
            start..start + word_length(&code[start..])
        };
        loop {
            let word = word_at(at);
            line += code[at..word.start].matches('\n').count();
            let list = open.last().copied();
            let prefix = list.map_or(&outer_prefix, |list| &tree.lists[list].prefix);
            let path = format!("{prefix}{}", &code[word.clone()]);
            let next = word_at(word.end);
            if word.is_empty() {
                match code[word.start..].chars().next() {
                    None if open.is_empty() && !tree.leaves.is_empty() => return Some(tree),
                    Some(',') => {}
                    Some('}') => {
                        let list = &mut tree.lists[open.pop()?];
                        (list.closing, list.leaves.end) = (word.start, tree.leaves.len());
                    }
                    _ => return None,
                }
                at = word.start + 1;
            } else if path.ends_with("::") {
                if !code[next.start..].starts_with('{') || open.len() == MAX_DEPTH {
                    return None;
                }
                at = next.start + 1;
                open.push(tree.lists.len());
                let (opening, leaves) = (word.start..at, tree.leaves.len()..0);
                tree.lists.push(List { prefix: path, opening, closing: 0, leaves, parent: list });
            } else if next.is_empty() || &code[next.clone()] == "as" {
                let alias = Some(word_at(next.end)).filter(|_| !next.is_empty());
                if alias.as_ref().is_some_and(Range::is_empty) {
                    return None;
                }
                at = alias.as_ref().map_or(word.end, |alias| alias.end);
                let alias = alias.map(|alias| code[alias].to_owned());
                tree.leaves.push(Leaf { path, alias, line, span: word.start..at, list });
            } else if list.is_none() && outer_prefix.is_empty() {
                (outer_prefix, at) = (format!("{path}::"), word.end);
            } else {
                return None;
            }
        }
    }

    /// The WESL statements for the new leaves. A leaf that is `None` is left out.
    pub fn write(&self, token: &Token, new: &[Option<NewLeaf>]) -> Vec<Token> {
        let mut statements = match self.in_same_layout(&token.text, new) {
            Some(text) => vec![Token::new(Kind::Import, "", text, token.line)],
            None => self.one_by_one(&token.text, new),
        };
        statements[0].before.insert_str(0, &token.before);
        if let Some(last) = statements.last_mut() {
            last.after.push_str(&token.after);
        }
        statements
    }

    /// One statement with the braces that the import had, if the new paths allow it.
    fn in_same_layout(&self, text: &str, new: &[Option<NewLeaf>]) -> Option<String> {
        let new = new.iter().map(Option::as_ref).collect::<Option<Vec<_>>>()?;
        let outermost = self.lists.iter().filter(|list| list.parent.is_none()).count()
            + self.leaves.iter().filter(|leaf| leaf.list.is_none()).count();
        let first = self.lists.first().map_or(self.leaves[0].span.start, |list| list.opening.start);
        if outermost != 1 || !text[self.start..first].trim().is_empty() {
            return None;
        }
        let prefixes = self.lists.iter().map(|list| common_prefix(&new[list.leaves.clone()]));
        let prefixes = prefixes.collect::<Option<Vec<_>>>()?;
        let supplied = |list: Option<usize>| list.map_or(0, |list| prefixes[list].len());

        let mut edits = vec![(0..self.start, "import".to_owned())];
        for (list, prefix) in self.lists.iter().zip(&prefixes) {
            let own = &prefix[supplied(list.parent)..];
            if own.is_empty() {
                // Inner braces need a prefix, and `package` cannot stand inside braces.
                let has_asset = new.iter().any(|leaf| leaf.path.starts_with("package::"));
                if list.parent.is_some() || has_asset {
                    return None;
                }
            }
            let own: String = own.iter().flat_map(|part| [part, "::"]).collect();
            edits.push((list.opening.clone(), own + "{"));
        }
        for (leaf, new) in self.leaves.iter().zip(&new) {
            edits.push((leaf.span.clone(), new.written(supplied(leaf.list))));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let end = self.lists.first().map_or(self.leaves[0].span.end, |list| list.closing + 1);
        let (mut statement, mut copied) = (String::new(), 0);
        for (span, replacement) in edits {
            statement.extend([&text[copied..span.start], &replacement]);
            copied = span.end;
        }
        Some(statement + &text[copied..end] + ";")
    }

    /// A statement for each leaf, on the line that the leaf had.
    fn one_by_one(&self, text: &str, new: &[Option<NewLeaf>]) -> Vec<Token> {
        let (mut statements, mut copied) = (Vec::new(), 0);
        for (leaf, new) in self.leaves.iter().zip(new) {
            let Some(new) = new else { continue };
            let mut before = comments_and_line_ends(&text[copied..leaf.span.start]);
            if !(before.ends_with('\n') || before.is_empty() && statements.is_empty()) {
                before.push(' ');
            }
            let statement = format!("import {};", new.written(0));
            statements.push(Token::new(Kind::Import, before, statement, leaf.line));
            copied = leaf.span.end;
        }
        let rest = comments_and_line_ends(&text[copied..]);
        if !rest.is_empty() || statements.is_empty() {
            statements.push(Token::new(Kind::Removed, rest, "", self.leaves[0].line));
        }
        statements
    }
}

/// The parts that some paths all start with, short of the last part of any. Empty braces have none.
fn common_prefix<'a>(leaves: &[&'a NewLeaf]) -> Option<Vec<&'a str>> {
    let modules = leaves.iter().map(|leaf| {
        let mut parts: Vec<_> = leaf.path.split("::").collect();
        parts.pop();
        parts
    });
    modules.reduce(|common, parts| {
        common.into_iter().zip(parts).take_while(|(a, b)| a == b).map(|(part, _)| part).collect()
    })
}

/// A part of an import without its code.
fn comments_and_line_ends(text: &str) -> String {
    let code = without_comments(text);
    let is_kept = |at: usize| code.as_bytes()[at].is_ascii_whitespace();
    let kept: String = text.char_indices().filter(|&(at, _)| is_kept(at)).map(|(_, c)| c).collect();
    let lines = kept.split('\n').map(|line| match line.trim() {
        "" => String::new(),
        comment => format!(" {comment}"),
    });
    lines.collect::<Vec<_>>().join("\n")
}
