//! The files that the editor has open, and what it has been told of them.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    path::{Path, PathBuf},
};

use lsp_types::{PublishDiagnosticsParams, TextDocumentPositionParams, Uri};
use shader_kiln::{
    Code, Diagnostic, Language, Request, SETTINGS_FILE, Target,
    check::{Checker, Project, Status},
    recording::Recording,
};

use super::convert;
use crate::{
    CliError,
    args::LspArgs,
    root::{Root, read_recordings, split_new_file_at_root},
};

/// A header has a meaning only where it is included. It is checked in at most this many such shaders.
const MOST_INCLUDERS: usize = 3;

pub(super) struct Workspace<'a> {
    args: &'a LspArgs,
    targets: Vec<Target>,
    /// What `--variants` names, unless that has not been read since the last save.
    recording: Option<Recording>,
    roots: BTreeMap<PathBuf, Root>,
    /// The roots whose files have changed since they were last read.
    outdated: BTreeSet<PathBuf>,
    documents: BTreeMap<PathBuf, Document>,
    /// The documents to check, the most urgent first.
    due: VecDeque<PathBuf>,
    /// The documents whose surface shaders have had only their own functions checked.
    unjoined: BTreeSet<PathBuf>,
    /// What the last check of each document found, by the file that it is in.
    findings: BTreeMap<PathBuf, Findings>,
}

type Findings = BTreeMap<PathBuf, Vec<lsp_types::Diagnostic>>;

/// How much of a surface shader is checked.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Functions,
    Joined,
}

struct Document {
    /// The URI as the editor spells it.
    uri: Uri,
    version: i32,
    text: String,
    root: PathBuf,
    asset_path: String,
    /// The asset paths that its last check depended on.
    sources: BTreeSet<String>,
}

/// A place in an open document, with all that is needed to say what is there.
pub(super) struct Cursor<'a> {
    pub root: &'a Root,
    pub target: &'a Target,
    pub args: &'a LspArgs,
    pub asset_path: &'a str,
    pub text: &'a str,
    /// The byte of the text.
    pub offset: usize,
}

impl<'a> Workspace<'a> {
    pub fn new(args: &'a LspArgs, targets: Vec<Target>) -> Self {
        let (roots, outdated, documents, due, unjoined, findings) = Default::default();
        Self { args, targets, recording: None, roots, outdated, documents, due, unjoined, findings }
    }

