//! Asset paths: `source://folder/file`, where the source is optional.

/// Splits a path into its source, with the `://`, and the rest.
pub(crate) fn split_source(path: &str) -> (&str, &str) {
    path.split_at(path.find("://").map_or(0, |at| at + 3))
}

/// The folder that a file is in.
pub(crate) fn parent(path: &str) -> &str {
    let (source, rest) = split_source(path);
    &path[..source.len() + rest.rfind('/').unwrap_or(0)]
}

/// The path that `name` means from within `folder`, or `None` if that leaves the source's root.
/// A name with a source or a leading slash starts at a root.
pub(crate) fn join(folder: &str, name: &str) -> Option<String> {
    let name = name.replace('\\', "/");
    let (source, base, name) = match (split_source(folder), split_source(&name)) {
        ((source, _), ("", name)) if name.starts_with('/') => (source, "", name),
        ((source, base), ("", name)) => (source, base, name),
        (_, (source, name)) => (source, "", name),
    };
    let mut parts = Vec::new();
    for part in base.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            // On Windows, `C:` would replace the root that the path is joined to.
            _ if part.len() == 2 && part.ends_with(':') => return None,
            _ => parts.push(part),
        }
    }
    // `C:file` names a file in the working folder of that drive.
    let has_drive =
        |first: &&str| matches!(first.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
    (!parts.first().is_some_and(has_drive)).then(|| format!("{source}{}", parts.join("/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_resolve_within_their_source() {
        for (from, name, expected) in [
            ("a/b/c.frag", "../d.glsl", Some("a/d.glsl")),
            ("a/c.frag", r".\lib\d.glsl", Some("a/lib/d.glsl")),
            ("mod://c.frag", "d.glsl", Some("mod://d.glsl")),
            ("mod://a/c.frag", "/d.glsl", Some("mod://d.glsl")),
            ("a/c.frag", "mod://d.glsl", Some("mod://d.glsl")),
            ("a/c.frag", "../../d.glsl", None),
            ("a/c.frag", r"..\..\d.glsl", None),
            ("a/c.frag", r"\lib\d.glsl", Some("lib/d.glsl")),
            ("c.frag", r"C:\d.glsl", None),
            ("a/c.frag", "c:/d.glsl", None),
            ("c.frag", "C:d.glsl", None),
            ("a/c.frag", "../C:d.glsl", None),
            ("a/c.frag", r"\\?\C:\d.glsl", None),
            ("a/c.frag", r"\\.\C:\d.glsl", None),
            // The name of a share must not reach Windows as one.
            ("a/c.frag", r"\\server\share\d.glsl", Some("server/share/d.glsl")),
            ("a/c.frag", r"\\?\UNC\server\d.glsl", Some("?/UNC/server/d.glsl")),
        ] {
            assert_eq!(join(parent(from), name).as_deref(), expected, "{name}");
        }
    }
}
