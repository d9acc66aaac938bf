//! Pricing model calls, and the budgets that they count against.

use std::cell::Cell;
use std::iter::successors;
use std::rc::Rc;

use super::keys::ESTIMATED_USD;
use crate::adapters::model::{Aside, Reply};
use crate::adapters::{Report, RunScope};
use crate::engine::{Effect, HostSlot, Pending, Result, Text, Value, if_full_build};
use crate::events::payloads::{CostLimitHit, CostTick, CostTotal};

/// In the journal, position 0 is after the call, and 1 after a summary. A memory's calls have their own.
const BEFORE_THE_CALL: u32 = 2;

definitions! {
    #[derive(Clone, Copy)]
    PricingDefinition {
        /// Gives the price of one token for each of `{model, kinds}`.
        prices: HostSlot,
        budget_usd: Option<f64>,
        halts: bool,
    }
}

/// What a runner has spent in one run, with the runners inside it.
pub struct Meter {
    pricing: PricingDefinition,
    outer: Option<Rc<Meter>>,
    tokens: Cell<(f64, f64)>,
    usd: Cell<f64>,
    has_tripped: Cell<bool>,
}

/// The cost of one call, which the meters have counted.
pub struct Charge {
    meter: Rc<Meter>,
    tick: CostTick,
    /// The limit of a budget that now stops the agent.
    pub halted_at: Option<f64>,
}

impl Meter {
    pub fn install(scope: &RunScope, pricing: PricingDefinition) {
        let (tokens, usd, has_tripped) = Default::default();
        scope.set_local(Rc::new(Self { pricing, outer: scope.held_outside(), tokens, usd, has_tripped }));
    }

    /// The runner's own meter, or else that of the nearest agent around it.
    #[inline(always)]
    pub fn of(scope: &RunScope) -> Option<Rc<Self>> {
        if_full_build(scope.held().or_else(|| scope.held_outside()))
    }

    fn with_outer(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |meter| meter.outer.as_deref())
    }

    fn passed_limit(&self) -> Option<f64> {
        self.pricing.budget_usd.filter(|limit| self.usd.get() > *limit)
    }

    fn halting_limit(&self) -> Option<f64> {
        self.with_outer().filter(|meter| meter.pricing.halts).find_map(Self::passed_limit)
    }

    /// `at` is the iteration and the position of the call, and `asked` its provider and model.
    pub async fn charge(
        self: Rc<Self>,
        scope: &RunScope,
        at: (u32, u32),
        asked: (&Text, &Text),
        reply: &Reply,
    ) -> Result<Charge> {
        let (usage, by) = (reply.usage, &reply.answered_by);
        let (provider, model) = by.get("provider").as_text().zip(by.get("model").as_text()).unwrap_or(asked);
        let estimated_usd = self.price(scope, at, model, billed(reply)).await?;
        for meter in self.with_outer() {
            meter.usd.update(|usd| usd + estimated_usd);
            meter.tokens.update(|(input, output)| (input + usage.input, output + usage.output));
        }
        let (tokens_input, tokens_output) = self.tokens.get();
        let tick = CostTick {
            scope: "iteration",
            model: model.to_name(),
            provider: Some(provider.to_name()),
            tokens_input: usage.input,
            tokens_output: usage.output,
            estimated_usd,
            cumulative: CostTotal { tokens_input, tokens_output, estimated_usd: self.usd.get() },
        };
        if scope.held::<Self>().is_some() {
            scope.write(ESTIMATED_USD, self.usd.get());
        }
        let halted_at = self.halting_limit_for(scope, at).await?;
        Ok(Charge { meter: self, tick, halted_at })
    }

    /// Runners that share a budget may race for it, so what each of them found is journalled.
    async fn halting_limit_for(&self, scope: &RunScope, (iteration, position): (u32, u32)) -> Result<Option<f64>> {
        if !scope.held_outside::<Self>().is_some_and(|outer| outer.with_outer().any(|at| at.pricing.halts)) {
            return Ok(self.halting_limit());
        }
        let effect = Effect::new("budget", iteration, position, Value::Absent);
        Ok(scope.effect(effect, async { Ok(Value::from(self.halting_limit())) }).await?.as_number())
    }

    /// Refuses a call by a runner whose caller's budget has halted. An agent's own budget acts at its route.
    pub async fn admit(&self, scope: &RunScope, iteration: u32) -> Result<()> {
        match self.halting_limit_for(scope, (iteration, BEFORE_THE_CALL)).await? {
            Some(limit) => Err(error!("ERR_LIMIT", "The calling agent's cost budget of {limit} USD is used up.")),
            None => Ok(()),
        }
    }

    async fn price(
        &self,
        scope: &RunScope,
        at: (u32, u32),
        model: &Text,
        counts: Vec<(&'static str, f64)>,
    ) -> Result<f64> {
        let asked = object! { "model": model.to_name(), "kinds": Value::array(counts.iter().map(|(kind, _)| *kind)) };
        let look_up = async {
            let prices = scope.env().host.callback("The pricing table", self.pricing.prices, asked.clone()).await?;
            let mut usd = 0.0;
            for ((kind, count), price) in counts.iter().zip(prices.items()) {
                let price = price.as_number().filter(|price| *price >= 0.0).ok_or_else(|| {
                    error!(
                        "ERR_CALLBACK",
                        "The pricing table gave no price of 0 or more for '{kind}' tokens of '{model}'."
                    )
                })?;
                usd += price * count;
            }
            Ok(Value::from(usd))
        };
        let usd = scope.effect(Effect::new("price", at.0, at.1, asked.clone()), look_up).await?;
        Ok(usd.as_number().unwrap_or_default())
    }
}

/// Counts the reply of a model that was asked beside the conversation.
pub fn bill<'a>(scope: &'a RunScope, at: (u32, u32), aside: &'a Aside, reply: &'a Reply) -> Pending<'a, ()> {
    Box::pin(async move {
        if let Some(meter) = Meter::of(scope) {
            meter.charge(scope, at, (aside.provider.name(), &aside.model), reply).await?.report(scope);
        }
        Ok(())
    })
}

/// The tokens of each kind, with none counted twice.
fn billed(reply: &Reply) -> Vec<(&'static str, f64)> {
    let (usage, input) = (reply.usage, reply.whole_input() - reply.cached_tokens());
    let counts = [
        ("input", Some(input.max(0.0))),
        ("output", Some(usage.output)),
        ("cacheRead", usage.cache_read),
        ("cacheWrite", usage.cache_write),
    ];
    counts.into_iter().filter_map(|(kind, count)| Some((kind, count?))).collect()
}

impl Charge {
    pub fn report(self, scope: &RunScope) {
        scope.emit(|| self.tick);
        for meter in self.meter.with_outer() {
            if let Some(limit) = meter.passed_limit().filter(|_| !meter.has_tripped.replace(true)) {
                let action = if meter.pricing.halts { "abort" } else { "warn" };
                scope.emit(|| CostLimitHit { kind: "max_cost", limit, actual: meter.usd.get(), action });
            }
        }
    }
}
