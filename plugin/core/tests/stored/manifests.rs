//! The stored samples of the files that people write: a material and a Shadertoy project.

use shader_kiln::{
    material::{AlphaMode, MaterialFile, Value},
    shadertoy::{Buffer, ChannelSource, ShadertoyProject},
};

#[test]
fn a_material_file_of_version_1_opens_whole() {
    let bytes = include_bytes!("version_1/brick.material.ron");
    let material = MaterialFile::parse("brick.material.ron", bytes).unwrap();
    assert_eq!(material.shader, "shaders/brick.frag");
    assert_eq!((material.alpha_mode, material.double_sided), (AlphaMode::Mask(0.5), true));
    let texture = |path: &str, is_srgb| Value::Texture { path: path.to_owned(), is_srgb };
    let values: Vec<_> =
        material.assignments.iter().map(|set| (set.name.as_str(), set.value.clone())).collect();
    assert_eq!(
        values,
        [
            ("bumps", texture("textures/bumps.png", false)),
            ("count", Value::Integer(3)),
            ("is_wet", Value::Bool(true)),
            ("paint", texture("textures/paint.png", true)),
            ("roughness", Value::Float(0.25)),
            ("tiling", Value::List(vec![Value::Float(2.0), Value::Float(4.0)])),
            ("tint", Value::Color([1.0, 0.0, 0.0, 0.0])),
            ("weights", Value::List(vec![Value::Integer(1), Value::Float(0.5)])),
        ]
    );
}

#[test]
fn a_shadertoy_project_of_version_1_opens_whole() {
    let bytes = include_bytes!("version_1/shadertoy.ron");
    let project = ShadertoyProject::parse("toy/shadertoy.ron", bytes).unwrap();
    assert_eq!(project.common.as_deref(), Some("toy/common.glsl"));
    let tabs: Vec<_> = project.tabs().map(|(buffer, tab)| (buffer, tab.shader.as_str())).collect();
    assert_eq!(
        tabs,
        [
            (Some(Buffer::A), "toy/a.glsl"),
            (Some(Buffer::B), "toy/b.glsl"),
            (Some(Buffer::C), "toy/c.glsl"),
            (Some(Buffer::D), "toy/d.glsl"),
            (None, "toy/image.glsl"),
        ]
    );
    let channels: Vec<_> = (project.tabs().flat_map(|(_, tab)| &tab.channels))
        .map(|(number, channel)| (*number, channel.source.clone(), channel.nearest, channel.repeat))
        .collect();
    let faces = ["px", "nx", "py", "ny", "pz", "nz"].map(|face| format!("toy/{face}.png"));
    assert_eq!(
        channels,
        [
            (0, ChannelSource::Buffer(Buffer::A), true, Some(true)),
            (1, ChannelSource::Texture("noise.png".to_owned()), false, Some(false)),
            (0, ChannelSource::Buffer(Buffer::B), false, None),
            (1, ChannelSource::Buffer(Buffer::C), false, None),
            (0, ChannelSource::Buffer(Buffer::D), false, None),
            (3, ChannelSource::Cube(faces.to_vec()), false, None),
        ]
    );
}
