//! The real command, run as a user would.

mod bad_input;
mod bake;
mod cache;
mod check;
mod compile;
mod cost;
mod gate;
mod manual;
mod migrate;
mod support;
