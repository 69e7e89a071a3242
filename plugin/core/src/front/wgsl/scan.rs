//! What can be told from WGSL text without parsing it.

use std::sync::LazyLock;

use naga_oil::compose::{comment_strip_iter::CommentReplaceExt, get_preprocessor_data};
use regex::Regex;

use super::Imports;
use crate::defs::Defs;

static ENTRY_POINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"@\s*(vertex|fragment|compute|task|mesh)\b").unwrap());

/// A `#` and the word that follows, past any conditional: `#else ifdef NAME`, `#{NAME}`, `#import`.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"#[ \t]*(?:(?:else[ \t]+)?(?:ifdef|ifndef|if)[ \t]+|\{)?(\w+)").unwrap()
});

fn without_comments(text: &str) -> String {
    Vec::from_iter(text.lines().replace_comments()).join("\n")
}

/// The name given by `#define_import_path`.
pub(crate) fn module_name(text: &str) -> Option<String> {
    text.contains("define_import_path").then(|| get_preprocessor_data(text).0)?
}

/// The modules that a file uses. A path keeps its quotes.
pub(super) fn imported_names(text: &str) -> Vec<String> {
    let (_, imports, _) = get_preprocessor_data(text);
    imports.into_iter().map(|import| import.import).collect()
}

pub(crate) fn has_entry_point(text: &str) -> bool {
    ENTRY_POINT.is_match(&without_comments(text))
}

/// The defs that a file tests or substitutes.
pub(crate) fn tested_defs(text: &str) -> impl Iterator<Item = &str> {
    DIRECTIVE
        .captures_iter(text)
        .map(|found| found.extract::<1>().1[0])
        .filter(|word| !["import", "define", "define_import_path", "else", "endif"].contains(word))
}

/// Whether the shader's meaning depends on a pipeline's defs, or on the modules that a game has.
pub(crate) fn needs_pipeline(imports: &Imports, own_defs: &Defs) -> bool {
    let (.., defined) = get_preprocessor_data(&imports.root.text);
    let is_open = |name: &str| !own_defs.contains_key(name) && !defined.contains_key(name);
    !imports.unknown.is_empty()
        || imports.modules.iter().any(|module| !module.name.starts_with('"'))
        || imports.files().any(|file| tested_defs(&without_comments(&file.text)).any(is_open))
}
