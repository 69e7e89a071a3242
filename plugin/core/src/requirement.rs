//! What a module needs of a GPU. The gate finds these, and compares them with a target.

use serde::{Deserialize, Serialize};
use wgpu_types::{DownlevelFlags, Features, StorageTextureAccess, TextureFormat};

use crate::{back_end::BackEnd, diagnostic::Place, target::Limit};

/// Something that some GPUs lack.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Requirement {
    pub need: Need,
    /// The first half of a refusal: "`fade` is 4 bytes".
    pub what: String,
    pub place: Place,
    /// The entry points that use it, by their places in the module's interface.
    pub users: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Need {
    /// A bit of naga's `Capabilities`, which wgpu derives from features and downlevel flags.
    Naga(u64),
    Features(Features),
    Downlevel(DownlevelFlags),
    /// The limit must be at least this.
    Limit(Limit, u64),
    Storage(TextureFormat, StorageTextureAccess),
    /// A shading language later than GLSL ES 3.00.
    NotWebGl2,
}

/// A requirement, as `inspect` shows it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct UnmetRequirement<'a> {
    /// A wgpu feature, a downlevel flag, a limit with its least value, or a storage format.
    pub need: String,
    /// What in the shader needs it.
    pub reason: &'a str,
    /// The asset path of the file where that stands.
    pub file: &'a str,
    /// Its line, if the shader has source.
    pub line: Option<u32>,
    /// The names of the entry points that use it.
    pub entry_points: Vec<&'a str>,
}

/// Something in a shader that some back ends cannot run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BackEndFault {
    pub back_ends: Vec<BackEnd>,
    /// The first half of a refusal: "the shader sets the size of points".
    pub what: String,
    /// The rest of a sentence that starts with a back end's name: "has no point size".
    pub shortfall: String,
    pub advice: String,
    pub place: Place,
    /// The entry point that has it, by its position. `None` if it stops the whole module.
    pub user: Option<usize>,
}
