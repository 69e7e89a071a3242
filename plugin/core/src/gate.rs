//! Compares what a module needs with what a GPU has.

mod back_ends;
mod capabilities;
mod probe;
mod requirement;
mod rules;
#[cfg(test)]
mod tests;
mod webgl2;

pub(crate) use back_ends::find as back_end_faults;
pub(crate) use capabilities::never_enabled;

use crate::{
    Code, Diagnostic, Module, Stage, Target,
    reflect::Locator,
    reflection::Interface,
    requirement::{BackEndFault, Need, Requirement},
};

/// What wgpu will ask of a device and of a pipeline, read from the form that wgpu sees.
#[derive(Default)]
pub(crate) struct Analysis {
    pub interface: Interface,
    pub requirements: Vec<Requirement>,
    /// What no device can give.
    pub obstacles: Vec<Diagnostic>,
}

impl Analysis {
    pub fn of(module: &naga::Module, locator: &Locator<'_>) -> Result<Self, Diagnostic> {
        let mut analysis = Self::default();
        let info = probe::run(module, locator, &mut analysis)?;
        analysis.interface = Interface::of(module, &info, locator, &mut analysis.obstacles);
        rules::apply(module, &info, locator, &mut analysis);
        webgl2::apply(module, &info, locator, &mut analysis);
        Ok(analysis)
    }

    /// Those of naga's capabilities that it needs.
    pub fn capabilities(&self) -> naga::valid::Capabilities {
        let bits = self
            .requirements
            .iter()
            .map(|requirement| if let Need::Naga(bits) = requirement.need { bits } else { 0 });
        naga::valid::Capabilities::from_bits_retain(bits.fold(0, |all, bits| all | bits))
    }

    /// Records a requirement, once for all the entry points that share it.
    fn require(&mut self, new: Requirement) {
        let same = |old: &&mut Requirement| old.need == new.need && old.what == new.what;
        match self.requirements.iter_mut().find(same) {
            Some(old) => old.users.extend(new.users),
            None => self.requirements.push(new),
        }
    }
}

impl Target {
    /// Every reason why this target cannot run a module. Empty if it can.
    pub fn check(&self, module: &Module) -> Vec<Diagnostic> {
        self.refusals(module, |_| true, |_| true)
    }

    /// Every reason why this target cannot run a module's entry point of this stage and name.
    /// With no name, every entry point of the stage counts.
    ///
    /// wgpu checks types, built-ins and operations for the module as a whole, so those count
    /// whichever entry point uses them. Limits and resources count only for their own.
    pub fn check_entry_point(
        &self,
        module: &Module,
        stage: Stage,
        name: Option<&str>,
    ) -> Vec<Diagnostic> {
        let is_chosen = |user: &usize| {
            let entry = module.interface.entry_points.get(*user);
            entry.is_some_and(|entry| entry.stage == stage && name.is_none_or(|n| n == entry.name))
        };
        self.refusals(
            module,
            |requirement| requirement.binds_module() || requirement.users.iter().any(is_chosen),
            |fault| fault.user.as_ref().is_none_or(is_chosen),
        )
    }

    /// A warning if a module is from an older pack, which was baked with only Vulkan in mind, and
    /// this target has another back end.
    pub fn outdated_pack_warning(&self, module: &Module) -> Option<Diagnostic> {
        let back_end = self.back_end_besides_vulkan().filter(|_| !module.is_portable)?;
        let message = format!(
            "this shader's pack was baked by a release that did not check {back_end}, where arrays \
             and gaps in its buffers may be read from the wrong bytes"
        );
        Some(Diagnostic::warning(Code::Pack, &module.path, message).with_help("bake it again"))
    }

    fn refusals(
        &self,
        module: &Module,
        counts: impl Fn(&Requirement) -> bool,
        fault_counts: impl Fn(&BackEndFault) -> bool,
    ) -> Vec<Diagnostic> {
        if !module.obstacles.is_empty() {
            return module.obstacles.clone();
        }
        let (mut refusals, mut echoes) = (Vec::new(), Vec::new());
        for requirement in module.requirements.iter().filter(|found| counts(found)) {
            if let Some(refusal) = requirement.refusal(self, &module.interface) {
                // A limit of zero goes with a missing feature, which says it better.
                match requirement.need {
                    Need::Limit(limit, _) if self.limit(limit) == 0 => echoes.push(refusal),
                    _ => refusals.push(refusal),
                }
            }
        }
        if refusals.is_empty() {
            refusals.extend(echoes.into_iter().next());
        }
        // A writer also fails on much that a missing feature has explained already.
        if refusals.is_empty() {
            let faults = module.back_end_faults.iter().filter(|fault| fault_counts(fault));
            refusals.extend(faults.filter_map(|fault| fault.refusal(self)));
            refusals.dedup();
        }
        refusals
    }
}
