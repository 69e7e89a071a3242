//! A real Bevy app with no window, on whatever GPU the machine has, and a project for it to load.
#![expect(missing_docs, reason = "only the tests and benchmarks beside it use this")]

mod compute;
mod costly;
mod dialect;
mod game;
mod log;
mod materials;
mod pbr;
mod picture;
mod project;
mod render_thread;
mod shaders;

pub use compute::{Bound, read_back, storage_entry};
pub use costly::{CostlyInput, Verdict};
pub use dialect::in_dialect;
pub use game::{Game, Launch, SIZE};
pub use log::logged;
pub use materials::{Effect, Paint, Paint2d, PaintUi, Shaders};
pub use pbr::View;
pub use picture::Picture;
pub use project::{CASES, Project, case};
pub use shaders::{BLUE, GREEN, RED, flat_glsl, flat_wgsl, rgb};

/// The manual's Rust is compiled as this crate's documentation tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/cache.md")]
    struct Cache;
    #[doc = include_str!("../../docs/editing.md")]
    struct Editing;
    #[doc = include_str!("../../docs/effects.md")]
    struct Effects;
    #[doc = include_str!("../../docs/languages.md")]
    struct Languages;
    #[doc = include_str!("../../docs/limits.md")]
    struct Limits;
    #[doc = include_str!("../../docs/materials.md")]
    struct Materials;
    #[doc = include_str!("../../docs/shipping.md")]
    struct Shipping;
    #[doc = include_str!("../../docs/web.md")]
    struct Web;
}
