//! Turns naga_oil's errors into diagnostics on the author's own text.

use std::sync::LazyLock;

use naga_oil::compose::{Composer, ComposerError, ComposerErrorInner as Inner};
use regex::{Captures, Regex};

use crate::{
    Code, Diagnostic, Span,
    engine::wgsl::{Imports, parse_message, validation_message},
    source::SourceFile,
};

/// naga_oil keeps a module's number in a span's bits above these.
const OFFSET_BITS: u32 = 21;

/// An imported item as naga_oil renames it.
static MANGLED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\w+?)X_naga_oil_mod_X[A-Z0-9]*X").unwrap());

/// Takes naga_oil's suffix off every imported name in a text.
pub(crate) fn unmangle(text: &str) -> String {
    MANGLED.replace_all(text, |found: &Captures<'_>| found[1].to_owned()).into_owned()
}

pub(super) fn explain(error: &ComposerError, composer: &Composer, imports: &Imports) -> Diagnostic {
    let path = error.source.path(composer);
    let file = imports.files().find(|file| file.path == *path).unwrap_or(&imports.root);
    let in_processed = |span: Option<naga::Span>| {
        let offset = span?.to_range()?.start & ((1 << OFFSET_BITS) - 1);
        locate(file, &error.source.source(composer), offset.checked_sub(error.source.offset())?)
    };
    let plain = |span| (Code::Source, error.inner.to_string(), span);
    let (code, message, span) = match &error.inner {
        Inner::WgslParseError(parse) => {
            let (message, span) = parse_message(parse);
            (Code::Source, message, in_processed(span))
        }
        Inner::ShaderValidationError(invalid) | Inner::HeaderValidationError(invalid) => {
            let (message, span) = validation_message(invalid);
            (Code::Source, message, in_processed(span))
        }
        Inner::InvalidIdentifier { at, .. } => plain(in_processed(Some(*at))),
        Inner::ImportParseError(_, pos)
        | Inner::ImportNotFound(_, pos)
        | Inner::NotEnoughEndIfs(pos)
        | Inner::TooManyEndIfs(pos)
        | Inner::ElseWithoutCondition(pos)
        | Inner::DefineInModule(pos)
        | Inner::UnknownShaderDef { pos, .. }
        | Inner::UnknownShaderDefOperator { pos, .. }
        | Inner::InvalidShaderDefComparisonValue { pos, .. }
        | Inner::InvalidShaderDefDefinitionValue { pos, .. }
        | Inner::OverrideNotVirtual { pos, .. } => plain(file.span_of_offset(*pos)),
        Inner::WgslBackError(_) => return Diagnostic::internal(path, &error.inner),
        _ => plain(None),
    };
    Diagnostic::error(code, &file.path, unmangle(&message)).at(span)
}

/// The place in a file of an offset in its preprocessed text, which has the same lines.
fn locate(file: &SourceFile, processed: &str, offset: usize) -> Option<Span> {
    let (before, after) = processed.split_at(processed.floor_char_boundary(offset));
    let start = unmangle(before.rsplit('\n').next()?);
    let line = start.clone() + &unmangle(after.split('\n').next()?);
    file.span_like(before.matches('\n').count() + 1, &line, start.len())
}
