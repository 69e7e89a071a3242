//! Fragment shaders of one colour.

pub const RED: [f32; 3] = [1.0, 0.0, 0.0];
pub const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
pub const BLUE: [f32; 3] = [0.0, 0.0, 1.0];

/// The arguments for a `vec3`.
pub fn rgb([red, green, blue]: [f32; 3]) -> String {
    format!("{red:?}, {green:?}, {blue:?}")
}

pub fn flat_wgsl(colour: [f32; 3]) -> String {
    format!(
        "@fragment fn fragment() -> @location(0) vec4<f32> {{ return vec4({}, 1.0); }}",
        rgb(colour)
    )
}

pub fn flat_glsl(colour: [f32; 3]) -> String {
    format!(
        "#version 450\nlayout(location = 0) out vec4 pixel;\nvoid main() {{ pixel = vec4({}, 1.0); }}",
        rgb(colour)
    )
}
