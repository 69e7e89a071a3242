//! Moves resources to the groups and bindings that the settings ask for.

use serde::Deserialize;

/// One `remap` rule of the settings.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Remap {}
