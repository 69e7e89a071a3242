//! The locations of Bevy's vertex attributes, and of its vertex shaders' outputs.

/// One of the things that a Bevy mesh has at each vertex.
pub(crate) struct Attribute {
    /// The names are in lower case, with no underscores and no prefix.
    names: &'static [&'static str],
    pub semantic: &'static str,
    /// The location in 3D, as an attribute and as an output of Bevy's vertex shader.
    location: u32,
    location_2d: Option<u32>,
    /// The number of components in that output.
    pub width: u8,
}

pub(crate) const ATTRIBUTES: &[Attribute] = &[
    Attribute {
        names: &["position", "pos", "worldposition", "worldpos"],
        semantic: "POSITION0",
        location: 0,
        location_2d: Some(0),
        width: 4,
    },
    Attribute {
        names: &["normal", "worldnormal"],
        semantic: "NORMAL0",
        location: 1,
        location_2d: Some(1),
        width: 3,
    },
    Attribute {
        names: &["uv", "uv0", "texcoord", "texcoords", "texcoord0", "texturecoord"],
        semantic: "TEXCOORD0",
        location: 2,
        location_2d: Some(2),
        width: 2,
    },
    Attribute {
        names: &["uvb", "uv1", "texcoord1"],
        semantic: "TEXCOORD1",
        location: 3,
        location_2d: None,
        width: 2,
    },
    Attribute {
        names: &["tangent", "worldtangent"],
        semantic: "TANGENT0",
        location: 4,
        location_2d: Some(3),
        width: 4,
    },
    Attribute {
        names: &["color", "colour"],
        semantic: "COLOR0",
        location: 5,
        location_2d: Some(4),
        width: 4,
    },
];

const PREFIXES: &[&str] =
    &["", "a", "v", "f", "i", "in", "out", "vs", "fs", "attr", "vert", "vertex", "frag"];

/// The first location that Bevy's vertex shaders leave free.
pub(crate) const FIRST_FREE: u32 = 8;

impl Attribute {
    /// Its location in the kind of material that has this bind group.
    pub fn location(&self, material_group: u32, is_varying: bool) -> Option<u32> {
        match material_group {
            1 => (is_varying && self.location == 2).then_some(0),
            2 => self.location_2d,
            _ => Some(self.location),
        }
    }

    /// The attribute that a variable's name stands for.
    pub fn named(name: &str) -> Option<&'static Self> {
        let plain = name.to_ascii_lowercase().replace('_', "");
        let mut stems = PREFIXES.iter().filter_map(|prefix| plain.strip_prefix(prefix));
        stems.find_map(|stem| ATTRIBUTES.iter().find(|attribute| attribute.names.contains(&stem)))
    }
}
