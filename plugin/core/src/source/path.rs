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
    Some(format!("{source}{}", parts.join("/")))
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
            ("c.frag", r"C:\d.glsl", None),
        ] {
            assert_eq!(join(parent(from), name).as_deref(), expected, "{name}");
        }
    }
}
