//! The two runners that call a model: Agent and LLMCall. Each only builds a chart.

mod built;
mod definition;
mod keys;
mod llm_call;
mod model_call;
mod react;
mod runner;
mod thinking;
mod tools;
mod turn;

pub use built::Built;
pub use definition::{
    AgentDefinition, ArgumentValidation, LlmCallDefinition, ModelDefinition, RunContext, ThinkingDefinition,
};
pub use llm_call::llm_call;
pub use model_call::ModelCaller;
pub use runner::{Run, Runner};
