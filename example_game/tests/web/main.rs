//! The example game in Chromium, on the API that it was built for.
//!
//! `scripts/test-web` builds it and runs this. The judge of its pixels is the same game on Vulkan.

#[path = "../../../plugin/cli/tests/judges/chromium.rs"]
mod chromium;
#[path = "../support/mod.rs"]
mod support;
mod visit;

use std::{collections::BTreeSet, env, fs, ops::Range, path::PathBuf, sync::LazyLock};

use image::RgbImage;
use shader_kiln::{Bake, Target};
use support::{Copy, GAME, assert_jar_and_fern};
use visit::{Visit, WhenMissing};

/// The columns and rows of the picture that something covers.
type Area = (Range<u32>, Range<u32>);

const VASE: Area = (105..190, 190..300);
const EMBER: Area = (320..420, 210..310);
const RING: Area = (525..560, 200..290);
const PLATE: Area = (750..880, 190..300);
const FIREBOX: Area = (360..600, 55..115);
const BANNER: Area = (20..940, 472..486);
const WHOLE: Area = (0..960, 0..540);

/// The extension of a WGSL shader that has imports or defs.
const COMPOSED: &str = if cfg!(bevy_0_20) { "wesl" } else { "wgsl" };

/// A pack is baked for a built-in target, so on a desktop the plate must take its fallback too.
static ON_VULKAN: LazyLock<RgbImage> = LazyLock::new(|| {
    let copy = Copy::new();
    copy.run(&mut copy.command(GAME, "--target webgpu")).0
});

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/test-web"))
}

fn is_webgpu() -> bool {
    variable("KILN_WEB_API") == "webgpu"
}

/// A copy of the example's assets, and an asset folder on the host, which starts empty.
struct Site {
    copy: Copy,
    when_missing: WhenMissing,
}

impl Site {
    fn new(when_missing: WhenMissing) -> Self {
        let copy = Copy::new();
        fs::create_dir_all(copy.path("hosted/shaders")).unwrap();
        // The example has these two for each version of Bevy, and 0.20 cannot bake those for 0.19.
        if cfg!(bevy_0_20) {
            for name in ["glaze", "banner"] {
                fs::remove_file(copy.path(&format!("assets/shaders/{name}.wgsl"))).unwrap();
            }
        }
        Self { copy, when_missing }
    }

    fn hosted(&self, path: &str) -> PathBuf {
        self.copy.path("hosted").join(path)
    }

    fn upload(&self, paths: &[&str]) {
        for path in paths {
            fs::copy(self.copy.path("assets").join(path), self.hosted(path)).unwrap();
        }
    }

    fn bake(&self, recording: Option<&str>) {
        let target = Target::built_in(&variable("KILN_WEB_API")).unwrap();
        let mut bake = Bake::new(self.copy.path("assets")).with_target(target);
        if let Some(text) = recording {
            fs::write(self.copy.path("variants.ron"), text).unwrap();
            bake = bake.with_recording(self.copy.path("variants.ron"));
        }
        bake.write(self.hosted("shaders.pack")).unwrap();
    }

    /// Plays the game, and keeps its picture under a name beside the wasm file.
    fn visit(&self, name: &str, flags: &str) -> Visit {
        let game = PathBuf::from(variable("KILN_WEB_GAME"));
        let visit = visit::visit(&game, &self.hosted(""), self.when_missing, flags);
        visit.keep_picture(&game.join("screenshots"), name);
        visit
    }

    /// Fills the frame with a shader that the host has as a source file.
    fn preview(&self, name: &str, contents: impl AsRef<[u8]>) -> Visit {
        fs::write(self.hosted(name), contents).unwrap();
        self.visit(name, &format!("--preview={name}"))
    }
}

fn points((columns, rows): Area) -> impl Iterator<Item = (u32, u32)> {
    rows.flat_map(move |y| columns.clone().map(move |x| (x, y)))
}

