//! End-to-end tests on a real Bevy app. They are one binary, since each binary links Bevy.

mod basics;
mod editing;
mod gate;
mod harness;
mod languages;
mod legalize;
mod pipelines;
