//! What is stored: the cache, packs, recordings, material files and Shadertoy projects.
//!
//! Users have files like those in `version_1`. They must open in every later release, so they are
//! never made again.

mod cache;
mod manifests;
mod packs;
