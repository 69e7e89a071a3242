//! Packs and recordings: the stored samples, and damage.

use std::{fs, path::Path};

use proptest::{prelude::*, test_runner::RngSeed};
use shader_kiln::{
    Bake, Code, Compiler, Context, Folder, MemoryFiles, Origin, Request, Target, pack::Pack,
    recording::Recording,
};

const SAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../../plugin/core/tests/stored/version_1");

/// A game with a pack and no files.
struct Shipped {
    files: MemoryFiles,
    packs: [Pack; 1],
}

impl Shipped {
    fn new(pack: Pack) -> Self {
        Self { files: MemoryFiles::default(), packs: [pack] }
    }

    fn context(&self) -> Context<'_> {
        Context::new(&self.files).with_packs(&self.packs)
    }
}

fn sample(name: &str) -> std::path::PathBuf {
    Path::new(SAMPLE).join(name)
}

fn bake() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    Bake::new(sample("assets"))
        .with_recording(sample("variants.ron"))
        .write(folder.path().join("a"))
        .unwrap();
    fs::read(folder.path().join("a")).unwrap()
}

fn requests() -> [Request; 4] {
    let sky = Request::new("sky.wgsl");
    [
        Request::new("fill.comp").with_def("SCALE", 3u32),
        Request::new("wide.frag"),
        sky.clone().with_def("PLAIN", true),
        sky,
    ]
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the sample is for Bevy 0.19")]
fn a_pack_of_version_1_opens_whole() {
    let shipped = Shipped::new(Pack::open(&sample("shaders.pack")).unwrap());
    shipped.packs[0].verify().unwrap();
    assert_eq!(shipped.packs[0].recording().unwrap().pipelines().count(), 1);
    let compiler = Compiler::default();
    let [_, wide, _, sky] = requests().map(|request| {
        let outcome = compiler.compile_with(&request, shipped.context());
        assert_eq!(outcome.origin, Origin::Pack, "{request:?}");
        outcome.result.unwrap()
    });
    assert_eq!(
        (wide.reflection().bindings[0].binding, sky.reflection().bindings[0].name.as_str()),
        (2, "skies")
    );
    assert!(
        Target::built_in("webgl2").unwrap().check(&sky)[0].message.contains("CUBE_ARRAY_TEXTURES")
    );

    let webgpu = Target::built_in("webgpu").unwrap();
    assert!(webgpu.outdated_pack_warning(&sky).unwrap().message.contains("did not check WebGPU"));
    assert_eq!(Target::built_in("max").unwrap().outdated_pack_warning(&sky), None);
    let fit =
        compiler.first_fit(&Request::new("wide.frag"), &webgpu, shipped.context(), |request| {
            let refusals =
                webgpu.check(&*compiler.compile_with(request, shipped.context()).result?);
            if refusals.is_empty() { Ok(()) } else { Err(refusals) }
        });
    assert_eq!(fit.unwrap().request.path(), "sky.wgsl");
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the sample is for Bevy 0.19")]
fn a_packs_modules_are_those_of_the_sources() {
    let (shipped, sources) =
        (Shipped::new(Pack::from_bytes("a", bake()).unwrap()), Folder::new(sample("assets")));
    for request in requests() {
        let [packed, fresh] = [shipped.context(), Context::new(&sources)]
            .map(|context| Compiler::default().compile_with(&request, context));
        assert_eq!((packed.origin, packed.result.unwrap()), (Origin::Pack, fresh.result.unwrap()));
    }
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the sample is for Bevy 0.19")]
fn a_packs_module_is_found_by_its_key() {
    let shipped = Shipped::new(Pack::open(&sample("shaders.pack")).unwrap());
    let compiler = Compiler::default();
    let outcome = compiler.compile_with(&Request::new("sky.wgsl"), shipped.context());
    let (key, module) = (outcome.key.unwrap(), outcome.result.unwrap());
    assert!(std::sync::Arc::ptr_eq(&compiler.cached_module(key, &[]).unwrap().0, &module));

    let packs = [Pack::open(&sample("shaders.pack")).unwrap()];
    let (in_next_run, origin) = Compiler::default().cached_module(key, &packs).unwrap();
    assert!(in_next_run == module && origin == Origin::Pack);

    drop(module);
    assert!(compiler.cached_module(key, &[]).is_none());
    assert!(Compiler::default().cached_module(key, &[]).is_none());
}

#[test]
fn a_pack_keeps_what_each_back_end_cannot_run() {
    let folder = tempfile::tempdir().unwrap();
    let source = "#version 450\nvoid main() { gl_Position = vec4(0); gl_PointSize = 4.0; }";
    fs::write(folder.path().join("a.vert"), source).unwrap();
    let (pack, mobile) = (folder.path().join("a.pack"), Target::built_in("mobile").unwrap());
    assert!(Bake::new(folder.path()).write(&pack).is_err());
    Bake::new(folder.path()).with_target(mobile.clone()).write(&pack).unwrap();

    let shipped = Shipped::new(Pack::open(&pack).unwrap());
    let module = Compiler::default()
        .compile_with(&Request::new("a.vert"), shipped.context())
        .result
        .unwrap();
    assert_eq!((mobile.check(&module), mobile.outdated_pack_warning(&module)), (Vec::new(), None));
    assert!(
        Target::built_in("desktop").unwrap().check(&module)[0].message.contains("gl_PointSize")
    );
}

#[test]
#[cfg_attr(bevy_0_20, ignore = "the sample is for Bevy 0.19")]
fn only_the_entries_that_are_used_are_read_and_a_damaged_one_is_told() {
    let mut bytes = bake();
    let index_size = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    // The first entry is the SPIR-V of the first shader by path.
    bytes[52 + index_size + 20] ^= 1;
    let shipped = Shipped::new(Pack::from_bytes("a", bytes).unwrap());
    let [first, others @ ..] = requests()
        .map(|request| Compiler::default().compile_with(&request, shipped.context()).result);
    assert_eq!(first.unwrap_err()[0].code, Code::Pack);
    assert!(others.iter().all(Result::is_ok));
}

#[test]
fn equal_modules_are_stored_once() {
    let size = |values: &str| {
        let folder = tempfile::tempdir().unwrap();
        let shader = "#version 450\n#ifdef A\n#endif\nlayout(binding = 0) buffer B { float x; };\nvoid main() { x = sin(x); }";
        fs::write(folder.path().join("a.comp"), shader).unwrap();
        fs::write(
            folder.path().join("kiln.ron"),
            format!(r#"(shaders: {{"a.comp": (variants: {{"A": {values}}})}})"#),
        )
        .unwrap();
        Bake::new(folder.path()).write(folder.path().join("a")).unwrap()
    };
    let (few, many) = (size("[1]"), size("[1, 2, 3, 4, 5, 6, 7, 8, 9]"));
    assert_eq!(many.variants - few.variants, 8);
    assert!(many.bytes - few.bytes < 100);
}

#[test]
fn recordings_merge_into_the_same_text_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let text = fs::read_to_string(sample("variants.ron")).unwrap();
    fs::write(
        folder.path().join("other"),
        format!("\u{feff}{}", text.replace("\"SCALE\": 3", "\"SCALE\": 2").replace('\n', "\r\n")),
    )
    .unwrap();
    let [one, other] = [sample("variants.ron"), folder.path().join("other")]
        .map(|file| Recording::read(&file).unwrap());
    let merged = |name: &str, order: &[&Recording]| {
        for recording in order {
            recording.merge_into(&folder.path().join(name)).unwrap();
        }
        fs::read_to_string(folder.path().join(name)).unwrap()
    };
    assert_eq!(merged("a", &[&one, &other, &one]), merged("b", &[&other, &one]));
    assert_eq!(Recording::read(&folder.path().join("a")).unwrap().pipelines().count(), 2);

    let newer = text.replace("version: 1", "version: 2");
    fs::write(folder.path().join("newer"), &newer).unwrap();
    assert!(
        one.merge_into(&folder.path().join("newer")).unwrap_err().message.contains("version 2")
    );
    assert_eq!(fs::read_to_string(folder.path().join("newer")).unwrap(), newer);
}

#[test]
fn a_recording_of_render_pipelines_of_version_1_opens_whole() {
    let recording = Recording::read(&sample("example_game.ron")).unwrap();
    let ember = recording
        .pipelines()
        .find(|pipeline| {
            pipeline.fragment.as_ref().is_some_and(|stage| stage.shader == "shaders/ember.frag")
        })
        .unwrap();
    assert_eq!(ember.draw.as_ref().unwrap().multisample.count, 4);
    assert_eq!(recording.groups(ember)[3].len(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_changed_or_missing_byte_is_noticed(at: prop::sample::Index, flip in 1..=255u8, is_cut: bool) {
        let mut bytes = fs::read(sample("shaders.pack")).unwrap();
        let at = at.index(bytes.len());
        bytes[at] ^= flip;
        bytes.truncate(if is_cut { at } else { usize::MAX });
        let error = Pack::from_bytes("a", bytes).and_then(|pack| pack.verify()).unwrap_err();
        prop_assert_eq!(error.code, Code::Pack);
    }
}

#[test]
#[cfg(bevy_0_20)]
fn the_samples_of_bevy_0_19_open_whole_and_what_cannot_be_used_is_named() {
    let shipped = Shipped::new(Pack::open(&sample("shaders.pack")).unwrap());
    shipped.packs[0].verify().unwrap();
    assert_eq!(shipped.packs[0].recording().unwrap().pipelines().count(), 1);
    for request in requests() {
        let miss = Compiler::default().compile_with(&request, shipped.context()).pack_miss.unwrap();
        assert!(miss.message.contains("baked for Bevy 0.19"), "{miss}");
    }
    let recording = Recording::read(&sample("example_game.ron")).unwrap();
    assert!(recording.pipelines().count() > 5);
    assert!(recording.pipelines().all(|pipeline| pipeline.other_bevy() == Some("0.19")));
}

#[test]
fn a_compiler_for_a_browser_takes_glsl_from_a_pack_even_if_the_source_is_at_hand() {
    let glsl =
        "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1.0); }";
    let folder = tempfile::tempdir().unwrap();
    let pack_file = folder.path().join("shaders.pack");
    fs::write(folder.path().join("a.frag"), glsl).unwrap();
    Bake::new(folder.path()).write(&pack_file).unwrap();

    let packs = [Pack::open(&pack_file).unwrap()];
    let files = Folder::new(folder.path());
    let context = Context::new(&files).with_packs(&packs);
    let outcome = Compiler::for_browser().compile_with(&Request::new("a.frag"), context);
    assert_eq!(outcome.origin, Origin::Pack);
    assert_eq!(outcome.result.unwrap().reflection().entry_points[0].name, "main");
}
