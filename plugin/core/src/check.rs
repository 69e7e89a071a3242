//! Compiles a project's shaders with no game running, as `shader-kiln check` does.
//!
//! A variant is known if it was recorded or declared. A shader with none is tried with the defs
//! that Bevy usually gives, and then once for each branch that it tests.

mod branches;
mod companions;
mod guess;
mod known;
mod left_out;
mod manifests;
mod project;
mod recorded;

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashMap, HashSet},
    fmt,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use wgpu_types::BindingType;

use left_out::is_declared_in_another_branch;
pub use project::Project;

use crate::{
    Code, Compiler, Diagnostic, Files, Language, Module, Origin, Request, Settings, Severity,
    Target,
    diagnostic::nearest,
    engine::{self, pipeline_defs},
    limits,
    recording::{RecordedPipeline, Recording},
    settings::SETTINGS_FILE,
    unit::{Input, Sources},
};

/// The verdict on a shader, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// It has no entry point, and has a meaning only in the shaders that include it.
    Library = -2,
    /// The settings leave it out of the target.
    Skipped = -1,
    /// It, or a fallback, runs.
    #[default]
    Ok,
    /// It compiles, but the target can run neither it nor a fallback.
    Unsupported,
    /// It does not compile, or does not fit a recorded pipeline.
    Error,
}

/// Prints `library`, `skipped`, `ok`, `unsupported` or `error`.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Library => "library",
            Self::Skipped => "skipped",
            Self::Ok => "ok",
            Self::Unsupported => "unsupported",
            Self::Error => "error",
        })
    }
}

impl Status {
    fn of(diagnostics: &[Diagnostic]) -> Self {
        let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error);
        let status = |error: &Diagnostic| {
            if error.allows_fallback() { Self::Unsupported } else { Self::Error }
        };
        errors.map(status).max().unwrap_or_default()
    }
}

/// What came of one shader.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// The verdict on each target, in the order of the targets.
    pub statuses: Vec<Status>,
    /// Its errors and warnings, each once.
    pub diagnostics: Vec<Diagnostic>,
    /// When baking: every variant that compiled, its fallbacks' included.
    pub(crate) modules: Vec<(Request, Arc<Module>)>,
}

/// Checks the shaders of one project against some targets. Threads may share it.
pub struct Checker<'a> {
    compiler: &'a Compiler,
    project: &'a Project,
    recording: &'a Recording,
    /// The recorded pipelines that use each shader.
    users: HashMap<&'a str, Vec<&'a RecordedPipeline>>,
    targets: &'a [Target],
    /// The targets that the settings name, which give only warnings.
    ship_to: Vec<Target>,
    /// Whether to also compile the variants that a game might ask for, though nothing says that it
    /// will.
    pub(crate) is_baking: bool,
    joins_surfaces: bool,
    compiled: AtomicUsize,
    cache_hits: AtomicUsize,
    cache_trouble: OnceLock<Diagnostic>,
}

/// Checks one shader in all its variants.
struct ShaderCheck<'a> {
    checker: &'a Checker<'a>,
    request: &'a Request,
    sources: Arc<Sources>,
    is_library: bool,
    /// The modules so far. Holding them lets variants whose defs make no difference share one
    /// compile.
    modules: Mutex<Vec<(Request, Arc<Module>)>>,
}

impl<'a> Checker<'a> {
    /// Prepares to check the variants of a recording, which may be empty. This fails if the
    /// project's settings are wrong.
    pub fn new(
        compiler: &'a Compiler,
        project: &'a Project,
        recording: &'a Recording,
        targets: &'a [Target],
    ) -> Result<Self, Diagnostic> {
        let mut users = HashMap::<_, Vec<_>>::new();
        for pipeline in recording.pipelines().filter(|pipeline| pipeline.other_bevy().is_none()) {
            let shaders: HashSet<&str> =
                pipeline.stages().map(|(_, stage)| &*stage.shader).collect();
            for shader in shaders {
                users.entry(shader).or_default().push(pipeline);
            }
        }
        let mut ship_to = compiler.ship_targets(project)?;
        ship_to.retain(|target| !targets.contains(target));
        Ok(Self {
            compiler,
            project,
            recording,
            users,
            targets,
            ship_to,
            is_baking: false,
            joins_surfaces: true,
            compiled: AtomicUsize::new(0),
            cache_hits: AtomicUsize::new(0),
            cache_trouble: OnceLock::new(),
        })
    }

