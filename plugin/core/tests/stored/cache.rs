//! A hit is what a compile would give, and every input is in the key.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
};

use shader_kiln::{
    Code, Compiler, Context, Files, Language, MemoryFiles, Origin, PendingWrites, Request,
    Settings, Stage,
};

const SHADER: &str = "#version 450
uniform float gain = 2.0;
#include <tone.h>
layout(constant_id = 0) const int STEPS = 1;
layout(set = 3, binding = 0) uniform Look { vec4 tint; };
layout(location = 0) out vec4 pixel;
void main() { pixel = tint * TONE * STEPS * LEVEL; }";

fn files() -> MemoryFiles {
    MemoryFiles::default().with("a.frag", SHADER).with("tone.h", "#define TONE 0.5")
}

fn request() -> Request {
    Request::new("a.frag").with_def("LEVEL", 1)
}

/// Each call is a new start.
fn compile(
    folder: &tempfile::TempDir,
    request: &Request,
    files: &dyn Files,
) -> shader_kiln::Outcome {
    let settings = Settings::default().with_include_path("lib");
    Compiler::default()
        .with_settings(settings)
        .with_cache_dir(folder.path().join("cache"))
        .compile(request, files)
}

#[test]
fn a_hit_equals_a_fresh_compile_with_its_warnings() {
    let folder = tempfile::tempdir().unwrap();
    let [cold, warm] = [(); 2].map(|()| compile(&folder, &request(), &files()));
    assert_eq!((cold.origin, warm.origin), (Origin::Compiled, Origin::Cache));
    let fresh = Compiler::default().compile(&request(), &files()).result.unwrap();
    assert_eq!(fresh.warnings().len(), 1);
    assert!(warm.result.unwrap() == fresh);
}

#[test]
fn a_stored_key_gives_the_module_in_the_next_run_without_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Compiler::default().with_cache_dir(folder.path());
    let first = start().compile(&request(), &files());
    let stored = postcard::to_stdvec(&first.key.unwrap()).unwrap();
    let key = postcard::from_bytes(&stored).unwrap();

    let next = start();
    let (module, origin) = next.cached_module(key, &[]).unwrap();
    assert!(module == first.result.unwrap() && origin == Origin::Cache);
    let again = next.compile(&request(), &files());
    assert_eq!((again.origin, again.key), (Origin::Memory, Some(key)));

    assert!(Compiler::default().cached_module(key, &[]).is_none());
    assert_eq!(next.compile(&request(), &files().with("tone.h", "oops")).key, None);
}

#[test]
fn deferred_writes_reach_the_disk_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Compiler::default().with_cache_dir(folder.path());
    let (compiler, pending) = (start(), PendingWrites::default());
    let (good, broken) = (files(), files().with("tone.h", "oops"));
    let defer = |files: &MemoryFiles| {
        compiler.compile_with(&request(), Context::new(files).with_deferred_writes(&pending))
    };
    let key = defer(&good).key.unwrap();
    let errors = defer(&broken).result.unwrap_err();
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    // The queue holds the module, though the caller has dropped it.
    assert_eq!(defer(&good).origin, Origin::Memory);

    assert_eq!(compiler.write_pending(&pending), []);
    assert!(pending.is_empty());
    let fresh = Compiler::default().compile(&request(), &good).result.unwrap();
    assert!(start().cached_module(key, &[]) == Some((fresh, Origin::Cache)));
    let failed_again = start().compile(&request(), &broken);
    assert_eq!((failed_again.origin, failed_again.result), (Origin::Cache, Err(errors)));

    assert_eq!(defer(&good).origin, Origin::Cache);
    assert!(pending.is_empty());
}

#[test]
fn a_deferred_write_warns_when_it_fails_and_is_not_queued_without_a_disk_cache() {
    let not_a_folder = tempfile::NamedTempFile::new().unwrap();
    let (files, pending) = (files(), PendingWrites::default());
    let context = Context::new(&files).with_deferred_writes(&pending);

    Compiler::default().compile_with(&request(), context).result.unwrap();
    assert!(pending.is_empty());

    let compiler = Compiler::default().with_cache_dir(not_a_folder.path());
    let outcome = compiler.compile_with(&request(), context);
    assert_eq!((outcome.result.err(), outcome.cache_trouble), (None, None));
    let warnings = compiler.write_pending(&pending);
    let found: Vec<_> = warnings.iter().map(|warning| (warning.code, &*warning.file)).collect();
    assert_eq!(found, [(Code::Cache, "a.frag")]);
}

#[test]
fn a_blob_is_replaced_by_name_and_is_lost_if_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let start = || Compiler::default().with_cache_dir(folder.path());
    start().store_blob("a", b"old").unwrap();
    start().store_blob("a", b"new").unwrap();
    assert_eq!((start().load_blob("a"), start().load_blob("b")), (Some(b"new".to_vec()), None));

    let file = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(file, bytes).unwrap();
    assert_eq!(start().load_blob("a"), None);

    let without_disk = Compiler::default();
    without_disk.store_blob("a", b"new").unwrap();
    assert_eq!(without_disk.load_blob("a"), None);
}

