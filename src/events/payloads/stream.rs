//! Model calls and tool calls as they happen.

use crate::engine::{Name, Text, Value};

records! {
    /// Token counts of one model call.
    #[derive(Clone, Copy, Default, Debug, PartialEq)]
    Usage { input: f64, output: f64, cache_read: Option<f64>, cache_write: Option<f64>, thinking: Option<f64> }

    /// A request is about to go to the provider.
    StreamLlmStart {
        iteration: u32,
        provider: Name,
        model: Name,
        system_prompt_chars: usize,
        messages_count: usize,
        tools_count: usize,
        tools: Option<Value> => optional "ReadonlyArray<{ name: string, description?: string }>",
        temperature: Option<f64>,
        /// Only with the option `recordSystemPrompt`.
        system_prompt_text: Option<Text>,
    }

    /// The provider's reply is complete.
    StreamLlmEnd {
        iteration: u32,
        content: Text,
        tool_call_count: usize,
        usage: Usage,
        /// `error` if the call failed inside another runner, whose run may go on.
        stop_reason: Name,
        duration_ms: f64,
    }

    /// A piece of the reply's text arrived.
    StreamToken { iteration: u32, token_index: u32, content: Value => "string" }

    /// A piece of the model's reasoning arrived.
    StreamThinkingDelta { iteration: u32, token_index: u32, content: Value => "string" }

    /// The reply held reasoning.
    StreamThinkingEnd {
        iteration: u32,
        block_count: usize,
        total_chars: usize,
        blocks: Option<Value> => optional "ReadonlyArray<ThinkingBlock>",
        tokens: Option<f64>,
    }

    /// The model asked for a tool. This comes before any check, so the tool may not run.
    StreamToolStart {
        tool_name: Name,
        tool_call_id: Name,
        args: Value => "Readonly<Record<string, unknown>>",
        /// The size of the batch, if it is more than one.
        parallel_count: Option<usize>,
    }

    /// A tool called `ctx.progress`.
    StreamToolProgress { tool_call_id: Name, tool_name: Name, iteration: u32, payload: Value }

    /// A tool call has its result.
    StreamToolEnd {
        tool_call_id: Name,
        result: Value,
        duration_ms: f64,
        error: Option<bool>,
        status: Option<&'static str>,
    }
}
