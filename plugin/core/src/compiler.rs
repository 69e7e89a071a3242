//! The one way through: read, key, look in memory, the packs and the cache, build, store.

use std::sync::Arc;

use rspirv::binary::Assemble;

#[cfg(feature = "disk_cache")]
use crate::cache::{DEFAULT_CACHE_LIMIT, DiskCache};
use crate::{
    Code, Diagnostic, Files, Module, Request, Settings, Severity,
    build::{build, contained},
    cache::{Fields, Key, MemoryCache},
    cancellation::Cancellation,
    front,
    module::{NotesOf, WithoutSpirv},
    outline::Outline,
    pack,
    unit::{Input, Sources, Unit},
};

/// Compiles shaders. One compiler serves any number of threads and projects.
#[derive(Debug, Default)]
pub struct Compiler {
    pub(crate) settings: Settings,
    memory: MemoryCache,
    #[cfg(feature = "disk_cache")]
    disk: Option<DiskCache>,
    #[cfg(feature = "disk_cache")]
    disk_limit: Option<u64>,
}

/// Where a result came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// It was made now, or it could not be read.
    Compiled,
    /// It was read from the disk cache.
    Cache,
    /// It was read from a pack.
    Pack,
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
    /// A warning, if there are packs and none gave the module.
    #[doc(hidden)]
    pub pack_miss: Option<Diagnostic>,
}

impl Compiler {
    /// Lays settings over each project's `kiln.ron`.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Keeps results in a folder, such as [`default_cache_dir`](crate::default_cache_dir).
    #[cfg(feature = "disk_cache")]
    #[must_use]
    pub fn with_cache_dir(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.disk = Some(DiskCache::new(folder.into()));
        self
    }

    /// Sets how many bytes that folder may hold, in place of 512 MiB. The entries that were used
    /// least recently go first.
    #[cfg(feature = "disk_cache")]
    #[must_use]
    pub fn with_cache_limit(mut self, bytes: u64) -> Self {
        self.disk_limit = Some(bytes);
        self
    }

    /// Compiles one shader, or finds it in the cache. This blocks until it is done.
    pub fn compile(&self, request: &Request, files: &dyn Files) -> Outcome {
        self.compile_cancellable(request, files, &Cancellation::default())
    }

    /// The same, but it ends early with an error if another thread cancels it.
    #[doc(hidden)]
    pub fn compile_cancellable(
        &self,
        request: &Request,
        files: &dyn Files,
        cancellation: &Cancellation,
    ) -> Outcome {
        let (sources, dependencies) = Sources::gather(request, &self.settings, files);
        let (mut origin, mut cache_trouble, mut pack_miss) = (Origin::Compiled, None, None);
        let result = sources.map_err(Vec::from).and_then(|sources| {
            let unit = Unit { cancellation: cancellation.clone(), ..Unit::new(&sources, request)? };
            match pack::find(files.packs(), &sources, request) {
                Ok(None) => {}
                Ok(Some(found)) => {
                    let key = Fields::default().add("packed", found.identity()).key();
                    let read = self.memory.get_or_make(key, &mut origin, |origin| {
                        *origin = Origin::Pack;
                        found.read()
                    });
                    match read {
                        Ok(module) => return Ok(module),
                        Err(damage) => (origin, pack_miss) = (Origin::Compiled, Some(damage)),
                    }
                }
                Err(miss) => pack_miss = Some(miss),
            }
            if let Some(miss) = &mut pack_miss {
                if matches!(*unit.input, Input::Sealed) {
                    return Err(miss.clone().into());
                }
                miss.severity = Severity::Warning;
            }
            let key = sources.key.with(&unit.options);
            self.memory.get_or_make(key, &mut origin, |origin| {
                if let Some(result) = self.stored(key).and_then(decode) {
                    *origin = Origin::Cache;
                    return result;
                }
                let result = contained(&unit.path, || build(&unit));
                if result.as_ref().err().is_none_or(|errors| is_repeatable(errors, &unit)) {
                    cache_trouble = self.store(key, &unit.path, || encode(result.as_ref())).err();
                }
                result
            })
        });
        Outcome { result, origin, dependencies, cache_trouble, pack_miss }
    }

    /// Reads a shader without compiling it.
    #[doc(hidden)]
    pub fn outline(&self, request: &Request, files: &dyn Files) -> Result<Outline, Diagnostic> {
        let sources = self.sources(request, files)?;
        Unit::new(&sources, request)?;
        Ok(Outline::of(&sources, request))
    }

    /// Finds the errors in a file that has no entry point, as far as it has a meaning alone.
    #[doc(hidden)]
    pub fn check_library(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> Result<(), Vec<Diagnostic>> {
        let unit = Unit::new(&*self.sources(request, files)?, request)?;
        contained(&unit.path, || front::check_library(&unit))
    }

    /// A shader's SPIR-V as its own compiler writes it, before it is legalized.
    #[doc(hidden)]
    pub fn spirv_as_written(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> Result<Vec<u32>, Vec<Diagnostic>> {
        let unit = Unit::new(&*self.sources(request, files)?, request)?;
        contained(&unit.path, || Ok(front::translate(&unit)?.module.assemble()))
    }

    pub(crate) fn sources(
        &self,
        request: &Request,
        files: &dyn Files,
    ) -> Result<Arc<Sources>, Diagnostic> {
        Sources::gather(request, &self.settings, files).0
    }
}

#[cfg(feature = "disk_cache")]
impl Compiler {
    pub(crate) fn stored(&self, key: Key) -> Option<Vec<u8>> {
        self.disk.as_ref()?.get(key)
    }

    pub(crate) fn store(
        &self,
        key: Key,
        shader: &str,
        bytes: impl FnOnce() -> Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let limit = self.disk_limit.unwrap_or(DEFAULT_CACHE_LIMIT);
        self.disk.as_ref().map_or(Ok(()), |disk| disk.put(key, &bytes(), limit, shader))
    }
}

#[cfg(not(feature = "disk_cache"))]
impl Compiler {
    pub(crate) fn stored(&self, _: Key) -> Option<Vec<u8>> {
        None
    }

    pub(crate) fn store(
        &self,
        _: Key,
        _: &str,
        _: impl FnOnce() -> Vec<u8>,
    ) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// Whether the key holds all that a failure depends on. Storing it spares a warm run the compiler.
fn is_repeatable(errors: &[Diagnostic], unit: &Unit) -> bool {
    // glslang's limit on time depends on the machine.
    let is_of_the_moment = |error: &Diagnostic| {
        matches!(error.code, Code::Internal | Code::Language | Code::Limit | Code::UnknownModule)
    };
    unit.options.tool.is_none() && !errors.iter().any(is_of_the_moment)
}

/// A cache entry: the notes or the errors in postcard, and then any SPIR-V.
pub fn encode(result: Result<&Module, &Vec<Diagnostic>>) -> Vec<u8> {
    let head = postcard::to_stdvec(&result.map(NotesOf)).unwrap_or_default();
    [&head[..], result.map_or(&[][..], Module::spirv)].concat()
}

/// What is in a cache entry, if it is one.
pub fn decode(entry: Vec<u8>) -> Option<Result<Module, Vec<Diagnostic>>> {
    let (head, spirv) = postcard::take_from_bytes::<Result<WithoutSpirv, _>>(&entry).ok()?;
    let result = head.map(|notes| notes.with(spirv.to_vec()));
    result.iter().all(|module| module.interface.is_consistent()).then_some(result)
}
