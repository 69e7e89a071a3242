//! Writes the code through which a surface shader in GLSL, HLSL or Slang and Bevy's WGSL call each other.
//!
//! Each compiler names and lays out structs in its own way. So the two sides share only one array of
//! `vec4`, with a slot for each field. A driver's optimiser removes the array, since every index is constant.

use super::{
    MODULE,
    records::{FUNCTIONS, GLOBALS, INPUT, LIGHT, RECORDS, Record, SURFACE, Type, VERTEX, VIEW},
};
use crate::Language;

/// The bindings in group 0 of the slots, and of a buffer that only the stand-ins for Bevy's functions read.
pub(crate) const SLOTS_BINDING: u32 = 1000;
pub(crate) const UNLINKED_BINDING: u32 = 1001;

/// The name of the slots in WGSL. HLSL gives their first name to a type as well.
pub(crate) const PRIVATE_SLOTS: &str = "kiln_private_slots";

/// How the name of the stand-in for one of Bevy's functions starts.
pub(crate) const STAND_IN: &str = "kiln_linked_";

/// The functions that run the author's `vertex` and `surface` on what is in the slots.
pub(crate) const RUN_VERTEX: &str = "kiln_run_vertex";
pub(crate) const RUN_SURFACE: &str = "kiln_run_surface";

const BEVYS_VIEW: &str = if cfg!(bevy_0_20) {
    "bevy_pbr::render::mesh_view_bindings::view"
} else {
    "bevy_pbr::mesh_view_bindings::view"
};

/// How many slots there are. The first holds a function's argument, and then its result.
pub(crate) fn count() -> u32 {
    1 + RECORDS.iter().map(|record| size(record)).sum::<u32>()
}

fn width(ty: Type) -> u32 {
    if ty == Type::Mat4 { 4 } else { 1 }
}

fn size(record: &Record) -> u32 {
    record.fields.iter().map(|(_, ty)| width(*ty)).sum()
}

/// Each field of a struct, with its first slot.
fn placed(record: &Record) -> impl Iterator<Item = (&'static str, Type, u32)> {
    let earlier = RECORDS.iter().take_while(|other| other.name != record.name);
    let mut next = 1 + earlier.map(|other| size(other)).sum::<u32>();
    record.fields.iter().map(move |&(name, ty)| {
        next += width(ty);
        (name, ty, next - width(ty))
    })
}

/// Spells types and the use of slots in one language.
#[derive(Clone, Copy)]
struct Writer(Language);

impl Writer {
    fn name(self, ty: Type) -> &'static str {
        let [glsl, hlsl, wgsl] = match ty {
            Type::Bool => ["bool"; 3],
            Type::Uint => ["uint", "uint", "u32"],
            Type::Float => ["float", "float", "f32"],
            Type::Vec2 => ["vec2", "float2", "vec2<f32>"],
            Type::Vec3 => ["vec3", "float3", "vec3<f32>"],
            Type::Vec4 => ["vec4", "float4", "vec4<f32>"],
            Type::Mat4 => ["mat4", "float4x4", "mat4x4<f32>"],
            Type::Light => [LIGHT.name; 3],
        };
        match self.0 {
            Language::Glsl => glsl,
            Language::Hlsl => hlsl,
            _ => wgsl,
        }
    }

    fn slot(self, slot: u32) -> String {
        match self.0.is_wgsl() {
            true => format!("{PRIVATE_SLOTS}.slots[{slot}]"),
            false => format!("kiln_slots[{slot}]"),
        }
    }

    /// The expression that reads a value.
    fn load(self, ty: Type, slot: u32) -> String {
        let (here, name) = (self.slot(slot), self.name(ty));
        match ty {
            Type::Bool => format!("({here}.x != 0.0)"),
            Type::Uint => format!("({name}({here}.x) | ({name}({here}.y) << 16u))"),
            Type::Float => format!("{here}.x"),
            Type::Vec2 => format!("{here}.xy"),
            Type::Vec3 => format!("{here}.xyz"),
            Type::Vec4 => here,
            Type::Mat4 => {
                let columns = [0, 1, 2, 3].map(|column| self.slot(slot + column)).join(", ");
                // HLSL's constructor takes rows.
                let turn = if self.0 == Language::Hlsl { "transpose" } else { "" };
                format!("{turn}({name}({columns}))")
            }
            Type::Light => "kiln_load_Light()".to_owned(),
        }
    }

    /// The statements that write a value. Only WGSL writes matrices and lights.
    fn store(self, ty: Type, slot: u32, value: &str) -> String {
        let (vector, float) = (self.name(Type::Vec4), self.name(Type::Float));
        let components = match ty {
            Type::Bool => format!("{float}({value}), 0.0, 0.0, 0.0"),
            // A float holds each half exactly.
            Type::Uint => format!("{float}({value} & 65535u), {float}({value} >> 16u), 0.0, 0.0"),
            Type::Float => format!("{value}, 0.0, 0.0, 0.0"),
            Type::Vec2 => format!("{value}, 0.0, 0.0"),
            Type::Vec3 => format!("{value}, 0.0"),
            Type::Vec4 => value.to_owned(),
            Type::Mat4 => {
                let column = |at| self.store(Type::Vec4, slot + at, &format!("{value}[{at}]"));
                return (0..4).map(column).collect();
            }
            Type::Light => return self.store_fields(&LIGHT, value),
        };
        format!("    {} = {vector}({components});\n", self.slot(slot))
    }

    fn store_fields(self, record: &Record, value: &str) -> String {
        let store = |(field, ty, slot)| self.store(ty, slot, &format!("{value}.{field}"));
        placed(record).map(store).collect()
    }

    fn load_fields(self, record: &Record, value: &str) -> String {
        let load = |(field, ty, slot)| format!("    {value}.{field} = {};\n", self.load(ty, slot));
        placed(record).map(load).collect()
    }
}

