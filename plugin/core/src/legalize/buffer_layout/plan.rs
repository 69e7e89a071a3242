//! Finds a type with the same bytes as a buffer's, in a layout that naga reads rightly.

use rspirv::{
    dr::Operand,
    spirv::{Decoration, Word},
};

use crate::legalize::editor::{Editor, Outcome, Type};

/// The decorations that say where bytes are.
pub(super) const LAYOUT: [Decoration; 5] = [
    Decoration::Offset,
    Decoration::ArrayStride,
    Decoration::MatrixStride,
    Decoration::RowMajor,
    Decoration::ColMajor,
];

/// How a value is stored.
pub(super) struct Plan {
    /// The type that the code sees.
    pub ty: Word,
    /// The type in the buffer.
    pub stored: Word,
    pub shape: Shape,
}

pub(super) enum Shape {
    Same,
    /// An array, or a matrix as an array of its columns.
    List(Box<Plan>),
    /// Each member's new index and plan.
    Struct(Vec<(u32, Plan)>),
    /// A row-major matrix, as its transpose.
    Transposed(Box<Plan>),
    /// A misaligned vector, as members of the struct around it from this index on.
    Scalars(u32),
}

/// Where a value stands.
#[derive(Clone, Copy)]
struct Context {
    /// A power of two that its address is always a multiple of.
    alignment: u32,
    matrix_stride: Option<u32>,
    row_major: bool,
}

impl Context {
    fn moved_by(self, bytes: u32) -> Self {
        Self { alignment: 1 << (self.alignment | bytes).trailing_zeros(), ..self }
    }
}

impl Plan {
    /// With `as_scalars`, every vector is taken apart, since only a scalar can be atomic in wgpu.
    pub fn of_buffer(e: &mut Editor, ty: Word, as_scalars: bool) -> Outcome<Self> {
        let alignment = if as_scalars { 4 } else { 32 };
        Self::of(e, ty, Context { alignment, matrix_stride: None, row_major: false })
    }

    fn of(e: &mut Editor, ty: Word, at: Context) -> Outcome<Self> {
        e.count_growth()?;
        let same = Self { ty, stored: ty, shape: Shape::Same };
        Ok(match e.ty(ty) {
            Type::Vector(..) if vector_alignment(e, ty) > at.alignment => {
                Self { ty, stored: 0, shape: Shape::Scalars(0) }
            }
            Type::Matrix(column, columns) if at.row_major => {
                let row = e.vector(e.scalar(column), columns);
                let rows = e.declare(Type::Matrix(row, e.lanes(column)));
                let rows = Self::of(e, rows, Context { row_major: false, ..at })?;
                Self { ty, stored: rows.stored, shape: Shape::Transposed(rows.into()) }
            }
            Type::Matrix(column, columns) => {
                let natural = vector_alignment(e, column);
                let stride = at.matrix_stride.unwrap_or(natural);
                if stride == natural && natural <= at.alignment {
                    return Ok(same);
                }
                let column = Self::of(e, column, at.moved_by(stride))?;
                Self::list(e, ty, column, Some(columns), stride)
            }
            Type::Array(of, count) => {
                let stride = e.number(ty, None, Decoration::ArrayStride).unwrap_or(0);
                match Self::of(e, of, at.moved_by(stride))? {
                    Self { shape: Shape::Same, .. } => same,
                    element => Self::list(e, ty, element, count, stride),
                }
            }
            Type::Struct(members) => Self::of_struct(e, ty, &members, at)?.unwrap_or(same),
            _ => same,
        })
    }

    fn list(e: &mut Editor, ty: Word, mut element: Self, count: Option<u32>, stride: u32) -> Self {
        if let Shape::Scalars(_) = element.shape {
            let scalars = scalars(e, element.ty, 0);
            element.stored = e.declare(Type::Struct(scalars.iter().map(|it| it.0).collect()));
            for (index, (_, offset)) in (0..).zip(scalars) {
                e.set_number(element.stored, Some(index), Decoration::Offset, offset);
            }
        }
        let stored = e.declare(Type::Array(element.stored, count));
        e.set_number(stored, None, Decoration::ArrayStride, stride);
        Self { ty, stored, shape: Shape::List(element.into()) }
    }

