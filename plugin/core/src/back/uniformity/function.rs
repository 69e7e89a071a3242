//! Follows the values and the control flow through one function.

use std::collections::BTreeSet;

use naga::{
    AddressSpace, Block, Expression, Function, Handle, ImageClass, Module, Span, Statement,
    StorageAccess, SwitchCase, TypeInner, valid::FunctionInfo,
};

use super::{
    Barrier, Strictness,
    graph::{Graph, GraphNode, Source},
};
use crate::ir::{operands, root_of, walk};

/// What a caller must know of a function.
pub(super) struct Summary {
    /// Each source must be uniform, or else this barrier diverges.
    pub requirements: Vec<(Source, Barrier)>,
    /// What the result depends on.
    result: Vec<Source>,
    /// For each parameter, what the variable that it points to depends on afterwards.
    contents: Vec<Vec<Source>>,
}

pub(super) struct ModuleContext<'a> {
    pub module: &'a Module,
    pub strictness: Strictness,
    /// The summaries of the module's functions, as far as they are known.
    pub callees: &'a [Summary],
}

/// The contents of each variable: first what each parameter points to, and then the locals.
type Variables = Vec<GraphNode>;

/// The ways in which control has left some statements, each with the variables at that point.
#[derive(Default)]
struct Exits {
    next: Option<Variables>,
    breaks: Option<Variables>,
    continues: Option<Variables>,
    returns: bool,
}

impl Exits {
    fn onward(variables: Variables) -> Self {
        Self { next: Some(variables), ..Self::default() }
    }

    /// Whether all the invocations that entered the statements come together again after them.
    fn reconverges(&self) -> bool {
        self.breaks.is_none() && self.continues.is_none() && !self.returns
    }
}

struct FunctionAnalyzer<'a> {
    context: &'a ModuleContext<'a>,
    function: &'a Function,
    info: &'a FunctionInfo,
    handle: Option<Handle<Function>>,
    graph: Graph,
    /// The node of each expression.
    values: Vec<GraphNode>,
    /// What decides whether an invocation is at the current statement.
    control: GraphNode,
    barriers: Vec<(GraphNode, Barrier)>,
    /// The result, and then what each parameter points to, over all the returns.
    outputs: Vec<GraphNode>,
}

impl ModuleContext<'_> {
    pub fn summarize(
        &self,
        function: &Function,
        info: &FunctionInfo,
        handle: Option<Handle<Function>>,
    ) -> Summary {
        let parameters = 0..function.arguments.len();
        let values = function.expressions.iter().map(|(_, expression)| match expression {
            Expression::FunctionArgument(position) => {
                GraphNode::of(Source::Parameter(*position as usize))
            }
            Expression::AtomicResult { .. }
            | Expression::SubgroupBallotResult
            | Expression::SubgroupOperationResult { .. }
            | Expression::RayQueryProceedResult => self.doubtful(),
            _ => GraphNode::UNIFORM,
        });
        let mut walker = FunctionAnalyzer {
            context: self,
            function,
            info,
            handle,
            graph: Graph::new(parameters.len()),
            values: values.collect(),
            control: GraphNode::of(Source::Caller),
            barriers: Vec::new(),
            outputs: vec![GraphNode::UNIFORM; 1 + parameters.len()],
        };
        let contents = parameters.map(|position| GraphNode::of(Source::Contents(position)));
        let locals = function.local_variables.iter().map(|_| GraphNode::UNIFORM);
        if let Some(variables) = walker.block(&function.body, contents.chain(locals).collect()).next
        {
            walker.leave(GraphNode::UNIFORM, &variables);
        }

        let (nodes, barriers): (Vec<_>, Vec<_>) = walker.barriers.into_iter().unzip();
        let mut requirements: Vec<(Source, Barrier)> = Vec::new();
        for (sources, barrier) in walker.graph.sources_of(&nodes).into_iter().zip(barriers) {
            for source in sources {
                let is_known = |(known, first): &(Source, Barrier)| {
                    *known == source && first.is_memory_only == barrier.is_memory_only
                };
                if !requirements.iter().any(is_known) {
                    requirements.push((source, barrier));
                }
            }
        }
        let mut contents = walker.graph.sources_of(&walker.outputs);
        Summary { requirements, result: contents.remove(0), contents }
    }

    /// The node of a value that may differ between invocations, but need not.
    fn doubtful(&self) -> GraphNode {
        match self.strictness {
            Strictness::Wgsl => GraphNode::of(Source::Invocation),
            Strictness::Certain => GraphNode::UNIFORM,
        }
    }
}

