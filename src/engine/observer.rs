//! Watching a traversal as it happens.

use std::rc::Rc;

use super::{Commit, NodeInfo, Result, Stage, Text, Value};

#[derive(Clone)]
pub enum Notice {
    RunStart {
        input: Value,
    },
    RunEnd {
        outcome: Result<Value>,
    },
    StageStart(Rc<Stage>),
    Read {
        stage: Rc<Stage>,
        key: Text,
        value: Value,
    },
    /// A stage ended, well or not.
    Commit(Commit),
    /// `input` is absent for a subflow that runs inline.
    SubflowEntry {
        mount: Rc<Stage>,
        input: Value,
    },
    SubflowExit {
        mount: Rc<Stage>,
        output: Value,
    },
    Decision {
        stage: Rc<Stage>,
        chosen: Rc<NodeInfo>,
    },
    Fork {
        stage: Rc<Stage>,
        branches: Vec<Rc<NodeInfo>>,
    },
    /// A back edge was taken for the `pass`-th time.
    Loop {
        stage: Rc<Stage>,
        target: Rc<NodeInfo>,
        pass: usize,
    },
    /// A stage ended its chart.
    Finish(Rc<Stage>),
}

pub trait Observer {
    fn notice(&self, notice: &Notice);

    fn wants_reads(&self) -> bool {
        false
    }
}
