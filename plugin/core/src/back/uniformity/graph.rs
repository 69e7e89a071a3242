//! What the values and the control flow of one function depend on.

/// A value, the contents of a variable at some point, or the control flow at some point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct GraphNode(usize);

/// Something outside a function that may differ between invocations.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// A value that differs whoever calls the function, as a read of shared memory does.
    Invocation,
    /// The control flow at the call.
    Caller,
    /// The value of the parameter at this position.
    Parameter(usize),
    /// What the parameter at this position points to when the function starts.
    Contents(usize),
}

pub(super) struct Graph {
    /// For each node, those that depend on it.
    dependents: Vec<Vec<GraphNode>>,
    /// These are the first nodes after [`GraphNode::UNIFORM`], in this order.
    sources: Vec<Source>,
}

impl GraphNode {
    /// The node that depends on nothing, as a constant does.
    pub const UNIFORM: Self = Self(0);

    pub fn of(source: Source) -> Self {
        Self(match source {
            Source::Invocation => 1,
            Source::Caller => 2,
            Source::Parameter(position) => 3 + 2 * position,
            Source::Contents(position) => 4 + 2 * position,
        })
    }
}

impl Graph {
    pub fn new(parameter_count: usize) -> Self {
        let parameters = (0..parameter_count)
            .flat_map(|position| [Source::Parameter(position), Source::Contents(position)]);
        let sources: Vec<_> =
            [Source::Invocation, Source::Caller].into_iter().chain(parameters).collect();
        Self { dependents: vec![Vec::new(); 1 + sources.len()], sources }
    }

    /// A node that can be given more to depend on later, as the start of a loop is.
    pub fn open(&mut self, first: GraphNode) -> GraphNode {
        let node = GraphNode(self.dependents.len());
        self.dependents.push(Vec::new());
        self.link(node, first);
        node
    }

    pub fn link(&mut self, node: GraphNode, depends_on: GraphNode) {
        self.dependents[depends_on.0].push(node);
    }

    /// A node that depends on all of these.
    pub fn join(&mut self, nodes: impl IntoIterator<Item = GraphNode>) -> GraphNode {
        let mut nodes: Vec<_> =
            nodes.into_iter().filter(|node| *node != GraphNode::UNIFORM).collect();
        nodes.sort_unstable();
        nodes.dedup();
        match nodes[..] {
            [] => GraphNode::UNIFORM,
            [only] => only,
            [first, ref rest @ ..] => {
                let joined = self.open(first);
                for node in rest {
                    self.link(joined, *node);
                }
                joined
            }
        }
    }

    /// For each of some nodes, the sources that it depends on.
    pub fn sources_of(&self, nodes: &[GraphNode]) -> Vec<Vec<Source>> {
        let mut found = vec![Vec::new(); nodes.len()];
        for &source in &self.sources {
            let mut is_reached = vec![false; self.dependents.len()];
            let mut open = vec![GraphNode::of(source)];
            while let Some(GraphNode(index)) = open.pop() {
                if !std::mem::replace(&mut is_reached[index], true) {
                    open.extend(&self.dependents[index]);
                }
            }
            for (node, sources) in nodes.iter().zip(&mut found) {
                sources.extend(is_reached[node.0].then_some(source));
            }
        }
        found
    }
}
