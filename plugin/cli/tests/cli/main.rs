//! The real command, run as a user would.

mod bad_input;
mod bake;
mod build_script;
mod cache;
mod check;
mod compile;
mod cost;
mod dialect;
mod gate;
mod manual;
mod materials;
// These need their files as they are, and the command is the same for both versions of Bevy.
#[cfg(not(bevy_0_20))]
mod migrate;
mod outdated_packs;
mod recordings;
mod support;
mod systems;
