//! WESL on Bevy 0.19, where it is behind a cargo feature and only Bevy compiles it.

use crate::harness::{BLUE, GREEN, Project, Shaders};

#[test]
fn wesl_draws_as_in_stock_bevy_with_its_imports_and_defs() {
    let project = Project::new()
        .with("lib/tones.wesl", "fn cold() -> vec3f { return vec3(0.0, 0.0, 1.0); }")
        .with(
            "a.wesl",
            "import super::lib::tones::cold;
            @fragment fn fragment() -> @location(0) vec4f {
                @if(COLD) return vec4(cold(), 1.0);
                @if(!COLD) return vec4(0.0, 1.0, 0.0, 1.0);
            }",
        );
    for is_2d in [false, true] {
        for launch in [project.launch().stock(), project.launch()] {
            let mut game = launch.start();
            // Bevy 0.19 does not load what WESL imports.
            let module = game.load::<bevy::shader::Shader>("lib/tones.wesl");
            game.until("the module has loaded", |game| {
                game.world().resource::<bevy::asset::AssetServer>().is_loaded(&module)
            });
            for (defs, colour) in [(vec![], GREEN), (vec!["COLD".into()], BLUE)] {
                let shaders = Shaders { defs, ..game.fragment("a.wesl") };
                let shown = if is_2d { game.show_2d(shaders) } else { game.show(shaders) };
                game.until("it is drawn", |game| game.picture().is(32, 32, colour));
                game.snap(shown).assert_centre(colour);
            }
        }
    }
}
