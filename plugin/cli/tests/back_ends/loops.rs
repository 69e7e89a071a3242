//! A loop's step and its last test see the values that the source gives them, on every back end.

use std::{fs, process::Command, sync::Arc};

use shader_kiln::{Module, output::TextFormat};

use crate::{
    compile, counting, emit,
    judges::{
        self,
        browser::{self, Job},
        metal::{self, Kernel},
        slang::Driver,
    },
};

/// What each shader below works out from `given`, which is (0, 1, 2, 3).
const EXPECTED: [f32; 4] = [3.0, 4.0, 8.0, 21.0];

const GLSL: &str = "#version 450
    layout(binding = 0) uniform Given { vec4 given; };
    vec4 loops() {
        float turns = 0.0, more_turns = 0.0, i = given.x, j = given.x;
        do { turns += 1.0; } while (++i < given.w);
        do { more_turns += 1.0; } while (j++ < given.w);

        float older = given.y, newer = given.y;
        for (int turn = 0; turn < int(given.w) + 2; turn++) {
            float sum = older + newer;
            older = newer;
            newer = sum;
        }
        float tens = given.y, ones = given.z;
        for (int turn = 0; turn < int(given.w); turn++) { float was = tens; tens = ones; ones = was; }
        return vec4(turns, more_turns, older, 10.0 * tens + ones);
    }";

const WGSL: &str = "@group(0) @binding(0) var<uniform> given: vec4f;
    fn loops() -> vec4f {
        var turns = 0.0;
        var i = given.x;
        loop { turns += 1.0; continuing { let next = i + 1.0; i = next; break if next >= given.w; } }
        var more_turns = 0.0;
        var j = given.x;
        loop { let was = j; j += 1.0; more_turns += 1.0; continuing { break if was >= given.w; } }

        var older = given.y;
        var newer = given.y;
        var turn = 0;
        loop {
            if turn == 5 { break; }
            let sum = older + newer;
            continuing { older = newer; newer = sum; turn++; }
        }
        var digits = array(given.x, given.x, given.x);
        var place = 0;
        loop {
            let digit = &digits[place];
            place++;
            continuing { *digit = f32(place); break if place == 2; }
        }
        return vec4(turns, more_turns, older, 10.0 * digits[1] + digits[0]);
    }";

/// The same module after `spirv-opt -O`, which keeps a loop's variables in phis.
fn optimized(module: &Module) -> Arc<Module> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.spv"), module.spirv()).unwrap();
    let mut command = Command::new("spirv-opt");
    judges::run(command.current_dir(&folder).args(["-O", "a.spv", "-o", "b.spv"])).unwrap();
    compile("b.spv", fs::read(folder.path().join("b.spv")).unwrap())
}

/// The text of each shader as written and as optimized.
fn texts(format: TextFormat) -> Vec<String> {
    let (path, glsl_main, wgsl_main) = match format {
        TextFormat::Glsl => (
            "a.frag",
            "layout(location = 0) out vec4 found; void main() { found = loops(); }",
            "@fragment fn main() -> @location(0) vec4f { return loops(); }",
        ),
        _ => (
            "a.comp",
            "layout(binding = 1) buffer Found { vec4 found; }; void main() { found = loops(); }",
            "@group(0) @binding(1) var<storage, read_write> found: vec4f;
            @compute @workgroup_size(1) fn main() { found = loops(); }",
        ),
    };
    let written = [
        compile(path, format!("{GLSL}\n{glsl_main}")),
        compile("a.wgsl", format!("{WGSL}\n{wgsl_main}")),
    ];
    let modules = written.into_iter().flat_map(|module| [optimized(&module), module]);
    modules.map(|module| emit(&module, format)).collect()
}

#[track_caller]
fn assert_found(texts: &[String], found: Vec<Result<Vec<f32>, String>>) {
    assert_eq!(found.len(), texts.len());
    for (text, found) in texts.iter().zip(found) {
        assert_eq!(found, Ok(EXPECTED.to_vec()), "{text}");
    }
}

#[test]
fn loops_give_their_values_in_a_browser() {
    let (wgsl, glsl, input) = (texts(TextFormat::Wgsl), texts(TextFormat::Glsl), counting(4));
    let computes = wgsl.iter().map(|text| Job::compute(text, &input, 4, 1));
    let found = browser::judge(computes.chain(glsl.iter().map(|text| Job::draw(text, &input, 1))));
    assert_found(&[wgsl, glsl].concat(), found);
}

#[test]
fn loops_give_their_values_in_hlsl() {
    let (texts, driver) = (texts(TextFormat::Hlsl), Driver::open());
    assert_found(&texts, texts.iter().map(|text| driver.compute(text, &counting(4), 4)).collect());
}

#[test]
fn loops_give_their_values_in_msl() {
    let texts = texts(TextFormat::Msl);
    let kernels: Vec<_> = texts.iter().map(|msl| Kernel { msl, count: 4 }).collect();
    assert_found(&texts, metal::compute(&kernels, &counting(4)).into_iter().map(Ok).collect());
}
