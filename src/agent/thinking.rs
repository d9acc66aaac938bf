//! Turning a reply's raw reasoning into the thinking blocks that are kept with its message.

use super::ThinkingDefinition;
use super::model_call::Called;
use crate::adapters::model::thinking_blocks;
use crate::adapters::{HostOp, Report, RunScope};
use crate::engine::{Effect, HostSlot, Result, Text, Value, utf16_len};
use crate::events::payloads::{AgentThinkingParseFailed, StreamThinkingEnd};

pub async fn normalize(how: ThinkingDefinition, provider: &Text, scope: &RunScope, called: &Called) -> Result<Value> {
    let Called { ref reply, iteration, is_withheld, .. } = *called;
    let blocks = match how {
        ThinkingDefinition::Off => Vec::new(),
        ThinkingDefinition::BuiltIn => thinking_blocks(&reply.raw_thinking),
        ThinkingDefinition::Handler(handler) => {
            let effect = Effect::new("thinking", iteration, 0, Value::Absent);
            let handled = scope.effect(effect, handle(handler, scope, &reply.raw_thinking)).await?;
            if let Some(error) = handled.get("error").as_text() {
                scope.emit(|| AgentThinkingParseFailed {
                    provider_name: provider.to_name(),
                    subflow_id: "call-llm".into(),
                    error: error.clone(),
                    error_name: handled.get("errorName").text().to_name(),
                    iteration,
                });
            }
            thinking_blocks(handled.get("blocks"))
        }
    };
    if blocks.is_empty() {
        return Ok(Value::Absent);
    }
    let blocks = Value::from(blocks);
    scope.emit(|| StreamThinkingEnd {
        iteration,
        block_count: blocks.items().len(),
        total_chars: blocks.items().iter().map(|block| utf16_len(&block.get("content").text())).sum(),
        blocks: (!is_withheld).then(|| blocks.clone()),
        tokens: reply.usage.thinking,
    });
    Ok(blocks)
}

/// A handler that throws costs the reasoning, not the run.
async fn handle(handler: HostSlot, scope: &RunScope, raw: &Value) -> Result<Value> {
    Ok(match scope.env().host.call(HostOp::Call, &[handler.into(), raw.clone()]).await {
        Ok(answer) => object! { "blocks": answer.value()? },
        Err(thrown) => object! { "error": thrown.message, "errorName": thrown.name },
    })
}
