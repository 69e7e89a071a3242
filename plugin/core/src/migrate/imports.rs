//! Rewrites `#import` lines, and the qualified names in the code.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use super::{
    condition::Guards,
    import_tree::{ImportTree, Leaf, NewLeaf},
    report::Report,
    resolve::{Resolver, split_first, split_last},
    token::{self, Kind, Token},
};

/// What is learnt from rewriting a file's imports.
pub(super) struct Imports {
    /// The import statements that the file needs besides its own.
    pub missing: Vec<String>,
    pub uses: Vec<Use>,
}

/// A token that names an item of another module.
pub(super) struct Use {
    pub at: usize,
    /// The item's path in Bevy 0.19.
    pub item: String,
}

/// A module or a namespace that an import has given a name.
struct Binding {
    old_path: String,
    /// The import that stands for it now. A namespace has none.
    new: Option<NewLeaf>,
}

struct Rewriter<'a, 'b, 'c> {
    resolver: &'a mut Resolver<'b>,
    report: &'a mut Report<'c>,
    /// The names that the code uses alone, and those that it uses in front of `::`.
    words: BTreeSet<String>,
    qualifiers: BTreeSet<String>,
    /// The functions and types that the file declares outside all conditionals.
    declared: BTreeSet<String>,
    /// Whether the result will use Bevy's `constants` module, which an import could hide.
    uses_constants: bool,
    /// Each name can have several bindings, in different branches.
    bindings: BTreeMap<String, Vec<Binding>>,
    /// The new paths of the modules that an import statement mentions.
    imported_modules: BTreeSet<String>,
    added_imports: Vec<NewLeaf>,
    /// The old paths of the items that are imported under each name.
    items: BTreeMap<String, BTreeSet<String>>,
    uses: Vec<Use>,
}

/// Rewrites the imports and paths of a file.
pub(super) fn rewrite(
    tokens: &mut Vec<Token>,
    resolver: &mut Resolver,
    report: &mut Report,
) -> Imports {
    let mut rewriter = Rewriter::new(tokens, resolver, report);
    let (mut guards, mut written) = (Guards::default(), BTreeSet::new());
    for token in mem::take(tokens) {
        token.update(&mut guards);
        if !token.is_directive("import") {
            tokens.push(token);
        } else if let Some(tree) = ImportTree::parse(&token) {
            let new = tree.leaves.iter().map(|leaf| {
                let new = rewriter.import(leaf)?;
                // WESL refuses a second import of a name, even if nothing uses it.
                let is_repeated = written.contains(&(String::new(), new.written(0)))
                    || !written.insert((guards.expression(), new.written(0)));
                (!is_repeated).then_some(new)
            });
            tokens.extend(tree.write(&token, &new.collect::<Vec<_>>()));
        } else {
            let help = "write it as `import package::dir::file::{a, b};`";
            rewriter.report.error(token.line, "this `#import` cannot be parsed", help);
            tokens.push(token);
        }
    }
    token::sweep(tokens);
    let mut follows_dot = false;
    for (at, token) in tokens.iter_mut().enumerate() {
        if token.is_path() && !token.has_def_value() {
            if let Some(path) = rewriter.qualified_name(&token.text, at, token.line) {
                token.text = path;
            }
        } else if let Some(items) = rewriter.items.get(&token.text).filter(|_| !follows_dot) {
            rewriter.uses.extend(items.iter().map(|item| Use { at, item: item.clone() }));
        }
        follows_dot = token.is(".");
    }
    let statements =
        rewriter.added_imports.iter().map(|leaf| format!("import {};", leaf.written(0)));
    Imports { missing: statements.collect(), uses: rewriter.uses }
}

fn always_declared(tokens: &[Token]) -> BTreeSet<String> {
    let (mut guards, mut names) = (Guards::default(), BTreeSet::new());
    for (keyword, name) in tokens.iter().zip(&tokens[1..]) {
        keyword.update(&mut guards);
        if guards.depth() == 0 && ["alias", "fn", "struct"].iter().any(|word| keyword.is(word)) {
            names.insert(name.text.clone());
        }
    }
    names
}

impl<'a, 'b, 'c> Rewriter<'a, 'b, 'c> {
    fn new(tokens: &[Token], resolver: &'a mut Resolver<'b>, report: &'a mut Report<'c>) -> Self {
        let (paths, words): (Vec<_>, Vec<_>) =
            tokens.iter().filter(|token| token.kind == Kind::Code).partition(|word| word.is_path());
        let uses_constants = tokens.iter().any(|token| match &token.kind {
            Kind::If(condition) | Kind::ElseIf(condition) => condition.is_comparison(),
            _ => token.has_def_value(),
        });
        Self {
            resolver,
            report,
            words: words.iter().map(|word| word.text.clone()).collect(),
            qualifiers: paths.iter().map(|path| split_first(&path.text).0.to_owned()).collect(),
            declared: always_declared(tokens),
            uses_constants,
            bindings: BTreeMap::new(),
            imported_modules: BTreeSet::new(),
            added_imports: Vec::new(),
            items: BTreeMap::new(),
            uses: Vec::new(),
        }
    }

