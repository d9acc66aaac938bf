//! A chart in the shape that viewers draw.

use crate::engine::{Chart, Kind, Name, Node, Text, Value};

/// Longer chains of nested objects overflow the stack in `structuredClone`.
pub(super) const LONGEST_CHAIN: usize = 500;

records! {
    /// A node of the chart as it was built. Ids are local to their subflow.
    #[derive(Default)]
    StructureNode {
        id: Name,
        name: Name,
        kind as "type": &'static str => "'stage' | 'decider' | 'selector' | 'fork' | 'loop'",
        /// On a runner's first node it starts with the kind of runner and a colon.
        description: Option<Name>,
        has_decider: Option<bool>,
        has_selector: Option<bool>,
        branch_ids: Option<Vec<Name>>,
        children: Option<Value> => optional "ReadonlyArray<StructureNode>",
        is_subflow_root: Option<bool>,
        subflow_id: Option<Name>,
        subflow_name: Option<Name>,
        subflow_structure: Option<Value> => optional "StructureNode",
        loop_target: Option<Name>,
        is_loop_reference: Option<bool>,
        /// Under a fork, this is the join.
        next: Option<Value> => optional "StructureNode",
    }
}

pub fn structure<E>(chart: &Chart<E>) -> Value {
    chart.nodes.iter().rev().fold(None, |next, node| Some(describe(node, chart, next))).into()
}

fn describe<E>(node: &Node<E>, chart: &Chart<E>, next: Option<Value>) -> Value {
    let (id, name) = (node.info.id.to_name(), node.info.name.to_name());
    let description = node.info.description.clone().map(Name);
    let mut shown = StructureNode { id, name, kind: "stage", description, next, ..StructureNode::default() };
    match &node.kind {
        Kind::Stage(_) => {}
        Kind::Decider(..) | Kind::Fork { .. } | Kind::Caller(..) => {
            let branches = node.branches();
            (shown.kind, shown.has_decider, shown.has_selector) = match node.kind {
                Kind::Decider(..) => ("decider", Some(true), None),
                Kind::Caller(..) => ("selector", None, Some(true)),
                _ => ("fork", None, None),
            };
            shown.branch_ids = Some(branches.iter().map(|branch| branch.info.id.to_name()).collect());
            shown.children = Some(Value::array(branches.iter().map(|branch| describe(branch, chart, None))));
        }
        Kind::Subflow(mounted, _) => {
            shown.is_subflow_root = Some(true);
            shown.subflow_id = Some(shown.id.clone());
            shown.subflow_name = Some(shown.name.clone());
            shown.subflow_structure = Some(structure(mounted));
        }
    }
    if let Some(target) = &node.back_edge {
        shown.loop_target = Some(target.to_name());
        shown.next = shown.next.or_else(|| Some(loop_reference(target, chart)));
    }
    shown.into()
}

fn loop_reference<E>(target: &Text, chart: &Chart<E>) -> Value {
    let name = chart.nodes.iter().find(|node| node.info.id == *target).map_or(target, |node| &node.info.name);
    let (id, name) = (target.to_name(), name.to_name());
    StructureNode { id, name, kind: "loop", is_loop_reference: Some(true), ..StructureNode::default() }.into()
}
