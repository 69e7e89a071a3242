//! Finds a type with the same bytes as a buffer's, which every one of naga's writers lays out alike.
//!
//! The writers for Metal, WebGPU and WebGL 2 ignore an array's stride, and the last two ignore a
//! member's offset as well. So the new type leaves no gap that they would not leave themselves:
//! each gap is filled with members, and whatever cannot stand where it is gets taken apart.

use rspirv::spirv::{Decoration, StorageClass, Word};

use super::fields::{Field, Fields};
use crate::{
    Code,
    legalize::editor::{Editor, Outcome, Type, Variable},
    spirv::PADDED_ELEMENT,
};

/// The longest array that is taken apart. Indexing it at run time reads every element.
const LONGEST_SPLIT_ARRAY: u32 = 64;

/// In a uniform buffer, every struct and every element of an array starts at a multiple of this.
const UNIFORM_ALIGNMENT: u32 = 16;

/// The levels of structs that WebGL allows in a uniform block.
const WEBGL_STRUCT_DEPTH: u32 = 3;

/// How a value is stored.
#[derive(Clone)]
pub(super) struct Plan {
    /// The type that the code sees.
    pub ty: Word,
    pub shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    /// It is stored with the type that the code sees.
    Same,
    /// It is a member of the struct that has been reached. The number is that of its [`Field`].
    Member(usize, Box<Plan>),
    /// It is an array, or a matrix that is stored as an array of its columns.
    List(Box<Plan>),
    /// Each of its members, elements, columns or components has a plan of its own.
    Parts(Vec<Plan>),
    /// It is a row-major matrix, which is stored as its transpose.
    Transposed(Box<Plan>),
}

/// A buffer's new type, and where each value is in it.
pub(super) struct BufferPlan {
    pub stored: Word,
    pub root: Plan,
    /// For each [`Field`], its index in the struct that holds it.
    pub member_indices: Vec<u32>,
}

/// Where a value stands.
#[derive(Clone)]
struct Slot {
    /// The offset in bytes from the start of the buffer. In an array, it is that of the first element.
    offset: u32,
    /// A power of two that its address is always a multiple of.
    alignment: u32,
    /// Where the next value starts. `None` at the end of the buffer.
    end: Option<u32>,
    matrix_stride: Option<u32>,
    row_major: bool,
    /// The name that a member gets if it holds this value.
    name: String,
    /// The struct and the member that the value belongs to.
    source: Option<(Word, u32)>,
}

impl Slot {
    fn moved_by(&self, bytes: u32) -> Self {
        Self {
            offset: self.offset.saturating_add(bytes),
            alignment: common_alignment(self.alignment, bytes),
            ..self.clone()
        }
    }

    fn has_room_for(&self, size: u32) -> bool {
        self.offset.checked_add(size).is_some_and(|own| self.end.is_none_or(|end| own <= end))
    }
}

fn common_alignment(alignment: u32, bytes: u32) -> u32 {
    1 << (alignment | bytes).trailing_zeros()
}

fn struct_depth(e: &Editor, ty: Word) -> u32 {
    let Type::Struct(members) = e.ty(e.element(ty)) else { return 0 };
    1 + members.into_iter().map(|member| struct_depth(e, member)).max().unwrap_or(0)
}

struct Planner<'a, 'b> {
    e: &'a mut Editor<'b>,
    buffer: Variable,
    /// Whether the rules of uniform buffers apply. DX12 keeps immediates in one too.
    is_uniform: bool,
    /// Whether to store a nested struct member by member, even where it could stay a struct.
    flattens: bool,
    member_indices: Vec<u32>,
}

impl BufferPlan {
    /// `None` if the buffer can stay as it is. With `as_scalars`, every vector is taken apart,
    /// since only a scalar can be atomic in wgpu.
    pub fn of(e: &mut Editor, buffer: Variable, as_scalars: bool) -> Outcome<Option<Self>> {
        match Self::by_rules(e, buffer, as_scalars, buffer.class != StorageClass::StorageBuffer) {
            // Only DX12 holds immediates to the rules of uniforms, and the gate refuses it then.
            Err(_) if buffer.class == StorageClass::PushConstant => {
                Self::by_rules(e, buffer, as_scalars, false)
            }
            outcome => outcome,
        }
    }

