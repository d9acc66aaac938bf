//! Swarm: a routing function hands the work from one agent to the next.

use std::rc::Rc;

use super::lifecycle::Composition;
use super::parts::{CURRENT, Child, ChildDefinition, Identity, call};
use crate::adapters::{Report, RunScope};
use crate::agent::{Built, Runner};
use crate::context::keys::ITERATION;
use crate::engine::{Action, Flow, HostSlot, Key, Kind, Node, Result, Text};
use crate::events::payloads::{AgentHandoff, CompositionKind, CompositionRouteDecided};

const ACTIVE_AGENT: Key<Text> = Key::new("activeAgent");

definitions! {
    SwarmDefinition { identity: Identity, agents: Vec<ChildDefinition>, route: HostSlot, max_handoffs: u32 }
}

impl SwarmDefinition {
    pub fn build(self, built: &Built) -> Result<Runner> {
        let composition = Composition::new(CompositionKind::Loop, self.identity.clone(), self.agents.len());
        let mount = |agent| Ok(Child::new(agent, built)?.mount_into(|| CURRENT).then_back_to("route".into()));
        let agents = self.agents.iter().map(mount).collect::<Result<_>>()?;
        let route = Node::fixed(
            "route",
            "Route",
            "Picks the next agent, or none",
            Kind::Decider(Action::awaited(&Rc::new(self), route), agents),
        );
        composition.runner(vec![composition.seed(), route, composition.finalize()])
    }
}

async fn route(swarm: Rc<SwarmDefinition>, scope: RunScope) -> Result<Flow> {
    let hops = scope.read(ITERATION);
    if hops >= swarm.max_handoffs {
        return Ok(Flow::Next);
    }
    let chosen = call(&scope, "route", swarm.route, object! { "message": scope.read(CURRENT) }).await?.text();
    let Some(at) = swarm.agents.iter().position(|agent| agent.id == chosen) else { return Ok(Flow::Next) };
    let conditional_id = swarm.identity.id.to_name();
    scope.emit(|| CompositionRouteDecided {
        conditional_id,
        chosen: chosen.to_name(),
        rationale: None,
        evidence: None,
    });
    if let Some(from) = scope.read(ACTIVE_AGENT).non_empty() {
        scope.emit(|| AgentHandoff {
            from_agent_id: from.to_name(),
            to_agent_id: chosen.to_name(),
            reason: None,
            via_protocol: Some("native"),
        });
    }
    scope.write(ACTIVE_AGENT, chosen);
    scope.write(ITERATION, hops + 1);
    Ok(Flow::Branch(at))
}
