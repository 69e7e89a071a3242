//! Tells whether a pack is still what baking would give, without compiling anything.

use std::collections::BTreeSet;

use super::Bake;
use crate::{
    Code, Diagnostic, Request, Target,
    check::Checker,
    pack::{self, Pack, PackWriter},
    recording::request_of_recorded,
};

impl Bake {
    /// An error for each way in which a pack is out of date: a shader that has changed, come or gone,
    /// other settings, and a recorded or declared variant that it lacks.
    ///
    /// `request` is as for [`Bake::write_with`]. The error is for settings or a recording that are wrong.
    pub fn compare(
        &self,
        pack: &Pack,
        request: &dyn Fn(&str) -> Request,
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let Self { project, compiler, .. } = self;
        let (recording, targets) = (self.recording()?, self.targets()?);
        let checker = Checker::new(compiler, project, &recording, &[])?;
        let own = self.own_shaders();
        let packed: BTreeSet<&str> = pack.list().into_iter().map(|line| line.path).collect();
        let mut faults = Vec::new();
        let mut fault = |path: &str, message: &str| {
            faults.push(Diagnostic::error(Code::PackMiss, path, message).with_help("bake again"));
        };
        for path in packed.iter().filter(|path| !path.contains("://") && !project.has_file(path)) {
            fault(path, "the pack has this shader, and the assets no longer have it");
        }

        let mut others: BTreeSet<&str> = packed.iter().copied().chain(checker.recorded()).collect();
        others.retain(|path| project.has_file(path) && !own.iter().any(|own| own == path));
        let requests = own.iter().map(|path| request(path));
        for asked in requests.chain(others.into_iter().map(request_of_recorded)) {
            let path = asked.path();
            let Some(stored) = pack.shader(path) else {
                fault(path, "the pack lacks this shader");
                continue;
            };
            let sources = match compiler.sources(&asked, project.context()) {
                Ok(sources) => sources,
                Err(error) => {
                    fault(path, &format!("this shader can no longer be read: {}", error.message));
                    continue;
                }
            };
            // Without Bevy's sources, there is nothing to compare its modules with.
            if sources.glue.is_none()
                && sources.imports().is_some_and(|imports| !imports.unknown.is_empty())
                && !project.has_bevy()
            {
                if !asked.is_foreign
                    && stored.wgsl.as_deref()
                        != sources.imports().map(|imports| &*imports.root.text)
                {
                    fault(path, CHANGED);
                }
            } else if stored.digest != sources.digest() {
                fault(path, CHANGED);
            } else if !asked.is_foreign
                && !stored.has_settings(&PackWriter::settings_of(&sources, &asked))
            {
                fault(path, "this shader's settings have changed since it was baked");
            } else if stored.has_variants() {
                // A target may have only a fallback, or nothing. Every bake has the variants for `max`.
                let needs_it = |target: &&Target| {
                    sources.own.fallbacks.is_empty() && !sources.own.skips(target.name())
                };
                let strongest = Target::built_in("max");
                let wanted = strongest.iter().chain(targets.iter().filter(needs_it));
                let mut known = wanted.flat_map(|target| checker.known_requests(&asked, target));
                if let Some(miss) = known.find_map(|variant| {
                    pack::find(std::slice::from_ref(pack), &sources, &variant).err()
                }) {
                    fault(path, &miss.message);
                }
            }
        }
        Ok(faults)
    }
}

const CHANGED: &str = "this shader, or a file that it uses, has changed since it was baked";
