//! Composes a shader whose modules import each other in many layers.
//!
//! naga_oil visits a module once for each route of imports that leads to it, and every layer can
//! double the routes. So here it is shown modules that import nothing: each is preprocessed first,
//! and is given declarations of what it uses from the others. The shader then imports them all,
//! each after those that it uses. naga_oil keeps the first function that it meets of each name,
//! which is therefore the real one and not a declaration.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::LazyLock,
};

use naga::{
    back::wgsl,
    valid::{Capabilities, ValidationFlags, Validator},
};
use naga_oil::compose::{
    Composer, ComposerError, ErrSource, ImportDefinition, NagaModuleDescriptor, ShaderDefValue,
    get_preprocessor_data, preprocess::Preprocessor,
};

use super::{Imports, errors, scan};
use crate::{
    Code, Diagnostic,
    diagnostic::with_causes,
    source::{SourceFile, tokens::tokens},
};

/// What naga_oil puts between the name of an imported item and the encoded name of its module.
const DECORATION: &str = "X_naga_oil_mod_X";

static PREPROCESSOR: LazyLock<Preprocessor> = LazyLock::new(Preprocessor::default);

/// The items that are used of each module, by its position among the imports.
type Uses = BTreeMap<usize, BTreeSet<String>>;

struct Linker<'a> {
    composer: &'a mut Composer,
    imports: &'a Imports,
    defs: HashMap<String, ShaderDefValue>,
    /// The position of each module, by the encoded form of its name.
    positions: HashMap<String, usize>,
}

/// The composer must have been given the shader's modules, and is of no use afterwards.
pub(super) fn compose(
    composer: &mut Composer,
    imports: &Imports,
    mut defs: HashMap<String, ShaderDefValue>,
) -> Result<naga::Module, Diagnostic> {
    refuse_overrides(imports)?;
    let root = &imports.root;
    defs.extend(get_preprocessor_data(&root.text).2);
    let encoded = |name: &str| Composer::decorated_name(Some(name), "").replace(DECORATION, "");
    let positions = imports.modules.iter().map(|module| encoded(&module.name)).zip(0..).collect();
    let mut linker = Linker { composer, imports, defs, positions };

    // The modules that the shader uses bring defs, which can change what it uses.
    for position in linker.preprocess(root, &root.text)?.1.into_keys() {
        let brought = linker.composer.module_sets.get(&imports.modules[position].name);
        for (name, value) in brought.into_iter().flat_map(|module| &module.shader_defs) {
            linker.defs.entry(name.clone()).or_insert(*value);
        }
    }
    let (text, mut all_uses) = linker.preprocess(root, &root.text)?;

    let mut used_modules = Vec::new();
    for (position, module) in imports.modules.iter().enumerate().rev() {
        let Some(given) = linker.composer.module_sets.get(&module.name) else { continue };
        if all_uses.contains_key(&position) {
            let (text, uses) = linker.preprocess(&module.file, &given.sanitized_source)?;
            for (used, items) in &uses {
                all_uses.entry(*used).or_default().extend(items.iter().cloned());
            }
            used_modules.push((module, text, uses));
        }
    }
    // A module with declarations in it is not valid until it is joined with the others.
    linker.composer.validate = false;
    for (module, text, uses) in used_modules.into_iter().rev() {
        let declarations = linker.declarations(&module.file, &uses)?;
        if let Some(given) = linker.composer.module_sets.get_mut(&module.name) {
            given.sanitized_source = declarations + &text;
        }
    }
    linker.composer.validate = true;
    linker.make(root, &text, &all_uses)
}

/// An override takes effect in the order of the imports, which is lost here.
fn refuse_overrides(imports: &Imports) -> Result<(), Diagnostic> {
    for file in imports.files().filter(|file| file.text.contains("override")) {
        let mut pairs = tokens(&file.text).zip(tokens(&file.text).skip(1));
        if let Some((found, _)) =
            pairs.find(|(first, second)| (first.text, second.text) == ("override", "fn"))
        {
            let message =
                "`override fn` cannot be used among modules with this many layers of imports";
            return Err(Diagnostic::error(Code::Limit, &file.path, message)
                .at(file.span_of_offset(found.offset))
                .with_help("merge some of the modules, or choose the function with a def"));
        }
    }
    Ok(())
}

impl Linker<'_> {
    /// A file's text with its directives carried out, and what that text uses of the modules.
    fn preprocess(&self, file: &SourceFile, text: &str) -> Result<(String, Uses), Diagnostic> {
        let output = PREPROCESSOR.preprocess(text, &self.defs).map_err(|inner| {
            let source =
                ErrSource::Constructing { path: file.path.clone(), source: text.into(), offset: 0 };
            errors::explain(&ComposerError { inner, source }, self.composer, self.imports)
        })?;
        let mut uses = Uses::new();
        for token in tokens(&scan::without_comments(&output.preprocessed_source)) {
            if let Some((item, module)) = token.text.split_once(DECORATION)
                && let Some(position) = self.positions.get(module)
            {
                uses.entry(*position).or_default().insert(item.to_owned());
            }
        }
        Ok((output.preprocessed_source, uses))
    }

    /// Composes a preprocessed text with the items that it uses.
    fn make(
        &mut self,
        file: &SourceFile,
        text: &str,
        uses: &Uses,
    ) -> Result<naga::Module, Diagnostic> {
        let definition = |(position, items): (&usize, &BTreeSet<String>)| ImportDefinition {
            import: self.imports.modules[*position].name.clone(),
            items: items.iter().cloned().collect(),
        };
        let definitions: Vec<ImportDefinition> = uses.iter().map(definition).collect();
        let made = self.composer.make_naga_module(NagaModuleDescriptor {
            source: text,
            file_path: &file.path,
            shader_defs: self.defs.clone(),
            additional_imports: &definitions,
            ..Default::default()
        });
        made.map_err(|error| errors::explain(&error, self.composer, self.imports))
    }

    /// The WGSL for some items, with empty functions. It is one line, so that no line of the
    /// module that it is put in front of changes its number.
    fn declarations(&mut self, user: &SourceFile, uses: &Uses) -> Result<String, Diagnostic> {
        let mut module = self.make(user, "", uses)?;
        for (_, function) in module.functions.iter_mut() {
            let naga::Function { name, arguments, result, .. } = std::mem::take(function);
            *function = naga::Function { name, arguments, result, ..Default::default() };
        }
        let info = Validator::new(ValidationFlags::empty(), Capabilities::all())
            .validate(&module)
            .map_err(|error| {
                Diagnostic::error(Code::Source, &user.path, errors::unmangle(&with_causes(&error)))
            })?;
        let text = wgsl::write_string(&module, &info, wgsl::WriterFlags::EXPLICIT_TYPES)
            .map_err(|error| Diagnostic::internal(&user.path, error))?;
        Ok(text.replace('\n', " "))
    }
}