    fn by_rules(
        e: &mut Editor,
        buffer: Variable,
        as_scalars: bool,
        is_uniform: bool,
    ) -> Outcome<Option<Self>> {
        let Type::Struct(members) = e.ty(buffer.holds) else { return Ok(None) };
        // naga's SPIR-V writer puts one more struct around a WGSL buffer, which WebGL may not have
        // room for. In other languages, reflection needs the structs that the author wrote.
        let flattens = is_uniform
            && e.unit.options.language.is_wgsl()
            && struct_depth(e, buffer.holds) > WEBGL_STRUCT_DEPTH;
        let mut planner = Planner { e, buffer, is_uniform, flattens, member_indices: Vec::new() };
        let slot = Slot {
            offset: 0,
            alignment: if as_scalars { 4 } else { 32 },
            end: None,
            matrix_stride: None,
            row_major: false,
            name: String::new(),
            source: None,
        };
        let Some((root, fields)) = planner.members(buffer.holds, &members, &slot)? else {
            return Ok(None);
        };
        if planner.is_unchanged(&root, &fields, fields.size()) {
            return Ok(None);
        }
        let stored = planner.declare(&fields, fields.size(), Some(buffer.holds))?;
        Ok(Some(Self { stored, root, member_indices: planner.member_indices }))
    }
}

impl Planner<'_, '_> {
    /// Adds the fields that hold one value to the struct that is being made.
    fn place(&mut self, ty: Word, slot: &Slot, fields: &mut Fields) -> Outcome<Plan> {
        self.e.count_growth()?;
        let same = Plan { ty, shape: Shape::Same };
        match self.e.ty(ty) {
            Type::Vector(scalar, lanes) if !self.holds_vector(ty, slot) => {
                let stride = self.e.width(ty) / 8;
                let suffix = |lane| format!(".{}", ["x", "y", "z", "w"][lane as usize % 4]);
                self.split(ty, (scalar, lanes, stride), slot, fields, suffix)
            }
            Type::Matrix(column, columns) if slot.row_major => {
                let row = self.e.vector(self.e.scalar(column), columns);
                let rows = self.e.declare(Type::Matrix(row, self.e.lanes(column)));
                let rows = self.place(rows, &Slot { row_major: false, ..slot.clone() }, fields)?;
                Ok(Plan { ty, shape: Shape::Transposed(rows.into()) })
            }
            Type::Matrix(column, columns) => {
                let natural = self.e.vector_alignment(column);
                let stride = slot.matrix_stride.unwrap_or(natural);
                let size = natural.saturating_mul(columns);
                // GLSL's std140 and HLSL's cbuffers give each column 16 bytes, where WGSL may not.
                let is_portable = !self.is_uniform || natural.is_multiple_of(UNIFORM_ALIGNMENT);
                let fits = natural <= slot.alignment && slot.has_room_for(size);
                if stride == natural && is_portable && fits {
                    return self.add(same, (ty, size, natural), slot, fields);
                }
                self.list(ty, column, Some(columns), stride, slot, fields)
            }
            Type::Array(element, count) => {
                let stride = self.e.number(ty, None, Decoration::ArrayStride).unwrap_or(0);
                self.list(ty, element, count, stride, slot, fields)
            }
            Type::Struct(members) => self.nested_struct(ty, &members, slot, fields),
            _ => {
                let size = self.e.lanes(ty).saturating_mul(self.e.width(ty) / 8);
                self.add(same, (ty, size, self.e.vector_alignment(ty)), slot, fields)
            }
        }
    }

    /// Whether a vector can be stored whole. MSL has no packed form of three 64-bit numbers.
    fn holds_vector(&self, ty: Word, slot: &Slot) -> bool {
        let alignment = self.e.vector_alignment(ty);
        alignment <= slot.alignment && (self.e.width(ty) < 64 || slot.has_room_for(alignment))
    }

