//! Writes a program in GLSL, HLSL or WGSL.

use std::fmt::{self, Display, Formatter};

use shader_kiln::Stage;

use super::{
    RESULTS,
    syntax::{
        CELLS, Case, Condition, GLOBAL, Jump, LOCALS, Loop, Operator, Program, RESULT_MASK,
        Statement, Value, ends_with_jump,
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Glsl,
    Hlsl,
    Wgsl,
}

/// A compute shader writes all the results. A fragment shader writes four to each pixel of a row.
pub fn write(program: &Program, language: Language, stage: Stage) -> String {
    let mut text = match language {
        Language::Glsl => format!(
            "#version 450\nlayout(binding = 0) uniform Given {{ vec4 given; }};\nuint {GLOBAL};\n"
        ),
        Language::Hlsl => format!(
            "[[vk::binding(0)]] cbuffer Given {{ float4 given; }};\nstatic uint {GLOBAL};\n"
        ),
        Language::Wgsl => format!(
            "@group(0) @binding(0) var<uniform> given: vec4f;\nvar<private> {GLOBAL}: u32;\n"
        ),
    };
    for (position, body) in program.functions.iter().enumerate() {
        text += &language.function(position, body);
    }
    text + &language.entry_point(program.functions.len() - 1, stage)
}

impl Language {
    pub fn extension(self, stage: Stage) -> &'static str {
        match (self, stage) {
            (Self::Glsl, Stage::Compute) => "comp",
            (Self::Glsl, _) => "frag",
            (Self::Hlsl, Stage::Compute) => "comp.hlsl",
            (Self::Hlsl, _) => "frag.hlsl",
            (Self::Wgsl, _) => "wgsl",
        }
    }

    fn entry_point(self, last: usize, stage: Stage) -> String {
        let fill = |count: usize, first: &str| {
            let [float, uint, counter] = match self {
                Self::Wgsl => ["f32", "u32", "var"],
                _ => ["float", "uint", "uint"],
            };
            format!(
                "for ({counter} run = 0u; run < {count}u; run++) {{
                    {GLOBAL} = 0u;
                    found[run] = {float}(f{last}({uint}(given.x) + {first}run) & {RESULT_MASK}u);
                }}"
            )
        };
        let all = fill(RESULTS, "");
        match (self, stage) {
            (Self::Glsl, Stage::Compute) => format!(
                "layout(binding = 1) buffer Found {{ float found[{RESULTS}]; }};
                void main() {{ {all} }}"
            ),
            (Self::Hlsl, Stage::Compute) => format!(
                "[[vk::binding(1)]] RWStructuredBuffer<float> found;
                [numthreads(1, 1, 1)] void main() {{ {all} }}"
            ),
            (Self::Wgsl, Stage::Compute) => format!(
                "@group(0) @binding(1) var<storage, read_write> found: array<f32, {RESULTS}>;
                @compute @workgroup_size(1) fn main() {{ {all} }}"
            ),
            (Self::Glsl, _) => format!(
                "layout(location = 0) out vec4 pixel;
                void main() {{ vec4 found; {} pixel = found; }}",
                fill(4, "4u * uint(gl_FragCoord.x) + ")
            ),
            (Self::Hlsl, _) => format!(
                "float4 main(float4 at : SV_Position) : SV_Target {{ float4 found; {} return found; }}",
                fill(4, "4u * uint(at.x) + ")
            ),
            (Self::Wgsl, _) => format!(
                "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                    var found: vec4f; {} return found;
                }}",
                fill(4, "4u * u32(at.x) + ")
            ),
        }
    }

    fn function(self, position: usize, body: &[Statement]) -> String {
        let locals: String = LOCALS.map(|name| self.declaration(name) + ";\n").concat();
        let (body, zeroes) = (self.statements(body), ["0u"; CELLS as usize].join(", "));
        match self {
            // naga wants a `return` after a loop, even one that cannot be left.
            Self::Wgsl => format!(
                "fn f{position}(seed: u32) -> u32 {{\nvar cells: array<u32, {CELLS}>;\n{locals}{body}return 0u;\n}}\n"
            ),
            _ => format!(
                "uint f{position}(uint seed) {{\nuint cells[{CELLS}] = {{ {zeroes} }};\n{locals}{body}}}\n"
            ),
        }
    }

    fn declaration(self, name: &str) -> String {
        match self {
            Self::Wgsl => format!("var {name}: u32"),
            _ => format!("uint {name} = 0u"),
        }
    }

    fn block(self, statements: &[Statement]) -> String {
        format!("{{\n{}}}", self.statements(statements))
    }

    fn statements(self, statements: &[Statement]) -> String {
        let line = |statement| match self.statement(statement) {
            text if text.ends_with('}') => text + "\n",
            text => text + ";\n",
        };
        statements.iter().map(line).collect()
    }

    /// A statement, without its `;`.
    fn statement(self, statement: &Statement) -> String {
        match statement {
            Statement::Declare(name) => self.declaration(name),
            Statement::Assign(place, value) => format!("{place} = {value}"),
            Statement::Call(place, function, argument) => {
                format!("{place} = f{function}({argument})")
            }
            Statement::If(condition, accept, reject) if reject.is_empty() => {
                format!("if ({condition}) {}", self.block(accept))
            }
            Statement::If(condition, accept, reject) => {
                format!("if ({condition}) {} else {}", self.block(accept), self.block(reject))
            }
            Statement::Switch(selector, cases) if self == Self::Wgsl => {
                format!("switch ({selector}) {{\n{}}}", self.cases_with_no_fall_through(cases))
            }
            Statement::Switch(selector, cases) => {
                format!("switch ({selector}) {{\n{}}}", self.cases(cases))
            }
            Statement::Loop(repeated) => self.repeat(repeated),
            Statement::Jump(Jump::Break) => "break".to_owned(),
            Statement::Jump(Jump::Continue) => "continue".to_owned(),
            Statement::Jump(Jump::LeaveLoop | Jump::LeaveIf) => panic!("only SPIR-V has this jump"),
            Statement::Return(value) => format!("return {value}"),
        }
    }

    fn cases(self, cases: &[Case]) -> String {
        let mut text = String::new();
        for Case { labels, body } in cases {
            for label in labels {
                text += &label.map_or("default: ".to_owned(), |value| format!("case {value}u: "));
            }
            text += &(self.block(body) + "\n");
        }
        text
    }

    /// Each case repeats the bodies that it would run on into.
    fn cases_with_no_fall_through(self, cases: &[Case]) -> String {
        let mut text = String::new();
        for (position, case) in cases.iter().enumerate() {
            let spell = |label: &Option<u32>| {
                label.map_or("default".to_owned(), |value| format!("{value}u"))
            };
            let labels: Vec<_> = case.labels.iter().map(spell).collect();
            let mut runs = cases[position..].split_inclusive(|case| ends_with_jump(&case.body));
            let bodies: String =
                runs.next().into_iter().flatten().map(|case| self.statements(&case.body)).collect();
            text += &format!("case {}: {{\n{bodies}}}\n", labels.join(", "));
        }
        if !cases.iter().any(|case| case.labels.contains(&None)) {
            text += "default: {}\n";
        }
        text
    }

    fn repeat(self, Loop { counter, first_test, body, step, last_test }: &Loop) -> String {
        let (declaration, body) = (self.declaration(counter), self.block(body));
        let steps: Vec<_> = step.iter().map(|statement| self.statement(statement)).collect();
        let (steps, is_wgsl) = (steps.join(", "), self == Self::Wgsl);
        match (first_test, last_test) {
            (Some(test), _) if step.is_empty() => format!("{declaration};\nwhile ({test}) {body}"),
            (Some(test), _) if !is_wgsl || step.len() == 1 => {
                format!("for ({declaration}; {test}; {steps}) {body}")
            }
            (Some(test), _) => format!(
                "{declaration};\nloop {{\nif !({test}) {{ break; }}\n{body}\ncontinuing {}\n}}",
                self.block(step)
            ),
            (None, Some(test)) if is_wgsl => format!(
                "{declaration};\nloop {{\n{body}\ncontinuing {{\n{}break if !({test});\n}}\n}}",
                self.statements(step)
            ),
            (None, Some(test)) => format!("{declaration};\ndo {body} while (({steps}, {test}))"),
            (None, None) => format!("for ({declaration};;) {body}"),
        }
    }
}

impl Display for Value {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(number) => write!(formatter, "{number}u"),
            Self::Variable(name) => write!(formatter, "{name}"),
            Self::Cell(index) => write!(formatter, "cells[{index}]"),
            Self::Binary(left, operator, right) => {
                let sign = match operator {
                    Operator::Add => "+",
                    Operator::Multiply => "*",
                    Operator::Xor => "^",
                    Operator::And => "&",
                    Operator::ShiftRight => ">>",
                };
                write!(formatter, "({left} {sign} {right})")
            }
        }
    }
}

impl Display for Condition {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Less(left, right) => write!(formatter, "({left} < {right})"),
            Self::Either(left, right) => write!(formatter, "({left} || {right})"),
        }
    }
}
