//! Refusing calls for a while to a provider that keeps failing.

use futures_util::FutureExt;

use super::Resilient;
use crate::adapters::HostOp;
use crate::adapters::model::{Call, Reply, Request};
use crate::engine::{Error, FromValue, HostSlot, Result, Text};
use crate::events::payloads::ErrorCircuitChanged;

definitions! {
    BreakerDefinition {
        failure_threshold: Option<u32>,
        cooldown_ms: Option<f64>,
        half_open_success_threshold: Option<u32>,
        should_count: Option<HostSlot>,
        on_state_change: Option<HostSlot>,
        /// A function that keeps the value it is given, and gives the one it keeps. The host holds the circuit,
        /// so that all who use the provider share it.
        circuit: HostSlot,
        /// A function that keeps the error that opened the circuit, and one that throws it again.
        keep_failure: HostSlot,
        throw_failure: HostSlot,
    }
}

words! {
    CircuitState { Closed = "closed", Open = "open", HalfOpen = "half-open" }
}

records! {
    Circuit {
        state: CircuitState,
        /// Failures in a row while closed, successes while half-open.
        streak: u32,
        since_ms: f64,
        /// Counts changes of state. A call that began before one says nothing about the state after it.
        era: u32,
    }
}

readable!(Circuit { state, streak, since_ms, era });

impl BreakerDefinition {
    pub(super) async fn call(&self, wrapper: &Resilient, request: &Request, call: &Call<'_>) -> Result<Reply> {
        let breaker = Breaker { definition: self, name: &wrapper.name, call };
        let era = breaker.admit()?;
        match wrapper.attempt(&wrapper.primary, request, call).await? {
            Ok(reply) => {
                breaker.succeeded(era);
                Ok(reply)
            }
            Err(setback) => {
                let verdict = setback.verdict(call.env, "shouldCount", self.should_count, Vec::new()).await?;
                if verdict.unwrap_or(!setback.is_abort()) {
                    breaker.failed(era, &|| setback.tell(call.env, Some(self.keep_failure), Vec::new()));
                }
                Err(setback.error)
            }
        }
    }
}

/// The breaker, as one call sees it.
struct Breaker<'a> {
    definition: &'a BreakerDefinition,
    name: &'a Text,
    call: &'a Call<'a>,
}

impl Breaker<'_> {
    /// Gives the era in which the call begins, unless the circuit is open.
    fn admit(&self) -> Result<u32> {
        let (env, circuit) = (self.call.env, self.read());
        if circuit.state != CircuitState::Open {
            return Ok(circuit.era);
        }
        let retry_after = circuit.since_ms + self.definition.cooldown_ms.unwrap_or(30_000.0);
        // A clock that was set back must not keep the circuit open.
        if (circuit.since_ms..retry_after).contains(&env.now()) {
            return Err(self.refusal(retry_after));
        }
        Ok(self.change(&circuit, CircuitState::HalfOpen, "the cooldown has passed".into()))
    }

    fn refusal(&self, retry_after: f64) -> Error {
        let (env, name) = (self.call.env, self.name);
        let left_ms = (retry_after - env.now()).ceil() as u64;
        let thrown = env.host.call(HostOp::Call, &[self.definition.throw_failure.into()]).now_or_never();
        error!("ERR_CIRCUIT_OPEN", "[{name}] The circuit is open after repeated failures. Try again in {left_ms} ms.")
            .with_fields(object! { "provider": name.to_name(), "retryAfter": retry_after })
            .caused_by(thrown.and_then(|thrown| thrown.err()?.slot))
    }

    fn succeeded(&self, era: u32) {
        let circuit = self.read();
        let streak = circuit.streak + 1;
        match circuit.state {
            _ if circuit.era != era => {}
            CircuitState::HalfOpen if streak >= self.definition.half_open_success_threshold.unwrap_or(2) => {
                self.change(&circuit, CircuitState::Closed, format!("trial calls that succeeded: {streak}").into());
            }
            CircuitState::HalfOpen => self.write(Circuit { streak, ..circuit }),
            _ if circuit.streak > 0 => self.write(Circuit { streak: 0, ..circuit }),
            _ => {}
        }
    }

    fn failed(&self, era: u32, keep_failure: &dyn Fn()) {
        let circuit = self.read();
        let streak = circuit.streak + 1;
        let reason = match circuit.state {
            _ if circuit.era != era => return,
            CircuitState::HalfOpen => "a trial call failed".into(),
            _ if streak >= self.definition.failure_threshold.unwrap_or(5) => {
                format!("failures in a row: {streak}").into()
            }
            _ => return self.write(Circuit { streak, ..circuit }),
        };
        keep_failure();
        self.change(&circuit, CircuitState::Open, reason);
    }

    /// Gives the new era.
    fn change(&self, from: &Circuit, state: CircuitState, reason: Text) -> u32 {
        let (env, era) = (self.call.env, from.era.wrapping_add(1));
        // Written first, because an observer may call the provider.
        self.write(Circuit { state, streak: 0, since_ms: env.now(), era });
        if let Some(observer) = self.definition.on_state_change {
            env.host.ask(HostOp::Call, &[observer.into(), object! { "state": state, "reason": &reason }]);
        }
        let provider_name = self.name.to_name();
        env.events.emit_outside(self.call.origin.clone(), || ErrorCircuitChanged {
            state: state.word(),
            reason,
            provider_name,
        });
        era
    }

    fn read(&self) -> Circuit {
        let kept = self.call.env.host.ask(HostOp::Call, &[self.definition.circuit.into()]);
        Circuit::from_value(&kept).unwrap_or(Circuit { state: CircuitState::Closed, streak: 0, since_ms: 0.0, era: 0 })
    }

    fn write(&self, circuit: Circuit) {
        self.call.env.host.ask(HostOp::Call, &[self.definition.circuit.into(), circuit.into()]);
    }
}
