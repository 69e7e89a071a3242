//! Resolves imports and defs as Bevy does.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use naga::valid::Capabilities;
use naga_oil::compose::{
    ComposableModuleDescriptor, Composer, ComposerErrorInner, NagaModuleDescriptor, ShaderDefValue,
};

use super::{errors, layered};
use crate::{
    DefValue, Diagnostic,
    defs::Defs,
    diagnostic::with_causes,
    engine::{
        EMBEDDED, is_engine_file,
        wgsl::{Composed, Imports, text_def_error, validator},
    },
    limits,
};

/// A composer keeps every variant of every module that it has built, which is what makes the next
/// shader quick. It is thrown away after this many, to bound that memory.
const MAX_USES: usize = 256;

/// The composers that are not in use. There are never more than have worked at once.
static IDLE: Mutex<Vec<CachedComposer>> = Mutex::new(Vec::new());

/// A composer, and the modules that it has been given.
struct CachedComposer {
    composer: Composer,
    modules: HashMap<String, (Arc<str>, Defs)>,
    uses: usize,
    /// Whether the last shader, or one of its modules, failed to parse.
    has_parse_error: bool,
}

pub(in crate::engine::wgsl) fn compose(
    imports: &Imports,
    defs: &Defs,
) -> Result<Composed, Diagnostic> {
    if let Some((_, error)) = imports.unknown.first() {
        return Err(error.clone());
    }
    // Plain WGSL needs no composer, which is slow to make and loses a workgroup size that is an `override`.
    if imports.modules.is_empty()
        && !imports.root.text.contains('#')
        && let Ok(module) = naga::front::wgsl::parse_str(&imports.root.text)
        && let Ok(info) = validator().validate(&module)
    {
        return Ok(Composed { module, info, text: Some(imports.root.text.clone()) });
    }
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    // naga_oil numbers `@binding(auto)` on from the last shader that it saw.
    if !imports.details.is_layered() && !imports.files().any(|file| file.text.contains("(auto)")) {
        let mut cached = idle().pop().unwrap_or_else(CachedComposer::new);
        // Bevy's debug builds also refuse a fault in a function that nothing calls.
        let is_embedded = |path: &str| path.starts_with(EMBEDDED) || is_engine_file(path);
        cached.composer.validate = imports.modules.is_empty()
            || !imports.modules.iter().all(|module| is_embedded(&module.file.path));
        let composed = cached.compose(imports, defs);
        let is_placed = imports.modules.is_empty() || cached.has_parse_error;
        // naga_oil panics once it holds twice as many modules as one shader may import.
        if cached.uses < MAX_USES && cached.modules.len() < limits::IMPORTED_MODULES {
            idle().push(cached);
        }
        if composed.is_ok() || is_placed {
            return composed;
        }
    }
    // Only a new composer that validates can tell in which file a validation error is.
    CachedComposer::new().compose(imports, defs)
}

impl CachedComposer {
    fn new() -> Self {
        // `with_capabilities` would compile all of naga_oil's patterns a second time.
        let mut composer = Composer::default();
        composer.capabilities = Capabilities::all();
        Self { composer, modules: HashMap::new(), uses: 0, has_parse_error: false }
    }

    fn compose(&mut self, imports: &Imports, defs: &Defs) -> Result<Composed, Diagnostic> {
        self.uses += 1;
        self.has_parse_error = false;
        for module in &imports.modules {
            let given = (module.file.text.clone(), module.defs.clone());
            // Replacing a module removes those that import it, and they come later in the list.
            if self.composer.contains_module(&module.name)
                && self.modules.get(&module.name) == Some(&given)
            {
                continue;
            }
            let added = self.composer.add_composable_module(ComposableModuleDescriptor {
                source: &module.file.text,
                file_path: &module.file.path,
                as_name: Some(module.name.clone()),
                shader_defs: shader_defs(&imports.root.path, &module.defs)?,
                ..Default::default()
            });
            added.map(drop).map_err(|error| errors::explain(&error, &self.composer, imports))?;
            self.modules.insert(module.name.clone(), given);
        }
        let shader_defs = shader_defs(&imports.root.path, defs)?;
        let module = if imports.details.is_layered() {
            layered::compose(&mut self.composer, imports, shader_defs)?
        } else {
            let made = self.composer.make_naga_module(NagaModuleDescriptor {
                source: &imports.root.text,
                file_path: &imports.root.path,
                shader_defs,
                ..Default::default()
            });
            made.map_err(|error| {
                self.has_parse_error = matches!(error.inner, ComposerErrorInner::WgslParseError(_));
                errors::explain(&error, &self.composer, imports)
            })?
        };
        let info = validator()
            .validate(&module)
            .map_err(|error| Diagnostic::internal(&imports.root.path, with_causes(&error)))?;
        Ok(Composed { module, info, text: None })
    }
}

fn shader_defs(path: &str, defs: &Defs) -> Result<HashMap<String, ShaderDefValue>, Diagnostic> {
    defs.iter()
        .map(|(name, value)| {
            let value = match *value {
                DefValue::Bool(value) => ShaderDefValue::Bool(value),
                DefValue::Int(value) => ShaderDefValue::Int(value),
                DefValue::UInt(value) => ShaderDefValue::UInt(value),
                DefValue::Text(_) => return Err(text_def_error(path, name, value)),
            };
            Ok((name.clone(), value))
        })
        .collect()
}

/// Frees what is kept of WGSL modules between shaders. The next compile builds it again.
#[cfg(feature = "unstable")]
pub fn forget_composers() {
    let idle = std::mem::take(&mut *IDLE.lock().unwrap_or_else(PoisonError::into_inner));
    drop(idle);
}
