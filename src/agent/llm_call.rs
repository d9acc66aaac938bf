//! LLMCall: one message, one model call, no tools.

use std::rc::Rc;

use super::keys::{FINAL_CONTENT, LATEST_CONTENT};
use super::{LlmCallDefinition, ModelCaller, Runner, conversation};
use crate::adapters::RunScope;
use crate::context::{ContextDefinition, Plan};
use crate::engine::{Action, Chart, Flow, Isolation, Key, Kind, Node, Result, Text, Value};

const ANSWER: Key<Value> = Key::new("answer");

impl LlmCallDefinition {
    pub fn build(self) -> Result<Runner> {
        llm_call(self.id, Rc::new(ModelCaller::new(self.model)), self.context)
    }
}

pub fn llm_call(id: Text, model: Rc<ModelCaller>, context: ContextDefinition) -> Result<Runner> {
    let plan = Plan::new(context, &[], false, false)?;
    let mut nodes = vec![Node::stage("seed", "Initialize", "Takes the message", Action::immediate(&model, seed))];
    nodes.extend(plan.slot_nodes_without_tools());
    nodes.push(Node::stage("call-llm", "CallLLM", "Calls the model", Action::awaited(&model, call)));
    nodes.push(Node::stage("extract-final", "Final", "Gives the answer", Action::immediate(&model, finish)));

    let isolation = Isolation {
        input: Action::immediate(&model, |_, scope| Ok(Flow::Finish(scope.input().clone()))),
        output: Rc::new(|scope, answer| {
            scope.write(ANSWER, answer?);
            Ok(Flow::Next)
        }),
    };
    let nodes = vec![
        Node::stage("client", "Client", "LLMCall: one model call", Action::immediate(&model, ask_or_answer)),
        Node::fixed("sf-llm-call", "LLM", "", Kind::Subflow(Rc::new(Chart { nodes }), Some(isolation)))
            .then_back_to("client".into()),
    ];
    let (chart, secrets) = (Rc::new(Chart { nodes }), model.provider.secrets());
    Ok(Runner { secrets, ..Runner::new("LLMCall", id, chart) })
}

fn ask_or_answer(_: &ModelCaller, scope: &RunScope) -> Result<Flow> {
    Ok(scope.read(ANSWER).if_some().map_or(Flow::Next, Flow::Finish))
}

fn seed(model: &ModelCaller, scope: &RunScope) -> Result<Flow> {
    model.begin_run(scope)?;
    conversation::open(scope, Default::default(), scope.input().get("message").text());
    Ok(Flow::Next)
}

async fn call(model: Rc<ModelCaller>, scope: RunScope) -> Result<Flow> {
    let called = model.call(&scope, 1, &mut model.read_slots(&scope), false).await?;
    model.conclude(&scope, called).await.map(|()| Flow::Next)
}

fn finish(_: &ModelCaller, scope: &RunScope) -> Result<Flow> {
    let answer = scope.read(LATEST_CONTENT);
    scope.write(FINAL_CONTENT, answer.clone());
    Ok(Flow::Finish(answer.into()))
}
