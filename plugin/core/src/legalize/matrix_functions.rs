//! Spells out `inverse` and `outerProduct`. naga reads them, but cannot write both for every backend.

use hashbrown::HashMap;
use rspirv::spirv::{GlslStd450Op as Math, Op, Word};

use super::editor::{Edit, Editor, Outcome, Type};
use crate::spirv::Operands;

pub(super) fn run(e: &mut Editor) -> Outcome {
    e.rewrite(|e, inst| {
        let is_inverse = e.math_function(inst) == Some(Math::MatrixInverse);
        if inst.op() != Op::OuterProduct && !is_inverse {
            return Ok(Edit::Keep);
        }
        let Type::Matrix(column, size @ 2..=4) = e.ty(inst.ty()) else { return Ok(Edit::Keep) };
        if !is_inverse {
            let product = e.compose(inst.ty(), size, |e, index| {
                let factor = e.extract(inst.id(1), index);
                Ok(e.op(Op::VectorTimesScalar, column, &[inst.id(0), factor]))
            });
            return product.map(Edit::Value);
        }
        let mut minors = Minors::of(e, inst.id(2), size);
        let all = (1 << size) - 1;
        let adjugate = e.compose(inst.ty(), size, |e, c| {
            e.compose(column, size, |e, r| {
                let minor = minors.determinant(e, all & !(1 << r), all & !(1 << c));
                Ok(if (r + c) % 2 == 0 {
                    minor
                } else {
                    e.op(Op::FNegate, e.scalar(column), &[minor])
                })
            })
        })?;
        let (one, determinant) = (e.one(e.scalar(column)), minors.determinant(e, all, all));
        let scale = e.binary(Op::FDiv, one, determinant);
        Ok(Edit::Value(e.binary(Op::MatrixTimesScalar, adjugate, scale)))
    })
}

/// Determinants of parts of a matrix, by bit masks of their columns and rows.
struct Minors(HashMap<(u32, u32), Word>);

impl Minors {
    fn of(e: &mut Editor, matrix: Word, size: u32) -> Self {
        let mut elements = HashMap::new();
        for c in 0..size {
            let column = e.extract(matrix, c);
            elements.extend((0..size).map(|r| ((1 << c, 1 << r), e.extract(column, r))));
        }
        Self(elements)
    }

    /// Laplace's expansion along the first column.
    fn determinant(&mut self, e: &mut Editor, columns: u32, rows: u32) -> Word {
        if let Some(&known) = self.0.get(&(columns, rows)) {
            return known;
        }
        let column = 1 << columns.trailing_zeros();
        let mut sum = 0;
        for (position, row) in [1, 2, 4, 8].into_iter().filter(|row| rows & row != 0).enumerate() {
            let element = self.determinant(e, column, row);
            let minor = self.determinant(e, columns & !column, rows & !row);
            let term = e.binary(Op::FMul, element, minor);
            let op = if position % 2 == 0 { Op::FAdd } else { Op::FSub };
            sum = if position == 0 { term } else { e.binary(op, sum, term) };
        }
        self.0.insert((columns, rows), sum);
        sum
    }
}
