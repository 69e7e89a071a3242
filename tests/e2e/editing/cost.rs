//! Input whose cost would grow faster than its size, in a running game.

use bevy::{prelude::*, render::renderer::RenderAdapterInfo};
use bevy_shader_kiln::{Code, Severity, ShaderState};

use super::assert_goes_straight;
use crate::harness::{BLUE, CostlyInput, GREEN, Game, Project, RED, Verdict, in_dialect, rgb};

/// Draws a shader, and tells what came of it.
fn verdict(game: &mut Game, path: &str) -> Verdict {
    let picture = game.paint(game.fragment(path));
    let diagnostics = game.status(path).diagnostics;
    let Some(error) = diagnostics.iter().find(|found| found.severity == Severity::Error) else {
        picture.assert_centre(GREEN);
        return Verdict::Passes;
    };
    assert!(picture.is_error_look());
    match (error.code, &error.span) {
        (Code::Limit, Some(span)) => Verdict::Limit(span.line),
        (Code::Source, Some(span)) => Verdict::Source(span.line),
        _ => panic!("{error}"),
    }
}

/// The shader comes last, after the modules that it imports.
fn write(input: &CostlyInput, project: &Project) {
    input.files[1..]
        .iter()
        .chain(&input.files[..1])
        .for_each(|(path, text)| project.write(path, text));
}

/// One project of each kind.
const SAMPLE: &str = "import_layers_with_calls.wgsl const_doubling.wgsl table_256_by_256.frag \
    table_of_256_rows.frag huge_local.wgsl huge_uniform.frag huge_varying.hlsl many_statements.wgsl \
    many_blocks.hlsl nested_ifdef.wgsl many_options.frag";

/// The tables that pass, except on lavapipe, and the line that reads each.
const OVER_LAVAPIPES_LIMIT: &[(&str, u32)] = &[
    ("table_64_by_64.frag", 5),
    ("table_128_by_128.hlsl", 5),
    ("table_of_256_rows.frag", 260),
    ("table_of_distinct_numbers.frag", 5),
];

/// `KILN_COSTLY_INPUTS` names other projects, with spaces between them.
#[test]
fn costly_input_is_drawn_or_refused_at_its_line() {
    let names = std::env::var("KILN_COSTLY_INPUTS").unwrap_or(SAMPLE.to_owned());
    for name in names.split_whitespace() {
        let (project, input) = (Project::new(), CostlyInput::named(name));
        write(&input, &project);
        let mut game = project.start();
        let adapter = game.render_world().resource::<RenderAdapterInfo>();
        let expected = match OVER_LAVAPIPES_LIMIT.iter().find(|(table, _)| *table == name) {
            Some((_, line)) if adapter.name.starts_with("llvmpipe") => Verdict::Limit(*line),
            _ => input.verdict,
        };
        assert_eq!(verdict(&mut game, input.shader()), expected, "{name}");
    }
}

#[test]
fn layered_imports_are_drawn_and_reloaded() {
    let base = |colour| {
        format!(
            "#define_import_path m0
            struct Tint {{ colour: vec3f }}
            const ZERO: f32 = 0.0;
            var<private> calls: f32;
            fn tint() -> Tint {{ return Tint(vec3({})); }}",
            rgb(colour)
        )
    };
    let project = Project::new().with("m0.wgsl", base(RED));
    for n in 1..24 {
        let imports: String = (0..n).map(|m| format!("#import m{m}\n")).collect();
        let zeros: String = (0..n).map(|m| format!(" + m{m}::ZERO")).collect();
        let items = format!(
            "const ZERO: f32 = 0.0;\nfn tint() -> m0::Tint {{ m0::calls += 1.0{zeros}; return m{}::tint(); }}",
            n - 1
        );
        project.write(&format!("m{n}.wgsl"), format!("#define_import_path m{n}\n{imports}{items}"));
    }
    project.write(
        "a.wgsl",
        "#import m0\n#import m23
        @fragment fn fragment() -> @location(0) vec4f {
            let colour = m23::tint().colour;
            #ifdef NEVER
                return vec4(0.0);
            #endif
            return vec4(colour * f32(m0::calls == 23.0), 1.0);
        }",
    );
    // Bevy would compose a 2D material's shader by itself.
    for is_3d in [true, false] {
        project.write("m0.wgsl", base(RED));
        let mut game = project.start();
        let shaders = game.fragment("a.wgsl");
        _ = if is_3d { game.show(shaders) } else { game.show_2d(shaders) };
        game.picture().assert_centre(RED);
        project.write("m0.wgsl", base(BLUE));
        assert_goes_straight(&mut game, RED, BLUE);

        let broken = base(BLUE).replace("return Tint", "return Tnit");
        let status = game.edit("a.wgsl", || project.write("m0.wgsl", broken));
        let error = &status.diagnostics[0];
        assert_eq!((&*error.file, error.span.as_ref().unwrap().line), (&*in_dialect("m0.wgsl"), 5));
    }
}

#[test]
fn thousands_of_shaders_each_get_their_own_settings() {
    let (project, input) = (Project::new(), CostlyInput::named("many_settings.wgsl"));
    write(&input, &project);
    let mut game = project.start();
    let paths = input.files.iter().map(|(path, _)| path).filter(|path| path.ends_with(".wgsl"));
    let shaders: Vec<Handle<Shader>> = paths.map(|path| game.load(path)).collect();
    game.until("all have loaded", |game| game.kiln().shaders().count() == shaders.len());
    game.settle();
    // Each would wait for a pipeline if its def were not set.
    assert_eq!(game.counters().compiled, 3000);
    assert!(game.kiln().shaders().all(|status| status.state == ShaderState::Ready));
}

#[test]
#[cfg(unix)]
fn links_that_lead_back_are_skipped_and_deep_modules_are_found() {
    let path = format!("{}x.wgsl", "deep/".repeat(40));
    let module = |colour| {
        format!("#define_import_path my::x\nfn f() -> vec3f {{ return vec3({}); }}", rgb(colour))
    };
    let project = Project::new().with(&path, module(RED)).with(
        "a.wgsl",
        "#import my::x::f\n@fragment fn fragment() -> @location(0) vec4f { return vec4(f(), 1.0); }",
    );
    for name in ["deep/up", "deep/up_again"] {
        std::os::unix::fs::symlink("..", project.assets().join(name)).unwrap();
    }
    let mut game = project.start();
    game.show(game.fragment("a.wgsl"));
    game.picture().assert_centre(RED);
    project.write(&path, module(GREEN));
    assert_goes_straight(&mut game, RED, GREEN);
}
