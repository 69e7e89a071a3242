//! Lists the values in a module's uniform buffers, with the place of each in its buffer.

use naga::{AddressSpace, ArraySize, Handle, ScalarKind, TypeInner};
use rspirv::{
    dr::{self, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};

use crate::{
    Language, SampleType,
    engine::{is_engine_file, wgsl::unmangle},
    limits,
    reflection::{Interface, Shape, Strides, Uniform},
    spirv::{Index, Operands},
};

/// A type in a buffer, from either form of a module.
enum Layout {
    Numbers(Shape, Strides),
    Array {
        element: Box<Layout>,
        length: u32,
        stride: u32,
    },
    /// The name, offset and type of each member. Those that are not of 32 bits are left out.
    Struct(Vec<(String, u32, Layout)>),
}

impl Layout {
    fn numbers(scalar: SampleType, rows: u32, columns: u32, column_stride: u32) -> Self {
        let strides = Strides { row: 4, column: column_stride, element: 0 };
        Self::Numbers(Shape { scalar, rows, columns, length: None }, strides)
    }

    /// The values of a whole buffer. A struct's members go by their own names alone.
    fn uniforms(&self, variable: &str, group: u32, binding: u32) -> Vec<Uniform> {
        let mut layout = self;
        // HLSL wraps the struct of a `ConstantBuffer` in a member of the variable's name.
        while let Self::Struct(members) = layout
            && let [(name, 0, inner @ Self::Struct(_))] = &members[..]
            && (name.is_empty() || name == variable)
        {
            layout = inner;
        }
        let name = if matches!(layout, Self::Struct(_)) { "" } else { variable };
        let mut found = Vec::new();
        layout.flatten(name, 0, &mut found);
        let place = |(name, offset, shape, strides)| Uniform {
            name,
            group,
            binding,
            offset,
            shape,
            strides,
        };
        found.into_iter().map(place).collect()
    }

    fn flatten(&self, name: &str, offset: u32, found: &mut Vec<(String, u32, Shape, Strides)>) {
        match self {
            _ if found.len() > limits::PARAMETERS => {}
            Self::Numbers(shape, strides) => {
                found.push((name.to_owned(), offset, *shape, *strides))
            }
            Self::Array { element, length, stride } => match **element {
                Self::Numbers(shape, strides) => {
                    let shape = Shape { length: Some(*length), ..shape };
                    found.push((
                        name.to_owned(),
                        offset,
                        shape,
                        Strides { element: *stride, ..strides },
                    ));
                }
                _ => {
                    for index in 0..(*length).min(limits::PARAMETERS as u32 + 1) {
                        let offset = offset.saturating_add(index.saturating_mul(*stride));
                        element.flatten(&format!("{name}[{index}]"), offset, found);
                    }
                }
            },
            Self::Struct(members) => {
                for (member, own_offset, layout) in members {
                    let dot = if name.is_empty() { "" } else { "." };
                    layout.flatten(
                        &format!("{name}{dot}{member}"),
                        offset.saturating_add(*own_offset),
                        found,
                    );
                }
            }
        }
    }
}

/// The uniforms of WGSL. Group 0 is always Bevy's.
pub(crate) fn of_naga(module: &naga::Module, interface: &Interface) -> Vec<Uniform> {
    let buffers = module.global_variables.iter().filter_map(|(_, variable)| {
        let at = variable
            .binding
            .filter(|at| at.group != 0 && variable.space == AddressSpace::Uniform)?;
        let name = unmangle(variable.name.as_deref()?);
        // An import can bring in `StandardMaterial`'s uniform, at the binding of one of the author's.
        interface.resources.iter().find(|own| {
            (own.group, own.binding, &own.site.name) == (at.group, at.binding, &name)
                && !is_engine_file(&own.site.place.file)
        })?;
        Some(naga_layout(module, variable.ty)?.uniforms(&name, at.group, at.binding))
    });
    buffers.flatten().collect()
}

fn naga_layout(module: &naga::Module, ty: Handle<naga::Type>) -> Option<Layout> {
    let kind = |scalar: naga::Scalar| match (scalar.kind, scalar.width) {
        (ScalarKind::Float, 4) => Some(SampleType::Float),
        (ScalarKind::Sint, 4) => Some(SampleType::Int),
        (ScalarKind::Uint, 4) => Some(SampleType::Uint),
        _ => None,
    };
    Some(match &module.types[ty].inner {
        TypeInner::Scalar(scalar) => Layout::numbers(kind(*scalar)?, 1, 1, 0),
        TypeInner::Vector { size, scalar } => Layout::numbers(kind(*scalar)?, *size as u32, 1, 0),
        TypeInner::Matrix { columns, rows, scalar } => {
            let rows = *rows as u32;
            Layout::numbers(kind(*scalar)?, rows, *columns as u32, 4 * rows.next_power_of_two())
        }
        TypeInner::Array { base, size: ArraySize::Constant(length), stride } => {
            let element = Box::new(naga_layout(module, *base)?);
            Layout::Array { element, length: length.get(), stride: *stride }
        }
        TypeInner::Struct { members, .. } => {
            let members = members.iter().filter_map(|member| {
                Some((member.name.clone()?, member.offset, naga_layout(module, member.ty)?))
            });
            Layout::Struct(members.collect())
        }
        _ => return None,
    })
}

/// The uniforms of SPIR-V that has not been legalized, by the variable that holds them.
pub(crate) fn of_spirv(module: &dr::Module, language: Language) -> Vec<(Word, Vec<Uniform>)> {
    let types = SpirvTypes {
        module,
        index: Index::new(module),
        is_transposed: language != Language::Glsl && language != Language::Spirv,
    };
    let buffers = module.types_global_values.iter().filter_map(|variable| {
        let (id, index) = (variable.result_id?, &types.index);
        let is_uniform = variable.op() == Op::Variable
            && variable.operands.first() == Some(&Operand::StorageClass(StorageClass::Uniform));
        let block = index.element_type(variable).filter(|_| is_uniform)?.result_id?;
        index.decoration(block, Decoration::Block)?;
        index.decoration_number(id, Decoration::DescriptorSet).filter(|group| *group != 0)?;
        let layout = types.layout(block, MatrixLayout::default())?;
        Some((id, layout.uniforms(index.name(id).unwrap_or_default(), 0, 0)))
    });
    buffers.collect()
}

/// Gives those uniforms the bindings that their variables have after legalizing.
pub(crate) fn with_final_bindings(
    declared: Vec<(Word, Vec<Uniform>)>,
    module: &dr::Module,
) -> Vec<Uniform> {
    if declared.is_empty() {
        return Vec::new();
    }
    let index = Index::new(module);
    let placed = declared.into_iter().filter_map(|(id, uniforms)| {
        let group = index.decoration_number(id, Decoration::DescriptorSet)?;
        let binding = index.decoration_number(id, Decoration::Binding)?;
        Some(uniforms.into_iter().map(move |uniform| Uniform { group, binding, ..uniform }))
    });
    placed.flatten().collect()
}

struct SpirvTypes<'a> {
    module: &'a dr::Module,
    index: Index<'a>,
    /// Whether a row of the source is a column in SPIR-V, as it is for HLSL.
    is_transposed: bool,
}

