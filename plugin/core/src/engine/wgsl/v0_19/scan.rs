//! What can be told from WGSL text without parsing it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use naga_oil::compose::{comment_strip_iter::CommentReplaceExt, get_preprocessor_data};
use regex::Regex;

use crate::{
    defs::Defs,
    engine::wgsl::{DefUse, Imports},
    source::SourceFile,
};

/// A `#`, any conditional, the word that follows, and what that is compared with:
/// `#else ifdef NAME`, `#if NAME >= 3`, `#{NAME}`, `#import`.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"#[ \t]*(?:(?:else[ \t]+)?(ifdef|ifndef|if)[ \t]+|\{)?([0-9A-Za-z_[^\x00-\x7f]]+)",
        r"(?:[ \t]*([=!<>]+)[ \t]*([0-9]+))?"
    ))
    .unwrap()
});

pub(crate) fn without_comments(text: &str) -> String {
    text.lines().replace_comments().collect::<Vec<_>>().join("\n")
}

/// The name given by `#define_import_path`.
pub(crate) fn module_name(SourceFile { text, .. }: &SourceFile) -> Option<String> {
    text.contains("define_import_path").then(|| get_preprocessor_data(text).0)?
}

/// The modules that a file uses. A path keeps its quotes.
pub(super) fn imported_names(text: &str) -> Vec<String> {
    let (_, imports, _) = get_preprocessor_data(text);
    imports.into_iter().map(|import| import.import).collect()
}

/// Every place where a file tests or substitutes a def.
pub(crate) fn mentions(text: &str) -> impl Iterator<Item = DefUse<'_>> {
    let mentions = DIRECTIVE.captures_iter(text).map(|found| {
        let [conditional, name, operator, number] =
            [1, 2, 3, 4].map(|group| found.get(group).map_or("", |part| part.as_str()));
        let steps = match (conditional, operator, number.parse::<u32>()) {
            ("ifdef" | "ifndef", ..) => Some(Vec::new()),
            ("if", ">=" | "<", Ok(number)) => Some(vec![number]),
            ("if", ">" | "<=", Ok(number)) => Some(vec![number.saturating_add(1)]),
            ("if", "==" | "!=", Ok(number)) => Some(vec![number, number.saturating_add(1)]),
            _ => None,
        };
        DefUse {
            name: name.into(),
            needs_value: !matches!(conditional, "ifdef" | "ifndef"),
            is_compared: conditional == "if",
            steps,
        }
    });
    mentions.filter(|mention| {
        !["import", "define", "define_import_path", "else", "endif"].contains(&&*mention.name)
    })
}

/// The defs that a shader's files mention, and the steps of those that they only compare.
pub(crate) fn def_uses(imports: &Imports) -> (BTreeSet<String>, BTreeMap<String, BTreeSet<u32>>) {
    let mut all = BTreeMap::<_, Option<BTreeSet<u32>>>::new();
    for DefUse { name, steps, .. } in imports.files().flat_map(|file| mentions(&file.text)) {
        match (all.entry(name).or_insert(Some(BTreeSet::new())), steps) {
            (Some(known), Some(steps)) => known.extend(steps),
            (known, _) => *known = None,
        }
    }
    let compared = all.iter().filter_map(|(name, steps)| {
        Some((name.to_string(), steps.clone().filter(|steps| !steps.is_empty())?))
    });
    (all.keys().map(ToString::to_string).collect(), compared.collect())
}

/// The defs that a shader sets for itself with `#define`.
pub(crate) fn defined_names(text: &str) -> BTreeSet<String> {
    get_preprocessor_data(text).2.into_keys().collect()
}

/// Whether the shader's meaning depends on a pipeline's defs, or on the modules that a game has.
pub(crate) fn needs_pipeline(imports: &Imports, own_defs: &Defs) -> bool {
    let tests_an_open_def = || {
        let defined = defined_names(&imports.root.text);
        let is_open = |mention: DefUse<'_>| {
            !own_defs.contains_key(&*mention.name) && !defined.contains(&*mention.name)
        };
        imports.files().any(|file| mentions(&without_comments(&file.text)).any(is_open))
    };
    !imports.unknown.is_empty()
        || imports.modules.iter().any(|module| !module.name.starts_with('"'))
        || tests_an_open_def()
}
