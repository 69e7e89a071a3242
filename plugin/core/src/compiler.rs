//! The path that every request takes: read its files, look for the module in the packs, in memory
//! and on disk, and otherwise build it and store it.

mod fallback;

use std::sync::Arc;

pub use fallback::Fit;

#[cfg(feature = "disk_cache")]
use crate::cache::{DEFAULT_CACHE_LIMIT, DiskCache, SharedCache};
use crate::{
    Code, Context, Defs, Diagnostic, Files, Language, Module, Request, Settings, Severity,
    build::{build, build_without_spirv},
    cache::{CacheKey, MemoryCache, PendingWrite, PendingWrites, entry},
    containment::contained,
    front, hlsl,
    key::KeyHasher,
    load::{Loader, ReadOtherLanguage, read_other_language},
    outline::Outline,
    pack::{self, Pack},
    source::{case, declarations},
    surface::join::join,
    unit::{Input, Sources, Unit},
};

/// Whether this build can keep results between runs. If not, the code for their format is left out.
const CAN_STORE: bool = cfg!(all(feature = "disk_cache", not(target_arch = "wasm32")));

/// Compiles shaders. One compiler serves any number of threads and projects.
#[derive(Debug)]
pub struct Compiler {
    pub(crate) settings: Settings,
    /// These two are pointers, so that the linker drops the stages that a game in a browser never runs.
    read_other_language: Option<ReadOtherLanguage>,
    build: fn(&Unit) -> Result<Module, Vec<Diagnostic>>,
    writes_spirv: bool,
    memory: MemoryCache,
    #[cfg(feature = "disk_cache")]
    disk: Option<DiskCache>,
    #[cfg(feature = "disk_cache")]
    disk_limit: Option<u64>,
    #[cfg(feature = "disk_cache")]
    shared: Option<Arc<dyn SharedCache>>,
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
    /// The key of the module, for [`Compiler::cached_module`]. It is `None` if there is no module.
    pub key: Option<CacheKey>,
    /// The asset paths that the result depends on, including those that were looked for in vain.
    pub dependencies: Vec<String>,
    /// A warning, if the result could not be stored. It is good all the same.
    pub cache_trouble: Option<Diagnostic>,
    /// Why no pack gave the module, if there are packs. It is an error if the shader has no source
    /// to compile instead, and otherwise a warning.
    pub pack_miss: Option<Diagnostic>,
}

impl Default for Compiler {
    fn default() -> Self {
        let read_other_language: Option<ReadOtherLanguage> = Some(read_other_language);
        Self { read_other_language, build, writes_spirv: true, ..Self::for_browser() }
    }
}

impl Compiler {
    /// A compiler for a game that runs in a browser, where time and size count for more than SPIR-V.
    ///
    /// It takes modules from packs, composes WGSL, and refuses all else. A module that it composes
    /// has [text](Module::wgsl) and entry points, but no SPIR-V and no list of bindings.
    pub fn for_browser() -> Self {
        Self {
            settings: Settings::default(),
            read_other_language: None,
            build: build_without_spirv,
            writes_spirv: false,
            memory: MemoryCache::default(),
            #[cfg(feature = "disk_cache")]
            disk: None,
            #[cfg(feature = "disk_cache")]
            disk_limit: None,
            #[cfg(feature = "disk_cache")]
            shared: None,
        }
    }

