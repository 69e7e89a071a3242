//! Compiles one draft with one set of defs, and checks it against the GPU.

use std::sync::{Arc, atomic::Ordering};

use bevy::log::{error, warn, warn_once};
use shader_kiln::{Code, Defs, Diagnostic, Module, Origin, Outline, Request, Severity};

use super::{Content, WgslSource, Workshop};
use crate::{
    draft::{Draft, Subject},
    lock,
    render::{PipelineStage, SpirvPath},
};

/// What came of one stage of a pipeline.
#[derive(Clone, Default)]
pub(crate) struct Part {
    pub module: Option<Arc<Module>>,
    /// `None` if Bevy must not be given this stage.
    pub content: Option<Content>,
    pub diagnostics: Vec<Diagnostic>,
    /// It compiles, so Bevy would go on to build the pipeline, and wgpu would raise an error.
    pub is_misfit: bool,
}

/// How a pipeline finds a stage's module.
#[derive(Clone, Copy)]
pub(super) enum Route<'a> {
    /// Under an id of its own.
    Variant,
    /// The same, but the module will go to the driver unread, once it is in its final form.
    ToDriver,
    /// Under the shader's id, with every other pipeline that does so. These defs are ours, and
    /// Bevy must be told of them.
    InPlace(&'a Defs),
}

impl Part {
    pub fn failed(diagnostics: impl Into<Vec<Diagnostic>>) -> Self {
        let diagnostics: Vec<_> = diagnostics.into();
        let stops_bevy =
            |error: &Diagnostic| matches!(error.code, Code::Source | Code::UnknownModule);
        let is_misfit = !is_good(&diagnostics)
            && !diagnostics
                .iter()
                .any(|found| found.severity == Severity::Error && stops_bevy(found));
        Self { diagnostics, is_misfit, ..Self::default() }
    }

    pub fn is_good(&self) -> bool {
        is_good(&self.diagnostics)
    }
}

fn is_good(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().all(|found| found.severity != Severity::Error)
}

impl Workshop {
    /// What can be known of a shader before any pipeline uses it.
    pub fn part_alone(&self, draft: &Draft) -> Part {
        let is_open = draft.wgsl().is_some_and(|wgsl| wgsl.needs_pipeline);
        let is_library = draft.outlined().is_some_and(|outline| outline.is_library);
        if draft.misses_a_module() || is_library && !is_open {
            let checked =
                self.toolchain.compiler.check_library(&draft.request, draft.files.context());
            Part::failed(checked.err().unwrap_or_default())
        } else if is_open {
            Part::default()
        } else {
            let part = self.part(draft, &Defs::new(), Route::ToDriver, None);
            // It may have been baked only as its pipelines use it.
            let is_miss = part.diagnostics.iter().any(|found| found.code == Code::PackMiss);
            if is_miss { Part::default() } else { part }
        }
    }

    pub(super) fn part(
        &self,
        draft: &Draft,
        defs: &Defs,
        route: Route<'_>,
        stage: Option<&PipelineStage>,
    ) -> Part {
        let mut part = match (&draft.outline, draft.condemned.get()) {
            (_, Some(error)) => Part::failed(error.clone()),
            (Some(Err(error)), _) => Part::failed(error.clone()),
            (Some(Ok(_)), _) => {
                self.compile(draft, defs, route, stage).unwrap_or_else(Part::failed)
            }
            (None, _) => Part::default(),
        };
        // Whatever we make of a foreign shader, it gets the chance that it has in stock Bevy.
        if let Subject::Foreign(shader) = &draft.subject
            && part.diagnostics.iter().all(|found| found.code != Code::PackMiss)
        {
            part.content.get_or_insert_with(|| Content::Stock(shader.clone()));
            part.is_misfit = false;
        }
        part
    }

    fn compile(
        &self,
        draft: &Draft,
        defs: &Defs,
        route: Route<'_>,
        stage: Option<&PipelineStage>,
    ) -> Result<Part, Vec<Diagnostic>> {
        let request = draft.request.clone().with_pipeline_defs(defs.clone());
        let (request, module, mut diagnostics) = match self
            .gpu
            .as_ref()
            .filter(|_| !draft.subject.is_foreign())
        {
            Some(gpu) => {
                let fit = self.toolchain.compiler.first_fit(
                    &request,
                    &gpu.target,
                    draft.files.context(),
                    |request| {
                        let module = self.counted(draft, request)?;
                        let refusals = gpu.refusals(&module, stage);
                        if refusals.is_empty() { Ok(module) } else { Err(refusals) }
                    },
                )?;
                if let Some(warning) = gpu.target.outdated_pack_warning(&fit.value) {
                    warn_once!("\n{warning}");
                }
                let warnings =
                    fit.warning.into_iter().chain(self.ship_warnings(draft, &request)).collect();
                (fit.request, fit.value, warnings)
            }
            None => (request.clone(), self.counted(draft, &request)?, Vec::new()),
        };
        diagnostics.extend_from_slice(module.warnings());
        let checks = self.toolchain.struct_checks.iter();
        diagnostics.extend(
            checks
                .filter(|check| check.path == draft.path())
                .filter_map(|check| check.run(&module)),
        );
        if !is_good(&diagnostics) {
            return Err(diagnostics);
        }
        let content = self.content(draft, &request, module.clone(), route, stage)?;
        Ok(Part { module: Some(module), content, diagnostics, is_misfit: false })
    }

