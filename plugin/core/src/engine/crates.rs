//! Finds the WGSL that Bevy and other crates embed, at the versions that a project uses.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use cargo_metadata::{MetadataCommand, Package};
use walkdir::WalkDir;

use super::{BEVY_VERSION, EMBEDDED, wgsl::module_name};
use crate::{
    Language,
    source::{SourceFile, path},
};

/// What to do if Bevy's sources are not found.
pub(crate) const HELP: &str = if cfg!(bevy_0_20) {
    "run this in a cargo project that depends on Bevy"
} else {
    "run this in a cargo project that depends on Bevy, or name their folder with -I"
};

/// A crate that every game with shaders has.
const RENDERER: &str = "bevy_render";

/// A WGSL module that every game with Bevy's renderer has.
pub(crate) const VIEW_MODULE: &str = "bevy_render::view";

/// The shaders of a project's dependencies.
#[derive(Debug, Default)]
pub(crate) struct Crates {
    /// Each file on disk, by the asset path that Bevy's `embedded_asset!` gives it.
    pub files: BTreeMap<String, PathBuf>,
    /// Each WGSL module's asset path, by the name that it is imported under.
    pub modules: BTreeMap<String, String>,
}

/// Each crate's name and folder.
type CrateFolders = Vec<(String, PathBuf)>;

impl Crates {
    /// Finds the crates of the cargo project around the assets or the working folder. With no
    /// such project, it takes the Bevy that cargo has downloaded.
    pub fn find(assets: &Path) -> Self {
        let mut projects = [assets, Path::new(".")].into_iter().filter_map(of_project);
        let mut found = projects.next().or_else(downloaded).unwrap_or_default();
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
                if let Some(module) = module_name(&SourceFile::new(&asset, text)) {
                    self.modules.entry(module).or_insert_with(|| asset.clone());
                }
                self.files.insert(asset, file.into_path());
            }
        }
    }
}

/// The version of Bevy in the lock file above the assets, or else above the working folder, unless
/// it is this build's. Asking cargo would take a second.
pub(crate) fn other_bevy(assets: &Path) -> Option<String> {
    let lock_above = |folder: &Path| {
        let folder = folder.canonicalize().ok()?;
        folder.ancestors().find_map(|above| fs::read_to_string(above.join("Cargo.lock")).ok())
    };
    let name = format!("name = \"{RENDERER}\"");
    let versions_in = |lock: String| {
        let pairs = lock.lines().zip(lock.lines().skip(1)).filter(|(line, _)| *line == name);
        let versions = pairs.filter_map(|(_, next)| next.split('"').nth(1));
        Some(versions.map(str::to_owned).collect::<Vec<_>>()).filter(|found| !found.is_empty())
    };
    let mut locks = [assets, Path::new(".")].into_iter().filter_map(lock_above);
    let versions = locks.find_map(versions_in)?;
    versions.first().filter(|_| versions.iter().all(|version| is_other(version))).cloned()
}

/// Whether a version of Bevy is the other one that there is a build for, or one that is later still.
fn is_other(version: &str) -> bool {
    let numbers = |version: &str| -> Vec<u32> {
        version.split('.').take(2).filter_map(|number| number.parse().ok()).collect()
    };
    numbers(version) != numbers(BEVY_VERSION) && numbers(version) >= vec![0, 19]
}

/// The crates that may have shaders in the cargo project around a folder, if it has our Bevy.
fn of_project(folder: &Path) -> Option<CrateFolders> {
    let folder = folder.canonicalize().ok()?;
    let project = folder.ancestors().find(|above| above.join("Cargo.toml").is_file())?;
    let metadata = |extra: &[&str]| {
        let options = ["--filter-platform", env!("KILN_PLATFORM")].iter().chain(extra);
        let options: Vec<String> = options.map(ToString::to_string).collect();
        MetadataCommand::new().current_dir(project).other_options(options).exec().ok()
    };
    let packages = metadata(&["--offline"]).or_else(|| metadata(&[]))?.packages;
    packages
        .iter()
        .find(|package| package.name == RENDERER && !is_other(&package.version.to_string()))?;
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
        if let Some((name, patch)) = label.split_once(&format!("-{BEVY_VERSION}."))
            && let (true, Ok(patch)) = (super::is_bevy_name(name), patch.parse::<u32>())
        {
            let found = (patch, folder.into_path());
            let known = newest.entry(name.to_owned()).or_insert_with(|| found.clone());
            *known = found.max(known.clone());
        }
    }
    Some(newest.into_iter().map(|(name, (_, folder))| (name, folder)).collect())
}
