//! The variants that were recorded or declared.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::{Checker, ShaderCheck};
use crate::{
    Code, DefValue, Diagnostic, Request, Severity, Target,
    defs::{self, Defs},
    engine::{MATERIAL_BIND_GROUP, WEBGL2_MARK, pipeline_defs, wgsl},
    limits,
    material::LAYOUT_DEF,
    recording::RecordedPipeline,
    settings::SETTINGS_FILE,
    unit::Input,
};

/// A pipeline's defs, and those that the game's code sets.
pub(super) type VariantDefs = (Defs, Defs);

impl Checker<'_> {
    /// The request for each of a shader's recorded variants, and for each that the settings declare.
    pub(crate) fn known_requests(&self, request: &Request, target: &Target) -> Vec<Request> {
        let Ok(sources) = self.compiler.sources(request, self.project.context()) else {
            return Vec::new();
        };
        let shader_check = ShaderCheck::new(self, request, sources);
        let known = shader_check.known_variants(target).unwrap_or_default();
        let requests = known.iter().map(|variant| shader_check.request_for(variant));
        let for_target = |request: Request| match request.is_foreign {
            true => request,
            false => Request { is_unjoined: true, ..request }.for_target(target),
        };
        requests.map(for_target).collect()
    }
}

impl ShaderCheck<'_> {
    pub(super) fn users(&self) -> &[&RecordedPipeline] {
        self.checker.users.get(self.request.path()).map_or(&[], Vec::as_slice)
    }

    fn recorded(&self) -> BTreeSet<VariantDefs> {
        let stages = self.users().iter().flat_map(|pipeline| pipeline.stages());
        let own = stages.filter(|(_, stage)| stage.shader == self.request.path);
        own.map(|(_, stage)| (stage.defs.clone(), stage.own_defs.clone())).collect()
    }

    /// The recorded variants that must run on a target. A game is built apart for WebGL 2, and may
    /// set other defs there. So each kind of build answers for its own recording, if it has one.
    fn recorded_for(&self, target: &Target) -> BTreeSet<VariantDefs> {
        let is_webgl2 = pipeline_defs::lacks_storage_buffers(target.defs());
        let (alike, others): (BTreeSet<_>, _) = (self.recorded().into_iter())
            .partition(|(defs, _)| defs.contains_key(WEBGL2_MARK) == is_webgl2);
        adapted(if alike.is_empty() { others } else { alike }, target)
    }

    /// Each recorded variant, or else the usual one, in each combination of the declared axes.
    pub(super) fn known_variants(&self, target: &Target) -> Result<Vec<VariantDefs>, Diagnostic> {
        let mut variants = Vec::from_iter(self.recorded_for(target));
        let axes = self.sources.own.variants.iter().filter(|(_, values)| !values.is_empty());
        let count = axes.clone().map(|(_, values)| values.len() as f64).product::<f64>();
        let count = count * variants.len().max(1) as f64;
        if axes.clone().next().is_none() {
            return Ok(variants);
        }
        if count > limits::VARIANTS as f64 {
            let message = format!(
                "`variants` makes {count} variants of {}, and the limit is {}",
                self.request.path,
                limits::VARIANTS
            );
            return Err(Diagnostic::error(Code::Limit, SETTINGS_FILE, message)
                .with_help("declare fewer axes, or record the variants that the game uses"));
        }
        let with = |defs: &Defs, name: &String, value: &DefValue| {
            let mut defs = defs.clone();
            match value {
                DefValue::Bool(false) => defs.remove(name),
                _ => defs.insert(name.clone(), value.clone()),
            };
            defs
        };
        if variants.is_empty() {
            let first = axes
                .clone()
                .fold(Defs::new(), |defs, (name, values)| with(&defs, name, &values[0]));
            variants.push((self.usual_defs(&first, target), Defs::new()));
        }
        // There may be many variants, so each keeps only the defs that matter.
        for (defs, _) in &mut variants {
            defs.retain(|name, _| {
                self.may_matter(name) || [LAYOUT_DEF, MATERIAL_BIND_GROUP].contains(&name.as_str())
            });
        }
        for (name, values) in axes {
            let each = |(defs, own): &VariantDefs| {
                // The game may have set this def as it ran, and that value must not win over the others.
                let mut own = own.clone();
                own.remove(name);
                values
                    .iter()
                    .map(|value| (with(defs, name, value), own.clone()))
                    .collect::<Vec<_>>()
            };
            variants = variants.iter().flat_map(each).collect();
        }
        Ok(variants)
    }

    pub(super) fn may_matter(&self, def: &str) -> bool {
        // These tell a surface shader's pass from its functions alone, though only one is tested.
        let names_a_pass = self.sources.glue.is_some() && def.ends_with("_PIPELINE");
        names_a_pass || self.sources.mentions(def) || !self.sources.own.fallbacks.is_empty()
    }

    pub(super) fn request_for(&self, (defs, own): &VariantDefs) -> Request {
        self.request.clone().with_defs(own).with_pipeline_defs(defs.clone())
    }

    /// A fault that several variants share is told once, with the defs of the first.
    pub(super) fn check_variants(
        &self,
        variants: &[VariantDefs],
        target: &Target,
    ) -> Vec<Diagnostic> {
        let results: Vec<_> = variants
            .par_iter()
            .map(|variant| self.check_variant(&self.request_for(variant), target))
            .collect();
        let (mut seen, mut all) = (HashSet::new(), Vec::new());
        for ((defs, _), found) in variants.iter().zip(results) {
            let new = found.into_iter().filter(|diagnostic| seen.insert(diagnostic.clone()));
            all.extend(new.map(|diagnostic| self.with_defs_named(diagnostic, defs)));
        }
        all
    }

    /// Adds to an error those defs that the game's own files mention.
    pub(super) fn with_defs_named(&self, mut diagnostic: Diagnostic, defs: &Defs) -> Diagnostic {
        let files = self.own_files();
        let mut defs = defs.clone();
        defs.retain(|name, _| {
            self.sources.scan.mentioned.contains(name)
                && name != MATERIAL_BIND_GROUP
                && files.iter().any(|file| file.text.contains(name))
        });
        if diagnostic.severity == Severity::Error && !defs.is_empty() {
            diagnostic.message += &format!(" (with {})", defs::list(&defs));
        }
        diagnostic
    }

    /// The variant that gives a recorded material its layout, if that comes from reflection.
    fn layout_request(&self, (defs, own): &VariantDefs, target: &Target) -> Option<Request> {
        let (DefValue::UInt(group), true) =
            (defs.get(MATERIAL_BIND_GROUP)?, defs.contains_key(LAYOUT_DEF))
        else {
            return None;
        };
        let mut request = self.request.clone().with_defs(own).for_material_layout(*group, target);
        let declared =
            defs.iter().filter(|(name, _)| self.sources.own.variants.contains_key(*name));
        request.pipeline_defs.extend(declared.map(|(name, value)| (name.clone(), value.clone())));
        Some(request)
    }

    /// Compiles, with no complaint, what a game may ask for beyond what was checked.
    pub(super) fn compile_unchecked_variants(&self) {
        let mut variants = self.recorded();
        // A shader is first compiled when it loads, before any pipeline uses it.
        let own_defs: BTreeSet<_> =
            variants.iter().map(|(_, own)| own.clone()).chain([Defs::new()]).collect();
        let needs_pipeline = match &*self.sources.input {
            Input::Wgsl(imports) => {
                wgsl::needs_pipeline(imports, &self.sources.own_defs(self.request))
            }
            _ => false,
        };
        if !needs_pipeline && !self.request.is_foreign {
            variants.extend(own_defs.iter().map(|own| (Defs::new(), own.clone())));
        }
        let strongest = Target::built_in("max");
        for target in self.checker.targets.iter().chain(&self.checker.ship_to).chain(&strongest) {
            let mut variants: Vec<_> = variants.iter().cloned().collect();
            let known = self.known_variants(target).unwrap_or_default();
            variants.extend(
                known.into_iter().chain(adapted(self.recorded(), target)).collect::<BTreeSet<_>>(),
            );
            let mut requests: Vec<_> =
                variants.iter().map(|variant| self.request_for(variant)).collect();
            requests
                .extend(variants.iter().filter_map(|variant| self.layout_request(variant, target)));
            // A shipped game can compile only WGSL on a miss, so the other languages get every
            // plausible variant.
            if !self.is_wgsl() {
                for defs in self.plausible_defs(target) {
                    let plausible =
                        own_defs.iter().map(|own| self.request_for(&(defs.clone(), own.clone())));
                    requests
                        .extend(plausible.map(|request| Request { is_unjoined: true, ..request }));
                }
            }
            requests.par_iter().for_each(|request| drop(self.check_variant(request, target)));
        }
    }
}

/// Recorded variants as Bevy would ask for them on a target.
fn adapted(variants: BTreeSet<VariantDefs>, target: &Target) -> BTreeSet<VariantDefs> {
    let adapt = |(defs, own): VariantDefs| (pipeline_defs::adapted(&defs, target.defs()), own);
    variants.into_iter().map(adapt).collect()
}
