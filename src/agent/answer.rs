//! Reviewing a reply before anyone hears it: output middleware, and then the output schema.

use super::keys::OUTPUT_ISSUE;
use super::middleware::review_message;
use super::model_call::Called;
use super::react::Agent;
use super::route;
use crate::adapters::model::as_sent;
use crate::adapters::{Report, RunScope};
use crate::context::keys::HISTORY;
use crate::engine::{Result, Value};
use crate::events::payloads::{MiddlewareMoment, Route, StreamToken};

/// Marks an agent with output middleware. The runners that it calls as tools stream no tokens either.
pub struct HoldsTokens;

/// Only a reply that ends the turn is judged. The text of any other stays withheld.
pub async fn review(agent: &Agent, scope: &RunScope, called: &mut Called) -> Result<()> {
    let (reply, iteration) = (&mut called.reply, called.iteration);
    if let Some(output) = agent.extras.output() {
        output.unwrap(reply);
    }
    if route::after_reply(agent, scope, reply.tool_calls.len()).route != Route::Final {
        return Ok(());
    }
    let (original, mut changed_by) = (reply.content.clone(), None);
    if let Some(hooks) = agent.extras.hooks(MiddlewareMoment::Output) {
        let (at, history) = ((MiddlewareMoment::Output, iteration), as_sent(&scope.read(HISTORY)));
        if let Some((content, by)) = review_message(scope, at, hooks, &original, history).await? {
            // The reasoning may hold what was taken out of the answer.
            if content != original {
                reply.raw_thinking = Value::Absent;
            }
            (reply.content, changed_by) = (content, Some(by));
        }
        called.is_withheld = false;
        if !reply.content.is_empty() && scope.held_outside::<HoldsTokens>().is_none() {
            scope.emit(|| StreamToken { iteration, token_index: 0, content: (&reply.content).into() });
        }
    }
    let Some(output) = agent.extras.output() else { return Ok(()) };
    let mut issue = output.issue_of(scope, 0, &reply.content).await?;
    if let Some(by) = changed_by.filter(|_| issue.is_some())
        && output.issue_of(scope, 1, &original).await?.is_absent()
    {
        issue = issue.with("brokenBy", by.to_name().into());
    }
    scope.write(OUTPUT_ISSUE, issue);
    Ok(())
}
