//! Names WESL modules after their asset paths, as Bevy does.

use wesl::syntax::{ModulePath, PathOrigin};

use crate::{
    Language,
    engine::EMBEDDED,
    source::{SourceFile, path},
};

/// The package whose one module has a constant for each integer def.
pub(super) const CONSTANTS: &str = "constants";

/// The name by which others import a file: `package::dir::x` for an asset, and `my_crate::dir::x`
/// for what a crate embeds.
pub(crate) fn module_name(file: &SourceFile) -> Option<String> {
    let (source, _) = path::split_source(&file.path);
    (matches!(source, "" | EMBEDDED) && Language::of_path(&file.path) == Some(Language::Wesl))
        .then(|| of_asset(&file.path).to_string())
}

/// The module that the file at an asset path is. A source other than `embedded://` becomes a first
/// component that no import can spell, so only `super::` reaches the modules in it.
pub(super) fn of_asset(asset: &str) -> ModulePath {
    let stem = match asset.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains('/') => stem,
        _ => asset,
    };
    let components = |path: &str| -> Vec<String> {
        path.split('/').filter(|part| !part.is_empty()).map(str::to_owned).collect()
    };
    match stem.strip_prefix(EMBEDDED).and_then(|embedded| embedded.split_once('/')) {
        Some((name, rest)) => ModulePath::new(PathOrigin::Package(name.into()), components(rest)),
        None => ModulePath::new(PathOrigin::Absolute, components(stem)),
    }
}

/// The asset path of a module of the game's, without its extension.
pub(super) fn asset_stem(module: &ModulePath) -> Option<String> {
    (module.origin == PathOrigin::Absolute && !module.components.is_empty())
        .then(|| module.components.join("/").replacen(":/", "://", 1))
}

/// The module that some path segments mean when they are written in another module.
pub(super) fn resolve(from: &ModulePath, segments: &[String]) -> Option<ModulePath> {
    let supers = segments.iter().take_while(|segment| *segment == "super").count();
    let (origin, rest) = match segments.first()?.as_str() {
        "package" => (PathOrigin::Absolute, 1),
        "self" => (PathOrigin::Relative(0), 1),
        "super" => (PathOrigin::Relative(supers), supers),
        name => (PathOrigin::Package(name.to_owned()), 1),
    };
    Some(canonical(&from.join_path(&ModulePath::new(origin, segments[rest..].to_vec()))))
}

/// WESL calls a package `a/b` when package `a` imports it. To Bevy, all packages named `b` are one.
pub(super) fn canonical(module: &ModulePath) -> ModulePath {
    match &module.origin {
        PathOrigin::Package(name) if let Some((_, last)) = name.rsplit_once('/') => {
            ModulePath::new(PathOrigin::Package(last.to_owned()), module.components.clone())
        }
        _ => module.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_from_the_module_that_it_is_written_in() {
        for (asset, written, expected) in [
            ("a/b.wesl", "package::c::d", "package::c::d"),
            ("a/b.v2.WESL", "self::c", "package::a::b.v2::c"),
            ("a/b/c.wesl", "super::super::d", "package::a::d"),
            ("embedded://bevy_pbr/render/x.wesl", "package::y", "bevy_pbr::y"),
            ("embedded://bevy_pbr/render/x.wesl", "bevy_render::view", "bevy_render::view"),
        ] {
            let segments: Vec<_> = written.split("::").map(str::to_owned).collect();
            assert_eq!(resolve(&of_asset(asset), &segments).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn a_neighbour_in_a_named_source_is_in_that_source() {
        let neighbour = resolve(&of_asset("mods://a/b.wesl"), &["super".into(), "c".into()]);
        assert_eq!(asset_stem(&neighbour.unwrap()).unwrap(), "mods://a/c");
    }
}
