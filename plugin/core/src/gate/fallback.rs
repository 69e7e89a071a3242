//! Chooses among a shader and its fallbacks, and checks the targets that a game ships to.

use std::sync::Arc;

use crate::{
    Code, Compiler, Diagnostic, Files, Module, Request, Settings, Severity, Target,
    settings::Fallback,
    source::{Reader, path},
};

/// The first of a shader's alternatives that a target can run.
#[derive(Clone, Debug)]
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
    #[doc(hidden)]
    pub fn first_fit<T>(
        &self,
        request: &Request,
        target: &Target,
        files: &dyn Files,
        mut attempt: impl FnMut(&Request) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<Fit<T>, Vec<Diagnostic>> {
        let first = request.clone().for_target(target);
        let mut errors = match attempt(&first) {
            Ok(value) => return Ok(Fit { value, request: first, warning: None }),
            Err(errors) if errors.iter().all(Diagnostic::allows_fallback) => errors,
            Err(errors) => return Err(errors),
        };
        let mut settings = self.project_settings(&mut Reader::new(files))?;
        for fallback in settings.shaders.remove(request.path()).unwrap_or_default().fallbacks {
            let request = fallback.apply(&first)?;
            match attempt(&request) {
                Ok(value) => {
                    let warning = errors.first().map(|refusal| fallback.warning(refusal));
                    return Ok(Fit { value, request, warning });
                }
                Err(more) => {
                    let is_broken = !more.iter().all(Diagnostic::allows_fallback);
                    let new = Vec::from_iter(more.into_iter().filter(|e| !errors.contains(e)));
                    errors.extend(new);
                    if is_broken {
                        break;
                    }
                }
            }
        }
        Err(errors)
    }

    /// The targets that the settings say the game ships to, and the paths that were read.
    #[doc(hidden)]
    pub fn ship_targets(
        &self,
        files: &dyn Files,
    ) -> (Result<Vec<Target>, Diagnostic>, Vec<String>) {
        let mut reader = Reader::new(files);
        let targets = self.project_settings(&mut reader).and_then(|mut settings| {
            let mut seen = std::collections::HashSet::new();
            settings.targets.retain(|name| seen.insert(name.clone()));
            settings.targets.iter().map(|name| Target::read(name, &mut reader)).collect()
        });
        (targets, reader.into_dependencies())
    }

    /// Warnings for each of `targets` on which neither a shader nor any fallback would run.
    ///
    /// `compile` only compiles. What Bevy's own modules need is left out, since Bevy gives them
    /// other defs on another GPU.
    #[doc(hidden)]
    pub fn ship_warnings(
        &self,
        request: &Request,
        targets: &[Target],
        files: &dyn Files,
        mut compile: impl FnMut(&Request) -> Result<Arc<Module>, Vec<Diagnostic>>,
    ) -> Vec<Diagnostic> {
        let is_bevys = |file: &str| path::split_source(file).1.starts_with("bevy_");
        let mut warnings = Vec::new();
        for target in targets {
            let fit = self.first_fit(request, target, files, |request| {
                let mut refusals = target.check(&*compile(request)?);
                refusals.retain(|found| found.file == request.path() || !is_bevys(&found.file));
                if refusals.is_empty() { Ok(()) } else { Err(refusals) }
            });
            for error in fit.err().unwrap_or_default() {
                let message = match error.code {
                    Code::TargetLacks => error.message,
                    _ => format!("for the target `{}`: {}", target.name, error.message),
                };
                warnings.push(Diagnostic { severity: Severity::Warning, message, ..error });
            }
        }
        warnings
    }

    fn project_settings(&self, reader: &mut Reader<'_>) -> Result<Settings, Diagnostic> {
        Ok(Settings::read(reader)?.under(self.settings()))
    }
}

impl Fallback {
    fn apply(&self, to: &Request) -> Result<Request, Diagnostic> {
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
        let which = Vec::from_iter(file.chain(defs)).join(", ");
        let message = format!("using the fallback {which}: {}", refusal.message);
        Diagnostic::warning(Code::Fallback, &refusal.file, message).at(refusal.span.clone())
    }
}
