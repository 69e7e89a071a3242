//! End-to-end tests on a real Bevy app. They are one binary, since each binary links Bevy.

mod gate;
mod languages;
mod legalize;
