//! Parallel: every branch runs at once, and a merge makes one answer of theirs.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::lifecycle::Composition;
use super::parts::{Child, ChildDefinition, Compute, Identity, call, expect_text};
use crate::adapters::model::{Message, Request};
use crate::adapters::{Env, Report, RunScope};
use crate::agent::{Built, ModelCaller, ModelDefinition, Runner};
use crate::context::{Piece, Prompt};
use crate::engine::{Action, Derived, Error, Flow, HostSlot, Key, Kind, Node, Pending, Result, Stage, Text, Value};
use crate::events::payloads::*;

const BRANCH_RESULTS: Key<Value> = Key::new("branchResults");

definitions! {
    ParallelDefinition { identity: Identity, branches: Vec<ChildDefinition>, merge: MergeDefinition, concurrency: Option<usize> }

    LlmMergeDefinition { model: ModelDefinition, prompt: Text }
}

choices! {
    MergeDefinition { Answers(HostSlot), Outcomes(HostSlot), Llm(LlmMergeDefinition) }
}

/// Each branch's id with its answer, in the order of the branches.
pub type Answers = Vec<(Text, Text)>;

pub enum Merge {
    Answers(Box<dyn Fn(RunScope, Answers) -> Pending<'static, Text>>),
    /// The only merge that goes ahead when a branch has failed.
    Outcomes(HostSlot),
    Llm(Box<ModelCaller>, Text),
}

pub struct Parallel {
    pub identity: Identity,
    /// With whether each is required.
    pub branches: Vec<(Child, bool)>,
    pub merge: Merge,
    pub concurrency: Option<usize>,
    /// Runs before the branches.
    pub prepare: Option<Compute<()>>,
}

struct Fork {
    composition: Rc<Composition>,
    branches: Vec<Identity>,
    merge: Merge,
    prepare: Option<Compute<()>>,
}

/// When a branch started, and how it ended.
type BranchProgress = (Option<f64>, Option<Result<Text>>);

#[derive(Default)]
struct Progress(RefCell<Vec<BranchProgress>>);

/// Nobody is asked to approve a branch whose sibling has doomed the merge.
#[derive(Default)]
struct Setbacks {
    has_paused: Cell<bool>,
    fatal: RefCell<Vec<(Text, Error)>>,
}

impl ParallelDefinition {
    pub fn build(self, built: &Built) -> Result<Runner> {
        let branches = self
            .branches
            .iter()
            .map(|branch| Ok((Child::new(branch, built)?, branch.required == Some(true))))
            .collect::<Result<_>>()?;
        Parallel {
            identity: self.identity,
            branches,
            merge: self.merge.build(),
            concurrency: self.concurrency,
            prepare: None,
        }
        .build()
    }
}

impl MergeDefinition {
    pub fn build(self) -> Merge {
        match self {
            Self::Answers(merge) => Merge::Answers(Box::new(move |scope, answers| {
                let by_id = Value::map(answers.into_iter().map(|(id, answer)| (id, answer.into())).collect());
                Box::pin(async move {
                    expect_text("The merge function", &call(&scope, "The merge function", merge, by_id).await?)
                })
            })),
            Self::Outcomes(merge) => Merge::Outcomes(merge),
            Self::Llm(LlmMergeDefinition { model, prompt }) => Merge::Llm(Box::new(ModelCaller::new(model)), prompt),
        }
    }
}

impl Parallel {
    pub fn build(self) -> Result<Runner> {
        let composition = Composition::new(CompositionKind::Parallel, self.identity, self.branches.len());
        let names = self
            .branches
            .iter()
            .map(|(child, _)| Identity { id: child.id.clone(), name: child.name.clone() })
            .collect();
        let fork = Rc::new(Fork {
            composition: composition.clone(),
            branches: names,
            merge: self.merge,
            prepare: self.prepare,
        });
        let branches = self
            .branches
            .into_iter()
            .enumerate()
            .map(|(at, (child, is_required))| branch(&fork, at, child, is_required))
            .collect();
        let split = Kind::Fork {
            action: Some(Action::awaited(&fork, seed)),
            branches,
            limit: self.concurrency.unwrap_or(usize::MAX),
        };
        let join = Node::stage("merge", "Merge", "Makes one answer of the branches'", Action::awaited(&fork, merge));
        let secrets = if let Merge::Llm(model, _) = &fork.merge { model.provider.secrets() } else { Vec::new() };
        Ok(Runner { secrets, ..composition.runner(vec![composition.first_node(split), join])? })
    }
}

impl Fork {
    fn complete(&self, env: &Env, stage: &Rc<Stage>, progress: &Progress, at: usize, outcome: Result<Text>) {
        let status = if outcome.is_ok() { "ok" } else { "err" };
        let mut progress = progress.0.borrow_mut();
        let (Some((started_ms, ended @ None)), Some(branch)) = (progress.get_mut(at), self.branches.get(at)) else {
            return;
        };
        *ended = Some(outcome);
        let duration_ms = started_ms.map_or(0.0, |started_ms| env.ms_since(started_ms));
        drop(progress);
        let (parent_id, branch_id) = (self.composition.identity.id.to_name(), branch.id.to_name());
        env.events.emit(stage, || CompositionBranchComplete { parent_id, branch_id, status, duration_ms });
    }

