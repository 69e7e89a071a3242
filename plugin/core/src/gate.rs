//! Compares what a module needs with what a GPU has.

mod capabilities;

use wgpu_types::{DownlevelFlags, Features, Limits};

use crate::{Code, Diagnostic, Module};
use capabilities::Need;

/// A GPU as wgpu presents it: a real one, or a profile of a class of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    name: String,
    features: Features,
    downlevel: DownlevelFlags,
    limits: Limits,
}

impl Target {
    /// A built-in profile: `max`, `desktop`, `mobile`, `webgpu` or `webgl2`.
    pub fn built_in(name: &str) -> Option<Self> {
        let (features, downlevel, limits) = match name {
            "max" => (Features::all(), DownlevelFlags::all(), Limits::defaults()),
            "desktop" => (Features::IMMEDIATES, DownlevelFlags::all(), Limits::defaults()),
            "mobile" | "webgpu" => {
                (Features::empty(), DownlevelFlags::compliant(), Limits::defaults())
            }
            "webgl2" => {
                (Features::empty(), DownlevelFlags::empty(), Limits::downlevel_webgl2_defaults())
            }
            _ => return None,
        };
        Some(Self::of_device(name, features, downlevel, limits))
    }

    /// A real device, as wgpu enabled it.
    #[doc(hidden)]
    pub fn of_device(
        name: &str,
        features: Features,
        downlevel: DownlevelFlags,
        limits: Limits,
    ) -> Self {
        Self { name: name.to_owned(), features, downlevel, limits }
    }

    /// What both targets have, under the other's name.
    #[doc(hidden)]
    #[must_use]
    pub fn narrowed_to(self, other: &Self) -> Self {
        Self {
            name: other.name.clone(),
            features: self.features & other.features,
            downlevel: self.downlevel & other.downlevel,
            limits: self.limits.or_worse_values_from(&other.limits),
        }
    }

    /// The name used in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Every reason why this target cannot run a module. Empty if it can.
    pub fn check(&self, module: &Module) -> Vec<Diagnostic> {
        let capabilities = module.reflection.capabilities.iter();
        let refusals: Vec<_> =
            capabilities.filter_map(|name| self.refusal(&module.path, name)).collect();
        if refusals.is_empty() { module.obstacles.clone() } else { refusals }
    }

    fn refusal(&self, path: &str, capability: &str) -> Option<Diagnostic> {
        let missing = match capabilities::need(capability)? {
            Need::Feature(feature) => {
                format!("feature {}", feature.difference(self.features).iter_names().next()?.0)
            }
            Need::Downlevel(flag) => {
                format!("downlevel flag {}", flag.difference(self.downlevel).iter_names().next()?.0)
            }
            Need::Never => {
                let message = format!(
                    "the shader needs the capability {capability}, which wgpu enables on no GPU"
                );
                return Some(Diagnostic::error(Code::WgpuLacks, path, message));
            }
        };
        let message = format!(
            "the shader needs the capability {capability}, but `{}` lacks the wgpu {missing}",
            self.name
        );
        Some(Diagnostic::error(Code::TargetLacks, path, message))
    }
}
