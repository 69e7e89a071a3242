//! What only Bevy 0.20 has. These tests write their files as they are, with no change of dialect.

mod composition;
mod constants;
mod headers;
mod mesh_pipelines;
mod wesl;
