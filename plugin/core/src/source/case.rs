//! Gives a name in the wrong case the same answer on every system.
//!
//! Windows and macOS would open such a file. It would then never reload, miss in a pack, and fail
//! on Linux and on the web. So it counts as missing everywhere, and the error says how it is spelt.

use std::{fs, path::Path};

use super::Files;
use crate::{Code, Diagnostic};

/// Whether the system opens the file at a path under a root only because it ignores case.
pub(crate) fn is_in_the_wrong_case(root: &Path, path: &str) -> bool {
    // Linux does not, and a link there may well differ from its target only by case.
    !cfg!(target_os = "linux")
        && (root.join(path).canonicalize())
            .is_ok_and(|real| ends_in_another_case(&real.to_string_lossy(), path))
}

/// Whether a file's real path ends as an asset path does, but for the case of a letter. Names that
/// differ by more come from a link, and what lies before those is not compared.
fn ends_in_another_case(real: &str, asset_path: &str) -> bool {
    let names = real.rsplit(['/', '\\']).zip(asset_path.rsplit('/'));
    names
        .take_while(|(real, written)| real.to_lowercase() == written.to_lowercase())
        .any(|(real, written)| real != written)
}

/// How a path under a root is spelt on the disk, if that differs only by case.
pub(crate) fn spelling_on_disk(root: &Path, path: &str) -> Option<String> {
    let mut names: Vec<String> = Vec::new();
    for written in path.split('/') {
        let entries = fs::read_dir(root.join(names.join("/"))).ok()?.flatten();
        let alike = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| name.to_lowercase() == written.to_lowercase());
        names.push(alike.min_by_key(|name| (name != written, name.clone()))?);
    }
    Some(names.join("/")).filter(|spelling| spelling != path)
}

/// If an error is about a missing file that is there in another case, says so in its help.
/// `looked_for` are the paths that the shader has tried to read.
pub(crate) fn explain(error: &mut Diagnostic, looked_for: &[String], files: &dyn Files) {
    if !matches!(error.code, Code::Unreadable | Code::Include | Code::UnknownModule) {
        return;
    }
    let is_meant = |path: &&String| {
        let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
        match error.code {
            Code::Unreadable => **path == error.file,
            _ => error.message.contains(&*stem),
        }
    };
    if let Some(spelling) = looked_for.iter().filter(is_meant).find_map(|path| files.spelling(path))
    {
        error.help = Some(format!(
            "the file is spelt `{spelling}`. Case matters on Linux, on the web and in a pack, so it must match on every system"
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_path_shows_a_name_in_the_wrong_case() {
        for (real, asset_path, is_wrong) in [
            (r"\\?\C:\Game\assets\fx\water.frag", "fx/water.frag", false),
            (r"\\?\C:\Game\assets\fx\Water.frag", "fx/water.frag", true),
            (r"\\?\UNC\server\assets\FX\water.frag", "fx/water.frag", true),
            ("/Users/me/assets/Été.frag", "été.frag", true),
            ("/Users/me/FX/linked/water.frag", "fx/link/water.frag", false),
        ] {
            assert_eq!(ends_in_another_case(real, asset_path), is_wrong, "{real}");
        }
    }
}
