//! What ran, in which order, and what each stage read and wrote.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::rc::Rc;

use super::{NodeInfo, State, Text, Value};

/// One execution of one node.
pub struct Stage {
    pub node: Rc<NodeInfo>,
    /// Counts executions from 0 across the whole run.
    pub number: u32,
    /// The execution of the subflow node that this stage ran inside.
    pub mount: Option<Rc<Stage>>,
    pub is_decider: bool,
    pub is_fork: bool,
    /// For a subflow node: the first node of its chart, whose description says what kind of runner it is.
    pub mounted: Option<Rc<NodeInfo>>,
    /// For a subflow node: whether it works on its parent's state.
    pub is_inline: bool,
    /// For a subflow node: how many commits its own log has so far.
    pub inner_commits: Cell<u32>,
    pub(super) runtime_id: OnceCell<Text>,
}

impl Stage {
    /// `[subflow/…]node#number`, which joins events, commits and boundaries.
    pub fn runtime_id(&self) -> &Text {
        self.runtime_id.get_or_init(|| {
            let mut id = self.mount.as_ref().map_or(String::new(), |mount| [mount.path(), "/"].concat());
            id.push_str(&self.node.id);
            id.push('#');
            id.push_str(&self.number.to_string());
            id.into()
        })
    }

    /// The runtime id without its number.
    pub fn path(&self) -> &str {
        self.runtime_id().trim_end_matches(|char: char| char.is_ascii_digit()).strip_suffix('#').unwrap_or_default()
    }

    /// The ids of the enclosing subflows, outermost first.
    pub fn subflow_path(&self) -> Vec<Value> {
        let Some(mount) = &self.mount else { return Vec::new() };
        let mut path = mount.subflow_path();
        path.push(mount.node.id.to_name().into());
        path
    }
}

#[derive(Clone)]
pub struct Commit {
    pub stage: Rc<Stage>,
    pub reads: Rc<[Text]>,
    pub writes: Vec<Write>,
    pub error: Option<Text>,
}

#[derive(Clone)]
pub struct Write {
    pub key: Text,
    pub value: Value,
    pub previous: Value,
    pub(super) id: u64,
}

/// A write in the terms of a commit log.
pub enum Change {
    Set(Value),
    Append(Value),
    Delete,
}

impl Write {
    /// A list that only grew is an append of its new items, which keeps the log linear.
    pub fn change(&self) -> Change {
        match (&self.value, &self.previous) {
            (Value::Absent, _) => Change::Delete,
            (Value::Seq(list), Value::Seq(earlier)) if !earlier.is_empty() && list.extends(earlier) => {
                Change::Append(Value::array(list.iter_from(earlier.len())))
            }
            (value, _) => Change::Set(value.clone()),
        }
    }
}

/// The commits of a run and of all its subflows, in the order in which they were made.
#[derive(Default)]
pub struct Trace {
    /// The state of the outermost chart, as it is now.
    pub state: Rc<State>,
    /// How many could still ask for the commits. While there are none, commits are counted but not kept.
    pub readers: Cell<u32>,
    commits: RefCell<Vec<Commit>>,
    root_commits: Cell<u32>,
    stages_begun: Cell<u32>,
}

impl Trace {
    pub fn commits(&self) -> Ref<'_, Vec<Commit>> {
        self.commits.borrow()
    }

    /// How many commits were made outside any subflow.
    pub fn root_commits(&self) -> u32 {
        self.root_commits.get()
    }

    pub(super) fn next_stage_number(&self) -> u32 {
        self.stages_begun.replace(self.stages_begun.get() + 1)
    }

    pub(super) fn count(&self, stage: &Stage) {
        stage.mount.as_ref().map_or(&self.root_commits, |mount| &mount.inner_commits).update(|count| count + 1);
    }

    pub(super) fn append(&self, commit: Commit) {
        self.count(&commit.stage);
        if self.readers.get() > 0 {
            self.commits.borrow_mut().push(commit);
        }
    }
}