    /// Checks only the functions of a surface shader, and does not join them to Bevy's passes. That
    /// finds nearly every mistake in a fraction of the time, as an editor needs.
    #[must_use]
    pub fn without_joining_surfaces(self) -> Self {
        Self { joins_surfaces: false, ..self }
    }

    /// How many modules it has compiled so far.
    pub fn compiled(&self) -> usize {
        self.compiled.load(Ordering::Relaxed)
    }

    /// How many modules it has found in the disk cache so far.
    pub fn cache_hits(&self) -> usize {
        self.cache_hits.load(Ordering::Relaxed)
    }

    /// A warning, if the cache could not be written.
    pub fn cache_trouble(&self) -> Option<&Diagnostic> {
        self.cache_trouble.get()
    }

    /// Errors for the recorded shaders that do not exist. Warnings for those that were recorded with
    /// another version of Bevy, and for misspelt names in the settings.
    pub fn missing_shaders(&self) -> Vec<Diagnostic> {
        let is_missing = |path: &&str| !self.project.has_file(path);
        let settings = Settings::of_project(self.project).unwrap_or_default();
        // Only the game knows where its named sources are.
        let named =
            settings.shaders.keys().map(String::as_str).filter(|path| !path.contains("://"));
        let shaders = LazyCell::new(|| self.project.shaders());
        let of_settings = named.filter(is_missing).enumerate().map(|(number, path)| {
            let message = format!("there are settings for `{path}`, and no such file");
            // A suggestion takes a comparison with every shader.
            let candidates = shaders.iter().filter(|_| number < limits::SUGGESTIONS);
            Diagnostic::warning(Code::Settings, SETTINGS_FILE, message)
                .suggesting(nearest(path, candidates.map(String::as_str)))
        });
        let of_recording =
            self.recorded().into_iter().filter_map(|path| self.missing_recorded(path));
        let others = self.recorded_with_other_bevy().chain(self.misspelt_settings(&settings));
        of_settings.chain(of_recording).chain(others).collect()
    }

    /// Warnings for the settings that have no effect because of how something is spelt.
    fn misspelt_settings(&self, settings: &Settings) -> Vec<Diagnostic> {
        let warning = |message| Diagnostic::warning(Code::Settings, SETTINGS_FILE, message);
        let of_file = self.project.spelling(SETTINGS_FILE).map(|spelling| {
            warning(format!("`{spelling}` is not read, since its name must be in lower case"))
        });
        let checked = self.targets.iter().chain(&self.ship_to).map(Target::name);
        let known: Vec<&str> =
            checked.chain(Target::built_in_names().map(|name| name as &str)).collect();
        let skipped: BTreeSet<_> =
            settings.shaders.values().flat_map(|own| &own.skip_targets).collect();
        // A name that is like no other may be that of a profile which this run does not check.
        let of_targets = skipped.into_iter().filter(|name| !known.contains(&name.as_str()));
        let of_targets = of_targets.filter_map(|name| {
            let near = nearest(&name.to_lowercase(), known.iter().copied())?;
            Some(
                warning(format!("`skip_targets` has `{name}`, which is no target"))
                    .suggesting(Some(near)),
            )
        });
        of_file.into_iter().chain(of_targets).collect()
    }