/// The structs and functions of a surface shader in GLSL or HLSL.
pub(crate) fn header(language: Language) -> String {
    let (writer, mut text) = (Writer(language), String::new());
    for record in RECORDS {
        let name = record.name;
        let declare = |(field, ty): &(_, _)| format!("    {} {field};\n", writer.name(*ty));
        let fields: String = record.fields.iter().map(declare).collect();
        let loads = writer.load_fields(record, "value");
        text += &format!("struct {name} {{\n{fields}}};\n");
        text += &format!(
            "{name} kiln_load_{name}() {{\n    {name} value;\n{loads}    return value;\n}}\n"
        );
    }
    for record in [&VERTEX, &SURFACE] {
        let (name, stores) = (record.name, writer.store_fields(record, "value"));
        text += &format!("void kiln_store_{name}({name} value) {{\n{stores}}}\n");
    }
    for function in FUNCTIONS {
        let (name, result) = (function.name, function.result);
        let (parameter, store) =
            function.argument.map_or_else(Default::default, |(argument, ty)| {
                (format!("{} {argument}", writer.name(ty)), writer.store(ty, 0, argument))
            });
        let (result, load) = (writer.name(result), writer.load(result, 0));
        text +=
            &format!("KILN_FUNCTION {STAND_IN}{name}() {{ kiln_slots[0] = kiln_unlinked[0]; }}\n");
        text += &format!(
            "{result} {name}({parameter}) {{\n{store}    {STAND_IN}{name}();\n    return {load};\n}}\n"
        );
    }
    text
}

/// The structs of the WGSL module, but for those that are Bevy's.
pub(crate) fn wgsl_structs() -> String {
    let declare = |record: &Record| {
        let field =
            |(name, ty): &(_, _)| format!("    {name}: {},\n", Writer(Language::Wgsl).name(*ty));
        format!(
            "\nstruct {} {{\n{}}}\n",
            record.name,
            record.fields.iter().map(field).collect::<String>()
        )
    };
    [&VERTEX, &INPUT, &SURFACE, &LIGHT].map(declare).concat()
}

/// Makes a surface shader in WGSL of the functions that naga has written for one in another language.
pub(crate) fn as_wgsl_surface(functions: &str, uses_view: bool) -> String {
    let (writer, mut text) = (Writer(Language::Wgsl), functions.to_owned());
    for function in FUNCTIONS {
        let name = function.name;
        let argument = function.argument.map(|(_, ty)| writer.load(ty, 0)).unwrap_or_default();
        let store = writer.store(function.result, 0, "result");
        let head = format!("fn {STAND_IN}{name}() {{\n");
        text = text.replace(
            &head,
            &format!("{head}    let result = {MODULE}::{name}({argument});\n{store}"),
        );
    }
    let mut shared = writer.store_fields(&GLOBALS, &format!("{MODULE}::globals"));
    if uses_view {
        shared += &writer.store_fields(&VIEW, BEVYS_VIEW);
    }
    let [store_vertex, store_surface] =
        [&VERTEX, &SURFACE].map(|record| writer.store_fields(record, "(*value)"));
    let [load_vertex, load_surface] =
        [&VERTEX, &SURFACE].map(|record| writer.load_fields(record, "(*value)"));
    let store_input = writer.store_fields(&INPUT, "input");
    format!(
        "{text}
fn vertex(value: ptr<function, {MODULE}::SurfaceVertex>) {{
{shared}{store_vertex}    {RUN_VERTEX}_stage();
{load_vertex}}}

fn surface(input: {MODULE}::SurfaceInput, value: ptr<function, {MODULE}::Surface>) {{
{shared}{store_input}{store_surface}    {RUN_SURFACE}_stage();
{load_surface}}}
"
    )
}
