//! Writes a shader that copies every float of a generated buffer to its output.

use std::fmt::Write;

use super::rules::{Layout, Member, Rules, Step, Type};

/// How the shader gets at the floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    ConstantIndices,
    RunTimeIndices,
    /// It copies each member to a local variable, and reads that.
    Copies,
}

/// A buffer, whose first member is a float that holds zero.
#[derive(Debug)]
pub struct Case {
    pub rules: Rules,
    pub reading: Reading,
    members: Vec<Member>,
}

impl Case {
    pub fn new(rules: Rules, reading: Reading, mut members: Vec<Member>) -> Self {
        members.insert(0, Member::plain(Type::Vector(1)));
        let Type::Struct(members) = rules.made_valid(Type::Struct(members)) else { unreachable!() };
        Self { rules, reading, members }
    }

    pub fn layout(&self) -> Layout {
        self.rules.layout(&Type::Struct(self.members.clone()), false, true)
    }

    /// The shader's file name and text. A fragment shader draws four floats in each pixel.
    pub fn shader(&self, is_fragment: bool) -> (&'static str, String) {
        let mut structs = String::new();
        let block = self.declare_members(&self.members, true, &mut structs);
        let count = self.layout().floats.len().next_multiple_of(4);
        let body = self.body(&mut structs);
        let pixel = "found[x], found[x + 1], found[x + 2], found[x + 3]";
        let glsl_head = "#version 450\n#extension GL_EXT_scalar_block_layout : enable";
        match (self.rules, is_fragment) {
            (Rules::WgslUniform | Rules::WgslStorage, _) => {
                let space = if self.rules == Rules::WgslUniform { "uniform" } else { "storage" };
                let main = if is_fragment { format!(
                        "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                        var found: array<f32, {count}>;\n{body}let x = 4 * i32(at.x); return vec4({pixel}); }}"
                    ) } else { format!(
                        "@group(0) @binding(1) var<storage, read_write> found: array<f32, {count}>;
                        @compute @workgroup_size(1) fn main() {{\n{body}}}"
                    ) };
                let buffer = format!("@group(0) @binding(0) var<{space}> given: Block;");
                ("a.wgsl", format!("{structs}struct Block {{ {block}}}\n{buffer}\n{main}"))
            }
            (Rules::Cbuffer, true) => (
                "a.frag.hlsl",
                format!(
                    "{structs}cbuffer Block : register(b0) {{ {block}}};
                    float4 main(float4 at : SV_Position) : SV_Target {{
                    float found[{count}];\n{body}int x = 4 * int(at.x); return float4({pixel}); }}"
                ),
            ),
            (Rules::Cbuffer, false) => (
                "a.comp.hlsl",
                format!(
                    "{structs}cbuffer Block : register(b0) {{ {block}}};
                    struct Found {{ float all[{count}]; }}; RWStructuredBuffer<Found> output : register(u1);
                    #define found output[0].all
                    [numthreads(1, 1, 1)] void main() {{\n{body}}}"
                ),
            ),
            (_, true) => (
                "a.frag",
                format!(
                    "{glsl_head}\n{structs}layout(binding = 0) uniform Block {{ {block}}} given;
                    layout(location = 0) out vec4 pixel;
                    void main() {{ float found[{count}];\n{body}int x = 4 * int(gl_FragCoord.x); pixel = vec4({pixel}); }}"
                ),
            ),
            (rules, false) => {
                let kind = match rules {
                    Rules::Std140 => "binding = 0) uniform",
                    Rules::Std430 => "binding = 0, std430) readonly buffer",
                    Rules::Scalar => "binding = 0, scalar) readonly buffer",
                    _ => "push_constant) uniform",
                };
                let text = format!(
                    "{glsl_head}\n{structs}layout({kind} Block {{ {block}}} given;
                    layout(binding = 1) buffer Output {{ float found[{count}]; }};
                    void main() {{\n{body}}}"
                );
                ("a.comp", text)
            }
        }
    }

