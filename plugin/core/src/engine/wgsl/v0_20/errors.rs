//! Turns the `wesl` crate's errors into diagnostics on the author's own text.

use wesl::{
    error::{CondCompError, Error, ResolveError, UsageError, ValidateError},
    syntax::ModulePath,
};

use super::{
    imports::unknown_module,
    module_paths::{self, CONSTANTS},
    plain,
    scan::without_comments,
};
use crate::{
    Code, Diagnostic, Span,
    diagnostic::nearest,
    engine::wgsl::Imports,
    source::{SourceFile, tokens::tokens},
};

/// The keywords that stand before the name of a declaration. A `var` may have `<...>` between.
const BEFORE_A_NAME: &[&str] = &["fn", "struct", "const", "override", "alias", "var", ">"];

/// The most alternatives that are worth listing in a syntax error.
const MOST_EXPECTED: usize = 6;

/// The offset of a word's first use at or after another offset.
pub(super) fn offset_of_word(file: &SourceFile, word: &str, from: usize) -> Option<usize> {
    let text = without_comments(&file.text);
    let found = tokens(&text).find(|token| token.offset >= from && token.text == word)?;
    Some(found.offset)
}

pub(super) fn span_of_word(file: &SourceFile, word: &str, from: usize) -> Option<Span> {
    file.span_of_offset(offset_of_word(file, word, from)?)
}

/// The names that a file declares in any of its branches, each with its offset.
fn declared_names(file: &SourceFile) -> Vec<(String, usize)> {
    let text = without_comments(&file.text);
    let pairs = tokens(&text).zip(tokens(&text).skip(1));
    let names = pairs.filter(|(before, _)| BEFORE_A_NAME.contains(&before.text));
    names.map(|(_, name)| (name.text.to_owned(), name.offset)).collect()
}

/// Explains an error from parsing or validating one file.
pub(super) fn in_file(error: Error, file: &SourceFile) -> Diagnostic {
    let wesl::error::Diagnostic { error, detail } = error.into();
    let declarations = |name: &str| -> Vec<usize> {
        let all = declared_names(file).into_iter();
        all.filter(|(declared, _)| declared == name).map(|(_, offset)| offset).collect()
    };
    let of_declaration = || declarations(detail.declaration.as_ref()?).first().copied();
    let offset = detail.span.map(|span| span.start).or_else(of_declaration);
    let (message, offset) = match &*error {
        Error::ParseError(parse) => match plain::old_directive(file) {
            Some(error) => return error,
            None => (syntax_message(&parse.error.to_string()), offset),
        },
        // These are naga's words, which the advice and `check` know.
        Error::ValidateError(ValidateError::UndefinedSymbol(name)) => (
            format!("no definition in scope for identifier: `{name}`"),
            offset_of_word(file, name, offset.unwrap_or(0)),
        ),
        Error::ValidateError(ValidateError::Duplicate(name)) => {
            let last = declarations(name).last().copied();
            (error.to_string(), last.or_else(|| offset_of_word(file, name, 0)))
        }
        Error::CondCompError(CondCompError::InvalidExpression(_)) => {
            ("an `@if` can have only defs, `true`, `false`, `!`, `&&` and `||`".to_owned(), offset)
        }
        other => (other.to_string(), offset),
    };
    Diagnostic::error(Code::Source, &file.path, message)
        .at(offset.and_then(|offset| file.span_of_offset(offset)))
}

/// The parser lists every token that could have come next, in the names of its own grammar.
fn syntax_message(message: &str) -> String {
    let Some((found, expected)) = message.split_once(", expected `") else {
        return message.to_owned();
    };
    let found = found.strip_prefix("unexpected token ").unwrap_or("the end of the file");
    let name = |token: &str| match token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(mark) => format!("`{mark}`"),
        None if token.starts_with("Ident") => "a name".to_owned(),
        None => "a value".to_owned(),
    };
    let mut expected: Vec<_> = expected.trim_end_matches('`').split(", ").map(name).collect();
    expected.dedup();
    if expected.len() <= MOST_EXPECTED {
        format!("expected {}, found {found}", expected.join(" or "))
    } else if expected.iter().any(|token| token == "`;`") {
        format!("expected `;` or more of the statement, found {found}")
    } else {
        format!("expected something other than {found}")
    }
}

/// Explains an error from following the names between modules. `loaded` has those that were read.
pub(super) fn of_usage(error: &Error, imports: &Imports, loaded: &[ModulePath]) -> Diagnostic {
    let details = &imports.details;
    let files = || {
        let all = details.paths.iter().zip(imports.files()).zip(&details.scans);
        all.filter(|((path, _), _)| loaded.contains(path))
    };
    // The first file with a path into a module, and the offset of the module's or the item's name.
    let user_of = |module: &ModulePath, item: Option<&str>| {
        files().find_map(|((from, file), scan)| {
            let reference = scan.references.iter().find(|reference| {
                reference.segments.split_last().is_some_and(|(last, parent)| {
                    item.is_none_or(|item| item == last)
                        && module_paths::resolve(from, parent).as_ref() == Some(module)
                })
            })?;
            let offset =
                if item.is_some() { reference.item_offset } else { reference.module_offset };
            Some((file, file.span_of_offset(offset)))
        })
    };
    let in_root = (&imports.root, None);
    match error {
        Error::ResolveError(ResolveError::ModuleNotFound(module, _)) => {
            let name = module.to_string();
            match imports.unknown.iter().find(|(unknown, _)| *unknown == name) {
                Some((_, error)) => error.clone(),
                None => {
                    let (file, span) = user_of(module, None).unwrap_or(in_root);
                    unknown_module(&name, file).at(span)
                }
            }
        }
        Error::UsageError(UsageError::NotFound(module, name))
            if module.to_string() == CONSTANTS =>
        {
            let user = files().find(|(_, scan)| scan.defs().any(|def| def == name));
            let file = user.map_or(&imports.root, |((_, file), _)| file);
            let from = file.text.find(&format!("{CONSTANTS}::{name}")).unwrap_or(0);
            Diagnostic::error(Code::Source, &file.path, format!("no integer def is named `{name}`"))
                .at(span_of_word(file, name, from))
                .with_help("`constants::` has the defs whose value is a number, and `@if` tests the others")
        }
        Error::UsageError(UsageError::NotFound(module, name)) => {
            let (file, span) = user_of(module, Some(name)).unwrap_or(in_root);
            let message = format!("no definition in scope for identifier: `{name}` in `{module}`");
            let error = Diagnostic::error(Code::Source, &file.path, message).at(span);
            let declaring = files().find(|((path, _), _)| *path == module);
            let declared = declaring.map(|((_, file), _)| declared_names(file)).unwrap_or_default();
            let mut declared = declared.iter().map(|(name, _)| name.as_str());
            if declared.clone().any(|declared| declared == name) {
                return error.with_help("it is declared in an `@if` branch that is left out");
            }
            error.suggesting(nearest(name, &mut declared))
        }
        other => Diagnostic::error(Code::Source, &imports.root.path, other.to_string()),
    }
}
