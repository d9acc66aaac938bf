//! The models that a runner can call.

mod hosted;
mod mock;
mod openai;

use std::rc::Rc;

pub use hosted::HostedDefinition;
pub use mock::MockDefinition;
pub use openai::OpenAiDefinition;

use super::model::Model;
#[cfg(not(feature = "agents-only"))]
use super::resilience::ResilientDefinition;

choices! {
    ProviderDefinition {
        Hosted(HostedDefinition),
        Mock(MockDefinition),
        Openai(OpenAiDefinition),
        #[cfg(not(feature = "agents-only"))]
        Resilient(ResilientDefinition),
    }
}

impl ProviderDefinition {
    pub fn build(self) -> Rc<dyn Model> {
        match self {
            Self::Hosted(definition) => Rc::new(definition),
            Self::Mock(definition) => Rc::new(definition),
            Self::Openai(definition) => Rc::new(openai::OpenAiChat::new(definition)),
            #[cfg(not(feature = "agents-only"))]
            Self::Resilient(definition) => definition.build(),
        }
    }
}
