//! Conditional: the first branch whose predicate holds gets the message.

use std::rc::Rc;

use super::lifecycle::Composition;
use super::parts::{CURRENT, Child, ChildDefinition, Identity, call};
use crate::adapters::{Report, RunScope};
use crate::agent::{Built, Runner};
use crate::engine::{Action, Flow, Kind, Node, Result};
use crate::events::payloads::{CompositionKind, CompositionRouteDecided};

definitions! {
    /// A branch's function is its predicate. The last has none.
    ConditionalDefinition { identity: Identity, branches: Vec<ChildDefinition> }
}

impl ConditionalDefinition {
    pub fn build(self, built: &Built) -> Result<Runner> {
        let composition = Composition::new(CompositionKind::Conditional, self.identity.clone(), self.branches.len());
        let branches = self
            .branches
            .iter()
            .map(|branch| Ok(Child::new(branch, built)?.mount_into(|| CURRENT)))
            .collect::<Result<_>>()?;
        let route = Node::fixed(
            "route",
            "Route",
            "Picks a branch",
            Kind::Decider(Action::awaited(&Rc::new(self), route), branches),
        );
        composition.runner(vec![composition.seed(), route, composition.finalize()])
    }
}

async fn route(conditional: Rc<ConditionalDefinition>, scope: RunScope) -> Result<Flow> {
    let input = object! { "message": scope.read(CURRENT) };
    for (at, branch) in conditional.branches.iter().enumerate() {
        let rationale = match branch.function {
            Some(predicate) if call(&scope, "A predicate", predicate, input.clone()).await?.is_true() => {
                "its predicate holds"
            }
            Some(_) => continue,
            None => "no predicate holds",
        };
        let (conditional_id, chosen) = (conditional.identity.id.to_name(), branch.id.to_name());
        scope.emit(|| CompositionRouteDecided {
            conditional_id,
            chosen,
            rationale: Some(rationale.into()),
            evidence: None,
        });
        return Ok(Flow::Branch(at));
    }
    Ok(Flow::Next)
}