    /// Adds one field, given its type, size and alignment.
    fn add(
        &mut self,
        plan: Plan,
        (stored, size, alignment): (Word, u32, u32),
        slot: &Slot,
        fields: &mut Fields,
    ) -> Outcome<Plan> {
        if !slot.has_room_for(size) || !slot.offset.is_multiple_of(alignment.max(1)) {
            let fault = "overlaps the next member, or is not aligned to its own size";
            return Err(self.refuse(slot, fault, "lay the buffer out as std140 or std430 does"));
        }
        let number = self.member_indices.len();
        self.member_indices.push(0);
        let Slot { offset, name, source, .. } = slot.clone();
        fields.list.push(Field { number, offset, stored, size, alignment, name, source });
        Ok(Plan { ty: plan.ty, shape: Shape::Member(number, plan.into()) })
    }

    /// Stores an array or a matrix as an array whose elements fill their stride.
    fn list(
        &mut self,
        ty: Word,
        element: Word,
        count: Option<u32>,
        stride: u32,
        slot: &Slot,
        fields: &mut Fields,
    ) -> Outcome<Plan> {
        let size = stride.saturating_mul(count.unwrap_or(1));
        let alignment = common_alignment(slot.alignment, stride);
        if self.is_uniform && alignment < UNIFORM_ALIGNMENT || !slot.has_room_for(size) {
            let Some(count) = count.filter(|count| *count <= LONGEST_SPLIT_ARRAY) else {
                let fault = format!(
                    "has over {LONGEST_SPLIT_ARRAY} elements, and is packed more tightly than wgpu allows"
                );
                let help =
                    "give each element 16 bytes, and start the next member at a multiple of 16";
                return Err(self.refuse(slot, &fault, help));
            };
            let suffix = |index| format!("[{index}]");
            return self.split(ty, (element, count, stride), slot, fields, suffix);
        }

        let end = Some(slot.offset.saturating_add(stride));
        let first = Slot { alignment, end, name: "value".to_owned(), source: None, ..slot.clone() };
        let mut own = Fields::new(slot.offset);
        let mut plan = self.place(element, &first, &mut own)?;
        // GLSL ES 3.00 has no arrays of arrays, but it has arrays of structs that hold one.
        let is_allowed =
            |field: &Field| !self.is_uniform || !matches!(self.e.ty(field.stored), Type::Array(..));
        let stored_element = match &own.list[..] {
            [only] if only.offset == slot.offset && own.size() == stride && is_allowed(only) => {
                plan = plan.without_member();
                only.stored
            }
            _ => {
                let padded = self.declare(&own, stride, None)?;
                if own.list.len() == 1 {
                    self.e.set_name(padded, None, PADDED_ELEMENT);
                }
                padded
            }
        };
        let is_same = matches!(plan.shape, Shape::Same) && matches!(self.e.ty(ty), Type::Array(..));
        let (stored, shape) = if is_same {
            (ty, Shape::Same)
        } else {
            let stored = self.e.declare(Type::Array(stored_element, count));
            self.e.set_number(stored, None, Decoration::ArrayStride, stride);
            (stored, Shape::List(plan.into()))
        };
        self.add(Plan { ty, shape }, (stored, size, own.alignment()), slot, fields)
    }

    /// Stores each part of a vector, matrix or array by itself, given their type, count and stride.
    fn split(
        &mut self,
        ty: Word,
        (part, count, stride): (Word, u32, u32),
        slot: &Slot,
        fields: &mut Fields,
        suffix: fn(u32) -> String,
    ) -> Outcome<Plan> {
        let parts = (0..count).map(|index| {
            let mut own = slot.moved_by(index.saturating_mul(stride));
            own.name += &suffix(index);
            if index + 1 < count {
                own.end = Some(own.offset.saturating_add(stride));
            }
            self.place(part, &own, fields)
        });
        Ok(Plan { ty, shape: Shape::Parts(parts.collect::<Outcome<_>>()?) })
    }