    pub fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        let Some(file) = convert::path_of(&uri) else { return };
        let Ok((root, asset_path)) = split_new_file_at_root(&file) else { return };
        self.mark_users(&root, &asset_path);
        let sources = self.documents.remove(&file).map(|old| old.sources).unwrap_or_default();
        self.documents
            .insert(file.clone(), Document { uri, version, text, root, asset_path, sources });
        self.due.retain(|other| *other != file);
        self.due.push_front(file);
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(file) = convert::path_of(uri) else { return };
        if let Some(closed) = self.documents.remove(&file) {
            self.mark_users(&closed.root, &closed.asset_path);
            self.due.push_front(file);
        }
    }

    /// Another program may have changed any file, so a save has every document checked again.
    pub fn reread_all(&mut self) {
        self.recording = None;
        self.outdated.extend(self.roots.keys().cloned());
        let others: Vec<_> =
            self.documents.keys().filter(|file| !self.due.contains(file)).cloned().collect();
        self.due.extend(others);
    }

    fn mark_users(&mut self, root: &Path, asset_path: &str) {
        self.outdated.insert(root.to_owned());
        for (file, document) in self.documents.iter().filter(|(_, document)| document.root == root)
        {
            let is_user = !is_shader(asset_path)
                || !is_shader(&document.asset_path)
                || document.sources.contains(asset_path);
            if is_user && !self.due.contains(file) {
                self.due.push_back(file.clone());
            }
        }
    }

    /// Opens a root, or reads it again with the editor's text if that has changed.
    fn refresh(&mut self, path: &Path) -> Result<(), CliError> {
        if self.outdated.remove(path) || !self.roots.contains_key(path) {
            let root = self
                .roots
                .remove(path)
                .map_or_else(|| Root::open_alone(path, &self.args.common), Ok)?;
            let open = self.documents.values().filter(|document| document.root == path);
            let unsaved = open.map(|document| (document.asset_path.clone(), document.text.clone()));
            let project = root.project.with_unsaved(unsaved.collect());
            self.roots.insert(path.to_owned(), Root { project, compiler: root.compiler });
        }
        Ok(())
    }

    pub fn cursor(&mut self, at: &TextDocumentPositionParams) -> Option<Cursor<'_>> {
        let file = convert::path_of(&at.text_document.uri)?;
        self.refresh(&self.documents.get(&file)?.root.clone()).ok()?;
        let Document { text, root, asset_path, .. } = self.documents.get(&file)?;
        let mut lines = text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(at.position.line as usize).map(str::len).sum();
        let offset = start + convert::offset_in(lines.next()?, at.position.character);
        let (root, target) = (self.roots.get(root)?, self.targets.first()?);
        Some(Cursor { root, target, args: self.args, asset_path, text, offset })
    }

    /// Checks the most urgent document, and gives the diagnostics of each file that this concerns.
    pub fn check_next(&mut self) -> Option<Vec<PublishDiagnosticsParams>> {
        let file = self.due.pop_front()?;
        Some(self.check_and_compare(file, Depth::Functions))
    }

    /// Whether [`Self::join_next`] has anything to do.
    pub fn has_unjoined(&self) -> bool {
        !self.unjoined.is_empty()
    }

    /// Checks a surface shader in Bevy's passes, which takes too long to do for each keystroke.
    pub fn join_next(&mut self) -> Option<Vec<PublishDiagnosticsParams>> {
        let file = self.unjoined.pop_first()?;
        Some(self.check_and_compare(file, Depth::Joined))
    }

    fn check_and_compare(&mut self, file: PathBuf, depth: Depth) -> Vec<PublishDiagnosticsParams> {
        self.unjoined.remove(&file);
        let old = self.findings.remove(&file).unwrap_or_default();
        let mut concerned: BTreeSet<_> = old.into_keys().chain([file.clone()]).collect();
        if self.documents.contains_key(&file) {
            let new = self.check(&file, depth).unwrap_or_else(|error| {
                let found = match error {
                    CliError::Settings(found) => *found,
                    other => Diagnostic::error(Code::Settings, "the project", other.to_string()),
                };
                Findings::from([(file.clone(), vec![convert::diagnostic(&found, false)])])
            });
            concerned.extend(new.keys().cloned());
            self.findings.insert(file, new);
        }
        concerned.iter().filter_map(|file| self.diagnostics_of(file)).collect()
    }

    fn diagnostics_of(&self, file: &Path) -> Option<PublishDiagnosticsParams> {
        let mut diagnostics = Vec::new();
        for found in self.findings.values().filter_map(|findings| findings.get(file)).flatten() {
            if !diagnostics.contains(found) {
                diagnostics.push(found.clone());
            }
        }
        let open = self.documents.get(file);
        let uri = open.map(|document| document.uri.clone()).or_else(|| convert::uri_of(file))?;
        Some(PublishDiagnosticsParams {
            uri,
            diagnostics,
            version: open.map(|document| document.version),
        })
    }

    fn check(&mut self, file: &Path, depth: Depth) -> Result<Findings, CliError> {
        let root = self.documents[file].root.clone();
        self.refresh(&root)?;
        let (Root { project, compiler }, asset_path) =
            (&self.roots[&root], &self.documents[file].asset_path);
        let recording = match &mut self.recording {
            Some(recording) => recording,
            unread => unread.insert(read_recordings(&self.args.scope.variants)?),
        };
        let (mut found, mut sources) = (Vec::new(), BTreeSet::new());
        match Checker::new(compiler, project, recording, &self.targets) {
            Ok(checker) if asset_path == SETTINGS_FILE => found.extend(checker.missing_shaders()),
            Ok(mut checker) => {
                if depth == Depth::Functions {
                    checker = checker.without_joining_surfaces();
                }
                for request in requests(&self.roots[&root], self.args, asset_path) {
                    let findings = checker.check(&request);
                    let outline = compiler.outline(&request, project.context());
                    if depth == Depth::Functions
                        && !findings.statuses.contains(&Status::Error)
                        && outline.is_ok_and(|outline| outline.is_surface)
                    {
                        self.unjoined.insert(file.to_owned());
                    }
                    found.extend(findings.diagnostics);
                    sources.extend(compiler.dependencies(&request, project.context()));
                }
            }
            Err(error) => found.push(error),
        }
        let mut findings = Findings::new();
        for found in &found {
            let own = project.locate(&found.file).filter(|_| !found.is_in_the_engine());
            let shown = convert::diagnostic(found, own.is_some());
            findings.entry(own.unwrap_or_else(|| file.to_owned())).or_default().push(shown);
        }
        if let Some(document) = self.documents.get_mut(file) {
            document.sources = sources;
        }
        Ok(findings)
    }
}

/// What to check for a document: itself, or for a header some of the shaders that include it.
fn requests(root: &Root, args: &LspArgs, asset_path: &str) -> Vec<Request> {
    let request = args.common.request(asset_path);
    let is_wgsl = matches!(Language::of_path(asset_path), Some(Language::Wgsl | Language::Wesl));
    let is_named = Language::of_path(asset_path).is_some()
        || root.project.shaders().iter().any(|shader| shader == asset_path);
    let stands_alone = Project::is_manifest(asset_path)
        || is_wgsl
        || is_named && !root.compiler.is_library(&request, root.project.context());
    if stands_alone {
        vec![request]
    } else {
        includers(root, args, asset_path).take(MOST_INCLUDERS).collect()
    }
}

/// Whether a file matters only to the shaders that have read it, as `kiln.ron` does not.
fn is_shader(asset_path: &str) -> bool {
    !asset_path.to_ascii_lowercase().ends_with(".ron")
}

/// The shaders that include a file.
pub(super) fn includers<'a>(
    Root { project, compiler }: &'a Root,
    args: &'a LspArgs,
    asset_path: &'a str,
) -> impl Iterator<Item = Request> + 'a {
    let others = project.shaders().into_iter().filter(move |shader| shader != asset_path);
    others.map(|shader| args.common.request(&shader)).filter(move |request| {
        !matches!(Language::of_path(request.path()), Some(Language::Wgsl | Language::Wesl))
            && compiler
                .dependencies(request, project.context())
                .iter()
                .any(|read| read == asset_path)
            && !compiler.is_library(request, project.context())
    })
}
