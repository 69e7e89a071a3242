//! Finds the WGSL that Bevy and other crates embed, at the versions that a project uses.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use cargo_metadata::{MetadataCommand, Package};
use walkdir::WalkDir;

use super::EMBEDDED;
use crate::{Language, source::path};

/// The release of Bevy that this crate's pinned naga and naga_oil belong to.
const BEVY_VERSION: &str = "0.19.";

/// A WGSL module that every game with Bevy's renderer has.
pub(crate) const VIEW_MODULE: &str = "bevy_render::view";

/// The shaders of a project's dependencies.
#[derive(Debug, Default)]
pub(crate) struct Crates {
    /// Each file on disk, by the asset path that Bevy's `embedded_asset!` gives it.
    pub files: BTreeMap<String, PathBuf>,
    /// Each WGSL module's asset path, by the name in its `#define_import_path`.
    pub modules: BTreeMap<String, String>,
}

/// Each crate's name and folder.
type CrateFolders = Vec<(String, PathBuf)>;

impl Crates {
    /// Finds the crates of the cargo project around the assets or the working folder. With no
    /// such project, it takes the Bevy that cargo has downloaded.
    pub fn find(assets: &Path) -> Self {
        let has_bevy = |found: &CrateFolders| found.iter().any(|(name, _)| name == "bevy_render");
        let mut projects = [assets, Path::new(".")].into_iter().filter_map(of_project);
        let mut found = projects.find(has_bevy).or_else(downloaded).unwrap_or_default();
        found.sort();
        let mut crates = Self::default();
        for (name, folder) in found {
            crates.add(&name.replace('-', "_"), &folder.join("src"));
        }
        crates
    }

    fn add(&mut self, name: &str, source: &Path) {
        for file in WalkDir::new(source).sort_by_file_name().into_iter().flatten() {
            let within = file.path().strip_prefix(source).unwrap_or(file.path()).to_string_lossy();
            if Language::of_path(&within).is_some()
                && let Some(asset) = path::join(&format!("{EMBEDDED}{name}"), &within)
            {
                let text = fs::read_to_string(file.path()).unwrap_or_default();
                let named =
                    text.lines().find_map(|line| line.trim().strip_prefix("#define_import_path"));
                if let Some(module) = named.and_then(|rest| rest.split_whitespace().next()) {
                    self.modules.entry(module.to_owned()).or_insert_with(|| asset.clone());
                }
                self.files.insert(asset, file.into_path());
            }
        }
    }
}

/// The crates that may have shaders in the cargo project around a folder.
fn of_project(folder: &Path) -> Option<CrateFolders> {
    let folder = folder.canonicalize().ok()?;
    let project = folder.ancestors().find(|above| above.join("Cargo.toml").is_file())?;
    let metadata = |extra: &[&str]| {
        let options = ["--filter-platform", env!("KILN_PLATFORM")].iter().chain(extra);
        let options: Vec<String> = options.map(ToString::to_string).collect();
        MetadataCommand::new().current_dir(project).other_options(options).exec().ok()
    };
    let packages = metadata(&["--offline"]).or_else(|| metadata(&[]))?.packages;
    let may_have_shaders = |package: &Package| {
        package.name.starts_with("bevy")
            || package.dependencies.iter().any(|dependency| dependency.name.starts_with("bevy"))
    };
    let name_and_folder = |package: Package| {
        (package.name.to_string(), package.manifest_path.with_file_name("").into())
    };
    Some(packages.into_iter().filter(may_have_shaders).map(name_and_folder).collect())
}

fn downloaded() -> Option<CrateFolders> {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    let mut newest = BTreeMap::new();
    for folder in
        WalkDir::new(home.join("registry/src")).min_depth(2).max_depth(2).into_iter().flatten()
    {
        let label = folder.file_name().to_string_lossy().into_owned();
        if let Some((name, patch)) = label.split_once(&format!("-{BEVY_VERSION}"))
            && let (true, Ok(patch)) = (super::is_bevy_name(name), patch.parse::<u32>())
        {
            let found = (patch, folder.into_path());
            let known = newest.entry(name.to_owned()).or_insert_with(|| found.clone());
            *known = found.max(known.clone());
        }
    }
    Some(newest.into_iter().map(|(name, (_, folder))| (name, folder)).collect())
}
