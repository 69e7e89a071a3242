//! The ways in which glslang's worker process dies, and the error for each.

use super::array_sizes;
use crate::{Code, Diagnostic, limits, spirv::Place, unit::Unit};

pub(super) enum Death {
    OutOfTime,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux limits memory"))]
    OutOfMemory,
    /// The string is the exit status, as the system words it.
    Crash(String),
}

impl Death {
    pub fn explain(self, unit: &Unit) -> Diagnostic {
        let used = match self {
            Self::OutOfTime if cfg!(target_os = "linux") => {
                format!("{} s of processor time", limits::GLSLANG_TIME.as_secs())
            }
            Self::OutOfTime => format!("{} s", limits::GLSLANG_TIME.as_secs()),
            Self::OutOfMemory => format!("{} MiB", limits::GLSLANG_MEMORY >> 20),
            Self::Crash(status) => {
                let message = format!("glslang crashed ({status}) on this shader");
                return Diagnostic::error(Code::Internal, &unit.path, message).with_help(
                    "look at the last edit: an unfinished line can set off a bug in glslang",
                );
            }
        };
        let message = format!("glslang needs more than {used} for this shader");
        match longest_array(unit) {
            Some(place) => place
                .error(Code::Limit, message)
                .with_help("this is its longest array: put it in a buffer, or make it shorter"),
            None => Place::of_word(unit, "main")
                .unwrap_or_else(|| Place::of_unit(unit))
                .error(Code::Limit, message)
                .with_help("make the shader shorter, or use an external compiler for it"),
        }
    }
}

/// glslang does not say where it was, but a short text can keep it that busy only with a long array.
fn longest_array(unit: &Unit) -> Option<Place> {
    let arrays = unit.input.files().into_iter().flat_map(|file| {
        array_sizes::arrays(&file.text).into_iter().map(move |array| (file, array))
    });
    let long = arrays.filter(|(_, array)| array.length > limits::LOCATIONS as u64);
    let (file, array) = long.max_by_key(|(_, array)| array.length)?;
    Some(Place { file: file.path.clone(), span: file.span_of_offset(array.name.offset) })
}
