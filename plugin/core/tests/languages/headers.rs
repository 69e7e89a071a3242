//! The built-in headers, against the WGSL of the Bevy that this workspace uses.

use shader_kiln::{Compiler, Folder, Request, Target, check::Project};

use crate::support::{build, files};

/// Each field's name, offset and size, by buffer.
fn layouts(path: &str, text: &str) -> Vec<Vec<(String, u64, u64)>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(path), text).unwrap();
    let numbers = [
        "MAX_DIRECTIONAL_LIGHTS",
        "MAX_CASCADES_PER_LIGHT",
        "MAX_RECT_LIGHTS",
        "AVAILABLE_STORAGE_BUFFER_BINDINGS",
    ];
    let request =
        numbers.into_iter().fold(Request::new(path), |request, name| request.with_def(name, 8u32));
    let outcome = Compiler::default().compile(&request, &Project::new(Folder::new(folder.path())));
    let module = outcome.result.unwrap_or_else(|errors| panic!("{}", errors[0]));
    let mut buffers: Vec<_> = module.buffers().collect();
    buffers.sort_by_key(|buffer| (buffer.group, buffer.binding));
    let describe = |buffer: &shader_kiln::reflection::BufferLayout<'_>| {
        let fields = buffer.structs.last().map_or(&[][..], |layout| &layout.fields);
        let place = (String::new(), buffer.group.into(), buffer.binding.into());
        fields
            .iter()
            .map(|field| (field.name.clone(), field.offset, field.size))
            .chain([place])
            .collect()
    };
    buffers.iter().map(describe).collect()
}

#[test]
fn every_field_is_where_bevy_puts_it() {
    let (path, imports) = if cfg!(bevy_0_20) {
        (
            "a.wesl",
            [
                "import bevy_pbr::render::{mesh_view_bindings::{view, globals}, mesh_bindings::mesh};",
                "import bevy_sprite_render::mesh2d::{view_bindings::{view, globals}, bindings::mesh};",
            ],
        )
    } else {
        (
            "a.wgsl",
            [
                "#import bevy_pbr::{mesh_view_bindings::{view, globals}, mesh_bindings::mesh}",
                "#import bevy_sprite::{mesh2d_view_bindings::{view, globals}, mesh2d_bindings::mesh}",
            ],
        )
    };
    for (header, imports) in ["mesh3d", "mesh2d"].into_iter().zip(imports) {
        let sum = "view.exposure + globals.time + mesh[0].local_from_world_transpose_b";
        let wgsl = layouts(
            path,
            &format!("{imports}\n@fragment fn f() -> @location(0) vec4f {{ return vec4({sum}); }}"),
        );
        let glsl = format!(
            "#version 450\n#include <bevy/{header}.glsl>\nout vec4 pixel;\nvoid main() {{ pixel = vec4({sum}); }}"
        );
        let hlsl =
            format!("#include <bevy/{header}.hlsl>\nfloat4 main() : SV_Target {{ return {sum}; }}");
        assert!(wgsl.len() == 3 && wgsl.iter().all(|fields| fields.len() > 3), "{wgsl:?}");
        assert_eq!(layouts("a.frag", &glsl), wgsl, "{header}.glsl");
        assert_eq!(layouts("a.hlsl", &hlsl), wgsl, "{header}.hlsl");
    }
}

/// Bevy tells neither a 2D pipeline nor a prepass how many meshes it binds.
#[test]
fn on_webgl2_the_meshes_are_a_uniform_array_that_fills_4_kib() {
    for header in ["mesh3d", "mesh2d"] {
        let glsl = format!(
            "#version 450\n#include <bevy/{header}.glsl>
            void main() {{ gl_Position = get_world_from_local(gl_InstanceIndex)[3]; }}"
        );
        let request = Request::new("a.vert").with_def("SIXTEEN_BYTE_ALIGNMENT", true);
        let module = build(&request, &files(&[("a.vert", &glsl)]));
        assert_eq!(Target::built_in("webgl2").unwrap().check(&module), []);
        let meshes = module.buffers().next().unwrap();
        let last = meshes.structs.last().unwrap().fields.last().unwrap();
        let mesh_size = (last.offset + last.size).next_multiple_of(16);
        assert_eq!(meshes.min_size, 4096 / mesh_size * mesh_size, "{header}");
    }
}