    /// Lays settings over each project's `kiln.ron`.
    #[must_use]
    pub fn with_settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Keeps results in a folder, such as [`default_cache_dir`](crate::default_cache_dir). A
    /// compiler [for a browser](Self::for_browser) keeps none.
    #[cfg(feature = "disk_cache")]
    #[must_use]
    pub fn with_cache_dir(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        // The folder is shared with compilers that expect SPIR-V under the same keys.
        self.disk = self.writes_spirv.then(|| DiskCache::new(folder));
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

    /// Looks in a team's store for what the folder lacks, and offers the store every result.
    #[cfg(feature = "disk_cache")]
    #[must_use]
    pub fn with_shared_cache(mut self, store: Arc<dyn SharedCache>) -> Self {
        self.shared = self.writes_spirv.then_some(store);
        self
    }

    /// Compiles one shader, or finds it in the cache. This blocks until it is done.
    pub fn compile(&self, request: &Request, files: &dyn Files) -> Outcome {
        self.compile_with(request, Context::new(files))
    }

    /// Does as [`Compiler::compile`] does, with the packs, source cache and cancellation of a context.
    pub fn compile_with(&self, request: &Request, context: Context<'_>) -> Outcome {
        let (sources, dependencies) = self.loader().gather(request, context);
        let mut outcome = Outcome {
            result: Err(Vec::new()),
            origin: Origin::Compiled,
            key: None,
            dependencies,
            cache_trouble: None,
            pack_miss: None,
        };
        outcome.result = sources
            .map_err(Vec::from)
            .and_then(|sources| self.find_or_build(request, &sources, context, &mut outcome));
        for error in outcome.result.as_mut().err().into_iter().flatten() {
            case::explain(error, &outcome.dependencies, context.files);
        }
        outcome
    }

    /// Looks in the packs, in memory and on disk, and then compiles. It fills in all of `outcome`
    /// but the result.
    fn find_or_build(
        &self,
        request: &Request,
        sources: &Sources,
        context: Context<'_>,
        outcome: &mut Outcome,
    ) -> Result<Arc<Module>, Vec<Diagnostic>> {
        let cancellation = context.cancellation.cloned().unwrap_or_default();
        let glue = sources.glue_for(request);
        let unit = Unit { cancellation, ..Unit::new(glue.unwrap_or(sources), request)? };
        match self.find_in_packs(request, sources, context.packs, outcome) {
            Ok(Some(module)) => return Ok(module),
            Ok(None) => {}
            Err(miss) if matches!(*unit.input, Input::Sealed) => {
                outcome.pack_miss = Some(miss.clone());
                return Err(miss.into());
            }
            Err(miss) => {
                outcome.pack_miss = Some(Diagnostic { severity: Severity::Warning, ..miss })
            }
        }
        let Some(glue) = glue else {
            let key = sources.key.with(&unit.options);
            return self.cached_or_built(key, &unit, self.build, context, outcome);
        };
        // A surface shader's own functions may be in a pack that lacks this pass.
        let mut of_functions = Outcome { pack_miss: None, ..outcome.clone() };
        let functions =
            self.find_or_build(&request.unjoined(), sources, context, &mut of_functions);
        let (Ok(functions), Some(functions_key)) = (&functions, of_functions.key) else {
            *outcome = of_functions;
            return functions;
        };
        if !functions.obstacles.is_empty() {
            *outcome = of_functions;
            return Ok(functions.clone());
        }
        let glue_key = glue.key.with(&unit.options);
        let key =
            KeyHasher::default().add("functions", functions_key.0).add("glue", glue_key.0).finish();
        self.cached_or_built(key, &unit, |glue| join(functions, glue, self.build), context, outcome)
    }

    /// Looks in memory and on disk, and then builds a unit and stores the result.
    fn cached_or_built(
        &self,
        key: CacheKey,
        unit: &Unit,
        build: impl Fn(&Unit) -> Result<Module, Vec<Diagnostic>> + Sync,
        context: Context<'_>,
        outcome: &mut Outcome,
    ) -> Result<Arc<Module>, Vec<Diagnostic>> {
        outcome.origin = Origin::Memory;
        let module = self.memory.get_or_make(key, || {
            if let Some(result) = self.stored_result(key) {
                outcome.origin = Origin::Cache;
                return result.map(Arc::new);
            }
            outcome.origin = Origin::Compiled;
            let result = contained(&unit.path, || build(unit)).map(Arc::new);
            if result.as_ref().err().is_none_or(|errors| is_repeatable(errors, unit)) {
                let write = PendingWrite { path: unit.path.clone(), result: result.clone() };
                match context.pending_writes {
                    Some(pending) if self.has_disk_cache() => pending.insert(key, write),
                    _ => outcome.cache_trouble = self.write(key, &write).err(),
                }
            }
            result
        })?;
        outcome.key = Some(key);
        Ok(module)
    }

    /// Gives `None` if there are no packs, and an error if none of them can give the module.
    fn find_in_packs(
        &self,
        request: &Request,
        sources: &Sources,
        packs: &[Pack],
        outcome: &mut Outcome,
    ) -> Result<Option<Arc<Module>>, Diagnostic> {
        let Some(found) = pack::find(packs, sources, request)? else { return Ok(None) };
        let key = found.key();
        let mut origin = Origin::Memory;
        let module = self.memory.get_or_make(key, || {
            origin = Origin::Pack;
            found.read().map(Arc::new)
        })?;
        (outcome.origin, outcome.key) = (origin, Some(key));
        Ok(Some(module))
    }

    /// The module that an earlier [`Outcome::key`] names, from memory, from one of the packs or from
    /// the disk cache. This reads no source file.
    ///
    /// While the caller holds the module, a compile of the same request gives it with
    /// [`Origin::Memory`].
    pub fn cached_module(&self, key: CacheKey, packs: &[Pack]) -> Option<(Arc<Module>, Origin)> {
        let mut origin = Origin::Memory;
        let module = self.memory.get_or_make(key, || {
            if let Some(module) = packs.iter().find_map(|pack| pack.module_with_key(key)) {
                origin = Origin::Pack;
                return Ok(Arc::new(module));
            }
            origin = Origin::Cache;
            self.stored_result(key).and_then(Result::ok).map(Arc::new).ok_or(())
        });
        Some((module.ok()?, origin))
    }

    /// Writes to the disk cache what [`Context::with_deferred_writes`] has queued, and empties the
    /// queue. It gives a warning for each result that could not be written, as
    /// [`Outcome::cache_trouble`] does for a write that is not deferred.
    pub fn write_pending(&self, pending: &PendingWrites) -> Vec<Diagnostic> {
        let writes = pending.take().into_iter();
        writes.filter_map(|(key, write)| self.write(key, &write).err()).collect()
    }

    fn stored_result(&self, key: CacheKey) -> Option<Result<Module, Vec<Diagnostic>>> {
        if CAN_STORE { self.stored(key).and_then(entry::decode) } else { None }
    }

    fn write(&self, key: CacheKey, write: &PendingWrite) -> Result<(), Diagnostic> {
        if !CAN_STORE {
            return Ok(());
        }
        self.store(key, &write.path, || entry::encode(write.result.as_deref()))
    }

    /// Keeps bytes of the caller's in the disk cache, in place of any that have the same name.
    /// Without a disk cache this does nothing.
    ///
    /// They are evicted like any other entry, and only this version of this crate finds them. The
    /// error is a warning that the folder cannot be written.
    pub fn store_blob(&self, name: &str, bytes: &[u8]) -> Result<(), Diagnostic> {
        self.store(blob_key(name), name, || bytes.to_vec())
    }

    /// The bytes that [`Compiler::store_blob`] was last given under a name, unless they have been
    /// evicted or damaged.
    pub fn load_blob(&self, name: &str) -> Option<Vec<u8>> {
        self.stored(blob_key(name))
    }

    /// Reads a shader without compiling it.
    pub fn outline(&self, request: &Request, context: Context<'_>) -> Result<Outline, Diagnostic> {
        let sources = self.sources(request, context)?;
        Unit::new(&sources, request)?;
        Ok(Outline::of(&sources, request))
    }

    /// The defs of a request that make a difference to its shader, with those of the settings.
    pub fn defs_of_variant(&self, request: &Request, context: Context<'_>) -> Defs {
        self.sources(request, context).map(|sources| sources.all_defs(request)).unwrap_or_default()
    }

    /// The asset paths that a shader depends on, as in [`Outcome::dependencies`], without compiling it.
    pub fn dependencies(&self, request: &Request, context: Context<'_>) -> Vec<String> {
        self.loader().gather(request, context).1
    }

    /// Whether a file has no entry point, even once it has been preprocessed. [`Outline::is_library`]
    /// is quicker, and goes by the text as it is written.
    pub fn is_library(&self, request: &Request, context: Context<'_>) -> bool {
        let Ok(sources) = self.sources(request, context) else { return false };
        let (Input::Text(includes), Language::Hlsl | Language::Slang, true, Ok(unit)) = (
            &*sources.input,
            sources.language,
            sources.is_library(request),
            Unit::new(&sources, request),
        ) else {
            return sources.is_library(request);
        };
        let key =
            KeyHasher::default().add("is library", sources.key.with(&unit.options).0).finish();
        if let Some(answer) = self.stored(key) {
            return answer == [1];
        }
        let has_entry_point = || {
            let text = front::text_with_entry_points(&unit, includes);
            Ok(!hlsl::Program::new(&declarations::parse(&text)).entries().is_empty())
        };
        let is_library = contained(&unit.path, has_entry_point) == Ok(false);
        // The answer is kept only to spare a warm run the start of glslang.
        let _ = self.store(key, &unit.path, || vec![is_library.into()]);
        is_library
    }

    /// Finds the errors in a file that has no entry point, as far as it has a meaning alone.
    pub fn check_library(
        &self,
        request: &Request,
        context: Context<'_>,
    ) -> Result<(), Vec<Diagnostic>> {
        let (sources, dependencies) = self.loader().gather(request, context);
        let unit = sources.and_then(|sources| Unit::new(&sources, request)).map_err(Vec::from);
        let mut result =
            unit.and_then(|unit| contained(&unit.path, || front::check_library(&unit)));
        for error in result.as_mut().err().into_iter().flatten() {
            case::explain(error, &dependencies, context.files);
        }
        result
    }

    fn loader(&self) -> Loader<'_> {
        Loader { in_code: &self.settings, read_other_language: self.read_other_language }
    }

