//! What a back end cannot run, though wgpu accepts it and no feature or limit names it.
//!
//! Known causes are refused by name. Then each back end's writer is run, as wgpu will run it, so
//! that an unknown cause is a refusal too. The findings are stored with the module.

mod barriers;
mod complexity;
mod points;
mod textures;
mod uniform_layout;
mod writers;

use naga::{
    Module,
    valid::{Capabilities, ModuleInfo},
};

use crate::{
    Code, Diagnostic, Target, back_end::BackEnd, diagnostic::Place, reflect::Locator,
    requirement::BackEndFault,
};

impl BackEndFault {
    pub(super) fn refusal(&self, target: &Target) -> Option<Diagnostic> {
        let back_end = self.back_ends.iter().find(|own| target.back_ends.contains(own))?;
        let Self { what, shortfall, advice, .. } = self;
        let message =
            format!("{what}, but `{}` runs on {back_end}, which {shortfall}", target.name);
        let help = format!("{advice}, or give the shader a fallback in kiln.ron");
        Some(self.place.error(Code::TargetLacks, message).with_help(help))
    }
}

/// The module that wgpu will be given, and what has been found in it so far.
struct FaultFinder<'a, 'b> {
    module: &'a Module,
    info: &'a ModuleInfo,
    locator: &'a Locator<'b>,
    faults: Vec<BackEndFault>,
}

/// What is wrong, what the back end does instead, and the advice. See [`BackEndFault`].
type FaultText<'a> = [&'a str; 3];

/// Finds the faults of the module that wgpu will be given, which needs these capabilities.
pub(crate) fn find(
    module: &Module,
    info: &ModuleInfo,
    needed: Capabilities,
    locator: &Locator<'_>,
) -> Vec<BackEndFault> {
    let mut finder = FaultFinder { module, info, locator, faults: Vec::new() };
    points::find(&mut finder);
    barriers::find(&mut finder);
    textures::find(&mut finder);
    uniform_layout::find(&mut finder);
    complexity::find(&mut finder);
    writers::run(&mut finder, needed);
    finder.faults
}

impl FaultFinder<'_, '_> {
    /// Records a fault of one entry point. A browser's WebGPU compiles a module whole.
    fn add(&mut self, back_ends: &[BackEnd], user: usize, place: Place, words: FaultText<'_>) {
        let [what, shortfall, advice] = words.map(str::to_owned);
        let fault =
            BackEndFault { back_ends: Vec::new(), what, shortfall, advice, place, user: None };
        let (whole, staged): (Vec<_>, Vec<_>) =
            back_ends.iter().partition(|back_end| **back_end == BackEnd::WebGpu);
        for (back_ends, user) in [(staged, Some(user)), (whole, None)] {
            let fault = BackEndFault { back_ends, user, ..fault.clone() };
            if !fault.back_ends.is_empty() && !self.faults.contains(&fault) {
                self.faults.push(fault);
            }
        }
    }

    /// Whether a fault has been found that keeps an entry point off a back end.
    fn has(&self, back_end: BackEnd, user: usize) -> bool {
        self.faults.iter().any(|fault| {
            fault.back_ends.contains(&back_end) && fault.user.is_none_or(|own| own == user)
        })
    }
}
