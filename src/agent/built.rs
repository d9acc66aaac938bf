//! The runners of one tree that are built so far, for their parents to mount.

use std::rc::Rc;

use super::Runner;
use crate::adapters::Env;
use crate::engine::{Chart, IS_FULL_BUILD, Kind, Node, Result, Value};

/// Each level of runners within runners takes stack space while it runs.
const MAX_NESTING: usize = 64;
/// A recording nests each stage inside the one before it, and JavaScript cannot copy objects much deeper.
const MAX_CHAIN: usize = 1000;

#[derive(Default)]
pub struct Built {
    runners: Vec<Rc<Runner>>,
    /// The nesting and the longest chain of each runner's chart, by address.
    measures: rustc_hash::FxHashMap<usize, (usize, usize)>,
    /// The `tree` of each runner, by the address of its chart.
    trees: rustc_hash::FxHashMap<usize, u64>,
}

impl Built {
    pub fn get(&self, place: usize) -> Result<Rc<Runner>> {
        self.runners
            .get(place)
            .cloned()
            .ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "A runner cannot contain itself."))
    }

    /// Refuses a runner that is nested too deeply.
    pub fn add(&mut self, mut runner: Runner) -> Result<Rc<Runner>> {
        let (nesting, chain) = self.measure(&runner.chart);
        let (kind, id) = (runner.kind, &runner.id);
        if nesting >= MAX_NESTING {
            return Err(error!("ERR_LIMIT", "The {kind} '{id}' nests runners more than {MAX_NESTING} deep."));
        }
        if chain > MAX_CHAIN {
            return Err(error!(
                "ERR_LIMIT",
                "The {kind} '{id}' has more than {MAX_CHAIN} stages in a row. Use a Loop, or group them in shorter Sequences."
            ));
        }
        // The outermost runner is the last, so it comes to know the keys of all.
        let earlier = self.runners.last().map(|last| last.secrets.clone()).unwrap_or_default();
        runner.secrets.retain(|secret| !earlier.contains(secret));
        runner.secrets.extend(earlier);
        if IS_FULL_BUILD {
            let inner = self.inner_trees(&runner.chart.nodes);
            runner.tree = Value::from(vec![kind.into(), runner.id.clone().into(), inner]).fingerprint();
        }
        let runner = Rc::new(runner);
        self.trees.insert(Rc::as_ptr(&runner.chart).addr(), runner.tree);
        self.measures.insert(Rc::as_ptr(&runner.chart).addr(), (nesting, chain));
        self.runners.push(runner.clone());
        Ok(runner)
    }

    /// The id of each mount of a runner among `nodes`, with that runner's tree.
    fn inner_trees(&self, nodes: &[Node<Env>]) -> Value {
        let of_node = |node: &Node<Env>| match &node.kind {
            Kind::Subflow(chart, _) => match self.trees.get(&Rc::as_ptr(chart).addr()) {
                Some(tree) => vec![format!("{}:{tree:x}", node.info.id).into()],
                None => Vec::new(),
            },
            _ => self.inner_trees(node.branches()).items().to_vec(),
        };
        Value::array(nodes.iter().flat_map(of_node))
    }

    fn measure(&self, chart: &Chart<Env>) -> (usize, usize) {
        let measured = chart.nodes.iter().map(|node| self.measure_node(node)).zip(1..);
        measured.fold((0, 0), |most, ((nesting, chain), place)| (most.0.max(nesting), most.1.max(place + chain)))
    }

    fn measure_node(&self, node: &Node<Env>) -> (usize, usize) {
        if let Kind::Subflow(chart, _) = &node.kind {
            let known = self.measures.get(&Rc::as_ptr(chart).addr());
            return known.map_or_else(|| self.measure(chart), |(nesting, chain)| (nesting + 1, *chain));
        }
        let measured = node.branches().iter().map(|branch| self.measure_node(branch));
        measured.fold((0, 0), |most, (nesting, chain)| (most.0.max(nesting), most.1.max(chain + 2)))
    }
}