/// Two rasterisers differ at edges and in the last bits, so this bounds the mean difference.
#[track_caller]
fn assert_as_on_vulkan(picture: &RgbImage, area: Area) {
    let channels =
        points(area.clone()).flat_map(|at| picture[at].0.into_iter().zip(ON_VULKAN[at].0));
    let differences = Vec::from_iter(channels.map(|(ours, judge)| f32::from(ours.abs_diff(judge))));
    let mean = differences.iter().sum::<f32>() / differences.len() as f32;
    assert!(mean < 3.0, "{area:?} differs by {mean} of 255");
}

/// Half of the error look is magenta, which the scene's tone mapping may have dimmed.
fn is_error_look(picture: &RgbImage, area: Area) -> bool {
    let is_magenta = |[red, green, blue]: [u8; 3]| red > 180 && green < 90 && blue > 180;
    let magenta = points(area.clone()).filter(|at| is_magenta(picture[*at].0)).count();
    (0.4..0.6).contains(&(magenta as f32 / points(area).count() as f32))
}

#[track_caller]
fn assert_whole_scene(visit: &Visit) {
    for area in [VASE, RING, PLATE, FIREBOX, BANNER] {
        assert_as_on_vulkan(&visit.picture, area);
    }
    assert_jar_and_fern(&visit.picture);
    if is_webgpu() {
        assert_as_on_vulkan(&visit.picture, EMBER);
    } else {
        let glows = |[red, green, blue]: [u8; 3]| red > 150 && red > green && green > blue;
        assert!(points(EMBER).all(|at| glows(visit.picture[at].0)));
    }
    for counter in ["failed", "rejected", "pack_errors"] {
        assert_eq!(visit.counters[counter], 0, "{counter}");
    }
    assert!(visit.console.contains("[fallback]") && !visit.console.contains("ERROR"));
    assert_eq!(visit.requests, ["shaders.pack"]);
}

#[test]
fn the_game_runs_from_one_pack_and_composes_nothing_once_it_is_recorded() {
    let site = Site::new(WhenMissing::IndexPage);
    site.bake(None);
    let first = site.visit("unrecorded", "--pack=shaders.pack --record=variants.ron");
    assert_whole_scene(&first);
    assert!(first.counters["compiled"].as_u64() > Some(0));

    let recording = first.recording.unwrap();
    site.bake(Some(&recording));
    let second = site.visit("recorded", "--pack=shaders.pack");
    assert_whole_scene(&second);
    assert!(second.picture == first.picture);
    for counter in ["compiled", "engine_compiled", "pack_misses", "left_to_bevy"] {
        assert_eq!(second.counters[counter], 0, "{counter}");
    }

    // A pack can also hold a desktop's pipelines, such as a wireframe, which no browser can make.
    assert!(recording.contains("polygonMode: fill"));
    site.bake(Some(&recording.replacen("polygonMode: fill", "polygonMode: line", 1)));

    // The preview draws none of the scene, so only the warm-up can make the scene's pipelines.
    let flags = "--pack=shaders.pack --preview=none.wgsl";
    let plain = site.visit("no_warm_up", flags).pipeline_frames;
    let warmed = site.visit("warm_up", &format!("{flags} --warm-up")).pipeline_frames;
    assert!(warmed.len() >= plain.len() + 6, "{plain:?}, then {warmed:?}");
    assert!(BTreeSet::from_iter(&warmed).len() > 2, "{warmed:?}");
}

