use super::{Severity, assert_converts, assert_names, migrate};

#[test]
fn braces_lines_and_comments_are_kept() {
    assert_converts(
        "#import bevy_pbr::{ // Bevy's\n    forward_io::{VertexOutput as In, Vertex},\n    \
         mesh_functions, /* all */\n} // done\n",
        "import bevy_pbr::render::{ // Bevy's\n    forward_io::{VertexOutput as In, Vertex},\n    \
         mesh_functions, /* all */\n}; // done\n",
    );
}

#[test]
fn a_renamed_module_keeps_its_name_in_the_file() {
    assert_converts(
        "#import bevy_pbr::{lighting, prepass_utils};\nalias A = lighting::LightingInput;",
        "import bevy_pbr::{render::pbr_lighting as lighting, prepass::utils as prepass_utils};\n\
         alias A = lighting::LightingInput;",
    );
}

#[test]
fn a_moved_item_is_followed() {
    assert_converts(
        "#import bevy_pbr::utils::{rand_f, octahedral_encode}",
        "import {bevy_pbr::render::utils::rand_f, bevy_render::utils::octahedral_encode};",
    );
    assert_converts(
        "#import bevy_pbr::{\n  utils::{rand_f, // near\n  octahedral_encode},\n}\n",
        "\nimport bevy_pbr::render::utils::rand_f; // near\n\
         import bevy_render::utils::octahedral_encode;\n\n",
    );
    assert_converts(
        "#import bevy_pbr::utils\nconst A = utils::octahedral_decode(utils::rand_f());",
        "import bevy_pbr::render::utils;\n\
         const A = bevy_render::utils::octahedral_decode(utils::rand_f());",
    );
}

#[test]
fn qualified_names_and_namespaces_get_whole_paths() {
    assert_converts(
        "#import bevy_pbr\nalias A = bevy_pbr::mesh_types::Mesh; alias B = bevy_sprite::mesh2d_types::Mesh2d;",
        "\nalias A = bevy_pbr::render::mesh_types::Mesh; alias B = bevy_sprite_render::mesh2d::types::Mesh2d;",
    );
}

#[test]
fn lists_without_braces_become_statements() {
    assert_converts(
        "#import game::noise a, b\n#import bevy_render::maths::PI, game::noise::c",
        "import package::shaders::noise::a; import package::shaders::noise::b;\n\
         import bevy_render::maths::PI; import package::shaders::noise::c;",
    );
}

#[test]
fn asset_paths_become_package_paths() {
    let source = "#import \"shaders/été.WGSL\"::{a, b}\n#import \"embedded://fx/glow.wgsl\" as fx\n\
                  #import \"/top.wgsl\"\nconst A = \"/top.wgsl\"::c + fx::d;";
    assert_converts(
        source,
        "import package::shaders::été::{a, b};\nimport fx::glow as fx;\n\
         import package::top;\nconst A = top::c + fx::d;",
    );
    let files = ["embedded://fx/glow.wgsl", "shaders/été.WGSL", "top.wgsl"];
    assert_eq!(migrate(source).imports, files.map(String::from).into());
}

#[test]
fn a_file_that_is_only_named_in_the_code_gets_an_import_so_that_bevy_loads_it() {
    assert_converts(
        "fn noise() { game::noise::f(); }",
        "import package::shaders::noise as noise_module; fn noise() { noise_module::f(); }",
    );
}

#[test]
fn a_module_named_constants_makes_way_for_the_defs() {
    assert_converts(
        "#import game::constants\nconst A = constants::B * #C;",
        "import package::constants as constants_module;\nconst A = constants_module::B * constants::C;",
    );
}

#[test]
fn each_import_gets_the_conditions_around_it() {
    assert_converts(
        "#ifdef A\n#import game::noise::a\n#else ifndef B\n#ifdef C\n#import game::noise::b\n#endif\n\
         #else\n#import game::noise::c\n#endif\n",
        "\n@if(A) import package::shaders::noise::a;\n\n\n\
         @if(!A && !B && C) import package::shaders::noise::b;\n\n\n\
         @if(!A && B) import package::shaders::noise::c;\n\n",
    );
}

#[test]
fn imports_move_above_directives_and_declarations() {
    assert_converts(
        "enable f16;\n#import game::noise::a\nconst A = a;\n#ifdef B\n#import game::noise::b // why\n\
         const B = b;\n#endif\n",
        "import package::shaders::noise::a;\n@if(B) import package::shaders::noise::b; // why\n\
         enable f16;\nconst A = a;\n@if(B) {\nconst B = b;\n}\n",
    );
}

#[test]
fn a_repeated_import_is_written_once() {
    assert_converts(
        "#import game::noise::a\n#import game::noise::{a, b}\n",
        "import package::shaders::noise::a;\nimport package::shaders::noise::b;\n",
    );
}

#[test]
fn an_import_of_a_name_that_the_file_declares_is_left_out() {
    let source = "#import game::noise::f\nfn f() {}";
    assert_eq!(assert_names(source, Severity::Warning, 1, "declares that name"), "\nfn f() {}");
    assert_converts(
        "#ifdef A\n#import game::noise::f\n#endif\n#ifndef A\nfn f() {}\n#endif",
        "\n@if(A) import package::shaders::noise::f;\n\n@if(!A) {\nfn f() {}\n}",
    );
}

#[test]
fn what_cannot_be_imported_is_named() {
    let error = |import: &str, words| {
        assert_names(&format!("\n#import {import}\nconst A = a;"), Severity::Error, 2, words)
    };
    assert_eq!(
        error("other::m::a", "`other::m` is not a module"),
        "\nimport other::m::a;\nconst A = a;"
    );
    error("\"my lib.wgsl\"::a", "`my lib` is not an identifier");
    error("\"2d/lib.wgsl\"::a", "`2d` is not an identifier");
    error("\"super.wgsl\"::a", "`super` is not an identifier");
    error("\"mods://lib.wgsl\"::a", "asset source `mods`");
    error("\"lib.glsl\"::a", "not WGSL");
    error("game::noise::*", "cannot be parsed");
    assert_eq!(assert_names("#import gone::a\n", Severity::Warning, 1, "left out"), "\n");
}

#[test]
fn alpha_discard_is_given_its_new_arguments() {
    let import = "#import bevy_pbr::pbr_functions::alpha_discard\n";
    assert_converts(
        &format!("{import}const A = alpha_discard(pbr.material, c);"),
        "import bevy_pbr::render::pbr_functions::alpha_discard;\n\
         const A = alpha_discard(pbr.material.flags, pbr.material.alpha_cutoff, c);",
    );
    let call = format!("{import}const A = alpha_discard(next(), c);");
    assert_names(&call, Severity::Error, 2, "alpha_discard` has changed");
}

#[test]
fn changed_items_are_named_where_they_are_used() {
    let call = "#import bevy_pbr::morph::{layer_count as n, weight_at}\nconst A = n(i);";
    assert_names(call, Severity::Error, 2, "layer_count` has changed");
    let member = "#import bevy_ui::ui_vertex_output::UiVertexOutput\n\
                  fn f(in: UiVertexOutput) {\n_ = in.border_radius; }";
    assert_names(member, Severity::Error, 3, "no `border_radius`");
}
