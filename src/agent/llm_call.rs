//! LLMCall: one message, one model call, no tools.

use std::rc::Rc;

use super::keys::{FINAL_CONTENT, LATEST_CONTENT};
use super::turn::open_conversation;
use super::{LlmCallDefinition, ModelCaller, Runner};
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
    let plan = Plan::new(context, false)?;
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
    Ok(Runner { kind: "LLMCall", id, chart, configuration: Value::Absent, secrets })
}

fn ask_or_answer(_: &ModelCaller, scope: &RunScope) -> Result<Flow> {
    Ok(scope.read(ANSWER).if_some().map_or(Flow::Next, Flow::Finish))
}

fn seed(_: &ModelCaller, scope: &RunScope) -> Result<Flow> {
    open_conversation(scope);
    Ok(Flow::Next)
}

async fn call(model: Rc<ModelCaller>, scope: RunScope) -> Result<Flow> {
    model.call_with_slots(&scope, 1, false).await.map(|()| Flow::Next)
}

fn finish(_: &ModelCaller, scope: &RunScope) -> Result<Flow> {
    let answer = scope.read(LATEST_CONTENT);
    scope.write(FINAL_CONTENT, answer.clone());
    Ok(Flow::Finish(answer.into()))
}