    /// Stores a struct as a struct if it can be one there, and otherwise member by member.
    fn nested_struct(
        &mut self,
        ty: Word,
        members: &[Word],
        slot: &Slot,
        fields: &mut Fields,
    ) -> Outcome<Plan> {
        let Some((plan, own)) = self.members(ty, members, slot)? else {
            return self.add(Plan { ty, shape: Shape::Same }, (ty, 0, 1), slot, fields);
        };
        let is_followed = slot.end.is_some();
        let size = match self.is_uniform && is_followed {
            true => own.size().checked_next_multiple_of(UNIFORM_ALIGNMENT).unwrap_or(u32::MAX),
            false => own.size(),
        };
        let is_misaligned = self.is_uniform && slot.alignment < UNIFORM_ALIGNMENT;
        if self.flattens || is_misaligned || !slot.has_room_for(size) {
            let renamed =
                |field: Field| Field { name: format!("{}.{}", slot.name, field.name), ..field };
            fields.list.extend(own.list.into_iter().map(renamed));
            return Ok(plan);
        }
        if self.is_unchanged(&plan, &own, size) {
            let same = Plan { ty, shape: Shape::Same };
            return self.add(same, (ty, size, own.alignment()), slot, fields);
        }
        let stored = self.declare(&own, size, Some(ty))?;
        self.add(plan, (stored, size, own.alignment()), slot, fields)
    }

    /// Places a struct's members. `None` if it has none, or does not say where they are.
    fn members(
        &mut self,
        ty: Word,
        members: &[Word],
        slot: &Slot,
    ) -> Outcome<Option<(Plan, Fields)>> {
        let offset = |index| Some((self.e.number(ty, Some(index), Decoration::Offset)?, index));
        let order: Option<Vec<_>> = (0..members.len() as u32).map(offset).collect();
        let Some(mut order) = order.filter(|order| !order.is_empty()) else { return Ok(None) };
        order.sort_unstable();

        let mut fields = Fields::new(slot.offset);
        let mut plans = vec![Plan { ty, shape: Shape::Same }; members.len()];
        for (position, &(offset, index)) in order.iter().enumerate() {
            let next = order.get(position + 1).map(|(next, _)| slot.offset.saturating_add(*next));
            let own = Slot {
                end: next.or(slot.end),
                matrix_stride: self.e.number(ty, Some(index), Decoration::MatrixStride),
                row_major: self.e.has(ty, Some(index), Decoration::RowMajor),
                name: self.e.name(ty, Some(index)).unwrap_or_default().to_owned(),
                source: Some((ty, index)),
                ..slot.moved_by(offset)
            };
            plans[index as usize] = self.place(members[index as usize], &own, &mut fields)?;
        }
        Ok(Some((Plan { ty, shape: Shape::Parts(plans) }, fields)))
    }

    /// Whether a struct's own type already is these fields, in this many bytes.
    fn is_unchanged(&self, plan: &Plan, fields: &Fields, size: u32) -> bool {
        let Shape::Parts(parts) = &plan.shape else { return false };
        let is_kept = |(part, field): (&Plan, &Field)| match &part.shape {
            Shape::Member(number, inner) => {
                *number == field.number && matches!(inner.shape, Shape::Same)
            }
            _ => false,
        };
        parts.iter().zip(&fields.list).all(is_kept) && !fields.has_gaps(size)
    }

    fn declare(&mut self, fields: &Fields, size: u32, original: Option<Word>) -> Outcome<Word> {
        fields.declare(self.e, size, original, &mut self.member_indices)
    }

    fn refuse(&self, slot: &Slot, fault: &str, help: &str) -> crate::Diagnostic {
        let buffer = self.e.variable_name(self.buffer);
        let message = format!("`{}` in `{buffer}` {fault}", slot.name);
        let member = slot.source.and_then(|(ty, index)| self.e.name(ty, Some(index)));
        let place = self.e.declaration(member.unwrap_or(&buffer));
        place.error(Code::WgpuLacks, message).with_help(help)
    }
}

impl Plan {
    /// Whether copying the value means copying some array element by element.
    pub fn has_list(&self) -> bool {
        match &self.shape {
            Shape::Same => false,
            Shape::List(_) => true,
            Shape::Member(_, inner) | Shape::Transposed(inner) => inner.has_list(),
            Shape::Parts(parts) => parts.iter().any(Self::has_list),
        }
    }

    /// The plan of a value that was placed as one member, for when no struct stands around it.
    fn without_member(self) -> Self {
        match self.shape {
            Shape::Member(_, inner) => *inner,
            Shape::Transposed(rows) => {
                Self { shape: Shape::Transposed(rows.without_member().into()), ..self }
            }
            Shape::Parts(parts) => Self {
                shape: Shape::Parts(parts.into_iter().map(Self::without_member).collect()),
                ..self
            },
            Shape::Same | Shape::List(_) => self,
        }
    }
}
