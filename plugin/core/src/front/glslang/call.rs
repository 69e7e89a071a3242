//! The two things that glslang is asked to do, as data, so that another process can do them.

use serde::{Deserialize, Serialize};

use super::{
    ffi::{self, Source, Step},
    includer::{Includer, Refusal},
};
use crate::{Diagnostic, limits, source::Includes, unit::Unit};

#[derive(Serialize, Deserialize)]
pub(super) enum Call {
    /// `root` is the source's place among the includes.
    Preprocess {
        source: Source,
        includes: Includes,
        root: usize,
    },
    Compile(Vec<Source>),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Preprocessed(Step<String>, Refusal),
    /// Each source's log, and then their SPIR-V.
    Compiled(Vec<String>, Step<Vec<Vec<u32>>>),
}

impl Call {
    /// The answer, or an error that says how glslang died.
    pub fn send(&self, unit: &Unit) -> Result<Answer, Diagnostic> {
        unit.cancellation.check(&unit.path)?;
        if let Some(result) = super::worker::ask(self, &unit.glslang_time, &unit.cancellation) {
            return result.map_err(|death| death.explain(unit));
        }
        Ok(self.answer())
    }

    /// Carries out the call in this process.
    pub fn answer(&self) -> Answer {
        match self {
            Self::Preprocess { source, includes, root } => {
                let mut includer = Includer::new(includes, *root);
                let step =
                    source.preprocess(&mut |from, name, depth| includer.include(from, name, depth));
                Answer::Preprocessed(Step { log: abridged(&step.log), ..step }, includer.refusal)
            }
            Self::Compile(sources) => {
                let (logs, step) = ffi::compile(&sources.iter().collect::<Vec<_>>());
                let logs = logs.iter().map(|log| abridged(log)).collect();
                Answer::Compiled(logs, Step { log: abridged(&step.log), ..step })
            }
        }
    }
}

/// A log with only its first warnings. Finding the column of each takes a pass over the source.
fn abridged(log: &str) -> String {
    let mut warnings = 0;
    let is_kept = |line: &&str| {
        let is_warning = line.starts_with("WARNING: ");
        warnings += usize::from(is_warning);
        !is_warning || warnings <= limits::WARNINGS
    };
    log.split_inclusive('\n').filter(is_kept).collect()
}
