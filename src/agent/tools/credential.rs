//! Fetching the credential that a tool needs. It stays with the host: the journal notes only that it was issued.

use std::cell::Cell;

use super::output::Output;
use super::people::pause_data;
use super::{Batch, Slot};
use crate::adapters::model::ToolCall;
use crate::adapters::{CredentialNeed, HostOp, Report};
use crate::agent::PauseKind;
use crate::engine::{HostSlot, Result, Text, Value};
use crate::events::RunInfo;
use crate::events::payloads::{
    CredentialAcquired, CredentialAuthorizationRequired, CredentialFailed, CredentialRequested,
};

definitions! {
    CredentialsDefinition {
        provider: HostSlot,
        /// A credential that needs the user's authorization pauses the run. Otherwise the call fails.
        pauses: bool,
    }
}

/// Where the host keeps the credential, or what to tell the model.
type Fetched = std::result::Result<HostSlot, Text>;

impl Batch<'_> {
    /// Gives the refusal, if there is one. Otherwise `issued` has the credential, unless an earlier run fetched it.
    pub(super) async fn obtain_credential(
        &self,
        slot: &Slot,
        call: &ToolCall,
        need: &CredentialNeed,
        issued: &Cell<Option<HostSlot>>,
    ) -> Result<Option<Output>> {
        let fetch = async {
            let fetched = self.fetch_credential(call, need, true).await?;
            issued.set(fetched.as_ref().ok().copied());
            Ok(object! { "refusal": fetched.err() })
        };
        let outcome = self.scope.effect(self.effect("credential", slot, call), fetch).await?;
        Ok(outcome.get("refusal").as_text().cloned().map(Output::error))
    }

    pub(super) async fn fetch_credential(
        &self,
        call: &ToolCall,
        need: &CredentialNeed,
        may_pause: bool,
    ) -> Result<Fetched> {
        let (scope, env, service) = (self.scope, self.scope.env(), need.credential.to_name());
        let fail = |reason: Text, class: Option<Text>| {
            let (reason, error_class) = (env.events.run.scrub(&reason), class.as_ref().map(Text::to_name));
            let told = format!("credential error for '{}': {reason}", service.0).into();
            scope.emit(|| CredentialFailed {
                service: service.clone(),
                reason,
                tool: Some(call.name.to_name()),
                error_class,
            });
            Ok(Err(told))
        };
        scope.emit(|| CredentialRequested { service: service.clone(), mode: need.mode });
        let Some(credentials) = self.agent.extras.credentials() else {
            return fail("the agent has no `credentials` provider".into(), None);
        };
        let request = object! { "service": service.clone(), "scopes": need.scopes.clone(), "mode": need.mode };
        let answer = match env.host.call(HostOp::Credential, &[credentials.provider.into(), request]).await {
            Ok(answer) => answer,
            Err(thrown) => return fail(thrown.message, Some(thrown.name)),
        };
        let said = answer.value()?;
        if let Some(kind) = said.get("kind").as_text().map(Text::to_name) {
            scope.emit(|| CredentialAcquired { service, kind, expires_at: said.get("expiresAt").as_number() });
            return Ok(Ok(answer.slot));
        }
        let session_id = said.get("sessionId").text().to_name();
        scope.emit(|| CredentialAuthorizationRequired { service: service.clone(), session_id: session_id.clone() });
        if !(may_pause && credentials.pauses) {
            return Ok(Err(format!("credential error for '{}': the user has not authorized it", service.0).into()));
        }
        let data =
            object! { "service": service, "sessionId": session_id, "authorizationUrl": said.get("authorizationUrl") };
        Err(PauseKind::Authorization.pause(pause_data(call, &data)))
    }
}

impl Output {
    /// A tool that had a credential may echo it, as in the text of a failed request.
    #[inline(never)]
    pub(super) fn without_secrets(self, run: &RunInfo) -> Self {
        let (content, question) = (run.scrub(&self.content), self.question.as_ref().map(|data| run.scrub_value(data)));
        Self { content, question, ..self.detached() }
    }
}

pub(super) fn operands(provider: Option<&CredentialsDefinition>, issued: Option<HostSlot>) -> Value {
    provider.map(|credentials| object! { "provider": credentials.provider, "issued": issued }).into()
}
