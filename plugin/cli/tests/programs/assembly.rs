//! Writes a program as SPIR-V assembly, in valid forms that glslang and naga never write.
//!
//! A conditional branch goes straight to a merge block, a continue target or the next case, with no
//! merge instruction. A loop's header is also the merge block or the case before it. A loop with no
//! branch in it is one block. Some blocks cannot be reached.

use std::collections::BTreeSet;

use shader_kiln::Stage;

use super::{
    RESULTS,
    syntax::{
        CELLS, Case, Condition, GLOBAL, Jump, LOCALS, Loop, Operator, Program, RESULT_MASK,
        Statement, Value, has_else,
    },
};

/// A compute shader writes all the results. A fragment shader writes four to each pixel of a row.
pub fn write(program: &Program, stage: Stage) -> String {
    let mut writer = Writer::default();
    for (position, body) in program.functions.iter().enumerate() {
        writer.function(position, body);
    }
    let (head, globals, first, count, class) = match stage {
        Stage::Compute => (
            r#"OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %found DescriptorSet 0 OpDecorate %found Binding 1 OpDecorate %Found Block
            OpMemberDecorate %Found 0 Offset 0 OpDecorate %floats ArrayStride 4"#,
            "%floats = OpTypeArray %float %count %Found = OpTypeStruct %floats
            %to_found = OpTypePointer StorageBuffer %Found %found = OpVariable %to_found StorageBuffer",
            "%first = OpCopyObject %uint %zero",
            RESULTS,
            "StorageBuffer",
        ),
        _ => (
            r#"OpEntryPoint Fragment %main "main" %at %found OpExecutionMode %main OriginUpperLeft
            OpDecorate %at BuiltIn FragCoord OpDecorate %found Location 0"#,
            "%to_at = OpTypePointer Input %vec4 %at = OpVariable %to_at Input
            %to_found = OpTypePointer Output %vec4 %found = OpVariable %to_found Output",
            "%place = OpLoad %vec4 %at %x = OpCompositeExtract %float %place 0
            %column = OpConvertFToU %uint %x %first = OpIMul %uint %column %count",
            4,
            "Output",
        ),
    };
    let member = if stage == Stage::Compute { "%zero" } else { "" };
    let declare = |number| format!("%constant{number} = OpConstant %uint {number}\n");
    let constants: String = writer.constants.iter().map(declare).collect();
    let (functions, last) = (writer.lines.join("\n"), program.functions.len() - 1);
    format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 {head}
        OpDecorate %given DescriptorSet 0 OpDecorate %given Binding 0 OpDecorate %Given Block
        OpMemberDecorate %Given 0 Offset 0
        %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
        %vec4 = OpTypeVector %float 4 %procedure = OpTypeFunction %void
        %function = OpTypeFunction %uint %uint
        %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %count = OpConstant %uint {count}
        %mask = OpConstant %uint {RESULT_MASK} %length = OpConstant %uint {CELLS}
        %array = OpTypeArray %uint %length %zeroes = OpConstantNull %array
        %to_array = OpTypePointer Function %array %to_local = OpTypePointer Function %uint
        %to_global = OpTypePointer Private %uint %{GLOBAL} = OpVariable %to_global Private
        %Given = OpTypeStruct %vec4 %to_given = OpTypePointer Uniform %Given
        %given = OpVariable %to_given Uniform %to_result = OpTypePointer {class} %float
        {globals}\n{constants}{functions}
        %main = OpFunction %void None %procedure %start = OpLabel {first}
        %all = OpLoad %Given %given %offset = OpCompositeExtract %float %all 0 0
        %whole = OpConvertFToU %uint %offset %base = OpIAdd %uint %whole %first OpBranch %again
        %again = OpLabel %run = OpPhi %uint %zero %start %next %again OpStore %{GLOBAL} %zero
        %argument = OpIAdd %uint %base %run %returned = OpFunctionCall %uint %f{last} %argument
        %masked = OpBitwiseAnd %uint %returned %mask %result = OpConvertUToF %float %masked
        %slot = OpAccessChain %to_result %found {member} %run OpStore %slot %result
        %next = OpIAdd %uint %run %one %goes_on = OpULessThan %bool %next %count
        OpLoopMerge %end %again None OpBranchConditional %goes_on %again %end
        %end = OpLabel OpReturn OpFunctionEnd"
    )
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    constants: BTreeSet<u32>,
    ids: u32,
    /// The position of the function being written.
    function: usize,
    /// The line that declares that function's variables.
    declarations: usize,
    /// The line that clears the counters of the loops to come, so that nothing need stand between
    /// a loop and the construct before it.
    counters: usize,
    /// The label of the last block, while that is empty and can be a loop's header.
    empty_block: Option<String>,
}

