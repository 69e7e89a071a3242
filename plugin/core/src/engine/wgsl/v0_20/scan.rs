//! What can be told from WESL text without parsing it. A warm start needs no more than this.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::module_paths::CONSTANTS;
use crate::source::tokens::{Token, is_word, tokens};
#[cfg(feature = "bake")]
use crate::{
    defs::{ANY_CONSTANT, CONSTANT_PREFIX},
    engine::wgsl::DefUse,
};

/// A path to an item or a module, in an import or in the code.
#[derive(Debug, PartialEq)]
pub(super) struct Reference {
    /// The whole path, with an imported name at its start replaced by what that stands for.
    pub segments: Vec<String>,
    /// Where the segment that names the module is written.
    pub module_offset: usize,
    /// Where the last segment is written.
    pub item_offset: usize,
    pub kind: ReferenceKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ReferenceKind {
    /// An import whose name the code uses as an item, or not at all.
    ImportedItem,
    /// An import whose name the code puts in front of `::`.
    ImportedModule,
    /// A path to an item in the code.
    Inline,
}

/// What one file mentions, in all its branches.
#[derive(Debug, Default)]
pub(super) struct Scan {
    pub references: Vec<Reference>,
    /// The names in its `@if` and `@elif` conditions.
    flags: BTreeSet<String>,
    /// The names that it takes from `constants::`.
    constants: BTreeSet<String>,
    pub has_overrides: bool,
    /// Whether it has a `@mesh` or `@task` entry point.
    pub has_mesh_stage: bool,
}

/// One name that an import statement brings in.
struct Import<'a> {
    path: Vec<Token<'a>>,
    name: &'a str,
}

impl Scan {
    pub fn of(text: &str) -> Self {
        let text = without_comments(text);
        let all: Vec<_> = tokens(&text).collect();
        let (mut scan, mut imports, mut paths) = (Self::default(), Vec::new(), Vec::new());
        let mut rest = &all[..];
        while let [first, after @ ..] = rest {
            let next = after.first().map_or("", |token| token.text);
            rest = match (first.text, next) {
                ("import", _) => read_import(after, &mut imports),
                ("@", "if" | "elif") => {
                    let (condition, rest) = after[1..].split_at(parenthesized(&after[1..]));
                    let words = condition.iter().map(|token| token.text);
                    let is_flag = |word: &&str| is_word(word) && !["true", "false"].contains(word);
                    scan.flags.extend(words.filter(is_flag).map(str::to_owned));
                    rest
                }
                (word, "::") if is_word(word) => {
                    let steps = after.chunks_exact(2).take_while(|pair| pair[0].text == "::");
                    let length = 1 + 2 * steps.count();
                    paths.push(rest[..length].iter().step_by(2).copied().collect::<Vec<_>>());
                    &rest[length..]
                }
                (word, _) => {
                    scan.has_overrides |= word == "override";
                    scan.has_mesh_stage |= word == "@" && matches!(next, "mesh" | "task");
                    after
                }
            };
        }
        scan.add_references(&imports, &paths);
        scan
    }

    /// Finds only what plain WGSL can have.
    pub fn of_plain_wgsl(text: &str) -> Self {
        let Self { has_overrides, has_mesh_stage, .. } = Self::of(text);
        Self { has_overrides, has_mesh_stage, ..Self::default() }
    }

    /// The defs that can make a difference to the file.
    pub fn defs(&self) -> impl Iterator<Item = &str> {
        self.flags.iter().chain(&self.constants).map(String::as_str)
    }

    fn add_references(&mut self, imports: &[Import<'_>], paths: &[Vec<Token<'_>>]) {
        let prefixes: HashSet<&str> = paths.iter().map(|path| path[0].text).collect();
        // Branches may import one name from different modules.
        let mut by_name = HashMap::<&str, Vec<&[Token<'_>]>>::new();
        for Import { path, name } in imports {
            by_name.entry(name).or_default().push(path);
            let is_module = prefixes.contains(name);
            let kind =
                if is_module { ReferenceKind::ImportedModule } else { ReferenceKind::ImportedItem };
            self.add(path, kind);
        }
        let mut seen = HashSet::new();
        for path in paths {
            if !seen.insert(path.iter().map(|token| token.text).collect::<Vec<_>>()) {
                continue;
            }
            match by_name.get(path[0].text) {
                Some(starts) => starts.iter().for_each(|start| {
                    self.add(&[start, &path[1..]].concat(), ReferenceKind::Inline)
                }),
                None => self.add(path, ReferenceKind::Inline),
            }
        }
    }

    fn add(&mut self, path: &[Token<'_>], kind: ReferenceKind) {
        match path {
            [package, name] if package.text == CONSTANTS => {
                self.constants.insert(name.text.to_owned());
            }
            [.., parent, last] => self.references.push(Reference {
                segments: path.iter().map(|token| token.text.to_owned()).collect(),
                module_offset: match kind {
                    ReferenceKind::ImportedModule => last.offset,
                    _ => parent.offset,
                },
                item_offset: last.offset,
                kind,
            }),
            _ => {}
        }
    }
}

/// Reads an import statement from the tokens after its keyword, and gives the tokens after it.
fn read_import<'a, 't>(
    mut rest: &'t [Token<'a>],
    imports: &mut Vec<Import<'a>>,
) -> &'t [Token<'a>] {
    // The path so far, and its length at each open brace.
    let (mut path, mut braces, mut name) = (Vec::new(), Vec::new(), None);
    while let [token, after @ ..] = rest {
        match token.text {
            "::" => {}
            "{" => braces.push(path.len()),
            "," | "}" | ";" => {
                imports.extend(name.take().map(|name| Import { path: path.clone(), name }));
                match token.text {
                    ";" => return after,
                    "}" => _ = braces.pop(),
                    _ => {}
                }
                path.truncate(braces.last().copied().unwrap_or(0));
            }
            "as" if let [alias, ..] = after => {
                name = Some(alias.text);
                rest = after;
            }
            word if is_word(word) && path.len() < crate::limits::NESTING => {
                path.push(*token);
                name = Some(word);
            }
            _ => break,
        }
        rest = &rest[1..];
    }
    rest
}

