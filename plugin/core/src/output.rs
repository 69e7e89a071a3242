//! A compiled module in the form that one back end takes.
//!
//! | For | Call |
//! |---|---|
//! | The text that wgpu would write for a back end | [`Module::emit`] |
//! | SPIR-V that goes to a Vulkan driver unread | [`Compiler::for_driver`](crate::Compiler::for_driver) |
//! | WGSL that a browser accepts | [`browser_wgsl`] |

mod driver;
mod text;
mod wgsl;

pub use driver::DriverStage;
pub use text::TextFormat;
pub use wgsl::{BrowserInput, browser_wgsl};

use crate::{Code, Diagnostic, Module};

fn passthrough_error(module: &Module, form: &str, why: &str) -> Vec<Diagnostic> {
    let message = format!(
        "Bevy's SPIR-V passthrough is on, and naga cannot write this shader as {form} for it: {why}"
    );
    Diagnostic::error(Code::NagaLacks, &module.path, message)
        .with_help("put `PASSTHROUGH_SHADERS` in `WgpuSettings::disabled_features`")
        .into()
}
