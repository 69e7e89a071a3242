//! Chooses among a shader and its fallbacks, and checks the targets that a game ships to.

use std::sync::Arc;

use crate::{
    Code, Compiler, Context, Diagnostic, Files, Module, Request, Settings, Severity, Target,
    settings::Fallback,
    source::{Reader, path},
};

/// The first of a shader's alternatives that a target can run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit<T> {
    /// What the attempt gave.
    pub value: T,
    /// The request that was accepted, with the target's defs.
    pub request: Request,
    /// If that is a fallback: a `fallback` warning that says why the shader itself would not do.
    pub warning: Option<Diagnostic>,
}

impl Compiler {
    /// Gives `attempt` the request and then each of its fallbacks, all with the target's defs,
    /// until one is accepted.
    ///
    /// `attempt` compiles, and gives [`Target::check`]'s refusals as its errors. Only refusals
    /// lead to the next alternative: a mistake in the source is an error on every GPU, and a
    /// fallback must not hide it. With nothing that fits, the errors of all are given.
    pub fn first_fit<T>(
        &self,
        request: &Request,
        target: &Target,
        context: Context<'_>,
        mut attempt: impl FnMut(&Request) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<Fit<T>, Vec<Diagnostic>> {
        let first = request.clone().for_target(target);
        let mut errors = match attempt(&first) {
            Ok(value) => return Ok(Fit { value, request: first, warning: None }),
            Err(errors) if errors.iter().all(Diagnostic::allows_fallback) => errors,
            Err(errors) => return Err(errors),
        };
        for fallback in &self.sources(request, context)?.own.fallbacks {
            let request = fallback.apply(&first)?;
            match attempt(&request) {
                Ok(value) => {
                    let warning = errors.first().map(|refusal| fallback.warning(refusal));
                    return Ok(Fit { value, request, warning });
                }
                Err(more) => {
                    let is_broken = !more.iter().all(Diagnostic::allows_fallback);
                    let new: Vec<_> = more.into_iter().filter(|e| !errors.contains(e)).collect();
                    errors.extend(new);
                    if is_broken {
                        break;
                    }
                }
            }
        }
        Err(errors)
    }

    /// The targets that the settings say the game ships to.
    pub fn ship_targets(&self, files: &dyn Files) -> Result<Vec<Target>, Diagnostic> {
        let mut reader = Reader::new(files);
        let mut names = Settings::read(&mut reader, None)?.under(&self.settings).targets;
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        names.iter().map(|name| Target::read(name, &mut reader)).collect()
    }

    /// Warnings for each of `targets` on which neither a shader nor any fallback would run.
    ///
    /// `compile` only compiles. What Bevy's own modules need is left out, since Bevy gives them
    /// other defs on another GPU.
    pub fn ship_warnings(
        &self,
        request: &Request,
        targets: &[Target],
        context: Context<'_>,
        mut compile: impl FnMut(&Request) -> Result<Arc<Module>, Vec<Diagnostic>>,
    ) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if targets.is_empty() {
            return warnings;
        }
        let sources = self.sources(request, context);
        let is_skipped = |target: &Target| {
            sources.as_ref().is_ok_and(|sources| sources.own.skips(target.name()))
        };
        for target in targets.iter().filter(|target| !is_skipped(target)) {
            let fit = self.first_fit(request, target, context, |request| {
                let mut refusals = target.check(&*compile(request)?);
                refusals.retain(|found| found.file == request.path() || !found.is_in_the_engine());
                if refusals.is_empty() { Ok(()) } else { Err(refusals) }
            });
            warnings
                .extend(fit.err().into_iter().flatten().map(|error| target.ship_warning(error)));
        }
        warnings
    }
}

impl Target {
    /// Turns an error on this target into a warning, for a game that only ships to it.
    pub(crate) fn ship_warning(&self, error: Diagnostic) -> Diagnostic {
        let message = match error.code {
            Code::TargetLacks => error.message,
            _ => format!("for the target `{}`: {}", self.name(), error.message),
        };
        Diagnostic { severity: Severity::Warning, message, ..error }
    }
}

impl Fallback {
    pub(crate) fn apply(&self, to: &Request) -> Result<Request, Diagnostic> {
        let mut request = to.clone();
        if let Some(written) = &self.path {
            request.path = path::join("", written).ok_or_else(|| {
                let message = format!("the fallback `{written}` is outside the asset root");
                Diagnostic::error(Code::Settings, crate::settings::SETTINGS_FILE, message)
            })?;
            request.language = to.language.filter(|_| request.path == to.path);
        }
        request.defs.extend(self.defs.clone());
        Ok(request)
    }

    fn warning(&self, refusal: &Diagnostic) -> Diagnostic {
        let file = self.path.iter().map(|path| format!("`{path}`"));
        let defs = self.defs.iter().map(|(name, value)| format!("{name}={value}"));
        let which = file.chain(defs).collect::<Vec<_>>().join(", ");
        let message = format!("using the fallback {which}: {}", refusal.message);
        Diagnostic::warning(Code::Fallback, &refusal.file, message).at(refusal.span.clone())
    }
}
