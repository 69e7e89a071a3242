//! The one way through: read, key, compile, legalize, reflect, store.

use std::{path::PathBuf, sync::Arc, thread};

use naga::back::pipeline_constants::process_overrides;
use rspirv::binary::Assemble;

use crate::{
    Code, Diagnostic, Files, Module, Request, Settings,
    cache::{DiskCache, Key, MemoryCache},
    front,
    gate::{self, Analysis},
    legalize, limits,
    outline::Outline,
    reflect::{self, Locator, Reflection},
    source::Reader,
    spirv,
    unit::{Input, Unit},
};

/// Compiles shaders. One compiler serves any number of threads and projects.
#[derive(Debug, Default)]
pub struct Compiler {
    settings: Settings,
    memory: MemoryCache,
    disk: Option<DiskCache>,
}

/// Where a result came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// It was made now, or making it failed.
    Compiled,
    /// It was read from the disk cache.
    Cache,
    /// This compiler gave out the same module before, and someone still holds it.
    Memory,
}

/// What came of a request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The module, or at least one error with any warnings.
    pub result: Result<Arc<Module>, Vec<Diagnostic>>,
    /// Where the result came from.
    pub origin: Origin,
    /// The asset paths that the result depends on, including those that were looked for in vain.
    pub dependencies: Vec<String>,
    /// A warning, if the result could not be stored. It is good all the same.
    pub cache_trouble: Option<Diagnostic>,
}

impl Compiler {
    /// Lays settings over each project's `kiln.ron`.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Keeps results in a folder, such as [`default_cache_dir`](crate::default_cache_dir).
    #[must_use]
    pub fn with_cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.disk = Some(DiskCache::new(folder.into()));
        self
    }

    /// Compiles one shader, or finds it in the cache. This blocks until it is done.
    pub fn compile(&self, request: &Request, files: &dyn Files) -> Outcome {
        let mut reader = Reader::new(files);
        let mut origin = Origin::Compiled;
        let mut cache_trouble = None;
        let result = self.gather(request, &mut reader).and_then(|unit| {
            let key = Key::of(&unit);
            self.memory.get_or_make(key, &mut origin, |origin| {
                if let Some(module) = self.disk.as_ref().and_then(|disk| disk.get(key)) {
                    *origin = Origin::Cache;
                    return Ok(module);
                }
                let module = contained(&unit, build)?;
                cache_trouble = self.disk.as_ref().and_then(|disk| disk.put(key, &module).err());
                Ok(module)
            })
        });
        Outcome { result, origin, dependencies: reader.into_dependencies(), cache_trouble }
    }

    /// Reads a shader without compiling it. Also gives the paths that were looked for.
    #[doc(hidden)]
    pub fn outline(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> (Result<Outline, Diagnostic>, Vec<String>) {
        let mut reader = Reader::new(files);
        let gathered = Unit::gather(request, &self.settings, &mut reader);
        let outline = gathered.map(|(unit, own_defs)| Outline::of(unit, own_defs));
        (outline, reader.into_dependencies())
    }

    /// Finds the errors in a file that has no entry point, as far as it has a meaning alone.
    #[doc(hidden)]
    pub fn check_library(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> Result<(), Vec<Diagnostic>> {
        contained(&self.gather(request, &mut Reader::new(files))?, front::check_library)
    }

    /// A shader's SPIR-V as its own compiler writes it, before it is legalized.
    #[doc(hidden)]
    pub fn spirv_as_written(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> Result<Vec<u32>, Vec<Diagnostic>> {
        let unit = self.gather(request, &mut Reader::new(files))?;
        contained(&unit, |unit| Ok(translate(unit)?.module.assemble()))
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    fn gather(&self, request: &Request, reader: &mut Reader<'_>) -> Result<Unit, Vec<Diagnostic>> {
        Ok(Unit::gather(request, &self.settings, reader)?.0)
    }
}

/// Runs compilers on a thread of their own, for a deep stack and to turn a panic into an error.
fn contained<T: Send>(
    unit: &Unit,
    work: fn(&Unit) -> Result<T, Vec<Diagnostic>>,
) -> Result<T, Vec<Diagnostic>> {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .name("shader compiler".to_owned())
            .stack_size(limits::COMPILER_STACK)
            .spawn_scoped(scope, || work(unit))
            .map_err(|error| Diagnostic::internal(&unit.path, error))?;
        worker.join().map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Diagnostic::internal(&unit.path, text.unwrap_or("a compiler panicked"))
        })?
    })
}

/// Runs the front end. A binary too new to load still gives its declarations.
fn translate(unit: &Unit) -> Result<front::Translation, Vec<Diagnostic>> {
    front::translate(unit).or_else(|errors| {
        let Input::Binary(bytes) = &unit.input else { return Err(errors) };
        let words = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let is_unloadable = errors.iter().all(|error| error.code == Code::Spirv);
        let module = is_unloadable.then(|| reflect::salvage(&words)).flatten().ok_or(errors)?;
        Ok(front::Translation { module, warnings: Vec::new(), wgsl: None })
    })
}

fn build(unit: &Unit) -> Result<Module, Vec<Diagnostic>> {
    let front::Translation { mut module, warnings, wgsl } = translate(unit)?;
    let mut reflection = Reflection::as_written(&module);

    let mut obstacles = if reflect::newer_capabilities(&module).is_some() {
        let extensions = reflection.extensions.join(", ");
        let message =
            format!("naga, which reads shaders for wgpu, cannot take one of {extensions}");
        vec![Diagnostic::error(Code::NagaLacks, &unit.path, message)]
    } else {
        legalize::run(&mut module, unit)
    };
    let locator = Locator::new(unit, &module);
    let (mut analysis, mut fallback) = (Analysis::default(), None);
    match &wgsl {
        Some(wgsl) => {
            fallback = wgsl.fallback(&module, unit)?;
            // Bevy sets no pipeline constants, so sizes that depend on one have their defaults.
            let (fixed, _) = process_overrides(&wgsl.module, &wgsl.info, None, &Default::default())
                .map_err(|error| Diagnostic::internal(&unit.path, error))?;
            analysis = Analysis::of(&fixed, &locator)?;
        }
        None if obstacles.is_empty() => match spirv::read_back(&module, unit) {
            Ok(read) => analysis = Analysis::of(&read, &locator)?,
            Err(unreadable) => obstacles.push(unreadable),
        },
        None => {}
    }
    // That naga cannot read a thing is beside the point if wgpu would not enable it anyway.
    if obstacles.iter().any(|obstacle| obstacle.code == Code::NagaLacks) {
        let never = gate::never_enabled(&module, &locator);
        obstacles = if never.is_empty() { obstacles } else { never };
    }
    obstacles.append(&mut analysis.obstacles);
    spirv::strip_debug(&mut module);
    reflection.finish(&module, &analysis.interface);

    Ok(Module {
        path: unit.path.clone(),
        spirv: spirv::to_bytes(&module),
        wgsl: fallback,
        reflection,
        interface: analysis.interface,
        requirements: analysis.requirements,
        warnings,
        obstacles,
    })
}