#[test]
fn every_input_changes_the_key_and_nothing_else_does() {
    let folder = tempfile::tempdir().unwrap();
    compile(&folder, &request(), &files()).result.unwrap();
    let settings = |text: &str| files().with("kiln.ron", text);
    for (what, request, files, origin) in [
        (
            "source",
            request(),
            files().with("a.frag", SHADER.replace("tint", "hue")),
            Origin::Compiled,
        ),
        ("include", request(), files().with("tone.h", "#define TONE 0.6"), Origin::Compiled),
        (
            "shadowing include",
            request(),
            files().with("lib/tone.h", "#define TONE 0.5"),
            Origin::Compiled,
        ),
        ("def", request().with_def("LEVEL", 2), files(), Origin::Compiled),
        ("constant by def", request().with_def("STEPS", 2), files(), Origin::Compiled),
        ("constant", request(), settings(r#"(constants: {"0": 3})"#), Origin::Compiled),
        ("remap", request(), settings("(remap: [(shift: 1)])"), Origin::Compiled),
        ("stage", request().with_stage(Stage::Fragment), files(), Origin::Compiled),
        ("entry point", request().with_entry_point("shade"), files(), Origin::Compiled),
        ("a def that is not mentioned", request().with_def("OTHER", 2), files(), Origin::Cache),
        ("the same language", request().with_language(Language::Glsl), files(), Origin::Cache),
        (
            "line ends",
            request(),
            files().with("a.frag", SHADER.replace('\n', "\r\n")),
            Origin::Cache,
        ),
        (
            "another shader's settings",
            request(),
            settings(r#"(shaders: {"b.frag": (defs: {"LEVEL": 9})})"#),
            Origin::Cache,
        ),
    ] {
        let outcome = compile(&folder, &request, &files);
        assert_eq!((outcome.origin, outcome.result.err()), (origin, None), "{what}");
    }
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "it is about naga_oil, which Bevy 0.20 does not have")]
fn numbers_that_wgsl_cannot_tell_apart_share_an_entry() {
    let folder = tempfile::tempdir().unwrap();
    let files = MemoryFiles::default().with(
        "a.wgsl",
        "@compute @workgroup_size(1) fn main() {\n#if N >= 3\nlet x = 1;\n#endif\n}",
    );
    let origins = [3u32, 900, 2, 0]
        .map(|n| compile(&folder, &Request::new("a.wgsl").with_def("N", n), &files).origin);
    assert_eq!(origins, [Origin::Compiled, Origin::Cache, Origin::Compiled, Origin::Cache]);
}

/// The include is saved just after it is first read.
struct Saved(AtomicUsize);

impl Files for Saved {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if path == "tone.h" && self.0.fetch_add(1, Ordering::Relaxed) > 0 {
            Ok("#define TONE 0.75".into())
        } else {
            files().read(path)
        }
    }
}

#[test]
fn a_file_that_changes_during_a_compile_poisons_nothing() {
    let (folder, saved) = (tempfile::tempdir().unwrap(), Saved(AtomicUsize::new(0)));
    let [during, after] = [(); 2].map(|()| compile(&folder, &request(), &saved));
    let before = compile(&folder, &request(), &files());
    assert_eq!(
        [during.origin, after.origin, before.origin],
        [Origin::Compiled, Origin::Compiled, Origin::Cache]
    );
    assert_eq!(before.result, Compiler::default().compile(&request(), &files()).result);
    assert_ne!(before.result, after.result);
}

#[test]
fn a_folder_that_is_deleted_while_in_use_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = Compiler::default().with_cache_dir(folder.path().join("cache"));
    let origin = || compiler.compile(&request(), &files()).origin;
    assert_eq!([origin(), origin()], [Origin::Compiled, Origin::Cache]);
    std::fs::remove_dir_all(folder.path().join("cache")).unwrap();
    assert_eq!([origin(), origin()], [Origin::Compiled, Origin::Cache]);
}

#[test]
fn equal_requests_at_once_compile_once() {
    let compiler = Compiler::default();
    let outcomes = std::thread::scope(|scope| {
        [(); 6]
            .map(|()| scope.spawn(|| compiler.compile(&request(), &files())))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(outcomes.iter().filter(|outcome| outcome.origin == Origin::Compiled).count(), 1);
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "it is about naga_oil, which Bevy 0.20 does not have")]
fn what_was_composed_before_makes_no_difference() {
    let root = "#import \"lib.wgsl\"::{a, b}\n@compute @workgroup_size(1) fn main() { a(); b(); }";
    let lib = |body: &str| format!("fn b() {{\n#ifdef X\n{body}\n#endif\n}}\nfn a() {{ b(); }}");
    let compile = |body: &str, def: &str| {
        let files = MemoryFiles::default().with("a.wgsl", root).with("lib.wgsl", lib(body));
        Compiler::default().compile(&Request::new("a.wgsl").with_def(def, true), &files).result
    };
    let first = compile("var x = 1;", "X").unwrap();
    assert_ne!(compile("var x = 2;", "X").unwrap(), first);
    assert!(compile("typo();", "X").is_err() && compile("typo();", "Y").is_ok());
    assert_eq!(compile("var x = 1;", "X").unwrap(), first);
}