    /// What one leaf of an import becomes. One that cannot be resolved stays as it was written.
    fn import(&mut self, leaf: &Leaf) -> Option<NewLeaf> {
        // naga_oil never looks at an import that nothing uses, so it may name anything.
        let is_used = self.words.contains(leaf.name()) || self.qualifiers.contains(leaf.name());
        if !is_used && !self.resolver.can_import(&leaf.path) {
            let message = format!("`{}` is left out, since WESL could not import it", leaf.path);
            self.report.warning(leaf.line, message, "nothing in this file uses it");
            return None;
        }
        // naga_oil lets the file declare what it imports, if the module has no such item.
        if self.declared.contains(leaf.name()) && !self.qualifiers.contains(leaf.name()) {
            let message =
                format!("`{}` is left out, since this file declares that name", leaf.path);
            self.report.warning(leaf.line, message, "the code uses the file's own declaration");
            return None;
        }
        let (old, name) = (leaf.path.as_str(), leaf.name());
        let parent = split_last(old).map(|(parent, _)| parent);
        let is_in_module = parent.is_some_and(|parent| self.resolver.is_module(parent));
        let is_module = self.resolver.is_module(old);
        let is_qualifier = self.qualifiers.contains(name);
        let is_item = if is_in_module {
            !is_qualifier && (!is_module || self.words.contains(name))
        } else {
            !is_qualifier && !is_module && !self.resolver.is_namespace(old) && parent.is_some()
        };
        let as_written = || NewLeaf { path: old.to_owned(), name: name.to_owned() };
        if is_item {
            if name == "constants" && self.uses_constants {
                let message = "this import hides the `constants` module, which holds the defs";
                self.report.error(leaf.line, message, "import it under another name, with `as`");
            }
            let Some(item) = self.resolver.item(old, leaf.line, self.report) else {
                return Some(as_written());
            };
            self.items.entry(name.to_owned()).or_default().insert(old.to_owned());
            self.imported_modules.extend(split_last(&item.path).map(|(module, _)| module.into()));
            return Some(NewLeaf { path: item.path, name: name.to_owned() });
        }

        let new = if !is_module && self.resolver.is_namespace(old) {
            None
        } else if let Some(module) = self.resolver.module(old, leaf.line, self.report) {
            let is_unusable = name.starts_with('"')
                || self.words.contains(name) && old.starts_with('"')
                || name == "constants" && self.uses_constants;
            let name = if is_unusable { self.free_name(&module.path) } else { name.to_owned() };
            self.imported_modules.insert(module.path.clone());
            Some(NewLeaf { path: module.path, name })
        } else {
            Some(as_written())
        };
        let binding = Binding { old_path: old.to_owned(), new: new.clone() };
        self.bindings.entry(name.to_owned()).or_default().push(binding);
        new
    }

    /// A name for a module that nothing in the file has.
    fn free_name(&mut self, module: &str) -> String {
        let mut name = split_last(module).map_or(module, |(_, last)| last).to_owned();
        while name == "constants" || self.qualifiers.contains(&name) || self.words.contains(&name) {
            name += "_module";
        }
        self.words.insert(name.clone());
        name
    }

    /// What a qualified name in the code becomes, if it can be resolved.
    fn qualified_name(&mut self, written: &str, at: usize, line: usize) -> Option<String> {
        let (first, rest) = split_first(written);
        let meanings: Vec<_> = match self.bindings.get(first) {
            Some(bindings) => bindings
                .iter()
                .map(|binding| (format!("{}{rest}", binding.old_path), binding.new.clone()))
                .collect(),
            None => vec![(written.to_owned(), None)],
        };
        let mut spellings = BTreeSet::new();
        for (old, import) in meanings {
            // An import that could not be resolved has been reported, and its uses need not be.
            if import.as_ref().is_some_and(|import| !self.imported_modules.contains(&import.path)) {
                return None;
            }
            let item = self.resolver.item(&old, line, self.report)?;
            self.uses.push(Use { at, item: old });
            let (module, name) = split_last(&item.path)?;
            let qualifier = match import {
                Some(import) if import.path == module => import.name,
                _ if item.is_asset => self.loaded_module(module),
                _ => module.to_owned(),
            };
            spellings.insert(format!("{qualifier}::{name}"));
        }
        if spellings.len() > 1 {
            let message = format!("`{written}` needs another path for each import of `{first}`");
            self.report.error(line, message, "import the item itself in each branch");
            return None;
        }
        spellings.pop_first()
    }

    /// A name for one of the project's modules. Bevy loads only those that an import mentions.
    fn loaded_module(&mut self, module: &str) -> String {
        if self.imported_modules.contains(module) {
            return module.to_owned();
        }
        if let Some(added) = self.added_imports.iter().find(|added| added.path == module) {
            return added.name.clone();
        }
        let name = self.free_name(module);
        self.added_imports.push(NewLeaf { path: module.to_owned(), name: name.clone() });
        name
    }
}