#[test]
fn a_pack_that_is_cut_or_is_the_index_page_is_an_error_and_wgsl_still_draws() {
    let site = Site::new(WhenMissing::IndexPage);
    site.bake(None);
    let whole = fs::read(site.hosted("shaders.pack")).unwrap();
    fs::write(site.hosted("cut.pack"), &whole[..whole.len() / 2]).unwrap();
    let [glaze, banner] = ["glaze", "banner"].map(|name| format!("shaders/{name}.{COMPOSED}"));
    site.upload(&[&glaze, &banner, "shaders/ember.frag"]);

    let visit = site.visit("bad_packs", "--pack=cut.pack --pack=absent.pack");
    assert_eq!(visit.counters["pack_errors"], 2);
    for words in
        ["the pack is damaged", "it is a web page", "can compile only WGSL", "shader-kiln bake"]
    {
        assert!(visit.console.contains(words), "{words}");
    }
    assert_as_on_vulkan(&visit.picture, VASE);
    assert_as_on_vulkan(&visit.picture, BANNER);
    assert!([EMBER, PLATE, FIREBOX].into_iter().all(|area| is_error_look(&visit.picture, area)));
}

#[test]
fn with_a_missing_pack_wgsl_gets_its_settings_its_imports_and_its_fallback() {
    let site = Site::new(WhenMissing::NotFound);
    let [fallback_path, module_path] = ["b", "tone"].map(|name| format!("{name}.{COMPOSED}"));
    let settings =
        r#"(defs: {"GREEN": 1}, shaders: {"a.wgsl": (fallbacks: [(path: "FALLBACK")])})"#;
    let fallback = if cfg!(bevy_0_20) {
        "import package::tone::tone;
        @fragment fn fragment() -> @location(0) vec4f { return tone(f32(constants::GREEN)); }"
    } else {
        r#"#import "tone.wgsl"::tone
        @fragment fn fragment() -> @location(0) vec4f { return tone(f32(#{GREEN})); }"#
    };
    for (path, text) in [
        ("kiln.ron", settings.replace("FALLBACK", &fallback_path).as_str()),
        ("a.wgsl", NEEDS_DOUBLES),
        (&fallback_path, fallback),
        (&module_path, "fn tone(green: f32) -> vec4f { return vec4(0.0, green, 0.0, 1.0); }"),
    ] {
        fs::write(site.hosted(path), text).unwrap();
    }
    let visit = site.visit("missing_pack", "--pack=absent.pack --preview=a.wgsl");
    assert!(visit.counters["pack_errors"] == 1 && visit.console.contains("cannot open the pack"));
    assert!(visit.picture.pixels().all(|pixel| pixel.0 == [0, 255, 0]));
}

const NEEDS_DOUBLES: &str =
    "@fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4(f32(f64(at.x) * 0.5lf));
}";

#[test]
fn a_broken_or_refused_shader_gets_the_error_look() {
    let site = Site::new(WhenMissing::NotFound);
    let broken = site.preview("broken.wgsl", "\u{feff}\r\n@fragment fn fragment( {");
    assert!(is_error_look(&broken.picture, WHOLE) && broken.console.contains("broken.wgsl:2"));
    // Only a file that the browser has decoded rightly gets as far as a refusal.
    let in_utf16 = "\u{feff}".encode_utf16().chain(NEEDS_DOUBLES.encode_utf16());
    let refused = site.preview("refused.wgsl", Vec::from_iter(in_utf16.flat_map(u16::to_le_bytes)));
    assert!(is_error_look(&refused.picture, WHOLE) && refused.counters["rejected"] == 1);
}

/// naga takes a function of 300 parameters, and Chromium takes at most 255 on either API.
#[test]
fn a_shader_that_only_the_browser_refuses_gets_the_error_look() {
    let parameters = Vec::from_iter((0..300).map(|number| format!("p{number}: f32"))).join(", ");
    let text = format!(
        "fn first({parameters}) -> f32 {{ return p0; }}
        @fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            return vec4(first({}));
        }}",
        ["at.x"; 300].join(", ")
    );
    let visit = Site::new(WhenMissing::NotFound).preview("browser_refuses.wgsl", text);
    assert!(is_error_look(&visit.picture, WHOLE) && visit.console.contains("browser_refuses.wgsl"));
}
