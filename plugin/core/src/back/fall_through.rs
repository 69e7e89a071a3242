//! Rewrites a `switch` whose cases run on into the next, which WGSL cannot say.
//!
//! Each run of such cases becomes one case with all their labels. Inside it, each body stands
//! behind a test of whether control entered at that body or at an earlier one.
//!
//! The legalizer does the same to every shader file. This is for the SPIR-V that a game hands to
//! Bevy in code, which reaches a browser without being legalized.

use naga::{
    Arena, BinaryOperator, Block, Expression, Function, Handle, Literal, Module, Range, Span,
    Statement, SwitchCase, SwitchValue, UnaryOperator,
};

use crate::ir::{functions, inner_blocks_mut, walk};

/// An empty case only shares its labels with the next, which WGSL allows.
fn runs_on(case: &SwitchCase) -> bool {
    case.fall_through && !case.body.is_empty()
}

/// Whether any case of a module runs on into the next.
pub(crate) fn is_in(module: &Module) -> bool {
    let mut found = false;
    for function in functions(module) {
        walk(&function.body, &mut |statement| {
            found |=
                matches!(statement, Statement::Switch { cases, .. } if cases.iter().any(runs_on));
        });
    }
    found
}

pub(super) fn remove(function: &mut Function) {
    remove_in(&mut function.body, &mut function.expressions);
}

fn remove_in(block: &mut Block, expressions: &mut Arena<Expression>) {
    for statement in block.iter_mut() {
        for inner in inner_blocks_mut(statement) {
            remove_in(inner, expressions);
        }
        if let Statement::Switch { selector, cases } = statement {
            for run in cases.split_inclusive_mut(|case| !case.fall_through) {
                if run.iter().any(runs_on) {
                    Merger { selector: *selector, expressions, body: Block::new() }.merge(run);
                }
            }
        }
    }
}

/// Builds the one body of a run of cases.
struct Merger<'a> {
    selector: Handle<Expression>,
    expressions: &'a mut Arena<Expression>,
    body: Block,
}

impl Merger<'_> {
    fn merge(mut self, run: &mut [SwitchCase]) {
        // The default is entered if none of the later labels match. An earlier one includes it.
        let later = run.iter().skip_while(|case| case.value != SwitchValue::Default);
        let later: Vec<_> = later.map(|case| case.value).collect();
        let mut has_entered = None;
        for case in run.iter_mut() {
            let enters_here = self.matches(case.value).unwrap_or_else(|| {
                let tests: Vec<_> = later.iter().filter_map(|value| self.matches(*value)).collect();
                match tests.into_iter().reduce(|any, test| self.either(any, test)) {
                    Some(expr) => {
                        self.emit(Expression::Unary { op: UnaryOperator::LogicalNot, expr })
                    }
                    None => self.literal(Literal::Bool(true)),
                }
            });
            let condition =
                has_entered.map_or(enters_here, |before| self.either(before, enters_here));
            has_entered = Some(condition);
            let accept = std::mem::take(&mut case.body);
            let statement = match case.fall_through {
                true if accept.is_empty() => continue,
                true => Statement::If { condition, accept, reject: Block::new() },
                false => Statement::Block(accept),
            };
            self.body.push(statement, Span::UNDEFINED);
        }
        if let Some(last) = run.last_mut() {
            (last.body, last.fall_through) = (self.body, false);
        }
    }

    /// Whether the selector equals a label. `None` for the default.
    fn matches(&mut self, label: SwitchValue) -> Option<Handle<Expression>> {
        let right = self.literal(match label {
            SwitchValue::I32(value) => Literal::I32(value),
            SwitchValue::U32(value) => Literal::U32(value),
            SwitchValue::Default => return None,
        });
        Some(self.emit(Expression::Binary {
            op: BinaryOperator::Equal,
            left: self.selector,
            right,
        }))
    }

    fn either(
        &mut self,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Handle<Expression> {
        self.emit(Expression::Binary { op: BinaryOperator::LogicalOr, left, right })
    }

    fn literal(&mut self, value: Literal) -> Handle<Expression> {
        self.expressions.append(Expression::Literal(value), Span::UNDEFINED)
    }

    fn emit(&mut self, expression: Expression) -> Handle<Expression> {
        let handle = self.expressions.append(expression, Span::UNDEFINED);
        self.body.push(Statement::Emit(Range::new_from_bounds(handle, handle)), Span::UNDEFINED);
        handle
    }
}