/// Where each kind of jump leads.
#[derive(Clone, Copy, Default)]
struct Targets<'a> {
    nearest_merge: &'a str,
    loop_merge: &'a str,
    continue_target: &'a str,
    if_merge: &'a str,
}

impl<'a> Targets<'a> {
    fn of(self, jump: Jump) -> &'a str {
        match jump {
            Jump::Break => self.nearest_merge,
            Jump::Continue => self.continue_target,
            Jump::LeaveLoop => self.loop_merge,
            Jump::LeaveIf => self.if_merge,
        }
    }
}

impl Writer {
    fn new_id(&mut self) -> String {
        self.ids += 1;
        format!("%id{}", self.ids)
    }

    /// Adds a line, and gives its position.
    fn line(&mut self, line: String) -> usize {
        self.empty_block = None;
        self.lines.push(line);
        self.lines.len() - 1
    }

    fn label(&mut self, label: &str) {
        self.line(format!("{label} = OpLabel"));
        self.empty_block = Some(label.to_owned());
    }

    fn emit(&mut self, instruction: String) -> String {
        let id = self.new_id();
        self.line(format!("{id} = {instruction}"));
        id
    }

    fn variable(&self, name: &str) -> String {
        if name == GLOBAL { format!("%{name}") } else { format!("%f{}_{name}", self.function) }
    }

    fn declare(&mut self, name: &str) -> String {
        let variable = self.variable(name);
        self.lines[self.declarations] +=
            &format!("\n{variable} = OpVariable %to_local Function %zero");
        variable
    }

    fn function(&mut self, position: usize, body: &[Statement]) {
        self.function = position;
        self.line(format!("%f{position} = OpFunction %uint None %function"));
        let parameter = self.emit("OpFunctionParameter %uint".to_owned());
        self.emit("OpLabel".to_owned());
        let cells = self.variable("cells");
        self.declarations = self.line(format!("{cells} = OpVariable %to_array Function %zeroes"));
        for name in LOCALS {
            self.declare(name);
        }
        let seed = self.declare("seed");
        self.counters = self.line(format!("OpStore {seed} {parameter}"));
        self.block(body, Targets::default(), None);
        self.line("OpFunctionEnd".to_owned());
    }

    /// Writes statements into the open block, and ends with a branch to `next`.
    fn block(&mut self, statements: &[Statement], targets: Targets<'_>, next: Option<&str>) {
        for (position, statement) in statements.iter().enumerate() {
            match statement {
                Statement::If(condition, accept, reject) => {
                    let condition = self.condition(condition);
                    let (jump, is_accepted) = match (&accept[..], &reject[..]) {
                        ([Statement::Jump(jump)], []) => (targets.of(*jump), true),
                        ([], [Statement::Jump(jump)]) => (targets.of(*jump), false),
                        _ => {
                            self.selection(&condition, [accept, reject], targets);
                            continue;
                        }
                    };
                    let last = next.filter(|_| position + 1 == statements.len());
                    let rest = last.map_or_else(|| self.new_id(), str::to_owned);
                    let [yes, no] = if is_accepted { [jump, &rest] } else { [&rest, jump] };
                    self.line(format!("OpBranchConditional {condition} {yes} {no}"));
                    if last.is_some() {
                        return;
                    }
                    self.label(&rest);
                }
                Statement::Switch(selector, cases) => self.switch(selector, cases, targets),
                Statement::Loop(repeated) => self.repeat(repeated, targets),
                Statement::Jump(jump) => {
                    self.line(format!("OpBranch {}", targets.of(*jump)));
                    return;
                }
                Statement::Return(value) => {
                    let value = self.value(value);
                    self.line(format!("OpReturnValue {value}"));
                    self.emit("OpLabel OpReturnValue %one".to_owned());
                    return;
                }
                _ => self.simple_statement(statement),
            }
        }
        self.line(next.map_or("OpUnreachable".to_owned(), |next| format!("OpBranch {next}")));
    }

    fn simple_statement(&mut self, statement: &Statement) {
        let (pointer, value) = match statement {
            Statement::Declare(name) => (self.declare(name), "%zero".to_owned()),
            Statement::Assign(place, value) => (self.pointer(place), self.value(value)),
            Statement::Call(place, function, argument) => {
                let argument = self.value(argument);
                let result = self.emit(format!("OpFunctionCall %uint %f{function} {argument}"));
                (self.pointer(place), result)
            }
            _ => panic!("a step has no control flow"),
        };
        self.line(format!("OpStore {pointer} {value}"));
    }

