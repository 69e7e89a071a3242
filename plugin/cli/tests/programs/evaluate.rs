//! Runs a program on the CPU.

use std::collections::HashMap;

use super::{
    RESULTS,
    syntax::{
        CELLS, Case, Condition, GLOBAL, Jump, LOCALS, Loop, Operator, Program, RESULT_MASK,
        Statement, Value, has_else,
    },
};

/// What the program gives for each argument from 0 up.
pub fn results(program: &Program) -> Vec<f32> {
    let run = |argument| call(program, program.functions.len() - 1, argument, &mut 0);
    (0..RESULTS as u32).map(|argument| (run(argument) & RESULT_MASK) as f32).collect()
}

fn call(program: &Program, function: usize, argument: u32, global: &mut u32) -> u32 {
    let variables = LOCALS.map(|name| (name, 0)).into_iter().chain([("seed", argument)]).collect();
    let mut frame = Frame { program, global, variables, cells: [0; CELLS as usize] };
    match frame.block(&program.functions[function]) {
        Err(Exit::Return(result)) => result,
        _ => panic!("function {function} ends with no result"),
    }
}

/// Why a statement does not go on to the next.
enum Exit {
    Jump(Jump),
    Return(u32),
}

struct Frame<'a> {
    program: &'a Program,
    global: &'a mut u32,
    variables: HashMap<&'a str, u32>,
    cells: [u32; CELLS as usize],
}

impl<'a> Frame<'a> {
    fn block(&mut self, block: &'a [Statement]) -> Result<(), Exit> {
        for statement in block {
            match statement {
                Statement::Declare(name) => drop(self.variables.insert(name, 0)),
                Statement::Assign(place, value) => self.store(place, self.value(value)),
                Statement::Call(place, function, argument) => {
                    let result = call(self.program, *function, self.value(argument), self.global);
                    self.store(place, result);
                }
                Statement::If(condition, accept, reject) => {
                    match self.block(if self.holds(condition) { accept } else { reject }) {
                        Err(Exit::Jump(Jump::LeaveIf)) if has_else(accept, reject) => {}
                        other => other?,
                    }
                }
                Statement::Switch(selector, cases) => self.switch(self.value(selector), cases)?,
                Statement::Loop(repeated) => self.repeat(repeated)?,
                Statement::Jump(jump) => return Err(Exit::Jump(*jump)),
                Statement::Return(value) => return Err(Exit::Return(self.value(value))),
            }
        }
        Ok(())
    }

    fn switch(&mut self, selector: u32, cases: &'a [Case]) -> Result<(), Exit> {
        let find = |label| cases.iter().position(|case| case.labels.contains(&label));
        let first = find(Some(selector)).or(find(None)).unwrap_or(cases.len());
        match cases[first..].iter().try_for_each(|case| self.block(&case.body)) {
            Err(Exit::Jump(Jump::Break)) => Ok(()),
            other => other,
        }
    }

    fn repeat(&mut self, repeated: &'a Loop) -> Result<(), Exit> {
        let Loop { counter, first_test, body, step, last_test } = repeated;
        self.variables.insert(counter, 0);
        while first_test.as_ref().is_none_or(|test| self.holds(test)) {
            match self.block(body) {
                Ok(()) | Err(Exit::Jump(Jump::Continue)) => self.block(step)?,
                Err(Exit::Jump(Jump::Break | Jump::LeaveLoop)) => break,
                returned => return returned,
            }
            if last_test.as_ref().is_some_and(|test| !self.holds(test)) {
                break;
            }
        }
        Ok(())
    }

    fn store(&mut self, place: &'a Value, value: u32) {
        match place {
            Value::Variable(name) if name == GLOBAL => *self.global = value,
            Value::Variable(name) => drop(self.variables.insert(name, value)),
            Value::Cell(index) => self.cells[self.value(index) as usize] = value,
            _ => panic!("only a variable or a cell can be stored to"),
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        match condition {
            Condition::Less(left, right) => self.value(left) < self.value(right),
            Condition::Either(left, right) => self.holds(left) || self.holds(right),
        }
    }

    fn value(&self, value: &Value) -> u32 {
        match value {
            Value::Constant(number) => *number,
            Value::Variable(name) if name == GLOBAL => *self.global,
            Value::Variable(name) => self.variables[name.as_str()],
            Value::Cell(index) => self.cells[self.value(index) as usize],
            Value::Binary(left, operator, right) => {
                let (left, right) = (self.value(left), self.value(right));
                match operator {
                    Operator::Add => left.wrapping_add(right),
                    Operator::Multiply => left.wrapping_mul(right),
                    Operator::Xor => left ^ right,
                    Operator::And => left & right,
                    Operator::ShiftRight => left >> right,
                }
            }
        }
    }
}