    fn failure(&self, failed: &[(Text, Error)]) -> Error {
        // A verdict reaches the caller as itself, however deep its agent is.
        if let Some((_, denial)) = failed.iter().find(|(_, error)| *error.code() == "ERR_MESSAGE_DENIED") {
            return denial.clone();
        }
        let reasons: Vec<Text> = failed.iter().map(|(id, error)| format!("\n- {id}: {error}").into()).collect();
        let (id, count) = (&self.composition.identity.id, failed.len());
        let failures = Value::array(
            failed
                .iter()
                .map(|(id, error)| object! { "branchId": id, "code": error.code(), "message": error.message() }),
        );
        let error = error!(
            "ERR_BRANCH_FAILED",
            "In the Parallel '{id}', {count} of {} branches failed:{}",
            self.branches.len(),
            reasons.concat()
        );
        error
            .with_fields(object! { "failures": failures })
            .caused_by(failed.iter().find_map(|(_, error)| error.cause()))
    }
}

fn branch(fork: &Rc<Fork>, at: usize, child: Child, is_required: bool) -> Node<Env> {
    let (fork, id, message) = (fork.clone(), child.id.clone(), child.message.clone());
    let message: Compute<Text> = Rc::new(move |scope| {
        scope
            .local::<Progress>()
            .0
            .borrow_mut()
            .get_mut(at)
            .into_iter()
            .for_each(|branch| branch.0 = Some(scope.env().now()));
        message(scope)
    });
    Child { message, ..child }.mount(move |scope, outcome| {
        let is_paused = outcome.as_ref().is_err_and(Error::is_pause);
        if !is_paused {
            fork.complete(scope.env(), scope.stage(), &scope.local(), at, outcome.clone());
        }
        // Being stopped is no failure of the branch's own.
        scope.cancel().check()?;
        let Err(error) = outcome else { return Ok(()) };
        let setbacks = scope.local::<Setbacks>();
        match &fork.merge {
            _ if error.is_stop() => return Err(error),
            _ if is_paused => setbacks.has_paused.set(true),
            _ if is_required => return Err(fork.failure(&[(id.clone(), error)])),
            Merge::Outcomes(_) => scope.give_up_on(&id, &error),
            _ => setbacks.fatal.borrow_mut().push((id.clone(), error.clone())),
        }
        let fatal = setbacks.fatal.borrow();
        match () {
            () if setbacks.has_paused.get() && !fatal.is_empty() => Err(fork.failure(&fatal)),
            () if is_paused => Err(error),
            () => Ok(()),
        }
    })
}

async fn seed(fork: Rc<Fork>, scope: RunScope) -> Result<Flow> {
    fork.composition.enter(&scope);
    if let Some(prepare) = &fork.prepare {
        prepare(scope.clone()).await?;
    }
    let (progress, stage, this) = (scope.local::<Progress>(), scope.stage().clone(), fork.clone());
    progress.0.replace(vec![(None, None); fork.branches.len()]);
    scope.emit(|| CompositionForkStart {
        parent_id: fork.composition.identity.id.to_name(),
        branches: fork
            .branches
            .iter()
            .map(|Identity { id, name }| BranchName { id: id.to_name(), name: name.to_name() })
            .collect(),
    });
    scope.on_failure(Box::new(move |env| {
        let never_started = error!("ERR_RUN_ABORTED", "The branch did not start.");
        (0..this.branches.len()).for_each(|at| this.complete(env, &stage, &progress, at, Err(never_started.clone())));
    }));
    Ok(Flow::Next)
}

async fn merge(fork: Rc<Fork>, scope: RunScope) -> Result<Flow> {
    let progress = scope.local::<Progress>().0.borrow().clone();
    let (mut answers, mut failed, mut outcomes) = (Answers::new(), Vec::new(), Vec::new());
    for (id, outcome) in
        fork.branches.iter().zip(progress).filter_map(|(branch, (_, outcome))| Some((branch.id.clone(), outcome?)))
    {
        outcomes.push((id.clone(), object! { "ok": outcome.is_ok(), "value": outcome.as_ref().ok(), "error": outcome.as_ref().err().map(Error::message) }));
        match outcome {
            Ok(answer) => answers.push((id, answer)),
            Err(error) => failed.push((id, error)),
        }
    }
    let (outcomes, merged_branch_count) = (Value::map(outcomes), answers.len());
    scope.write(BRANCH_RESULTS, outcomes.clone());
    let (strategy, answer) = match &fork.merge {
        Merge::Outcomes(merge) => (
            "outcomes-fn",
            expect_text("The merge function", &call(&scope, "The merge function", *merge, outcomes).await?)?,
        ),
        _ if !failed.is_empty() => return Err(fork.failure(&failed)),
        Merge::Answers(merge) => ("fn", merge(scope.clone(), answers).await?),
        Merge::Llm(model, prompt) => ("llm", ask_model(model, prompt, &answers, &scope).await?),
    };
    scope.emit(|| CompositionMergeEnd {
        parent_id: fork.composition.identity.id.to_name(),
        strategy,
        result_summary: Derived::Summary(answer.clone()).into(),
        merged_branch_count,
        total_branch_count: fork.branches.len(),
    });
    Ok(fork.composition.exit(&scope, "ok", answer))
}

async fn ask_model(model: &ModelCaller, instructions: &str, answers: &Answers, scope: &RunScope) -> Result<Text> {
    let mut text = format!("{instructions}\n");
    for (id, answer) in answers {
        text.push_str(&format!("\n{}", tagged(id, answer)));
    }
    let message = Rc::new(Message::new(Role::User, text.into(), Some(scope.stage())));
    let prompt = Prompt { messages: vec![Piece::message(message, 0)].into(), ..Prompt::default() };
    let request = Request { model: model.model.clone(), ..prompt.to_context() };
    let mut called = model.call(scope, 1, &mut (prompt, request), false).await?;
    called.report(scope);
    Ok(called.reply.content)
}

/// One model's text for another to read. It cannot close its own tag, or open another's.
pub fn tagged(tag: &str, text: &str) -> String {
    let [tag, text] = [tag, text].map(|text| text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"));
    format!("<{tag}>{text}</{tag}>")
}
