//! Textures and buffers: the names of their types, and what their methods take and give.

use super::{
    Lowering, Step, Value,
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

    /// Turns a whole `ConstantBuffer<T>` by this name into a `T`, member by member.
    pub(super) fn copy_block(&mut self, name: &str, block: Value) -> Step<Value> {
        let Type::Struct(index) = block.ty else { return Ok(block) };
        let Some(ty) = self.spell_any(&block.ty) else { return Ok(block) };
        self.note_regrouping(self.structs[index].members.len(), block.range.start)?;
        let copy = |(member, _): &(String, Type)| format!("kiln_copy.{member} = {name}.{member}; ");
        let copies: String = self.structs[index].members.iter().map(copy).collect();
        let function =
            self.helpers.function(&ty, "", &format!("{ty} kiln_copy; {copies}return kiln_copy;"));
        self.edits.replace(block.range.clone(), function + "()");
        Ok(block)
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
