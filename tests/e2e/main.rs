//! End-to-end tests on a real Bevy app. They are one binary, since each binary links Bevy.

mod back_ends;
mod basics;
#[cfg(not(bevy_0_20))]
mod bevy_0_19;
#[cfg(bevy_0_20)]
mod bevy_0_20;
mod changing_materials;
mod editing;
mod engine;
mod gate;
mod languages;
mod legalize;
mod materials;
mod meaning;
mod one_verdict;
mod packs;
mod passthrough;
mod pipelines;
mod post_processing;
mod start;
mod variants;

use kiln_tests as harness;
