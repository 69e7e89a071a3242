//! Checks a shader whose variants nobody has told us.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::{
    Checker, ShaderCheck, Status,
    branches::{self, Branch, DefOverrides},
    companions::Companions,
};
use crate::{
    Code, Diagnostic, Language, Request, Severity, Target,
    defs::{self, ANY_CONSTANT, CONSTANT_PREFIX, Defs},
    engine::{MATERIAL_BIND_GROUP, headers, pipeline_defs, surface, wgsl::scan},
    limits,
    source::{SourceFile, tokens::tokens},
    unit::Input,
};

/// How naga's messages start when the fault is in a name or in punctuation.
const MISSPELT: &[&str] =
    &["expected", "no definition in scope", "invalid field accessor", "unknown"];

fn with(defs: &Defs, choice: &DefOverrides) -> Defs {
    let mut defs = defs.clone();
    for (name, value) in choice {
        match value {
            Some(value) => defs.insert(name.clone(), value.clone()),
            None => defs.remove(name),
        };
    }
    defs
}

fn compiles(found: &[Diagnostic]) -> bool {
    Status::of(found) != Status::Error
}

/// Whether a compile has hit a limit. That can take seconds, so no other defs are tried after it.
fn is_over_a_limit(found: &[Diagnostic]) -> bool {
    found.iter().any(|error| error.code == Code::Limit && error.severity == Severity::Error)
}

impl Checker<'_> {
    /// The request with the first of Bevy's usual sets of defs under which its shader compiles.
    pub fn with_usual_defs(&self, request: Request, target: &Target) -> Request {
        let Ok(sources) = self.compiler.sources(&request, self.project.context()) else {
            return request;
        };
        if sources.glue.is_some() && self.project.has_bevy() {
            let [forward, ..] = pipeline_defs::of_mesh_passes(target);
            return request.with_pipeline_defs(forward);
        }
        let shader_check = ShaderCheck::new(self, &request, sources);
        // Other languages compile as they stand, unless they are told otherwise.
        let defs = if shader_check.is_wgsl() {
            shader_check.usual_defs(&Defs::new(), target)
        } else {
            shader_check.bases(target).swap_remove(0)
        };
        request.with_pipeline_defs(defs)
    }
}

