//! Generated types, and the offsets that each language's specification gives their members.

use proptest::{collection::vec, prelude::*};

/// A kind of buffer, in the language that declares it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rules {
    Std140,
    Std430,
    /// `GL_EXT_scalar_block_layout`, in a storage buffer.
    Scalar,
    /// Push constants, which follow std430.
    Immediates,
    Cbuffer,
    WgslUniform,
    WgslStorage,
}

/// A type made of floats.
#[derive(Clone, Debug)]
pub enum Type {
    /// One lane is a scalar.
    Vector(u32),
    Matrix {
        columns: u32,
        rows: u32,
    },
    Array(Box<Type>, u32),
    Struct(Vec<Member>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub ty: Type,
    /// In WGSL, the least `@align` that it has.
    pub align: u32,
    /// In WGSL, how much its `@size` adds.
    pub extra_size: u32,
    /// In HLSL, and in a GLSL block's own members, whether its matrices are stored by rows.
    pub row_major: bool,
}

impl Member {
    pub fn plain(ty: Type) -> Self {
        Self { ty, align: 4, extra_size: 0, row_major: false }
    }
}

pub fn members() -> impl Strategy<Value = Vec<Member>> {
    let member = |ty: BoxedStrategy<Type>| {
        let align = prop_oneof![4 => Just(4), 1 => Just(16), 1 => Just(32)];
        let extra_size = prop_oneof![4 => Just(0), 1 => Just(4), 1 => Just(12), 1 => Just(72)];
        (ty, align, extra_size, any::<bool>()).prop_map(|(ty, align, extra_size, row_major)| {
            Member { ty, align, extra_size, row_major }
        })
    };
    let leaf = prop_oneof![
        2 => Just(Type::Vector(1)),
        3 => (2..=4u32).prop_map(Type::Vector),
        1 => (2..=4u32, 2..=4u32).prop_map(|(columns, rows)| Type::Matrix { columns, rows }),
    ];
    let ty = leaf.prop_recursive(2, 6, 3, move |inner| {
        prop_oneof![
            (inner.clone(), prop_oneof![7 => 1..=3u32, 1 => Just(9)])
                .prop_map(|(ty, count)| Type::Array(ty.into(), count)),
            vec(member(inner), 1..=3).prop_map(Type::Struct),
        ]
    });
    vec(member(ty.boxed()), 4..=7)
}

/// One step from a value to a part of it.
#[derive(Clone, Copy)]
pub enum Step {
    Member(usize),
    Index(u32),
}

/// Where a type's floats are.
pub struct Layout {
    pub size: u32,
    pub align: u32,
    /// The path to each float, and its offset.
    pub floats: Vec<(Vec<Step>, u32)>,
}

impl Layout {
    fn behind(&self, step: Step, offset: u32) -> impl Iterator<Item = (Vec<Step>, u32)> {
        self.floats.iter().map(move |(path, own)| ([&[step], &path[..]].concat(), offset + own))
    }
}

impl Rules {
    pub fn is_wgsl(self) -> bool {
        matches!(self, Self::WgslUniform | Self::WgslStorage)
    }

    /// A WGSL uniform's arrays must have strides of 16 bytes, so smaller elements go into structs.
    pub fn made_valid(self, ty: Type) -> Type {
        match ty {
            Type::Array(element, count) => {
                let element = self.made_valid(*element);
                let Layout { size, align, .. } = self.layout(&element, false, false);
                let stride = size.next_multiple_of(align);
                if self != Self::WgslUniform || stride % 16 == 0 {
                    return Type::Array(element.into(), count);
                }
                let extra_size = size.next_multiple_of(16) - size;
                let only = Member { ty: element, align: 16, extra_size, row_major: false };
                Type::Array(Type::Struct(vec![only]).into(), count)
            }
            Type::Struct(members) => {
                let valid = |member: Member| Member { ty: self.made_valid(member.ty), ..member };
                Type::Struct(members.into_iter().map(valid).collect())
            }
            other => other,
        }
    }

    /// The `@align` and `@size` of a WGSL member, which keep the rules for uniforms too.
    pub fn attributes(self, member: &Member) -> (u32, u32) {
        let Layout { size, align, .. } = self.layout(&member.ty, false, false);
        let (align, size) = (align.max(member.align), size + member.extra_size);
        match member.ty {
            Type::Array(..) | Type::Struct(_) if self == Self::WgslUniform => {
                (align.max(16), size.next_multiple_of(16))
            }
            _ => (align, size),
        }
    }

    /// `is_block` is whether the type is the buffer's own struct.
    pub fn layout(self, ty: &Type, row_major: bool, is_block: bool) -> Layout {
        match ty {
            Type::Vector(1) => Layout { size: 4, align: 4, floats: vec![(Vec::new(), 0)] },
            Type::Vector(lanes) => Layout {
                size: 4 * lanes,
                align: match self {
                    Self::Scalar | Self::Cbuffer => 4,
                    _ => 4 * lanes.next_power_of_two(),
                },
                floats: (0..*lanes).map(|lane| (vec![Step::Index(lane)], 4 * lane)).collect(),
            },
            &Type::Matrix { columns, rows } => {
                let (count, lanes) = if row_major { (rows, columns) } else { (columns, rows) };
                let mut layout =
                    self.layout(&Type::Array(Type::Vector(lanes).into(), count), false, false);
                // HLSL indexes a matrix by its row first, and the others by its column.
                if row_major != (self == Self::Cbuffer) {
                    for (path, _) in &mut layout.floats {
                        path.reverse();
                    }
                }
                layout
            }
            Type::Array(element, count) => {
                let element = self.layout(element, row_major, false);
                let align = element.align.max(self.least_composite_align());
                let stride = element.size.next_multiple_of(align);
                let floats =
                    (0..*count).flat_map(|at| element.behind(Step::Index(at), at * stride));
                let last = if self == Self::Cbuffer { element.size } else { stride };
                Layout { size: (count - 1) * stride + last, align, floats: floats.collect() }
            }
            Type::Struct(members) => self.struct_layout(members, row_major, is_block),
        }
    }

    fn least_composite_align(self) -> u32 {
        if matches!(self, Self::Std140 | Self::Cbuffer) { 16 } else { 4 }
    }

    fn struct_layout(self, members: &[Member], row_major: bool, is_block: bool) -> Layout {
        let mut whole = Layout { size: 0, align: self.least_composite_align(), floats: Vec::new() };
        for (index, member) in members.iter().enumerate() {
            let row_major = match self {
                Self::Cbuffer => member.row_major,
                _ if is_block && !self.is_wgsl() => member.row_major,
                _ => row_major,
            };
            let own = self.layout(&member.ty, row_major, false);
            let (align, size) =
                if self.is_wgsl() { self.attributes(member) } else { (own.align, own.size) };
            let mut offset = whole.size.next_multiple_of(align);
            // In a cbuffer, no vector crosses from one register of 16 bytes into the next.
            if self == Self::Cbuffer && offset % 16 + size > 16 {
                offset = offset.next_multiple_of(16);
            }
            whole.floats.extend(own.behind(Step::Member(index), offset));
            (whole.size, whole.align) = (offset + size, whole.align.max(align));
        }
        // A struct of scalar layout is not rounded up, though an array of it is.
        if self != Self::Scalar {
            whole.size = whole.size.next_multiple_of(whole.align);
        }
        whole
    }
}