impl FunctionAnalyzer<'_> {
    fn block(&mut self, block: &Block, variables: Variables) -> Exits {
        let mut exits = Exits::onward(variables);
        for (position, (statement, span)) in block.span_iter().enumerate() {
            let Some(mut variables) = exits.next.take() else { break };
            let own = match statement {
                Statement::Block(inner) => self.block(inner, variables),
                Statement::If { condition, accept, reject } => {
                    self.branch(*condition, [accept, reject], variables)
                }
                Statement::Switch { selector, cases } => self.switch(*selector, cases, variables),
                Statement::Loop { body, continuing, break_if } => {
                    self.repeat(body, continuing, *break_if, variables)
                }
                Statement::Break => Exits { breaks: Some(variables), ..Exits::default() },
                Statement::Continue => Exits { continues: Some(variables), ..Exits::default() },
                Statement::Return { value } => {
                    self.leave(
                        value.map_or(GraphNode::UNIFORM, |value| self.value(value)),
                        &variables,
                    );
                    Exits { returns: true, ..Exits::default() }
                }
                Statement::MemoryBarrier(_) => {
                    self.require(self.control, *span, !is_beside_control_barrier(block, position));
                    Exits::onward(variables)
                }
                _ => {
                    self.simple_statement(statement, *span, &mut variables);
                    Exits::onward(variables)
                }
            };
            self.merge(&mut exits, own);
        }
        exits
    }

    fn simple_statement(&mut self, statement: &Statement, span: Span, variables: &mut Variables) {
        match statement {
            Statement::Emit(range) => {
                for handle in range.clone() {
                    self.values[handle.index()] = self.evaluate(handle, variables);
                }
            }
            Statement::Store { pointer, value } => {
                let value = self.graph.join([self.value(*value), self.control]);
                self.store(*pointer, value, variables);
            }
            Statement::ControlBarrier(_) => self.require(self.control, span, false),
            Statement::WorkGroupUniformLoad { pointer, .. } => {
                let both = self.graph.join([self.control, self.value(*pointer)]);
                self.require(both, span, false);
            }
            Statement::Call { function, arguments, result } => {
                let callee = &self.context.callees[function.index()];
                let before = variables.clone();
                let seen_here = |walker: &mut Self, sources: &[Source]| {
                    let nodes = sources.iter().map(|source| match *source {
                        Source::Invocation => GraphNode::of(Source::Invocation),
                        Source::Caller => walker.control,
                        Source::Parameter(position) => walker.value(arguments[position]),
                        Source::Contents(position) => walker.contents(arguments[position], &before),
                    });
                    let nodes: Vec<_> = nodes.collect();
                    walker.graph.join(nodes)
                };
                for (source, barrier) in &callee.requirements {
                    let node = seen_here(self, &[*source]);
                    self.barriers.push((node, *barrier));
                }
                if let Some(result) = result {
                    self.values[result.index()] = seen_here(self, &callee.result);
                }
                for (argument, sources) in arguments.iter().zip(&callee.contents) {
                    let contents = seen_here(self, sources);
                    self.store(*argument, contents, variables);
                }
            }
            _ => {}
        }
    }

    fn branch(
        &mut self,
        condition: Handle<Expression>,
        arms: [&Block; 2],
        variables: Variables,
    ) -> Exits {
        let before = self.control;
        let inside = self.graph.join([before, self.value(condition)]);
        let (mut exits, mut ends) = (Exits::default(), Vec::new());
        for arm in arms {
            self.control = inside;
            let own = self.block(arm, variables.clone());
            self.merge(&mut exits, own);
            ends.push(self.control);
        }
        self.control = if exits.reconverges() { before } else { self.graph.join(ends) };
        exits
    }

    fn switch(
        &mut self,
        selector: Handle<Expression>,
        cases: &[SwitchCase],
        variables: Variables,
    ) -> Exits {
        let before = self.control;
        let inside = self.graph.join([before, self.value(selector)]);
        let (mut exits, mut ends, mut fallen) = (Exits::default(), Vec::new(), None);
        for case in cases {
            self.control = inside;
            let start = self.either(Some(variables.clone()), fallen.take());
            let mut own = self.block(&case.body, start.unwrap_or_default());
            if case.fall_through {
                fallen = own.next.take();
            }
            own.next = self.either(own.next.take(), own.breaks.take());
            self.merge(&mut exits, own);
            ends.push(self.control);
        }
        self.control = if exits.reconverges() { before } else { self.graph.join(ends) };
        exits
    }

    fn repeat(
        &mut self,
        body: &Block,
        continuing: &Block,
        break_if: Option<Handle<Expression>>,
        mut variables: Variables,
    ) -> Exits {
        let before = self.control;
        let start = self.graph.open(before);
        self.control = start;
        let changed = self.variables_changed_in([body, continuing]);
        for &variable in &changed {
            variables[variable] = self.graph.open(variables[variable]);
        }

        let Exits { next, mut breaks, continues, returns } = self.block(body, variables.clone());
        let again = self.either(next, continues);
        if let Some(again) = again.and_then(|again| self.block(continuing, again).next) {
            if let Some(condition) = break_if {
                self.control = self.graph.join([self.control, self.value(condition)]);
                breaks = self.either(breaks, Some(again.clone()));
            }
            self.graph.link(start, self.control);
            for variable in changed {
                self.graph.link(variables[variable], again[variable]);
            }
        }
        if !returns {
            self.control = before;
        }
        Exits { next: breaks, returns, ..Exits::default() }
    }

    fn variables_changed_in(&self, blocks: [&Block; 2]) -> BTreeSet<usize> {
        let mut changed = BTreeSet::new();
        for block in blocks {
            walk(block, &mut |statement| {
                let pointers = match statement {
                    Statement::Store { pointer, .. } => std::slice::from_ref(pointer),
                    Statement::Call { arguments, .. } => arguments,
                    _ => &[],
                };
                changed.extend(pointers.iter().filter_map(|pointer| self.variable(*pointer)));
            });
        }
        changed
    }

    fn leave(&mut self, result: GraphNode, variables: &Variables) {
        let result = self.graph.join([result, self.control]);
        for (output, node) in self.outputs.iter_mut().zip([&result].into_iter().chain(variables)) {
            *output = self.graph.join([*output, *node]);
        }
    }

    fn require(&mut self, node: GraphNode, span: Span, is_memory_only: bool) {
        self.barriers.push((node, Barrier { span, function: self.handle, is_memory_only }));
    }

    fn merge(&mut self, all: &mut Exits, more: Exits) {
        all.next = self.either(all.next.take(), more.next);
        all.breaks = self.either(all.breaks.take(), more.breaks);
        all.continues = self.either(all.continues.take(), more.continues);
        all.returns |= more.returns;
    }

    /// The variables where two paths meet.
    fn either(&mut self, first: Option<Variables>, second: Option<Variables>) -> Option<Variables> {
        match (first, second) {
            (Some(mut first), Some(second)) => {
                for (node, other) in first.iter_mut().zip(second).filter(|(a, b)| **a != *b) {
                    *node = self.graph.join([*node, other]);
                }
                Some(first)
            }
            (first, second) => first.or(second),
        }
    }

    fn value(&self, expression: Handle<Expression>) -> GraphNode {
        self.values[expression.index()]
    }

    fn space_of(&self, pointer: Handle<Expression>) -> Option<AddressSpace> {
        self.info[pointer].ty.inner_with(&self.context.module.types).pointer_space()
    }

    /// The position among the [`Variables`] of the one that a pointer leads into.
    fn variable(&self, pointer: Handle<Expression>) -> Option<usize> {
        self.space_of(pointer).filter(|space| *space == AddressSpace::Function)?;
        match *root_of(self.function, pointer) {
            Expression::FunctionArgument(position) => Some(position as usize),
            Expression::LocalVariable(local) => Some(self.function.arguments.len() + local.index()),
            _ => None,
        }
    }

    fn contents(&self, pointer: Handle<Expression>, variables: &Variables) -> GraphNode {
        match (self.variable(pointer), self.space_of(pointer)) {
            (Some(variable), _) => variables[variable],
            (_, Some(AddressSpace::Storage { access }))
                if !access.contains(StorageAccess::STORE) =>
            {
                GraphNode::UNIFORM
            }
            (_, None | Some(AddressSpace::Uniform | AddressSpace::Immediate)) => GraphNode::UNIFORM,
            _ => self.context.doubtful(),
        }
    }

    fn store(&mut self, pointer: Handle<Expression>, value: GraphNode, variables: &mut Variables) {
        let Some(variable) = self.variable(pointer) else { return };
        let is_whole = matches!(
            self.function.expressions[pointer],
            Expression::FunctionArgument(_) | Expression::LocalVariable(_)
        );
        variables[variable] = match self.context.strictness {
            _ if is_whole => self.graph.join([value, self.value(pointer)]),
            Strictness::Wgsl => self.graph.join([value, self.value(pointer), variables[variable]]),
            Strictness::Certain => GraphNode::UNIFORM,
        };
    }

    fn evaluate(&mut self, handle: Handle<Expression>, variables: &Variables) -> GraphNode {
        let expression = &self.function.expressions[handle];
        let own = match *expression {
            Expression::Compose { .. } if self.context.strictness == Strictness::Certain => {
                return GraphNode::UNIFORM;
            }
            Expression::Load { pointer } => self.contents(pointer, variables),
            Expression::ImageLoad { image, .. } => {
                match self.info[image].ty.inner_with(&self.context.module.types) {
                    TypeInner::Image { class: ImageClass::Storage { access, .. }, .. }
                        if access.contains(StorageAccess::STORE) =>
                    {
                        self.context.doubtful()
                    }
                    _ => GraphNode::UNIFORM,
                }
            }
            _ => GraphNode::UNIFORM,
        };
        let operands = operands(expression).into_iter().map(|operand| self.value(operand));
        let operands: Vec<_> = operands.chain([own]).collect();
        self.graph.join(operands)
    }
}

/// Whether a barrier that waits stands in the same run of barriers as the statement at a position.
fn is_beside_control_barrier(block: &Block, position: usize) -> bool {
    let is_other = |statement: &&Statement| {
        !matches!(statement, Statement::MemoryBarrier(_) | Statement::Emit(_))
    };
    let (before, after) = block.split_at(position);
    [before.iter().rfind(is_other), after.iter().find(is_other)]
        .into_iter()
        .any(|neighbour| matches!(neighbour, Some(Statement::ControlBarrier(_))))
}
