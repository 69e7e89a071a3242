//! Bevy's dialect of WGSL, which has imports and shader defs: naga_oil's in Bevy 0.19, and WESL in
//! Bevy 0.20. Each has a module of its own here, and the two offer the same functions.

mod constant_sizes;
mod imports;
mod type_sizes;
#[cfg(not(bevy_0_20))]
mod v0_19;
#[cfg(bevy_0_20)]
mod v0_20;

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use regex::Regex;
#[cfg(not(bevy_0_20))]
use v0_19 as dialect;
#[cfg(bevy_0_20)]
use v0_20 as dialect;

use crate::{Code, DefValue, Diagnostic, diagnostic::with_causes};
#[cfg(feature = "unstable")]
pub use dialect::forget_composers;
#[cfg(all(bevy_0_20, feature = "unstable"))]
pub(crate) use dialect::linked_text;
pub(crate) use dialect::{
    absolute_name, check_library, def_uses, gather, module_name, needs_pipeline, scan, spelling,
    unmangle, with_module_defs,
};
pub(crate) use imports::{Imports, PackedModules};

/// The language that has imports and defs.
pub(crate) const DIALECT: crate::Language =
    if cfg!(bevy_0_20) { crate::Language::Wesl } else { crate::Language::Wgsl };

/// A valid WGSL shader with its imports and defs resolved.
pub(crate) struct Composed {
    pub module: naga::Module,
    pub info: ModuleInfo,
    /// The plain WGSL that the module was read from, if there is such a text.
    pub text: Option<Arc<str>>,
}

/// One mention of a def.
#[cfg_attr(
    not(feature = "bake"),
    allow(dead_code, reason = "only `check` asks for all of a mention")
)]
pub(crate) struct DefUse<'a> {
    pub name: Cow<'a, str>,
    /// Whether the file needs a value for the def in order to compile.
    pub needs_value: bool,
    /// Whether the def stands in an `#if`.
    pub is_compared: bool,
    /// The unsigned values from which on this mention has another effect. `None` if each has its own.
    #[cfg(not(bevy_0_20))]
    pub steps: Option<Vec<u32>>,
}

/// The shader as one module, valid on a GPU that has everything.
pub(crate) fn compose(imports: &Imports, defs: &crate::Defs) -> Result<Composed, Diagnostic> {
    dialect::compose(imports, defs).map_err(|error| type_sizes::explain(error, imports))
}

pub(crate) fn has_entry_point(text: &str) -> bool {
    static ENTRY_POINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)@\s*(vertex|fragment|compute|task|mesh)\b").unwrap());

    // Most shaders have one with no comment anywhere near, and stripping comments is slow.
    let is_plain = |found: regex::Match<'_>| {
        let before = &text[..found.start()];
        !before.contains("/*") && !before.rsplit('\n').next().unwrap_or_default().contains("//")
    };
    ENTRY_POINT.find_iter(text).any(is_plain) || ENTRY_POINT.is_match(&scan::without_comments(text))
}

fn validator() -> Validator {
    Validator::new(ValidationFlags::all(), Capabilities::all())
}

/// The words of an error of naga's parser, and where it is.
fn parse_message(error: &naga::front::wgsl::ParseError) -> (String, Option<naga::Span>) {
    let (span, label) = error.labels().next().unzip();
    let message = match label {
        Some(label) if !error.message().contains(label) => format!("{}: {label}", error.message()),
        _ => error.message().to_owned(),
    };
    (message, span)
}

/// The words of an error of naga's validator, and where it is.
fn validation_message(
    error: &naga::WithSpan<naga::valid::ValidationError>,
) -> (String, Option<naga::Span>) {
    /// naga's number for an item, which means nothing to the author.
    static HANDLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?: by)? (?:Some\(\[[0-9]+\]\)|\[[0-9]+\])").unwrap());

    let span = error.spans().last().map(|(span, _)| *span);
    (HANDLE.replace_all(&with_causes(error), "").into_owned(), span)
}

/// The error for a def whose value is text, which neither dialect can use.
fn text_def_error(path: &str, name: &str, value: &DefValue) -> Diagnostic {
    let message = format!("`{name}` is `{value}`, but a WGSL def is a boolean or an integer");
    Diagnostic::error(Code::Settings, path, message)
}
