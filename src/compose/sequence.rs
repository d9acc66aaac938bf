//! Sequence: each step's answer is the next step's message.

use super::lifecycle::Composition;
use super::parts::{CURRENT, Child, ChildDefinition, Identity, call, compute, expect_text};
use crate::adapters::{Env, RunScope};
use crate::agent::{Built, Runner};
use crate::engine::{Node, Result};
use crate::events::payloads::CompositionKind;

definitions! {
    /// A step's function turns the previous answer into its input.
    SequenceDefinition { identity: Identity, steps: Vec<ChildDefinition> }
}

impl SequenceDefinition {
    pub fn build(self, built: &Built) -> Result<Runner> {
        let mut steps = Vec::new();
        for definition in &self.steps {
            let mut step = Child { id: ["step-", &definition.id].concat().into(), ..Child::new(definition, built)? };
            if let Some(pipe) = definition.function {
                step.message = compute(move |scope: RunScope| async move {
                    let input = call(&scope, "pipeVia", pipe, scope.read(CURRENT).into()).await?;
                    expect_text("pipeVia's `message`", if input.is_object() { input.get("message") } else { &input })
                });
            }
            steps.push(step.mount_into(|| CURRENT));
        }
        sequence(self.identity, steps)
    }
}

pub fn sequence(identity: Identity, mut steps: Vec<Node<Env>>) -> Result<Runner> {
    let composition = Composition::new(CompositionKind::Sequence, identity, steps.len());
    steps.insert(0, composition.seed());
    steps.push(composition.finalize());
    composition.runner(steps)
}