    pub(crate) fn sources(
        &self,
        request: &Request,
        context: Context<'_>,
    ) -> Result<Arc<Sources>, Diagnostic> {
        let (mut sources, dependencies) = self.loader().gather(request, context);
        if let Err(error) = &mut sources {
            case::explain(error, &dependencies, context.files);
        }
        sources
    }
}

#[cfg(feature = "disk_cache")]
impl Compiler {
    fn has_disk_cache(&self) -> bool {
        self.disk.is_some()
    }

    pub(crate) fn stored(&self, key: CacheKey) -> Option<Vec<u8>> {
        let local = self.disk.as_ref().and_then(|disk| disk.get(key));
        let Some(shared) = &self.shared else { return local };
        if let Some(payload) = &local {
            // A store is filled even by a machine that has had no need to compile.
            shared.offer_payload(key, payload, false);
            return local;
        }
        let payload = shared.fetch_payload(key)?;
        // A folder that cannot be written is reported when something is compiled.
        let _ = self.store_on_disk(key, "", &payload);
        Some(payload)
    }

    pub(crate) fn store(
        &self,
        key: CacheKey,
        shader: &str,
        bytes: impl FnOnce() -> Vec<u8>,
    ) -> Result<(), Diagnostic> {
        if self.disk.is_none() && self.shared.is_none() {
            return Ok(());
        }
        let payload = bytes();
        if let Some(shared) = &self.shared {
            shared.offer_payload(key, &payload, true);
        }
        self.store_on_disk(key, shader, &payload)
    }

