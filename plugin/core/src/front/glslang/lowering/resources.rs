//! Textures and buffers: the names of their types, and what their methods take and give.

use std::ops::Range;

use super::{
    Lowering, Value,
    types::{Resource, Scalar, Shape, Type},
};

/// What a built-in type that is no number is.
pub(super) enum Kind {
    Resource(Resource),
    /// It stands for the struct in its angle brackets.
    Block,
    /// It is an array of the struct in its angle brackets.
    Patch,
    /// Nothing of it is ever read.
    Opaque,
}

pub(super) fn named(word: &str) -> Option<Kind> {
    Some(match word.strip_prefix("RW").unwrap_or(word) {
        "Buffer" | "Texture1D" | "SubpassInput" | "SubpassInputMS" => {
            Kind::Resource(Resource::Texture(1))
        }
        "Texture1DArray" | "Texture2D" | "Texture2DMS" => Kind::Resource(Resource::Texture(2)),
        "Texture2DArray" | "Texture2DMSArray" | "Texture3D" | "TextureCube" => {
            Kind::Resource(Resource::Texture(3))
        }
        "TextureCubeArray" => Kind::Resource(Resource::Texture(4)),
        "StructuredBuffer" | "AppendStructuredBuffer" | "ConsumeStructuredBuffer" => {
            Kind::Resource(Resource::Structured)
        }
        "ByteAddressBuffer" => Kind::Resource(Resource::ByteAddress),
        "ConstantBuffer" | "TextureBuffer" => Kind::Block,
        "InputPatch" | "OutputPatch" => Kind::Patch,
        "void"
        | "string"
        | "uint64_t"
        | "texture"
        | "sampler"
        | "sampler1D"
        | "sampler2D"
        | "sampler3D"
        | "samplerCUBE"
        | "SamplerState"
        | "SamplerComparisonState"
        | "PointStream"
        | "LineStream"
        | "TriangleStream" => Kind::Opaque,
        _ => return None,
    })
}

/// How the names of the methods that change a resource or an argument start.
const CHANGING_METHODS: &[&str] =
    &["Store", "Interlocked", "Append", "Consume", "Increment", "Decrement", "GetDimensions"];

/// Whether it would show that glslang evaluates a method's argument once for each part of it.
/// The value of a wide store may read what the first word has overwritten.
pub(super) fn repeats_arguments(method: &str, arguments_have_effects: bool) -> bool {
    let only_reads = ["Load", "Sample", "Gather"].iter().any(|start| method.starts_with(start));
    ["Store2", "Store3", "Store4"].contains(&method) || only_reads && arguments_have_effects
}

impl Lowering<'_> {
    /// Converts the arguments of a resource's method, and gives the type of its result.
    pub(super) fn resource_method(
        &mut self,
        resource: Resource,
        element: &Type,
        name: &str,
        arguments: &mut [Value],
    ) -> Type {
        if CHANGING_METHODS.iter().any(|start| name.starts_with(start)) {
            self.effects.outside += 1;
        }
        let uint = Scalar::Uint.alone();
        let words = || {
            let count = name.bytes().last().filter(|digit| (b'2'..=b'4').contains(digit));
            Scalar::Uint.with(Shape::vector(count.map_or(1, |digit| digit - b'0')))
        };
        match (resource, name, arguments) {
            (Resource::ByteAddress, "Load" | "Load2" | "Load3" | "Load4", [address, ..]) => {
                self.convert(address, uint);
                words().into()
            }
            (Resource::ByteAddress, "Store" | "Store2" | "Store3" | "Store4", [address, value]) => {
                self.convert(address, uint);
                self.convert(value, words());
                Type::Unknown
            }
            (
                Resource::ByteAddress,
                "InterlockedAdd"
                | "InterlockedAnd"
                | "InterlockedOr"
                | "InterlockedXor"
                | "InterlockedExchange",
                [address, value, ..],
            ) => {
                self.convert(address, uint);
                self.convert(value, uint);
                Type::Unknown
            }
            (Resource::Structured, "Append", [value]) => {
                self.convert_to_any(value, element);
                Type::Unknown
            }
            (_, "IncrementCounter" | "DecrementCounter", _) => uint.into(),
            (_, "Load" | "Consume" | "SubpassLoad", _) => element.clone(),
            (Resource::Texture(size), _, [_, position, ..])
                if name.starts_with("Sample") || name.starts_with("Gather") =>
            {
                self.convert(position, Scalar::Float.with(Shape::vector(size)));
                let scalar = element.numeric().map_or(Scalar::Float, |texel| texel.scalar);
                match name {
                    _ if name.starts_with("Gather") => scalar.with(Shape::Vector(4)).into(),
                    _ if name.starts_with("SampleCmp") => Scalar::Float.alone().into(),
                    _ => element.clone(),
                }
            }
            (_, "CalculateLevelOfDetail" | "CalculateLevelOfDetailUnclamped", _) => {
                Scalar::Float.alone().into()
            }
            _ => Type::Unknown,
        }
    }

    /// Makes a `ByteAddressBuffer`'s `GetDimensions` give bytes. glslang's gives words.
    pub(super) fn count_bytes(&mut self, call: &Range<usize>, size: &Value) {
        let words = self.helpers.variable("uint", "");
        self.edits.prepend(call.start, "(");
        self.edits.wrap(&size.range, format!("{words}), "), &format!(" = {words} * 4u"));
    }

    /// Puts each argument of a method in a variable before the call, so that it is evaluated once.
    /// The edits in the call are those from `first_edit` on.
    pub(super) fn evaluate_arguments_first(
        &mut self,
        call: &Range<usize>,
        arguments: &[Value],
        first_edit: usize,
    ) {
        let mut assignments = String::new();
        for argument in arguments.iter().filter(|argument| !argument.is_constant) {
            if let Some(ty) = self.spell_any(&argument.ty) {
                let variable = self.helpers.variable(&ty, "");
                let value = self.cut_line(argument.range.clone(), first_edit);
                assignments += &format!("{variable} = ({value}), ");
                self.edits.replace(argument.range.clone(), variable);
            }
        }
        self.edits.wrap(call, format!("({assignments}"), ")");
    }

    /// Whether a type is a texture or a buffer, or a struct with one among its own members.
    pub(super) fn holds_resource(&self, ty: &Type) -> bool {
        let is_resource = |ty: &Type| matches!(ty, Type::Resource(..));
        match ty {
            Type::Struct(index) => {
                self.structs[*index].members.iter().any(|(_, ty)| is_resource(ty))
            }
            _ => is_resource(ty),
        }
    }

    /// Converts the index in `resource[index]`.
    pub(super) fn convert_resource_index(&mut self, resource: Resource, index: &mut Value) {
        let size = if let Resource::Texture(size) = resource { size } else { 1 };
        let is_signed = index.numeric().is_some_and(|index| index.scalar == Scalar::Int);
        let scalar = if is_signed { Scalar::Int } else { Scalar::Uint };
        self.convert(index, scalar.with(Shape::vector(size)));
    }
}