    /// What would go wrong on the targets that the game ships to.
    fn ship_warnings(&self, draft: &Draft, request: &Request) -> Vec<Diagnostic> {
        let compiler = &self.toolchain.compiler;
        match &draft.ship_to {
            Ok(targets) => {
                compiler.ship_warnings(request, targets, draft.files.context(), |request| {
                    self.counted(draft, request)
                })
            }
            Err(error) => {
                let mut warning = error.clone();
                warning.severity = Severity::Warning;
                vec![warning]
            }
        }
    }

    fn counted(&self, draft: &Draft, request: &Request) -> Result<Arc<Module>, Vec<Diagnostic>> {
        let outcome = self
            .toolchain
            .compiler
            .compile_with(request, draft.files.context().with_cancellation(&self.cancellation));
        if let Some(warning) = outcome.cache_trouble {
            warn_once!("{warning}");
        }
        let tally = &self.toolchain.tally;
        let counter = match outcome.origin {
            Origin::Compiled => Some(&tally.compiled),
            Origin::Cache => Some(&tally.cache_hits),
            Origin::Pack => Some(&tally.pack_hits),
            _ => None,
        };
        if let (Some(counter), Ok(module)) = (counter, &outcome.result) {
            counter.fetch_add(1, Ordering::Relaxed);
            lock(&draft.modules).push(module.clone());
            tally
                .composed_by_bevy
                .fetch_add(usize::from(module.wgsl().is_some()), Ordering::Relaxed);
        }
        let Some(mut miss) = outcome.pack_miss else { return outcome.result };
        if self.files.packs.opened().is_some_and(|packs| packs.is_strict) {
            miss.severity = Severity::Error;
        }
        tally.pack_misses.fetch_add(usize::from(counter.is_some()), Ordering::Relaxed);
        // An error in one of the game's shaders is logged with its status.
        match miss.severity {
            Severity::Error if draft.subject.is_foreign() => error!("\n{miss}"),
            Severity::Warning if counter.is_some() => warn!("\n{miss}"),
            _ => {}
        }
        if miss.severity == Severity::Error { Err(miss.into()) } else { outcome.result }
    }

    /// SPIR-V wherever that can serve. `None` for a foreign shader that Bevy must compose.
    fn content(
        &self,
        draft: &Draft,
        request: &Request,
        module: Arc<Module>,
        route: Route<'_>,
        stage: Option<&PipelineStage>,
    ) -> Result<Option<Content>, Vec<Diagnostic>> {
        let is_read = self.gpu.as_ref().is_none_or(|gpu| gpu.spirv_path == SpirvPath::Naga);
        let takes_spirv = is_read && !draft.subject.must_stay_text() && module.wgsl().is_none();
        let mut extra_defs = Defs::new();
        match route {
            Route::InPlace(ours) => extra_defs.clone_from(ours),
            Route::Variant if !takes_spirv => {}
            Route::Variant | Route::ToDriver => return Ok(Some(Content::Spirv(module))),
        }
        let renamed = stage.and_then(|stage| Some((stage.stage, stage.served_as.as_deref()?)));
        let has_name = |(stage, name)| {
            module.reflection().entry_points.iter().any(|it| it.stage == stage && it.name == name)
        };
        let renamed = renamed.filter(|wanted| !has_name(*wanted));
        if draft.subject.is_foreign() && renamed.is_none() {
            return Ok(None);
        }
        let Outline { wgsl, own_defs, mentioned_defs, .. } =
            self.toolchain.compiler.outline(request, draft.files.context())?;
        let wgsl = wgsl.filter(|wgsl| !wgsl.stalls_bevy);
        let source =
            match wgsl.filter(|wgsl| renamed.is_none() && (wgsl.needs_pipeline || !takes_spirv)) {
                Some(wgsl) => {
                    extra_defs.extend(own_defs);
                    extra_defs.retain(|name, _| mentioned_defs.contains_key(name));
                    WgslSource::new(&wgsl, extra_defs, &draft.files)
                }
                None if takes_spirv => return Ok(Some(Content::Spirv(module))),
                None => WgslSource::flat(module.to_wgsl(renamed)?),
            };
        Ok(Some(Content::Source(Arc::new(source))))
    }
}
