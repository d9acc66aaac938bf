//! The two runners that call a model: Agent and LLMCall. Each only builds a chart.

mod answer;
mod built;
mod conversation;
mod cost;
mod definition;
mod extras;
mod keys;
mod llm_call;
mod middleware;
mod model_call;
mod pause;
mod permissions;
mod react;
mod remembering;
mod route;
mod run;
mod runner;
mod thinking;
mod tokens;
mod tools;
mod turn;
mod typed_output;
mod window;

pub use built::Built;
pub use definition::{
    AgentDefinition, ArgumentValidation, LlmCallDefinition, ModelDefinition, RunContext, ThinkingDefinition,
};
pub use extras::ExtrasDefinition;
pub use llm_call::llm_call;
pub use model_call::ModelCaller;
pub use pause::PauseKind;
pub use run::{Run, RunState};
pub use runner::Runner;
pub use tools::Output as ToolOutput;
pub use typed_output::json_in;