    /// `None` if the struct can stay as it is.
    fn of_struct(e: &mut Editor, ty: Word, members: &[Word], at: Context) -> Outcome<Option<Self>> {
        let mut plans = Vec::new();
        for (index, &member) in (0..).zip(members) {
            let offset = e.number(ty, Some(index), Decoration::Offset).unwrap_or(0);
            let at = Context {
                matrix_stride: e.number(ty, Some(index), Decoration::MatrixStride),
                row_major: e.has(ty, Some(index), Decoration::RowMajor),
                ..at.moved_by(offset)
            };
            plans.push((offset, index, Self::of(e, member, at)?));
        }
        if plans.is_sorted_by_key(|it| it.0)
            && plans.iter().all(|it| matches!(it.2.shape, Shape::Same))
        {
            return Ok(None);
        }
        plans.sort_by_key(|it| it.0);

        // The type, offset, old index and name suffix of each new member.
        let mut fields = Vec::new();
        let mut placed = Vec::new();
        for (offset, index, mut plan) in plans {
            let position = fields.len() as u32;
            if let Shape::Scalars(first) = &mut plan.shape {
                *first = position;
                let lanes = scalars(e, plan.ty, offset).into_iter().zip([".x", ".y", ".z", ".w"]);
                fields.extend(lanes.map(|((ty, offset), suffix)| (ty, offset, index, suffix)));
            } else {
                fields.push((plan.stored, offset, index, ""));
            }
            placed.push((index, (position, plan)));
        }
        let stored = e.declare(Type::Struct(fields.iter().map(|field| field.0).collect()));
        inherit(e, (ty, None), (stored, None), "");
        for (new, (field, offset, old, suffix)) in (0..).zip(fields) {
            inherit(e, (ty, Some(old)), (stored, Some(new)), suffix);
            e.set_number(stored, Some(new), Decoration::Offset, offset);
            if let Type::Matrix(column, _) = e.ty(e.element(field)) {
                e.decorate(stored, Some(new), vec![Decoration::ColMajor.into()]);
                e.set_number(
                    stored,
                    Some(new),
                    Decoration::MatrixStride,
                    vector_alignment(e, column),
                );
            }
        }
        placed.sort_by_key(|(index, _)| *index);
        let shape = Shape::Struct(placed.into_iter().map(|(_, member)| member).collect());
        Ok(Some(Self { ty, stored, shape }))
    }
}

/// WGSL's alignment for a vector, which is also its stride in a matrix.
fn vector_alignment(e: &Editor, vector: Word) -> u32 {
    e.lanes(vector).next_power_of_two().saturating_mul(e.width(vector) / 8)
}

/// The type and offset of each component of a vector.
fn scalars(e: &Editor, vector: Word, offset: u32) -> Vec<(Word, u32)> {
    let offset_of = |lane: u32| offset.saturating_add(lane.saturating_mul(e.width(vector) / 8));
    (0..e.lanes(vector)).map(|lane| (e.scalar(vector), offset_of(lane))).collect()
}

/// Copies the name of a struct or a member, and its decorations apart from the layout.
fn inherit(e: &mut Editor, from: (Word, Option<u32>), to: (Word, Option<u32>), suffix: &str) {
    if let Some(name) = e.name(from.0, from.1).map(|name| format!("{name}{suffix}")) {
        e.set_name(to.0, to.1, &name);
    }
    let is_layout = |it: &[Operand]| LAYOUT.iter().any(|&which| it.first() == Some(&which.into()));
    let kept = e.decorations(from.0, from.1).filter(|it| !is_layout(it)).map(<[_]>::to_vec);
    kept.collect::<Vec<_>>().into_iter().for_each(|it| e.decorate(to.0, to.1, it));
}
