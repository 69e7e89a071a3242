//! Compiles one snapshot with one set of defs, and checks the module against the GPU.

use std::sync::Arc;

use bevy::{
    log::{warn, warn_once},
    platform::time::Instant,
};
use shader_kiln::{Code, Diagnostic, Module, Origin, Request, Severity, cache::CacheKey};

use super::{JobContext, tally::Demand};
use crate::{
    pipeline::PipelineStage,
    snapshot::{CompiledShader, Snapshot},
    sync::lock,
};

type Compiled = Result<(CacheKey, Arc<Module>), Vec<Diagnostic>>;

impl JobContext {
    /// What can be known of a shader before any pipeline uses it.
    pub(super) fn compile_alone(&self, snapshot: &Snapshot) -> CompiledShader {
        let needs_pipeline = snapshot.wgsl().is_some_and(|wgsl| wgsl.needs_pipeline);
        let is_library = snapshot.outline().is_some_and(|outline| outline.is_library);
        if snapshot.misses_a_module() || is_library && !needs_pipeline {
            let compiler = &self.toolchain.compiler;
            let checked = compiler.check_library(&snapshot.request, snapshot.files.context());
            return CompiledShader::failed(checked.err().unwrap_or_default());
        }
        if needs_pipeline {
            return CompiledShader::default();
        }
        let compiled = self.compile(snapshot, None, Demand::Game);
        // It may have been baked only with the defs that its pipelines give it.
        let is_pack_miss = compiled.diagnostics.iter().any(|found| found.code == Code::PackMiss);
        if is_pack_miss { CompiledShader::default() } else { compiled }
    }

    /// Compiles a snapshot for a stage of a pipeline, or for none.
    pub(super) fn compile(
        &self,
        snapshot: &Snapshot,
        stage: Option<&PipelineStage>,
        demand: Demand,
    ) -> CompiledShader {
        match (&snapshot.outline, snapshot.draw_error.get()) {
            (_, Some(error)) | (Some(Err(error)), _) => CompiledShader::failed(error.clone()),
            (Some(Ok(_)), _) => self
                .compile_and_check(snapshot, stage, demand)
                .unwrap_or_else(CompiledShader::failed),
            (None, _) => CompiledShader::default(),
        }
    }

    fn compile_and_check(
        &self,
        snapshot: &Snapshot,
        stage: Option<&PipelineStage>,
        demand: Demand,
    ) -> Result<CompiledShader, Vec<Diagnostic>> {
        let defs = stage.map(|stage| stage.defs.clone()).unwrap_or_default();
        let request = snapshot.request.clone().with_pipeline_defs(defs);
        let compile = |request: &Request| self.find_or_compile(snapshot, request, demand);
        let ((key, module), mut diagnostics) = match &self.gpu {
            Some(gpu) if !snapshot.source.is_foreign() => {
                let attempt = |request: &Request| {
                    let (key, module) = compile(request)?;
                    let refusals = gpu.refusals(&module, stage);
                    if refusals.is_empty() { Ok((key, module)) } else { Err(refusals) }
                };
                let compiler = &self.toolchain.compiler;
                let fit =
                    compiler.first_fit(&request, &gpu.target, snapshot.files.context(), attempt)?;
                if let Some(warning) = gpu.target.outdated_pack_warning(&fit.value.1) {
                    warn_once!("\n{warning}");
                }
                let ship_warnings = self.ship_warnings(snapshot, &request, compile);
                (fit.value, fit.warning.into_iter().chain(ship_warnings).collect())
            }
            _ => (compile(&request)?, Vec::new()),
        };
        diagnostics.extend_from_slice(module.warnings());
        let checks =
            self.toolchain.struct_checks.iter().filter(|check| check.path == snapshot.path());
        diagnostics.extend(checks.filter_map(|check| check.run(&module)));
        let compiled = CompiledShader { module: Some((key, module)), diagnostics };
        if compiled.has_errors() { Err(compiled.diagnostics) } else { Ok(compiled) }
    }

    /// What would go wrong on the targets that the game ships to.
    fn ship_warnings(
        &self,
        snapshot: &Snapshot,
        request: &Request,
        compile: impl Fn(&Request) -> Compiled,
    ) -> Vec<Diagnostic> {
        match &snapshot.ship_targets {
            Ok(targets) => {
                let compile = |request: &Request| compile(request).map(|(_, module)| module);
                self.toolchain.compiler.ship_warnings(
                    request,
                    targets,
                    snapshot.files.context(),
                    compile,
                )
            }
            Err(error) => {
                let mut warning = error.clone();
                warning.severity = Severity::Warning;
                vec![warning]
            }
        }
    }

    /// Gets a module from a pack, from the cache or from a compiler, and counts it.
    pub(super) fn find_or_compile(
        &self,
        snapshot: &Snapshot,
        request: &Request,
        demand: Demand,
    ) -> Compiled {
        let (toolchain, tally) = (&self.toolchain, &self.toolchain.tally);
        let context = snapshot.files.context().with_cancellation(&self.cancellation);
        let start = Instant::now();
        let outcome = toolchain
            .compiler
            .compile_with(request, context.with_deferred_writes(&toolchain.pending_writes));
        let compiled = match (outcome.key, outcome.result) {
            (Some(key), Ok(module)) => Ok((key, module)),
            (_, result) => Err(result.err().unwrap_or_default()),
        };

        let mut is_first_use = false;
        if let Ok((key, module)) = &compiled {
            is_first_use = tally.count(*key, outcome.origin, start.elapsed(), demand);
            if demand != Demand::Prediction {
                let defs = || toolchain.compiler.defs_of_variant(request, snapshot.files.context());
                tally.list(*key, request.path(), defs);
            }
            if is_first_use || outcome.origin != Origin::Memory {
                lock(&snapshot.modules).push(module.clone());
            }
            if is_first_use && module.wgsl().is_some() {
                tally.add(|counters| counters.composed_by_bevy += 1);
            }
        }
        match outcome.pack_miss {
            Some(miss) if demand == Demand::Game => {
                self.report_pack_miss(snapshot, miss, is_first_use)?;
                compiled
            }
            _ => compiled,
        }
    }

    /// Logs and counts a variant that no pack has. It fails if the miss is an error.
    fn report_pack_miss(
        &self,
        snapshot: &Snapshot,
        mut miss: Diagnostic,
        is_first_use: bool,
    ) -> Result<(), Diagnostic> {
        if self.files.packs.get().is_some_and(|packs| packs.is_strict) {
            miss.severity = Severity::Error;
        }
        self.toolchain.tally.add(|counters| counters.pack_misses += usize::from(is_first_use));
        // An error in one of the game's shaders is logged with its status.
        if snapshot.source.is_foreign() && is_first_use {
            self.toolchain.tally.add_engine_miss(miss.clone());
        } else if is_first_use && miss.severity != Severity::Error {
            warn!("\n{miss}");
        }
        if miss.severity == Severity::Error { Err(miss) } else { Ok(()) }
    }
}