    fn body(&self, structs: &mut String) -> String {
        let buffer = if self.rules == Rules::Cbuffer { "" } else { "given." };
        let mut body = if self.rules.is_wgsl() {
            "let zero = i32(given.m0);\n".to_owned()
        } else {
            format!("int zero = int({buffer}m0);\n")
        };
        let root = if self.reading == Reading::Copies { "copy_" } else { buffer };
        for (index, member) in self.members.iter().enumerate().filter(|_| root != buffer) {
            let name = format!("copy_m{index}");
            let variable = if self.rules.is_wgsl() {
                format!("var {name}")
            } else {
                self.declare(&member.ty, &name, structs)
            };
            writeln!(body, "{variable} = {buffer}m{index};").unwrap();
        }
        let moved = if self.reading == Reading::RunTimeIndices { "zero + " } else { "" };
        for (position, (path, _)) in self.layout().floats.iter().enumerate() {
            let steps = path.iter().map(|step| match step {
                Step::Member(index) => format!(".m{index}"),
                Step::Index(index) => format!("[{moved}{index}]"),
            });
            writeln!(body, "found[{position}] = {root}{};", &steps.collect::<String>()[1..])
                .unwrap();
        }
        body
    }

    fn declare_members(&self, members: &[Member], is_block: bool, structs: &mut String) -> String {
        let declare = |(index, member): (usize, &Member)| {
            let variable = self.declare(&member.ty, &format!("m{index}"), structs);
            let order = if member.row_major { "row_major" } else { "column_major" };
            let mut element = &member.ty;
            while let Type::Array(inner, _) = element {
                element = inner;
            }
            match self.rules {
                Rules::WgslUniform | Rules::WgslStorage => {
                    let (align, size) = self.rules.attributes(member);
                    format!("@align({align}) @size({size}) {variable}, ")
                }
                Rules::Cbuffer if matches!(element, Type::Matrix { .. }) => {
                    format!("{order} {variable}; ")
                }
                _ if is_block && self.rules != Rules::Cbuffer => {
                    format!("layout({order}) {variable}; ")
                }
                _ => format!("{variable}; "),
            }
        };
        members.iter().enumerate().map(declare).collect()
    }

    /// A name with its type. The structs that it needs are added to `structs`, each once.
    fn declare(&self, ty: &Type, name: &str, structs: &mut String) -> String {
        match (self.rules.is_wgsl(), ty) {
            (true, _) => format!("{name}: {}", self.type_name(ty, structs)),
            (false, Type::Array(element, count)) => {
                self.declare(element, &format!("{name}[{count}]"), structs)
            }
            (false, _) => format!("{} {name}", self.type_name(ty, structs)),
        }
    }

    fn type_name(&self, ty: &Type, structs: &mut String) -> String {
        let (is_wgsl, is_hlsl) = (self.rules.is_wgsl(), self.rules == Rules::Cbuffer);
        let suffix = if is_wgsl { "f" } else { "" };
        match ty {
            Type::Vector(1) => if is_wgsl { "f32" } else { "float" }.to_owned(),
            Type::Vector(lanes) if is_hlsl => format!("float{lanes}"),
            Type::Vector(lanes) => format!("vec{lanes}{suffix}"),
            Type::Matrix { columns, rows } if is_hlsl => format!("float{rows}x{columns}"),
            Type::Matrix { columns, rows } => format!("mat{columns}x{rows}{suffix}"),
            Type::Array(element, count) => {
                format!("array<{}, {count}>", self.type_name(element, structs))
            }
            Type::Struct(members) => {
                let members = self.declare_members(members, false, structs);
                let rest = format!(" {{ {members}}};");
                let known = structs.lines().position(|line| line.ends_with(&rest));
                let name = format!("S{}", known.unwrap_or(structs.lines().count()));
                if known.is_none() {
                    writeln!(structs, "struct {name}{rest}").unwrap();
                }
                name
            }
        }
    }
}
