//! `shader-kiln migrate`.

use std::{fs, path::Path};

use crate::support::{kiln, project, write};

const MAIN: &str = "#import game::noise::hash\n#import \"shaders/plain.wgsl\"::ONE\n\
                    const A = hash(ONE);\n";
const MAIN_WESL: &str = "import package::shaders::lib::noise::hash;\n\
                         import package::shaders::plain::ONE;\nconst A = hash(ONE);\n";
const NOISE: &str = "#define_import_path game::noise\nfn hash(x: u32) -> u32 { return x; }\n";
const GAME: &[(&str, &str)] = &[
    ("assets/shaders/alone.wgsl", "@fragment fn f() {}\n"),
    ("assets/shaders/lib/noise.wgsl", NOISE),
    ("assets/shaders/main.wgsl", MAIN),
    ("assets/shaders/plain.wgsl", "const ONE = 1u;\n"),
];

fn read(folder: impl AsRef<Path>, file: &str) -> Option<String> {
    fs::read_to_string(folder.as_ref().join(file)).ok()
}

#[test]
fn it_shows_a_diff_and_changes_nothing() {
    let game = project(GAME);
    let (status, out, err) = kiln(&game, "migrate assets");
    assert_eq!(status, 0, "{err}");
    assert_eq!(
        out.replace('\\', "/"),
        "--- assets/shaders/lib/noise.wgsl\n+++ assets/shaders/lib/noise.wesl\n@@ -1,2 +1,2 @@\n\
         -#define_import_path game::noise\n+\n fn hash(x: u32) -> u32 { return x; }\n\
         --- assets/shaders/main.wgsl\n+++ assets/shaders/main.wesl\n@@ -1,3 +1,3 @@\n\
         -#import game::noise::hash\n-#import \"shaders/plain.wgsl\"::ONE\n\
         +import package::shaders::lib::noise::hash;\n+import package::shaders::plain::ONE;\n \
         const A = hash(ONE);\n\
         --- assets/shaders/plain.wgsl\n+++ assets/shaders/plain.wesl\n"
    );
    assert!(err.contains("3 converted, 0 to finish by hand, 0 skipped, 1 left as plain"), "{err}");
    assert!(err.contains("--write") && err.contains("Rust code and in kiln.ron"), "{err}");
    for (file, text) in GAME {
        assert_eq!(read(&game, file).as_deref(), Some(*text));
        assert_eq!(read(&game, &file.replace(".wgsl", ".wesl")), None);
    }
}

#[test]
fn write_replaces_the_files_with_paths_from_the_asset_root() {
    for paths in ["assets", "assets/shaders", ".", "assets assets/shaders/main.wgsl"] {
        let game = project(GAME);
        write(&game, "target/CACHEDIR.TAG", "");
        write(&game, "target/copy.wgsl", NOISE);
        let (status, out, err) = kiln(&game, &format!("migrate --write {paths}"));
        assert_eq!((status, &*out), (0, ""), "{err}");
        assert_eq!(read(&game, "assets/shaders/main.wesl").as_deref(), Some(MAIN_WESL));
        assert_eq!(read(&game, "assets/shaders/plain.wesl").as_deref(), Some("const ONE = 1u;\n"));
        let left: Vec<_> = GAME.iter().filter(|(file, _)| read(&game, file).is_some()).collect();
        assert_eq!(left, [&GAME[0]]);
        assert_eq!(read(&game, "target/copy.wgsl").as_deref(), Some(NOISE));

        let (status, _, err) = kiln(&game, "migrate --write assets");
        assert!(status == 0 && err.starts_with("0 converted"), "{err}");
    }
}

#[test]
fn an_existing_file_is_never_overwritten() {
    let game = project(GAME);
    write(&game, "assets/shaders/main.wesl", "mine");
    let (status, _, err) = kiln(&game, "migrate --write assets");
    assert!(status == 1 && err.contains("main.wesl` exists already"), "{err}");
    assert_eq!(read(&game, "assets/shaders/main.wesl").as_deref(), Some("mine"));
    assert_eq!(read(&game, "assets/shaders/main.wgsl").as_deref(), Some(MAIN));
}

#[test]
fn what_cannot_be_converted_is_named_with_its_line() {
    let game = project(&[("a.wgsl", "const A = #N;\n#if N == 3\nconst B = 1;\n#endif\n")]);
    let (status, _, err) = kiln(&game, "migrate --write a.wgsl");
    assert!(status == 1 && err.contains("a.wgsl:2:1") && err.contains("boolean def"), "{err}");
    assert!(err.contains("0 converted, 1 to finish by hand"), "{err}");
    assert!(read(&game, "a.wesl").unwrap().starts_with("const A = constants::N;\n"));
}

#[test]
fn files_that_must_change_together_are_named() {
    let game = project(GAME);
    write(&game, "assets/shaders/main.wgsl.meta", "()");
    write(&game, "assets/shaders/other.wgsl", NOISE);
    write(&game, "assets/array.wgsl", "var t: binding_array<sampler>;");
    for (file, words) in [
        ("shaders/main", "imports `shaders/plain.wgsl`, which is not being converted"),
        ("shaders/main", ".wesl.meta"),
        ("shaders/plain", "`shaders/main.wgsl` imports this file"),
        ("shaders/other", "`shaders/lib/noise.wgsl` has the same `#define_import_path`"),
        ("array", "enable wgpu_binding_array;"),
    ] {
        let (status, _, err) = kiln(&game, &format!("migrate assets/{file}.wgsl"));
        assert!(status == 0 && err.contains(words), "{err}");
    }
}

#[test]
fn files_from_other_editors_are_read() {
    let text = "\u{feff}// é\r\nconst A = #N;\r\n";
    let game = project(&[("assets/my été/MARK.WGSL", text)]);
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    write(&game, "assets/wide.wgsl", utf16);
    let (status, _, err) =
        kiln(&game, "migrate --write {assets/my_été/MARK.WGSL} assets/wide.wgsl");
    assert_eq!(status, 0, "{err}");
    for file in ["assets/my été/MARK.wesl", "assets/wide.wesl"] {
        assert_eq!(read(&game, file).as_deref(), Some("// é\r\nconst A = constants::N;\r\n"));
    }
}

#[test]
fn bad_input_gets_a_clear_message() {
    let game = project(&[
        ("assets/my lib.wgsl", NOISE),
        ("assets/main.wgsl", "#import game::noise::hash\nconst A = hash(1u);"),
        ("assets/a.frag", ""),
    ]);
    write(&game, "assets/latin.wgsl", b"// \xe9\nconst A = #N;");
    for (file, expected, words) in [
        ("main.wgsl", 1, "`my lib` is not an identifier"),
        ("latin.wgsl", 1, "not UTF-8"),
        ("a.frag", 2, "not a .wgsl file"),
        ("missing.wgsl", 2, "missing.wgsl"),
    ] {
        let (status, _, err) = kiln(&game, &format!("migrate assets/{file}"));
        assert!(status == expected && err.contains(words), "{file}: {err}");
    }
}