/// The number of tokens up to and with the parenthesis that closes the first.
fn parenthesized(tokens: &[Token<'_>]) -> usize {
    let mut depth = 0usize;
    let is_end = |token: &Token<'_>| {
        match token.text {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0
    };
    tokens.iter().position(is_end).map_or(tokens.len(), |last| last + 1)
}

/// The text with a space for each byte of a comment but the line ends. Block comments nest.
pub(crate) fn without_comments(text: &str) -> String {
    let (mut bytes, mut position) = (text.as_bytes().to_vec(), 0);
    let mut depth = 0usize;
    while position < bytes.len() {
        let blanks = match (&bytes[position..], depth) {
            ([b'/', b'*', ..], _) => {
                depth += 1;
                2
            }
            ([b'*', b'/', ..], 1..) => {
                depth -= 1;
                2
            }
            (line @ [b'/', b'/', ..], 0) => line.iter().take_while(|byte| **byte != b'\n').count(),
            ([b'\n', ..], _) | (_, 0) => 0,
            _ => 1,
        };
        bytes[position..position + blanks].fill(b' ');
        position += blanks.max(1);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Every def that a file tests or takes the value of, and the one that stands for the constants that
/// a pipeline must set.
#[cfg(feature = "bake")]
pub(crate) fn mentions(text: &str) -> impl Iterator<Item = DefUse<'_>> {
    let Scan { flags, constants, .. } = Scan::of(text);
    let mention = |needs_value| {
        move |name: String| DefUse { name: name.into(), needs_value, is_compared: false }
    };
    let overrides =
        has_override_without_default(text).then(|| format!("{CONSTANT_PREFIX}{ANY_CONSTANT}"));
    let with_values = constants.into_iter().chain(overrides);
    flags.into_iter().map(mention(false)).chain(with_values.map(mention(true)))
}

#[cfg(feature = "bake")]
fn has_override_without_default(text: &str) -> bool {
    let words: Vec<_> = tokens(text).map(|token| token.text).collect();
    let mut declarations = words.split(|word| matches!(*word, ";" | "}"));
    declarations.any(|words| words.contains(&"override") && !words.contains(&"="))
}

/// The defs that a shader sets for itself. WESL has no way to do that.
#[cfg(feature = "bake")]
pub(crate) fn defined_names(_: &str) -> BTreeSet<String> {
    BTreeSet::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_path_and_def_is_found() {
        let scan = Scan::of(
            "import a::{b::{C, d as e}, f};
            @if(ONE && !(TWO || false)) import package::g::H; /* import x::y; /* */ z::w */
            import constants::SIZE;
            fn main() { @elif(THREE) let v = e::deep::item(super::k::L, constants::GROUP); }",
        );
        let found: Vec<_> =
            scan.references.iter().map(|found| (found.segments.join("::"), found.kind)).collect();
        let expected = [
            ("a::b::C", ReferenceKind::ImportedItem),
            ("a::b::d", ReferenceKind::ImportedModule),
            ("a::f", ReferenceKind::ImportedItem),
            ("package::g::H", ReferenceKind::ImportedItem),
            ("a::b::d::deep::item", ReferenceKind::Inline),
            ("super::k::L", ReferenceKind::Inline),
        ];
        assert_eq!(found, expected.map(|(path, kind)| (path.to_owned(), kind)));
        assert_eq!(scan.defs().collect::<Vec<_>>(), ["ONE", "THREE", "TWO", "GROUP", "SIZE"]);
        assert!(!scan.has_overrides);
    }

    #[test]
    fn comments_become_spaces_and_keep_every_offset() {
        assert_eq!(
            without_comments("a /* é /* b */\n*/ c // d\ne"),
            "a              \n   c     \ne"
        );
    }
}
