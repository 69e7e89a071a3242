//! The stable codes. `docs/diagnostics.md` explains each.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// The kind of a [`Diagnostic`](crate::Diagnostic). Its printed name never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl fmt::Display for Code {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $name,)*
                })
            }
        }
    };
}

codes! {
    /// A file is missing, cannot be read, or is not text.
    Unreadable = "unreadable",
    /// The file has nothing in it.
    Empty = "empty",
    /// The input is past a stated limit.
    Limit = "limit",
    /// `kiln.ron`, a profile or a def is wrong.
    Settings = "settings",
    /// The language is unknown, or not in this build.
    Language = "language",
    /// Nothing says which stage the shader is for.
    Stage = "stage",
    /// The file has no entry point, or not the one asked for.
    EntryPoint = "entry-point",
    /// An included or imported file was not found.
    Include = "include",
    /// No WGSL module has the imported name.
    UnknownModule = "unknown-module",
    /// Files import each other.
    Cycle = "cycle",
    /// The language's compiler found fault with the source.
    Source = "source",
    /// The file is not well-formed SPIR-V.
    Spirv = "spirv",
    /// An external compiler is missing, or did not finish.
    Tool = "tool",
    /// Two resources share a binding, or a remap is wrong.
    Binding = "binding",
    /// The target lacks something that another GPU may have.
    TargetLacks = "target-lacks",
    /// wgpu offers this on no GPU.
    WgpuLacks = "wgpu-lacks",
    /// The shader is valid, but wgpu's shader reader cannot take it.
    NagaLacks = "naga-lacks",
    /// An alternative is used in the shader's place.
    Fallback = "fallback",
    /// The shader does not fit a pipeline that uses it.
    Pipeline = "pipeline",
    /// Part of the work needs defs or modules that were not at hand.
    Unchecked = "unchecked",
    /// The cache could not be written.
    Cache = "cache",
    /// A pack is damaged, or is not one that this build can read.
    Pack = "pack",
    /// No pack has a variant that the game needs.
    PackMiss = "pack-miss",
    /// A bug in a compiler, not in the shader.
    Internal = "internal",
    /// A material's parameter has a wrong name or type.
    Parameter = "parameter",
}