    /// The recorded shaders, sorted.
    pub(crate) fn recorded(&self) -> BTreeSet<&'a str> {
        self.users.keys().copied().collect()
    }

    /// Checks one shader, in all its variants, on every target. A material file or a Shadertoy
    /// project is checked against the files that it names.
    pub fn check(&self, request: &Request) -> Findings {
        let same_for_all = |diagnostics: Vec<Diagnostic>| Findings {
            statuses: vec![Status::of(&diagnostics); self.targets.len()],
            diagnostics,
            modules: Vec::new(),
        };
        if Project::is_manifest(request.path()) {
            return same_for_all(self.check_manifest(request));
        }
        let sources = match self.compiler.sources(request, self.project.context()) {
            Ok(sources) => sources,
            Err(error) => return same_for_all(error.into()),
        };
        if let Some(warning) = self.lacks_bevy(&sources, request) {
            return same_for_all(warning.into());
        }
        let shader_check = ShaderCheck::new(self, request, sources);
        if shader_check.is_library && !shader_check.is_wgsl() {
            return Findings {
                statuses: vec![Status::Library; self.targets.len()],
                ..Findings::default()
            };
        }
        let mut findings = Findings::default();
        let is_wanted = |target: &&Target| !shader_check.sources.own.skips(target.name());
        for target in self.targets {
            if !is_wanted(&target) {
                findings.statuses.push(Status::Skipped);
                continue;
            }
            let found = shader_check.check_on(target);
            findings.statuses.push(Status::of(&found));
            findings.diagnostics.extend(found);
        }
        // A shader that no target wants has no pipelines to fit, and no variants to bake.
        if findings.statuses.iter().max().is_none_or(|worst| *worst == Status::Ok) {
            for target in self.ship_to.iter().filter(is_wanted) {
                let errors = shader_check
                    .check_on(target)
                    .into_iter()
                    .filter(|found| found.severity == Severity::Error);
                findings.diagnostics.extend(errors.map(|error| target.ship_warning(error)));
            }
            if self.joins_surfaces || !shader_check.sources.scan.is_surface() {
                findings.diagnostics.extend(shader_check.recorded_misfits());
            }
            if Status::of(&findings.diagnostics) == Status::Error {
                findings.statuses.fill(Status::Error);
            } else if self.is_baking {
                shader_check.compile_unchecked_variants();
                findings.modules = shader_check.into_modules();
            }
        }
        let mut seen = HashSet::new();
        findings.diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
        findings
    }

    fn lacks_bevy(&self, sources: &Sources, request: &Request) -> Option<Diagnostic> {
        let Input::Wgsl(imports) = &*sources.input else { return None };
        let (name, _) = imports.unknown.first()?;
        let are_bevys = imports.unknown.iter().all(|(name, _)| engine::is_bevy_name(name));
        (are_bevys && !self.project.has_bevy()).then(|| {
            let message =
                format!("not compiled: it imports `{name}`, and Bevy's sources were not found");
            Diagnostic::warning(Code::Unchecked, &request.path, message)
                .with_help(engine::crates::HELP)
        })
    }

    fn compile(&self, request: &Request) -> Result<Arc<Module>, Vec<Diagnostic>> {
        let outcome = self.compiler.compile_with(request, self.project.context());
        if let Some(warning) = outcome.cache_trouble {
            self.cache_trouble.get_or_init(|| warning);
        }
        match outcome.origin {
            Origin::Compiled if outcome.result.is_ok() => {
                _ = self.compiled.fetch_add(1, Ordering::Relaxed)
            }
            Origin::Cache if outcome.result.is_ok() => {
                _ = self.cache_hits.fetch_add(1, Ordering::Relaxed)
            }
            _ => {}
        }
        outcome.result
    }
}

impl<'a> ShaderCheck<'a> {
    fn new(checker: &'a Checker<'a>, request: &'a Request, sources: Arc<Sources>) -> Self {
        // What a game has run is no library, whatever it looks like.
        let is_library = !checker.users.contains_key(request.path())
            && checker.compiler.is_library(request, checker.project.context());
        Self { checker, request, sources, is_library, modules: Mutex::default() }
    }

    /// The modules to bake. A game can join a surface shader to any pass, so no guess at one is kept.
    fn into_modules(self) -> Vec<(Request, Arc<Module>)> {
        let is_recorded = self.checker.users.contains_key(self.request.path());
        let mut modules = self.modules.into_inner().unwrap_or_else(PoisonError::into_inner);
        modules.retain(|(request, _)| is_recorded || self.sources.glue_for(request).is_none());
        modules
    }

