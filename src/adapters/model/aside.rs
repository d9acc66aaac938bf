//! A model that helps beside the conversation, as by summarizing. Its failure is not the run's.

use std::rc::Rc;

use super::{Call, Message, Model, Reply, Request};
use crate::adapters::RunScope;
use crate::adapters::providers::ProviderDefinition;
use crate::engine::{Effect, FromValue, Result, Text, Value};
use crate::events::Origin;
use crate::events::payloads::Role;

definitions! {
    AsideDefinition { provider: ProviderDefinition, model: Text }
}

pub struct Aside {
    pub provider: Rc<dyn Model>,
    pub model: Text,
}

impl Aside {
    pub fn new(AsideDefinition { provider, model }: AsideDefinition) -> Self {
        Self { provider: provider.build(), model }
    }

    /// The reply, or the message of the failure. Either is journalled as the outcome of `effect`.
    pub async fn ask(
        &self,
        scope: &RunScope,
        effect: Effect,
        system_prompt: Text,
        material: &dyn Fn() -> Text,
    ) -> Result<std::result::Result<Reply, Text>> {
        let ask = async {
            let messages = vec![Rc::new(Message::new(Role::User, material(), None))].into();
            let request = Request { model: self.model.clone(), system_prompt, messages, ..Request::default() };
            let call = Call {
                env: scope.env(),
                origin: Origin::Stage(scope.stage().clone()),
                on_delta: None,
                is_unheard: true,
                is_retried_by_caller: false,
            };
            Ok(match self.provider.call(&request, &call).await {
                Ok(reply) => reply.into(),
                Err(error) => object! { "error": error.message() },
            })
        };
        let outcome: Value = scope.effect(effect, ask).await?;
        let reply = outcome.if_some().filter(|outcome| outcome.get("error").is_absent());
        Ok(reply.as_ref().and_then(Reply::from_value).ok_or_else(|| outcome.get("error").text()))
    }

    /// The reply's text, unless it is empty or was cut off.
    pub fn whole_answer(reply: &Reply) -> Option<Text> {
        Text::copy(reply.content.trim()).non_empty().filter(|_| reply.stop_reason != "max_tokens")
    }
}
