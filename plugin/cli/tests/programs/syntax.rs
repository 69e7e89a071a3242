//! The syntax tree of a program. Every value is a 32-bit unsigned integer.

/// Functions of one parameter, `seed`. Each may call those before it, and the last gives the result.
pub struct Program {
    pub functions: Vec<Vec<Statement>>,
}

/// The variables that each function starts with, all zero. It also has an array, `cells`.
pub const LOCALS: [&str; 3] = ["hash", "first", "second"];
/// The length of `cells`.
pub const CELLS: u32 = 4;
/// The one global variable, which is zero at the start of each run.
pub const GLOBAL: &str = "shared_sum";
/// A result keeps the bits that a float holds exactly.
pub const RESULT_MASK: u32 = 0xff_ffff;

#[derive(Clone)]
pub enum Value {
    Constant(u32),
    Variable(String),
    /// The element of `cells` at an index, which is in range.
    Cell(Box<Value>),
    Binary(Box<Value>, Operator, Box<Value>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Multiply,
    Xor,
    And,
    ShiftRight,
}

pub enum Condition {
    Less(Value, Value),
    Either(Box<Condition>, Box<Condition>),
}

pub enum Statement {
    /// Declares a variable that starts at zero.
    Declare(String),
    /// Stores the second value in the first, which is a variable or a cell.
    Assign(Value, Value),
    /// Stores in a variable what the function at a position returns for an argument.
    Call(Value, usize, Value),
    If(Condition, Vec<Statement>, Vec<Statement>),
    Switch(Value, Vec<Case>),
    Loop(Loop),
    Jump(Jump),
    Return(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Break,
    Continue,
    /// Leaves the nearest loop from inside a switch, which only SPIR-V can say.
    LeaveLoop,
    /// Goes to the end of the nearest `if` that has an `else`. SPIR-V forbids that from a construct
    /// inside the `if`, but compilers write it.
    LeaveIf,
}

/// A case runs on into the next unless it jumps.
pub struct Case {
    /// `None` is the default.
    pub labels: Vec<Option<u32>>,
    pub body: Vec<Statement>,
}

/// A loop has at most one of its two tests, and goes on while that holds.
pub struct Loop {
    /// A variable that is declared with the loop, and starts at zero.
    pub counter: String,
    pub first_test: Option<Condition>,
    pub body: Vec<Statement>,
    /// Assignments and calls, which a `continue` leads to.
    pub step: Vec<Statement>,
    pub last_test: Option<Condition>,
}

impl Value {
    pub fn variable(name: &str) -> Self {
        Self::Variable(name.to_owned())
    }

    pub fn combine(self, operator: Operator, right: Self) -> Self {
        Self::Binary(Box::new(self), operator, Box::new(right))
    }

    pub fn with_constant(self, operator: Operator, right: u32) -> Self {
        self.combine(operator, Self::Constant(right))
    }
}

/// Whether the last of some statements is a jump or a `return`.
pub fn ends_with_jump(statements: &[Statement]) -> bool {
    matches!(statements.last(), Some(Statement::Jump(_) | Statement::Return(_)))
}

/// Whether an `if` has statements in both of its arms.
pub fn has_else(accept: &[Statement], reject: &[Statement]) -> bool {
    !accept.is_empty() && !reject.is_empty()
}