    fn check_on(&self, target: &Target) -> Vec<Diagnostic> {
        let mut found = self.all_variants(target);
        // Bevy leaves functions out of its modules where the GPU could not run them.
        let is_missing = |error: &Diagnostic| {
            error.severity == Severity::Error
                && error.message.starts_with("no definition in scope")
                && self.sources.input.files().iter().any(|file| !self.is_the_games(&file.path))
        };
        if found.iter().any(is_missing)
            && Target::built_in("max")
                .is_some_and(|max| Status::of(&self.all_variants(&max)) != Status::Error)
        {
            for error in found.iter_mut().filter(|error| is_missing(error)) {
                error.code = Code::TargetLacks;
                error.message = format!("on `{}` there is {}", target.name(), error.message);
                error.help = Some("it exists only with the defs of a stronger GPU: test one, or give the shader a fallback in kiln.ron".to_owned());
            }
        }
        // WESL's modules hide whole declarations behind defs, in more ways than can be guessed.
        if let (Language::Wesl, Input::Wgsl(imports)) =
            (self.sources.language, &*self.sources.input)
            && self.known_variants(target).is_ok_and(|known| known.is_empty())
        {
            for error in found.iter_mut().filter(|error| error.code == Code::Source) {
                if is_declared_in_another_branch(error, imports) {
                    (error.severity, error.code) = (Severity::Warning, Code::Unchecked);
                    error.help = Some("it is declared only with other defs: set them with -D or in kiln.ron, declare them under `variants`, or pass a recording".to_owned());
                }
            }
        }
        found
    }

    fn all_variants(&self, target: &Target) -> Vec<Diagnostic> {
        match self.known_variants(target) {
            Ok(variants) if variants.is_empty() => {
                let mut found = self.guess(target);
                let is_joined = self.checker.joins_surfaces && self.sources.scan.is_surface();
                if is_joined && Status::of(&found) == Status::Ok {
                    found.extend(self.in_every_pass(target));
                }
                found
            }
            Ok(variants) => self.check_variants(&variants, target),
            Err(error) => error.into(),
        }
    }

    fn compile(&self, request: &Request) -> Result<Arc<Module>, Vec<Diagnostic>> {
        if self.sources.glue_for(request).is_some() {
            let functions = self.compile(&request.unjoined());
            // With no sources of Bevy's to join them to, the functions are all that can be checked.
            if functions.is_err()
                || !self.checker.joins_surfaces
                || !self.checker.project.has_bevy()
            {
                return functions;
            }
        }
        let module = self.checker.compile(request)?;
        self.modules
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push((request.clone(), module.clone()));
        Ok(module)
    }

    /// The errors and warnings of one variant on a target, after its fallbacks.
    fn check_variant(&self, request: &Request, target: &Target) -> Vec<Diagnostic> {
        let Checker { compiler, project, .. } = self.checker;
        if request.is_foreign {
            return self.compile(request).err().unwrap_or_default();
        }
        if self.is_library {
            let checked =
                compiler.check_library(&request.clone().for_target(target), project.context());
            return checked.err().unwrap_or_default();
        }
        if let Some(plain) = self.denied_bindless(request, target) {
            return self.check_variant(&plain, target);
        }
        let fit = compiler.first_fit(request, target, project.context(), |request| {
            let module = self.compile(request)?;
            let mut refusals = target.check(&module);
            // On another GPU, Bevy gives its own modules other defs.
            refusals
                .retain(|found| found.code != Code::TargetLacks || self.is_the_games(&found.file));
            if refusals.is_empty() { Ok(module) } else { Err(refusals) }
        });
        let mut found: Vec<_> = match fit {
            Ok(fit) => fit.value.warnings().iter().cloned().chain(fit.warning).collect(),
            Err(errors) => return errors,
        };
        // A player's GPU may refuse what every target runs.
        for fallback in &self.sources.own.fallbacks {
            let request = fallback.apply(&request.clone().for_target(target)).map_err(Vec::from);
            match request.and_then(|request| self.compile(&request)) {
                Ok(module) => found.extend(
                    module.obstacles.iter().filter(|obstacle| !obstacle.allows_fallback()).cloned(),
                ),
                Err(errors) => found.extend(errors),
            }
        }
        found
    }

    /// The request that Bevy would make in place of a bindless one: it leaves a material that has
    /// arrays of buffers plain, on a GPU that has only arrays of textures.
    fn denied_bindless(&self, request: &Request, target: &Target) -> Option<Request> {
        let plain = pipeline_defs::without_bindless(&request.pipeline_defs, target)?;
        let module = self.compile(&request.clone().for_target(target)).ok()?;
        let has_buffer_array = module.interface.resources.iter().any(|resource| {
            resource.count.is_some() && matches!(resource.ty, BindingType::Buffer { .. })
        });
        has_buffer_array.then(|| request.clone().with_pipeline_defs(plain))
    }

    fn is_the_games(&self, file: &str) -> bool {
        let Some(imports) = self.sources.imports() else { return true };
        imports.modules.iter().all(|module| module.file.path != file || module.is_the_games())
    }
}
