//! Finds and reads the WGSL files that `migrate` is given, and the others under the same root.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use shader_kiln::{
    Code, Diagnostic, FolderWalk, SETTINGS_FILE,
    migrate::{Migration, import_path, to_wesl},
};

use crate::{CliError, root::split_at_root};

/// A WGSL file, and what it would become.
pub struct Shader {
    pub source: String,
    pub migration: Migration,
    /// Another file with the same `#define_import_path`, to which the imports now lead.
    shadowed_by: Option<String>,
}

/// The WGSL files under one asset root, by asset path.
pub struct Assets {
    root: PathBuf,
    shaders: BTreeMap<String, Result<Shader, Diagnostic>>,
    /// Those that the command line names.
    chosen: BTreeSet<String>,
}

impl Assets {
    /// Reads each asset root that some files and folders have WGSL under.
    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>, CliError> {
        let mut roots = BTreeMap::<PathBuf, (PathBuf, BTreeSet<String>)>::new();
        for path in paths {
            for (root, asset_path) in files_at(path)? {
                let real = fs::canonicalize(&root).map_err(CliError::file(&root))?;
                roots.entry(real).or_insert((root, BTreeSet::new())).1.insert(asset_path);
            }
        }
        Ok(roots.into_values().map(|(root, chosen)| Self::open(root, chosen)).collect())
    }

    fn open(root: PathBuf, chosen: BTreeSet<String>) -> Self {
        let sources: BTreeMap<_, _> = (wgsl_under(&root).into_iter().chain(chosen.clone()))
            .map(|path| (path.clone(), read(&root, &path)))
            .collect();
        let (mut modules, mut shadowed) = (BTreeMap::new(), BTreeMap::new());
        for (path, source) in &sources {
            if let Some(name) = source.as_deref().ok().and_then(import_path) {
                let first = modules.entry(name).or_insert_with(|| path.clone());
                shadowed.extend((first != path).then(|| (path.clone(), first.clone())));
            }
        }
        let shaders = sources.into_iter().map(|(path, source)| {
            let shader = source.map(|source| Shader {
                migration: to_wesl(&path, &source, &modules),
                source,
                shadowed_by: shadowed.remove(&path),
            });
            (path, shader)
        });
        Self { shaders: shaders.collect(), root, chosen }
    }

    pub fn chosen(&self) -> impl Iterator<Item = (&str, &Result<Shader, Diagnostic>)> {
        self.chosen.iter().map(|path| (path.as_str(), &self.shaders[path]))
    }

    /// An asset path as the user would type it.
    pub fn locate(&self, path: &str) -> PathBuf {
        self.root.strip_prefix(".").unwrap_or(&self.root).join(path)
    }

    /// The files that import one.
    pub fn importers(&self, path: &str) -> impl Iterator<Item = &String> {
        let imports = move |shader: &Shader| shader.migration.imports.contains(path);
        let importers =
            self.shaders.iter().filter(move |(_, read)| read.as_ref().is_ok_and(imports));
        importers.map(|(importer, _)| importer)
    }

    /// Warns of the other files that must change together with one.
    pub fn loose_ends(&self, path: &str, shader: &Shader) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut warn = |message: String, help: &str| {
            warnings.push(Diagnostic::warning(Code::Source, path, message).with_help(help));
        };
        for imported in &shader.migration.imports {
            let is_wesl = self.locate(imported).with_extension("wesl").is_file();
            if !self.chosen.contains(imported) && !is_wesl {
                let message =
                    format!("this file imports `{imported}`, which is not being converted");
                warn(message, "WESL can import only WESL, so that file must follow");
            }
        }
        for importer in self.importers(path).filter(|importer| !self.chosen.contains(*importer)) {
            let message = format!("`{importer}` imports this file, and is not being converted");
            warn(message, "convert both in one run, while this file has its old name");
        }
        if let Some(first) = &shader.shadowed_by {
            let message = format!("`{first}` has the same `#define_import_path` as this file");
            warn(
                message,
                "the imports lead to that file now, so correct those that meant this one",
            );
        }
        if self.locate(&format!("{path}.meta")).is_file() {
            warn("this file has a .meta file".to_owned(), "rename that to end in .wesl.meta");
        }
        warnings
    }
}

/// The asset root and the asset path of a file, or of each WGSL file under a folder.
fn files_at(path: &Path) -> Result<Vec<(PathBuf, String)>, CliError> {
    if !path.is_dir() {
        let found = split_at_root(path)?;
        if !is_wgsl(&found.1) {
            return Err(CliError::Usage(format!("{} is not a .wgsl file", path.display())));
        }
        return Ok(vec![found]);
    }
    fs::read_dir(path).map_err(CliError::file(path))?;
    // Module paths start at the game's asset root, even if a folder above or below it is named.
    let with_root = |file: String| {
        let (root, asset_path) = split_at_root(&path.join(&file))?;
        let real = fs::canonicalize(&root).map_err(CliError::file(&root))?;
        let is_marked = root.join(SETTINGS_FILE).is_file()
            || [&root, &real].iter().any(|folder| folder.ends_with("assets"));
        Ok(if is_marked { (root, asset_path) } else { (path.to_owned(), file) })
    };
    wgsl_under(path).into_iter().map(with_root).collect()
}

/// The WGSL files under a folder, apart from the copies in cargo's build folders.
fn wgsl_under(folder: &Path) -> Vec<String> {
    let is_built = |file: &str| {
        let mut above = Path::new(file).ancestors().skip(1);
        above.any(|above| above != "" && folder.join(above).join("CACHEDIR.TAG").is_file())
    };
    FolderWalk::of(folder)
        .files
        .into_iter()
        .filter(|file| is_wgsl(file) && !is_built(file))
        .collect()
}

fn is_wgsl(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"))
}

/// Reads UTF-8, or UTF-16 with a byte order mark. A guess at another encoding could damage the file.
fn read(root: &Path, path: &str) -> Result<String, Diagnostic> {
    let unreadable = |message: String| Diagnostic::error(Code::Unreadable, path, message);
    let bytes = fs::read(root.join(path)).map_err(|error| unreadable(error.to_string()))?;
    let (encoding, mark) =
        encoding_rs::Encoding::for_bom(&bytes).unwrap_or((encoding_rs::UTF_8, 0));
    match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        Some(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => {
            Err(unreadable("this file is not UTF-8 text".to_owned()).with_help("save it as UTF-8"))
        }
    }
}
