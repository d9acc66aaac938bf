//! An object of the user's that has a `run` method, as one step of a composition.

use std::rc::Rc;

use super::parts::{expect_text, message_of};
use crate::adapters::{HostOp, RunScope};
use crate::agent::Runner;
use crate::engine::{Action, Chart, Effect, Flow, HostSlot, Kind, Node, Result, Text};

definitions! {
    ForeignDefinition { id: Text, slot: HostSlot }
}

impl ForeignDefinition {
    pub fn build(self) -> Runner {
        let id = self.id.clone();
        let run = Node::new(
            "run".into(),
            id.clone(),
            Some("Runner: an object with a run method".into()),
            Kind::Stage(Action::awaited(&Rc::new(self), run_foreign)),
        );
        Runner::new("Runner", id, Rc::new(Chart { nodes: vec![run] }))
    }
}

async fn run_foreign(foreign: Rc<ForeignDefinition>, scope: RunScope) -> Result<Flow> {
    let (role, message) = (format!("The runner '{}'", foreign.id), message_of(&scope));
    let effect = Effect::new("runner", 0, 0, object! { "name": foreign.id.to_name(), "args": &message });
    let perform = async {
        let answer = scope.env().host.call(HostOp::RunForeign, &[foreign.slot.into(), (&message).into()]).await;
        expect_text(&role, &answer.map_err(|thrown| thrown.blame(&role))?.value()?)
    };
    Ok(Flow::Finish(scope.effect(Effect { is_once_only: true, ..effect }, perform).await?.into()))
}