impl ShaderCheck<'_> {
    pub(super) fn is_wgsl(&self) -> bool {
        matches!(*self.sources.input, Input::Wgsl(_))
    }

    pub(super) fn own_files(&self) -> Vec<&SourceFile> {
        let mut files = self.sources.input.files();
        files.retain(|file| !headers::is_built_in(file) && self.is_the_games(&file.path));
        files
    }

    fn try_defs(&self, defs: &Defs, target: &Target) -> Vec<Diagnostic> {
        let mut defs = defs.clone();
        self.drop_defs_of_absent_modules(&mut defs);
        // `in_every_pass` joins a surface shader to each pass once, and not once for each guess.
        let request = Request { is_unjoined: true, ..self.request.clone() };
        self.check_variant(&request.with_pipeline_defs(defs), target)
    }

    /// Takes out the defs that a game gives only to a shader which imports Bevy's lights.
    fn drop_defs_of_absent_modules(&self, defs: &mut Defs) {
        let mut modules = self.sources.imports().into_iter().flat_map(|imports| &imports.modules);
        if !modules.any(|module| module.name.ends_with("::mesh_view_types")) {
            defs.retain(|name, _| !pipeline_defs::is_brought_by_a_module(name));
        }
    }

    /// What is wrong with a surface shader in the forward, the deferred and the shadow pass.
    pub(super) fn in_every_pass(&self, target: &Target) -> Vec<Diagnostic> {
        let open = self.open_values(&self.bases(target)[0]);
        let passes = pipeline_defs::of_mesh_passes(target);
        let passes =
            passes.map(|defs| (defs.into_iter().chain(open.clone()).collect(), Defs::new()));
        self.check_variants(&passes, target)
    }

    /// Leaves out each set of defs that equals an earlier one in all that this shader mentions.
    fn distinct(&self, sets: impl IntoIterator<Item = Defs>) -> impl Iterator<Item = Defs> {
        let mut seen = BTreeSet::new();
        sets.into_iter().filter(move |defs| {
            seen.insert(self.sources.defs(&self.request.clone().with_pipeline_defs(defs.clone())))
        })
    }

    /// Bevy's usual sets of defs. A shader that imports nothing of Bevy's is first tried with no
    /// pipeline's.
    fn bases(&self, target: &Target) -> Vec<Defs> {
        let mut sets = pipeline_defs::usual(target, |name| self.may_matter(name));
        if !matches!(&*self.sources.input, Input::Wgsl(imports) if imports.modules.iter().any(|module| !module.is_the_games()))
        {
            sets.rotate_right(1);
        }
        sets.iter_mut().for_each(|defs| self.drop_defs_of_absent_modules(defs));
        sets
    }

    /// The first base that compiles with `extra`, or else the first of all.
    pub(super) fn usual_defs(&self, extra: &Defs, target: &Target) -> Defs {
        let bases = self
            .bases(target)
            .into_iter()
            .map(|base| base.into_iter().chain(extra.clone()).collect());
        let bases: Vec<_> = self.distinct(bases).collect();
        let is_final = |found: Vec<Diagnostic>| compiles(&found) || is_over_a_limit(&found);
        let works = |defs: &&Defs| bases.len() == 1 || is_final(self.try_defs(defs, target));
        bases.iter().find(works).or(bases.first()).cloned().unwrap_or_default()
    }

    /// The names that no pipeline can choose: set by the settings, by the files, or by the compiler.
    fn fixed_names(&self) -> BTreeSet<String> {
        let mut names: BTreeSet<_> = self.sources.own_defs(self.request).into_keys().collect();
        names.extend([MATERIAL_BIND_GROUP, "VULKAN"].map(str::to_owned));
        for file in self.sources.input.files() {
            if self.is_wgsl() {
                names.extend(scan::defined_names(&file.text));
                break;
            }
            let words: Vec<_> =
                tokens(&file.text).filter(|token| token.directive.is_some()).collect();
            let defined = words.windows(2).filter(|pair| pair[0].text == "define");
            names.extend(defined.map(|pair| pair[1].text.to_owned()));
        }
        names
    }

    /// Each way through the game's own conditionals that some defs can choose.
    fn branches(&self) -> Vec<Branch> {
        let tests = |file: &&SourceFile| {
            file.text.lines().any(|line| line.trim_start().starts_with('#') && line.contains("if"))
        };
        let files = self.own_files().into_iter();
        let mut all: Vec<_> = match self.sources.language {
            Language::Wesl => files.flat_map(branches::wesl::of).collect(),
            _ => files.filter(tests).flat_map(branches::of).collect(),
        };
        // The branches of a surface shader's entry points are those of its passes.
        let added =
            self.sources.input.files().first().and_then(|root| surface::first_added_line(root));
        all.retain(|branch| {
            branch.file != self.request.path || added.is_none_or(|line| branch.lines.start < line)
        });
        let fixed = if all.is_empty() { BTreeSet::new() } else { self.fixed_names() };
        all.retain(|branch| {
            !branch
                .choice
                .iter()
                .any(|(name, value)| pipeline_defs::needs_cargo_feature(name) && value.is_some())
        });
        for branch in &mut all {
            branch.choice.retain(|name, _| {
                !(fixed.contains(name)
                    || pipeline_defs::follows_gpu(name)
                    || name.starts_with("GL_")
                    || name.starts_with("__"))
            });
        }
        all.retain(|branch| !branch.choice.is_empty());
        all
    }

    /// The WGSL defs that must have a value and have none.
    fn open_values(&self, base: &Defs) -> Defs {
        let texts: Vec<_> = self
            .own_files()
            .into_iter()
            .filter(|_| self.is_wgsl())
            .map(|file| scan::without_comments(&file.text))
            .collect();
        let needed = texts
            .iter()
            .flat_map(|text| scan::mentions(text))
            .filter(|mention| mention.needs_value);
        let mut open: Defs =
            needed.map(|mention| (mention.name.into_owned(), 1u32.into())).collect();
        open.retain(|name, _| {
            !base.contains_key(name)
                && !pipeline_defs::follows_gpu(name)
                && !pipeline_defs::is_brought_by_a_module(name)
        });
        if !open.is_empty() {
            let (fixed, tested) = (self.fixed_names(), self.branches());
            open.retain(|name, _| !fixed.contains(name));
            // A comparison shows what kind of value is meant.
            let mentions = texts.iter().flat_map(|text| scan::mentions(text));
            let compared: HashSet<_> = mentions
                .filter(|mention| mention.is_compared)
                .map(|mention| mention.name)
                .collect();
            for (name, value) in tested.into_iter().flat_map(|branch| branch.choice).rev() {
                if let (Some(guess), Some(value)) = (open.get_mut(&name), value)
                    && compared.contains(name.as_str())
                {
                    *guess = value;
                }
            }
        }
        open
    }

    /// Every usual set, and the first of them in each branch.
    pub(super) fn plausible_defs(&self, target: &Target) -> Vec<Defs> {
        let (bases, mut branches) = (self.bases(target), self.branches());
        branches.truncate(limits::BRANCHES);
        let entered = bases
            .iter()
            .take(2)
            .flat_map(|base| branches.iter().map(|branch| with(base, &branch.choice)));
        self.distinct(bases.iter().cloned().chain(entered)).collect()
    }

    /// How many branches may be entered. Each is a compile, so a very long shader gets fewer.
    fn affordable_branches(&self) -> usize {
        let size = |file: &SourceFile| tokens(&file.text).count() + file.text.lines().count();
        let size: usize = self.own_files().into_iter().map(size).sum();
        (limits::BRANCH_TOKENS / size.max(1)).clamp(1, limits::BRANCHES)
    }

    pub(super) fn guess(&self, target: &Target) -> Vec<Diagnostic> {
        let mut bases = self.bases(target);
        let open = self.open_values(&bases[0]);
        for base in &mut bases {
            base.extend(open.clone());
        }
        let mut branches = self.branches();
        let most = if branches.is_empty() { 0 } else { self.affordable_branches() };
        let is_cut = branches.len() > most;
        branches.truncate(most);

        let mut tried =
            self.distinct(bases.clone()).map(|defs| (self.try_defs(&defs, target), defs));
        let Some(first) = tried.next() else { return Vec::new() };
        if is_over_a_limit(&first.0) {
            return first.0;
        }
        // WGSL may be meant only for use with a def of the game's, unless it fails in a branch of its own.
        let may_need_a_def = self.is_wgsl()
            && !first.0.iter().any(|error| branches.iter().any(|branch| branch.holds(error)));
        let entered = branches
            .iter()
            .filter(|_| may_need_a_def)
            .map(|branch| with(&bases[0], &branch.choice));
        let mut tried = tried.chain(entered.map(|defs| (self.try_defs(&defs, target), defs)));
        let best = if compiles(&first.0) { None } else { tried.find(|(found, _)| compiles(found)) };
        let (mut found, working) = best.unwrap_or(first);
        drop(tried);

        let mut assumed = working.clone();
        assumed.retain(|name, _| {
            open.contains_key(name)
                || !pipeline_defs::is_bevys(name)
                    && bases.iter().all(|base| !base.contains_key(name))
        });
        if !assumed.is_empty() {
            // An error under a guessed value may be the fault of the guess, so it is only a
            // warning.
            found
                .iter_mut()
                .filter(|error| error.code == Code::Source && !self.is_misspelt(error))
                .for_each(|error| error.severity = Severity::Warning);
            found.extend(self.guess_warnings(assumed));
        } else if !compiles(&found) {
            return found;
        }
        if !branches.is_empty() && compiles(&self.try_defs(&working, target)) {
            let mut seen: HashSet<_> =
                found.iter().map(|known| (known.file.clone(), known.span.clone())).collect();
            let enter = |branch: &Branch| {
                let defs = pipeline_defs::adapted(&with(&working, &branch.choice), target.defs());
                (self.try_defs(&defs, target), defs)
            };
            let entered: Vec<_> = branches.par_iter().map(enter).collect();
            let mut companions = Companions::new(&branches, self.own_files(), most);
            for (branch, entered) in branches.iter().zip(entered) {
                let errors =
                    self.branch_errors(branch, entered, &working, &bases, &mut companions, target);
                found.extend(
                    errors
                        .into_iter()
                        .filter(|error| seen.insert((error.file.clone(), error.span.clone()))),
                );
            }
            found.extend(is_cut.then(|| {
                let message = format!("only the first {most} branches of this shader were tried");
                Diagnostic::warning(Code::Unchecked, &self.request.path, message)
            }));
        }
        found
    }

    /// Names the values that had to be guessed.
    fn guess_warnings(&self, mut assumed: Defs) -> impl Iterator<Item = Diagnostic> {
        let warning = |message| Diagnostic::warning(Code::Unchecked, &self.request.path, message);
        let of_overrides = assumed.remove(&format!("{CONSTANT_PREFIX}{ANY_CONSTANT}")).map(|value| {
            warning(format!("this shader has an `override` with no default, whose value only its game knows; it was tried with {value}"))
                .with_help("give it a default, or pass a recording")
        });
        let of_defs = (!assumed.is_empty()).then(|| {
            let names =
                assumed.keys().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
            let tried = defs::list(&assumed);
            warning(format!(
                "this shader needs {names}, which only its game knows; it was tried with {tried}"
            ))
            .with_help(
                "set it with -D or in kiln.ron, declare it under `variants`, or pass a recording",
            )
        });
        of_defs.into_iter().chain(of_overrides)
    }

    /// Whether an error is in the game's WGSL, and is one that no value of any def could mend.
    fn is_misspelt(&self, error: &Diagnostic) -> bool {
        self.is_wgsl()
            && self.is_the_games(&error.file)
            && MISSPELT.iter().any(|start| error.message.starts_with(start))
            && error.span.as_ref().is_some_and(|span| !span.excerpt.contains('#'))
    }

    /// The errors that a branch gave with some defs, if it compiles with none of the other defs
    /// that it might go together with.
    fn branch_errors(
        &self,
        branch: &Branch,
        (mut errors, defs): (Vec<Diagnostic>, Defs),
        working: &Defs,
        bases: &[Defs],
        companions: &mut Companions<'_>,
        target: &Target,
    ) -> Vec<Diagnostic> {
        // Nothing says that the game ever sets a def of its own, and a C preprocessor's branches are
        // often for other compilers.
        let is_bevys = branch.choice.keys().all(|name| pipeline_defs::is_bevys(name));
        let chosen = with(&Defs::new(), &branch.choice);
        if compiles(&errors) {
            let refusals =
                errors.into_iter().filter(|error| is_bevys && error.severity == Severity::Error);
            return refusals.map(|error| self.with_defs_named(error, &chosen)).collect();
        }
        let companions = companions.of(branch, &errors).map(|other| with(working, &other.choice));
        let others =
            bases.iter().cloned().chain(companions).map(|base| with(&base, &branch.choice));
        let mut others = self
            .distinct([defs.clone()].into_iter().chain(others))
            .skip(1)
            .take(limits::COMPANIONS);
        if !is_over_a_limit(&errors) && others.any(|other| compiles(&self.try_defs(&other, target)))
        {
            return Vec::new();
        }
        drop(others);
        let only_adds = branch
            .choice
            .iter()
            .all(|(name, value)| value.is_some() || !working.contains_key(name));
        errors.retain(|error| {
            let Some(span) = error.span.as_ref().filter(|_| error.severity == Severity::Error)
            else {
                return false;
            };
            (branch.holds(error) || only_adds)
                && !span.excerpt.trim_start_matches([' ', '\t', '#']).starts_with("error")
        });
        let grade = |error: Diagnostic| {
            let is_ours = is_bevys && self.is_the_games(&error.file) || self.is_misspelt(&error);
            let severity = if is_ours { Severity::Error } else { Severity::Warning };
            Diagnostic { severity, ..self.with_defs_named(error, &chosen) }
        };
        errors.into_iter().map(grade).collect()
    }
}
