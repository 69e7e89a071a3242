//! Makes a program from a seed.

use super::syntax::{
    CELLS, Case, Condition, GLOBAL, Jump, LOCALS, Loop, Operator, Program, Statement, Value,
};

/// The functions that the last one calls. Each of them may call the small one that comes first.
const FUNCTIONS: usize = 3;
const DEPTH: u32 = 4;
/// The branches, switches and loops in one function.
const CONSTRUCTS: u32 = 7;

pub struct Generator {
    state: u64,
    has_loop_exits_in_switches: bool,
    has_if_exits: bool,
    /// The variables that are in scope.
    variables: Vec<String>,
    declared: u32,
    constructs_left: u32,
    can_call: bool,
}

/// What stands around a statement.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: u32,
    in_loop: bool,
    /// Whether a `break` would leave a switch.
    in_switch: bool,
    /// Whether there is an `if` for [`Jump::LeaveIf`] to leave.
    in_if: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let variables = LOCALS.into_iter().chain(["seed", GLOBAL]).map(str::to_owned).collect();
        Self {
            state: seed,
            has_loop_exits_in_switches: false,
            has_if_exits: false,
            variables,
            declared: 0,
            constructs_left: 0,
            can_call: false,
        }
    }

    pub fn with_loop_exits_in_switches(self) -> Self {
        Self { has_loop_exits_in_switches: true, ..self }
    }

    pub fn with_if_exits(self) -> Self {
        Self { has_if_exits: true, ..self }
    }

    pub fn program(mut self) -> Program {
        let mut functions = vec![self.function(2)];
        self.can_call = true;
        let mut last = Vec::new();
        for position in 1..=FUNCTIONS {
            functions.push(self.function(CONSTRUCTS));
            let argument = Value::variable("seed").with_constant(Operator::Multiply, 0x9e37_79b1);
            last.push(Statement::Call(Value::variable("first"), position, argument));
            last.push(hash(Value::variable("first")));
        }
        last.extend([hash(Value::variable(GLOBAL)), Statement::Return(Value::variable("hash"))]);
        functions.push(last);
        Program { functions }
    }

    /// A number below a bound, from SplitMix64.
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % u64::from(bound)) as u32
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    fn function(&mut self, constructs: u32) -> Vec<Statement> {
        self.constructs_left = constructs;
        let (context, in_scope) = (Context::default(), self.variables.len());
        let mut body = vec![hash(Value::variable("seed"))];
        while self.constructs_left > 0 {
            self.statement(context, &mut body);
        }
        // The last three have no `return` at the top level.
        body.push(match self.below(6) {
            0..3 => self.leave(),
            3 => Statement::If(self.condition(), vec![self.leave()], vec![self.leave()]),
            4 => Statement::Switch(self.bits(7), self.cases(|this| vec![this.leave()], true)),
            _ => {
                let counter = self.new_name("turn");
                let is_done = Condition::Less(self.turns(), Value::variable(&counter));
                let exit = Statement::If(is_done, vec![self.leave()], Vec::new());
                let body = vec![increment(&counter), exit, hash(self.value())];
                let (first_test, step, last_test) = (None, Vec::new(), None);
                Statement::Loop(Loop { counter, first_test, body, step, last_test })
            }
        });
        self.variables.truncate(in_scope);
        body
    }

    /// Up to two statements, and then a jump if `jumps`.
    fn block(&mut self, context: Context, jumps: bool) -> Vec<Statement> {
        let (context, in_scope) =
            (Context { depth: context.depth + 1, ..context }, self.variables.len());
        let mut block = Vec::new();
        for _ in 0..[0, 1, 1, 2, 2][self.below(5) as usize] {
            self.statement(context, &mut block);
        }
        if jumps {
            block.push(self.jump(context));
        } else if self.one_in(4) {
            block.push(Statement::If(self.condition(), vec![self.jump(context)], Vec::new()));
        }
        self.variables.truncate(in_scope);
        block
    }

    fn statement(&mut self, context: Context, block: &mut Vec<Statement>) {
        if self.constructs_left == 0 || context.depth >= DEPTH || self.one_in(3) {
            return self.simple_statement(block);
        }
        self.constructs_left -= 1;
        block.push(match self.below(5) {
            0 | 1 if self.has_if_exits => {
                let (condition, inside) = (self.condition(), Context { in_if: true, ..context });
                let [accept, reject] = [self.one_in(4), self.one_in(4)].map(|jumps| {
                    let mut arm = self.block(inside, jumps);
                    arm.insert(0, hash(self.value()));
                    arm
                });
                Statement::If(condition, accept, reject)
            }
            0 => {
                let [first_jumps, second_jumps] = [self.one_in(2), self.one_in(4)];
                let condition = self.condition();
                let accept = self.block(context, first_jumps);
                Statement::If(condition, accept, self.block(context, second_jumps))
            }
            1 | 2 => self.switch(context),
            _ => Statement::Loop(self.repeat(context)),
        });
    }

    fn simple_statement(&mut self, block: &mut Vec<Statement>) {
        let [first, second] = ["first", "second"].map(Value::variable);
        match self.below(9) {
            0 => block.push(Statement::Assign(self.cell(), self.value())),
            1 => block.push(Statement::Assign(first, self.value())),
            2 => block.push(add_to(GLOBAL, self.value())),
            3 if self.can_call => {
                block.extend([Statement::Call(second.clone(), 0, self.value()), hash(second)]);
            }
            // An optimizer makes a cycle of phis of this swap.
            4 => {
                let name = self.new_name("was");
                block.extend([
                    Statement::Declare(name.clone()),
                    add_to(&name, first.clone()),
                    Statement::Assign(first, second.clone()),
                    Statement::Assign(second, Value::variable(&name)),
                    hash(Value::variable(&name)),
                ]);
                self.variables.push(name);
            }
            _ => block.push(hash(self.value())),
        }
    }

    fn switch(&mut self, context: Context) -> Statement {
        let inside = Context { in_switch: true, ..context };
        let selector = self.bits(7);
        // An optimizer wraps an inlined function in a switch like this one.
        if self.one_in(5) {
            let body = self.block(inside, false);
            return Statement::Switch(selector, vec![Case { labels: vec![None], body }]);
        }
        let has_default = !self.one_in(4);
        let body = |this: &mut Self| {
            let jumps = this.one_in(2);
            this.block(inside, jumps)
        };
        Statement::Switch(selector, self.cases(body, has_default))
    }

    /// Two to four cases, of one or two labels each, in any order.
    fn cases(
        &mut self,
        mut body: impl FnMut(&mut Self) -> Vec<Statement>,
        has_default: bool,
    ) -> Vec<Case> {
        let mut unused: Vec<u32> = (0..8).collect();
        let mut cases = Vec::new();
        for _ in 0..2 + self.below(3) {
            let labels = (0..1 + self.below(2))
                .map(|_| Some(unused.swap_remove(self.below(unused.len() as u32) as usize)));
            cases.push(Case { labels: labels.collect(), body: body(self) });
        }
        if has_default {
            let position = self.below(cases.len() as u32) as usize;
            let labels = &mut cases[position].labels;
            let position = self.below(labels.len() as u32) as usize;
            labels[position] = None;
        }
        cases
    }

    fn repeat(&mut self, context: Context) -> Loop {
        let counter = self.new_name("turn");
        let goes_on = Condition::Less(Value::variable(&counter), self.turns());
        self.variables.push(counter.clone());
        let (mut first_test, mut last_test) = (None, None);
        let (mut body, mut step) = (Vec::new(), Vec::new());
        match self.below(5) {
            0 | 1 => (first_test, step) = (Some(goes_on), self.step(&counter)),
            2 => (first_test, body) = (Some(goes_on), vec![increment(&counter)]),
            3 => (step, last_test) = (self.step(&counter), Some(goes_on)),
            _ => {
                let exit = if self.one_in(3) { self.leave() } else { Statement::Jump(Jump::Break) };
                body = vec![Statement::If(goes_on, Vec::new(), vec![exit]), increment(&counter)];
            }
        }
        let (inside, jumps) =
            (Context { in_loop: true, in_switch: false, ..context }, self.one_in(8));
        // Switches in loops are where the most goes wrong.
        if self.constructs_left > 0 && self.one_in(2) {
            self.constructs_left -= 1;
            body.push(self.switch(Context { depth: context.depth + 1, ..inside }));
        }
        body.extend(self.block(inside, jumps));
        self.variables.pop();
        Loop { counter, first_test, body, step, last_test }
    }

    fn step(&mut self, counter: &str) -> Vec<Statement> {
        let mut step = vec![increment(counter)];
        match self.below(5) {
            0 => step.push(hash(self.value())),
            1 if self.can_call => {
                step.push(Statement::Call(Value::variable("hash"), 0, Value::variable("hash")));
            }
            _ => {}
        }
        step
    }

    fn jump(&mut self, context: Context) -> Statement {
        let Context { in_loop, in_switch, in_if, .. } = context;
        Statement::Jump(match self.below(6) {
            1 | 3 | 5 if in_if => Jump::LeaveIf,
            0 | 1 if in_loop => Jump::Continue,
            2 if in_loop && in_switch && self.has_loop_exits_in_switches => Jump::LeaveLoop,
            0..5 if in_loop || in_switch => Jump::Break,
            _ => return self.leave(),
        })
    }

    fn leave(&mut self) -> Statement {
        Statement::Return(Value::variable("hash").combine(Operator::Add, self.value()))
    }

    fn condition(&mut self) -> Condition {
        let test = Condition::Less(self.bits(7), Value::Constant(1 + self.below(4)));
        if self.one_in(5) {
            Condition::Either(Box::new(test), Box::new(self.condition()))
        } else {
            test
        }
    }

    /// How often a loop turns, which stays the same while it runs.
    fn turns(&mut self) -> Value {
        if self.one_in(4) {
            return Value::Constant(1 + self.below(3));
        }
        let shifted = Value::variable("seed").with_constant(Operator::ShiftRight, self.below(8));
        shifted.with_constant(Operator::And, 3)
    }

    /// A few bits that differ from one run and one turn to the next.
    fn bits(&mut self, mask: u32) -> Value {
        let shifted = Value::variable("hash").with_constant(Operator::ShiftRight, self.below(8));
        shifted.combine(Operator::Add, self.variable()).with_constant(Operator::And, mask)
    }

    fn value(&mut self) -> Value {
        let left = if self.one_in(5) { self.cell() } else { self.variable() };
        left.with_constant(Operator::Xor, self.below(1000))
    }

    fn cell(&mut self) -> Value {
        Value::Cell(Box::new(self.variable().with_constant(Operator::And, CELLS - 1)))
    }

    fn variable(&mut self) -> Value {
        let position = self.below(self.variables.len() as u32) as usize;
        Value::variable(&self.variables[position])
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.declared += 1;
        format!("{stem}{}", self.declared)
    }
}

fn hash(value: Value) -> Statement {
    let shifted = Value::variable("hash").with_constant(Operator::Multiply, 31);
    Statement::Assign(Value::variable("hash"), shifted.combine(Operator::Add, value))
}

fn add_to(name: &str, value: Value) -> Statement {
    Statement::Assign(Value::variable(name), Value::variable(name).combine(Operator::Add, value))
}

fn increment(name: &str) -> Statement {
    add_to(name, Value::Constant(1))
}
