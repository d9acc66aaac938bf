//! The models that a runner can call.

mod hosted;
mod mock;
mod openai;

use std::rc::Rc;

pub use hosted::HostedDefinition;
pub use mock::MockDefinition;
pub use openai::OpenAiDefinition;

use super::model::Model;

choices! {
    ProviderDefinition {
        Hosted(HostedDefinition),
        Mock(MockDefinition),
        Openai(OpenAiDefinition),
    }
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
