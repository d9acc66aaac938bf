//! The models that a runner can call.

mod hosted;
mod mock;
mod openai;

use std::rc::Rc;

use serde::Deserialize;

pub use hosted::HostedDefinition;
pub use mock::MockDefinition;
pub use openai::OpenAiDefinition;

use super::model::Model;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub enum ProviderDefinition {
    Hosted(HostedDefinition),
    Mock(MockDefinition),
    Openai(OpenAiDefinition),
}

impl ProviderDefinition {
    pub fn build(self) -> Rc<dyn Model> {
        match self {
            Self::Hosted(definition) => Rc::new(definition),
            Self::Mock(definition) => Rc::new(definition),
            Self::Openai(definition) => Rc::new(openai::OpenAiChat::new(definition)),
        }
    }
}
