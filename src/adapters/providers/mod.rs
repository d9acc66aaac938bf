//! The models that a runner can call.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod hosted;
mod mock;
mod ollama;
mod remote;
mod responses;

use std::rc::Rc;

pub use hosted::HostedDefinition;
pub use mock::MockDefinition;
pub use remote::RemoteDefinition;

use super::model::Model;
#[cfg(not(feature = "agents-only"))]
use super::resilience::ResilientDefinition;

choices! {
    ProviderDefinition {
        Hosted(HostedDefinition),
        Mock(MockDefinition),
        Remote(RemoteDefinition),
        #[cfg(not(feature = "agents-only"))]
        Resilient(ResilientDefinition),
    }
}

impl ProviderDefinition {
    pub fn build(self) -> Rc<dyn Model> {
        match self {
            Self::Hosted(definition) => Rc::new(definition),
            Self::Mock(definition) => Rc::new(definition),
            Self::Remote(definition) => Rc::new(remote::Remote::new(definition)),
            #[cfg(not(feature = "agents-only"))]
            Self::Resilient(definition) => definition.build(),
        }
    }
}

choices! {
    WireFormat {
        Chat(chat::ChatFormat),
        Responses(responses::ResponsesFormat),
        Anthropic(anthropic::AnthropicFormat),
        Gemini,
        Ollama(ollama::OllamaFormat),
        Bedrock(bedrock::BedrockFormat),
    }
}

impl WireFormat {
    fn codec(&self) -> Option<Box<dyn remote::Codec>> {
        Some(match self {
            Self::Chat(format) => Box::new(format.clone()),
            _ if cfg!(feature = "agents-only") => return None,
            Self::Responses(format) => Box::new(format.clone()),
            Self::Anthropic(format) => Box::new(format.clone()),
            Self::Gemini => Box::new(gemini::GeminiFormat),
            Self::Ollama(format) => Box::new(format.clone()),
            Self::Bedrock(format) => Box::new(format.clone()),
        })
    }
}