/// What a member's decorations say of the matrices in it.
#[derive(Clone, Copy, Default)]
struct MatrixLayout {
    stride: u32,
    is_row_major: bool,
}

impl SpirvTypes<'_> {
    fn layout(&self, id: Word, matrices: MatrixLayout) -> Option<Layout> {
        let ty = self.index.definition(id)?;
        let number = |at: usize| match ty.operands.get(at)? {
            Operand::LiteralBit32(number) => Some(*number),
            _ => None,
        };
        let inner = || self.layout(ty.operands.first()?.id_ref_any()?, matrices);
        Some(match (ty.op(), number(0), number(1)) {
            (Op::TypeFloat, Some(32), _) => Layout::numbers(SampleType::Float, 1, 1, 0),
            (Op::TypeInt, Some(32), Some(0)) => Layout::numbers(SampleType::Uint, 1, 1, 0),
            (Op::TypeInt, Some(32), _) => Layout::numbers(SampleType::Int, 1, 1, 0),
            (Op::TypeVector, _, Some(rows)) => {
                let Layout::Numbers(shape, strides) = inner()? else { return None };
                Layout::Numbers(Shape { rows, ..shape }, strides)
            }
            (Op::TypeMatrix, _, Some(columns)) => {
                let Layout::Numbers(shape, _) = inner()? else { return None };
                let mut sides = [(shape.rows, 4), (columns, matrices.stride)];
                if matrices.is_row_major {
                    (sides[0].1, sides[1].1) = (matrices.stride, 4);
                }
                if self.is_transposed {
                    sides.reverse();
                }
                let [(rows, row), (columns, column)] = sides;
                Layout::Numbers(
                    Shape { rows, columns, ..shape },
                    Strides { row, column, element: 0 },
                )
            }
            (Op::TypeArray, ..) => {
                let length = self.index.definition(ty.operands.get(1)?.id_ref_any()?)?;
                let (Op::Constant, Some(&Operand::LiteralBit32(length))) =
                    (length.op(), length.operands.first())
                else {
                    return None;
                };
                let stride = self.index.decoration_number(id, Decoration::ArrayStride)?;
                Layout::Array { element: Box::new(inner()?), length, stride }
            }
            (Op::TypeStruct, ..) => {
                let members = (0..).zip(&ty.operands).take(limits::PARAMETERS + 1);
                let members =
                    members.filter_map(|(member, ty)| self.member(id, member, ty.id_ref_any()?));
                let mut members: Vec<_> = members.collect();
                // slangc puts each array and matrix in a struct of its own.
                let is_wrapper = self.index.name(id).is_some_and(|name| name.starts_with('_'));
                match members
                    .pop_if(|(name, offset, _)| is_wrapper && name == "data" && *offset == 0)
                {
                    Some((.., wrapped)) => wrapped,
                    None => Layout::Struct(members),
                }
            }
            _ => return None,
        })
    }

    fn member(&self, owner: Word, member: u32, ty: Word) -> Option<(String, u32, Layout)> {
        let head = [Operand::IdRef(owner), Operand::LiteralBit32(member)];
        let own = |all: &'_ [dr::Instruction]| -> Vec<Vec<Operand>> {
            let tails = all.iter().filter_map(|found| found.operands.strip_prefix(&head[..]));
            tails.map(<[_]>::to_vec).collect()
        };
        let (mut offset, mut matrices) = (None, MatrixLayout::default());
        for decoration in own(&self.module.annotations) {
            match decoration[..] {
                [Operand::Decoration(Decoration::Offset), Operand::LiteralBit32(bytes)] => {
                    offset = Some(bytes)
                }
                [Operand::Decoration(Decoration::MatrixStride), Operand::LiteralBit32(bytes)] => {
                    matrices.stride = bytes
                }
                [Operand::Decoration(Decoration::RowMajor)] => matrices.is_row_major = true,
                _ => {}
            }
        }
        let Some(Operand::LiteralString(name)) = own(&self.module.debug_names).pop()?.pop() else {
            return None;
        };
        Some((name, offset?, self.layout(ty, matrices)?))
    }
}