    fn selection(&mut self, condition: &str, arms: [&[Statement]; 2], targets: Targets<'_>) {
        let [merge, accept, reject] = [(); 3].map(|()| self.new_id());
        self.line(format!("OpSelectionMerge {merge} None"));
        self.line(format!("OpBranchConditional {condition} {accept} {reject}"));
        let if_merge = if has_else(arms[0], arms[1]) { &merge } else { targets.if_merge };
        for (label, arm) in [(reject, arms[1]), (accept, arms[0])] {
            self.label(&label);
            self.block(arm, Targets { if_merge, ..targets }, Some(&merge));
        }
        self.label(&merge);
    }

    fn switch(&mut self, selector: &Value, cases: &[Case], targets: Targets<'_>) {
        let (selector, merge) = (self.value(selector), self.new_id());
        let mut starts: Vec<_> = cases.iter().map(|_| self.new_id()).collect();
        starts.push(merge.clone());
        let (mut default, mut operands) = (&merge, String::new());
        for (case, start) in cases.iter().zip(&starts) {
            for label in &case.labels {
                match label {
                    Some(value) => operands += &format!(" {value} {start}"),
                    None => default = start,
                }
            }
        }
        self.line(format!("OpSelectionMerge {merge} None OpSwitch {selector} {default}{operands}"));
        for (case, pair) in cases.iter().zip(starts.windows(2)) {
            self.label(&pair[0]);
            self.block(&case.body, Targets { nearest_merge: &merge, ..targets }, Some(&pair[1]));
        }
        self.label(&merge);
    }

    fn repeat(
        &mut self,
        Loop { counter, first_test, body, step, last_test }: &Loop,
        outer: Targets<'_>,
    ) {
        let counter = self.declare(counter);
        self.lines[self.counters] += &format!("\nOpStore {counter} %zero");
        let header = self.empty_block.take().unwrap_or_else(|| {
            let header = self.new_id();
            self.line(format!("OpBranch {header} {header} = OpLabel"));
            header
        });
        let [merge, continuing, inside] = [(); 3].map(|()| self.new_id());
        let is_simple = |statement: &Statement| {
            matches!(statement, Statement::Declare(_) | Statement::Assign(..) | Statement::Call(..))
        };
        let is_one_block = last_test.is_some() && body.iter().all(is_simple);
        if is_one_block {
            for statement in body {
                self.simple_statement(statement);
            }
        } else {
            let outer_counters = self.counters;
            self.counters = self.line(String::new());
            let branch = match first_test {
                Some(test) => {
                    format!("OpBranchConditional {} {inside} {merge}", self.condition(test))
                }
                None => format!("OpBranch {inside}"),
            };
            self.line(format!("OpLoopMerge {merge} {continuing} None {branch}"));
            self.label(&inside);
            let targets = Targets {
                nearest_merge: &merge,
                loop_merge: &merge,
                continue_target: &continuing,
                ..outer
            };
            self.block(body, targets, Some(&continuing));
            self.label(&continuing);
            self.counters = outer_counters;
        }
        for statement in step {
            self.simple_statement(statement);
        }
        let back_edge = match last_test {
            Some(test) => format!("OpBranchConditional {} {header} {merge}", self.condition(test)),
            None => format!("OpBranch {header}"),
        };
        if is_one_block {
            self.line(format!("OpLoopMerge {merge} {header} None"));
        }
        self.line(back_edge);
        self.label(&merge);
    }

    fn condition(&mut self, condition: &Condition) -> String {
        let (op, left, right) = match condition {
            Condition::Less(left, right) => ("OpULessThan", self.value(left), self.value(right)),
            Condition::Either(left, right) => {
                ("OpLogicalOr", self.condition(left), self.condition(right))
            }
        };
        self.emit(format!("{op} %bool {left} {right}"))
    }

    fn pointer(&mut self, place: &Value) -> String {
        match place {
            Value::Variable(name) => self.variable(name),
            Value::Cell(index) => {
                let (cells, index) = (self.variable("cells"), self.value(index));
                self.emit(format!("OpAccessChain %to_local {cells} {index}"))
            }
            _ => panic!("only a variable or a cell has a pointer"),
        }
    }

    fn value(&mut self, value: &Value) -> String {
        match value {
            Value::Constant(number) => {
                self.constants.insert(*number);
                format!("%constant{number}")
            }
            Value::Variable(_) | Value::Cell(_) => {
                let pointer = self.pointer(value);
                self.emit(format!("OpLoad %uint {pointer}"))
            }
            Value::Binary(left, operator, right) => {
                let op = match operator {
                    Operator::Add => "OpIAdd",
                    Operator::Multiply => "OpIMul",
                    Operator::Xor => "OpBitwiseXor",
                    Operator::And => "OpBitwiseAnd",
                    Operator::ShiftRight => "OpShiftRightLogical",
                };
                let (left, right) = (self.value(left), self.value(right));
                self.emit(format!("{op} %uint {left} {right}"))
            }
        }
    }
}
