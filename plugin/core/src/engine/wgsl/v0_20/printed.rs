//! A linked shader as WGSL text, with the way back from that text to its authors' files and names.

use std::{collections::HashMap, fmt::Write, ops::Range, sync::LazyLock};

use regex::{Captures, Regex};
use wesl::{
    pass::Visit,
    syntax::{
        ExpressionNode, GlobalDeclaration, GlobalDeclarationNode, StatementNode, TranslationUnit,
    },
};

use super::{errors, plain, scan::without_comments};
use crate::{
    Code, Diagnostic,
    engine::wgsl::Composed,
    source::{SourceFile, tokens::tokens},
};

/// One declaration in the text.
struct Declaration<'a> {
    /// Where it starts in the text.
    offset: usize,
    /// A constant that stands for a def has no file.
    file: Option<&'a SourceFile>,
    /// Its syntax tree, whose spans are in that file.
    syntax: GlobalDeclarationNode,
}

pub(super) struct Printed<'a> {
    root: &'a SourceFile,
    text: String,
    /// Where each module's directives start in the text.
    directives: Vec<(usize, &'a SourceFile)>,
    declarations: Vec<Declaration<'a>>,
    /// The name that each imported item was declared with, by its name in the text.
    pub written_names: HashMap<String, String>,
}

impl<'a> Printed<'a> {
    pub fn new(root: &'a SourceFile) -> Self {
        Self {
            root,
            text: String::new(),
            directives: Vec::new(),
            declarations: Vec::new(),
            written_names: HashMap::new(),
        }
    }

    /// Adds a module's `enable` and other directives, which must come before every declaration.
    pub fn add_directives(&mut self, file: Option<&'a SourceFile>, module: &TranslationUnit) {
        for directive in &module.global_directives {
            let line = format!("{directive}\n");
            if !self.text.contains(&line) {
                self.directives.extend(file.map(|file| (self.text.len(), file)));
                self.text += &line;
            }
        }
    }

    /// Adds a module's declarations.
    pub fn add(&mut self, file: Option<&'a SourceFile>, module: TranslationUnit) {
        for syntax in module.global_declarations {
            let offset = self.text.len();
            let _ = writeln!(self.text, "{}\n", syntax.node());
            self.declarations.push(Declaration { offset, file, syntax });
        }
    }

    #[cfg(feature = "unstable")]
    pub fn into_text(self) -> String {
        self.text
    }

    /// Has naga read the text.
    pub fn compile(self) -> Result<Composed, Diagnostic> {
        let mut composed = plain::read(&self.text).map_err(|(message, offset)| {
            let place = offset.and_then(|offset| self.locate(offset));
            let file = place.map_or(self.root, |(file, _)| file);
            Diagnostic::error(Code::Source, &file.path, self.unmangle(&message))
                .at(place.and_then(|(file, offset)| file.span_of_offset(offset)))
        })?;
        self.restore_names(&mut composed.module);
        Ok(composed)
    }

    fn written<'n>(&'n self, name: &'n str) -> &'n str {
        self.written_names.get(name).map_or(name, String::as_str)
    }

    fn unmangle(&self, message: &str) -> String {
        static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+").unwrap());
        let written = |word: &Captures<'_>| self.written(&word[0]).to_owned();
        WORD.replace_all(message, written).into_owned()
    }

    /// Gives imported items their own names back, for reflection and for later messages. An
    /// `override` keeps its long name, which is what a pipeline sets it by.
    fn restore_names(&self, module: &mut naga::Module) {
        let variables = module.global_variables.iter_mut().map(|(_, found)| &mut found.name);
        let constants = module.constants.iter_mut().map(|(_, found)| &mut found.name);
        let functions = module.functions.iter_mut().map(|(_, found)| &mut found.name);
        for name in variables.chain(constants).chain(functions).flatten() {
            *name = self.written(name).to_owned();
        }
        let rename = |(handle, ty): (naga::Handle<naga::Type>, &naga::Type)| {
            let name = self.written_names.get(ty.name.as_ref()?).cloned();
            name.is_some().then(|| (handle, naga::Type { name, inner: ty.inner.clone() }))
        };
        for (handle, ty) in module.types.iter().filter_map(rename).collect::<Vec<_>>() {
            // Two modules may declare equal types, and naga's arena holds no type twice.
            if module.types.get(&ty).is_none() {
                module.types.replace(handle, ty);
            }
        }
    }

    /// The file that an offset in the text comes from, and the offset there.
    fn locate(&self, offset: usize) -> Option<(&'a SourceFile, usize)> {
        let word = self.written(tokens(self.text.get(offset..)?).next()?.text);
        let after = self.declarations.partition_point(|found| found.offset <= offset);
        let Some(declaration) = self.declarations[..after].last() else {
            let (_, file) = self.directives.iter().rfind(|(start, _)| *start <= offset)?;
            return Some((file, errors::offset_of_word(file, word, 0)?));
        };
        let end = self.declarations.get(after).map_or(self.text.len(), |next| next.offset);
        let (printed, offset) = (&self.text[declaration.offset..end], offset - declaration.offset);

        // The text parses to a tree of the same shape, so the two trees' spans pair up.
        let reparsed: TranslationUnit = printed.parse().ok()?;
        let pairs = spans(reparsed.global_declarations.first()?).into_iter();
        let (in_printed, in_file) = pairs
            .zip(spans(&declaration.syntax))
            .filter(|(span, _)| span.contains(&offset))
            .min_by_key(|(span, _)| span.len())?;
        let file = declaration.file?;
        let is_word = |token: &str| self.written(token) == word;
        let earlier =
            tokens(&printed[in_printed.start..offset]).filter(|found| is_word(found.text));
        let source = without_comments(file.text.get(in_file.clone())?);
        let mut candidates = tokens(&source).filter(|found| found.text == word);
        let found = candidates.nth(earlier.count()).filter(|_| offset > in_printed.start);
        Some((file, in_file.start + found.map_or(0, |token| token.offset)))
    }
}

/// The spans of a declaration and of its parts, in an order that depends only on its shape.
fn spans(declaration: &GlobalDeclarationNode) -> Vec<Range<usize>> {
    let mut spans = vec![declaration.span().range()];
    if let GlobalDeclaration::Struct(found) = declaration.node() {
        spans.extend(found.members.iter().map(|member| member.span().range()));
    }
    let mut statements: Vec<&StatementNode> =
        Visit::<StatementNode>::visit(declaration.node()).collect();
    while let Some(statement) = statements.pop() {
        spans.push(statement.span().range());
        statements.extend(Visit::<StatementNode>::visit(statement.node()));
    }
    let expressions = Visit::<ExpressionNode>::visit(declaration.node());
    spans.extend(expressions.map(|expression| expression.span().range()));
    spans
}