    fn store_on_disk(&self, key: CacheKey, shader: &str, payload: &[u8]) -> Result<(), Diagnostic> {
        let limit = self.disk_limit.unwrap_or(DEFAULT_CACHE_LIMIT);
        self.disk.as_ref().map_or(Ok(()), |disk| disk.put(key, payload, limit, shader))
    }
}

#[cfg(not(feature = "disk_cache"))]
impl Compiler {
    fn has_disk_cache(&self) -> bool {
        false
    }

    pub(crate) fn stored(&self, _: CacheKey) -> Option<Vec<u8>> {
        None
    }

    pub(crate) fn store(
        &self,
        _: CacheKey,
        _: &str,
        _: impl FnOnce() -> Vec<u8>,
    ) -> Result<(), Diagnostic> {
        Ok(())
    }
}

fn blob_key(name: &str) -> CacheKey {
    KeyHasher::of_this_build().add("blob", name).finish()
}

/// Whether the key holds all that a failure depends on. Storing it spares a warm run the compiler.
fn is_repeatable(errors: &[Diagnostic], unit: &Unit) -> bool {
    // glslang's limit on time depends on the machine.
    let is_of_the_moment = |error: &Diagnostic| {
        matches!(error.code, Code::Internal | Code::Language | Code::Limit | Code::UnknownModule)
    };
    unit.options.tool.is_none() && !errors.iter().any(is_of_the_moment)
}
