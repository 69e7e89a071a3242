//! A compiled module in the form that one back end takes.
//!
//! | For | Call |
//! |---|---|
//! | The text that wgpu would write for a back end | [`Module::emit`](crate::Module::emit) |
//! | SPIR-V that goes to a Vulkan driver unread | [`Compiler::for_driver`](crate::Compiler::for_driver) |
//! | WGSL that a browser accepts | [`Module::browser_wgsl`](crate::Module::browser_wgsl) |

mod driver;
mod text;
mod wgsl;

pub use driver::DriverStage;
pub use text::TextFormat;
pub use wgsl::{BrowserInput, browser_wgsl};
