//! How a stage touches the outside.

use std::pin::pin;
use std::rc::Rc;

use super::scope::Place;
use super::{Effect, EffectKey, Entry, Error, FromValue, Pending, Result, Scope, Source, Value};

/// An effect's outcome from the journal's source, unless it is to be performed after all.
type Served<'a> = Pending<'a, Option<Value>>;

impl<E> Scope<E> {
    /// Performs `work`, unless the journal's source has the outcome, and journals how it ended.
    pub async fn effect<T>(&self, effect: Effect, work: impl Future<Output = Result<T>>) -> Result<T>
    where
        T: Clone + Into<Value> + FromValue,
    {
        let (entry, served) = self.open(effect)?;
        let served = match served {
            Some(served) => served.await.transpose(),
            None => None,
        };
        let is_performed = served.is_none();
        let outcome = match served {
            None => self.cancel().guard(pin!(work)).await,
            Some(served) => served.and_then(|value| T::from_value(&value).ok_or_else(unreadable)),
        };
        if let Some(keeping) = self.close(&entry, outcome.clone().map(Into::into), is_performed) {
            // It fails only if the run is stopped, which the next step finds. What was done is still announced.
            let _ = keeping.await;
        }
        outcome
    }

    #[inline(never)]
    fn open(&self, effect: Effect) -> Result<(Rc<Entry>, Option<Served<'_>>)> {
        let Place { execution, frame, cancel, .. } = self.place();
        cancel.check()?;
        let key = self.key_of(&effect);
        let served = self.source().and_then(|source| source.serve(&key, &effect)).map(|served| self.guarded(served));
        Ok((execution.journal.open(key, effect.request, self.stage(), frame.next_order()), served))
    }

    #[inline(never)]
    fn close(&self, entry: &Entry, outcome: Result<Value>, is_performed: bool) -> Option<Pending<'_, ()>> {
        self.place().execution.journal.settle(entry, outcome);
        Some(self.guarded(self.source().filter(|_| is_performed)?.keep(entry)?))
    }

    fn guarded<T: 'static>(&self, mut work: Pending<'static, T>) -> Pending<'_, T> {
        Box::pin(async move { self.cancel().guard(work.as_mut()).await })
    }

    fn source(&self) -> Option<Rc<dyn Source>> {
        self.place().execution.journal.source()
    }

    pub fn key_of(&self, effect: &Effect) -> EffectKey {
        let Effect { kind, iteration, position, .. } = *effect;
        EffectKey { path: self.place().frame.path.clone(), iteration, kind: kind.into(), position }
    }

    /// Whether the run repeats or continues another, or is being stored.
    pub fn has_source(&self) -> bool {
        self.source().is_some()
    }

    /// Whether anyone can come to read a request that no resumed run is checked against.
    pub fn keeps_requests(&self) -> bool {
        self.place().execution.is_watched() || self.has_source()
    }

    /// The request that the journal's source wants in place of this effect's.
    pub fn revised(&self, effect: &Effect) -> Option<Value> {
        self.source()?.revise(&self.key_of(effect), &effect.request)
    }

    /// Whether the run that this one repeats or continues has the effect.
    pub fn was_performed(&self, effect: &Effect) -> bool {
        self.source().is_some_and(|source| source.has(&self.key_of(effect)))
    }

    /// Whether the run got as far as the effect before it stopped.
    pub fn remembers(&self, effect: &Effect) -> bool {
        self.source().is_some_and(|source| source.remembers(&self.key_of(effect)))
    }

    /// The wait, if there is one, before the effect can be performed. What is announced after it is news.
    pub fn turn_of(&self, effect: &Effect) -> Option<Pending<'_, ()>> {
        Some(self.guarded(self.source()?.turn_of(&self.key_of(effect))?))
    }

    /// Says that the subflow `label` of this chart has failed for good, since the run goes on without it.
    pub fn give_up_on(&self, label: &str, error: &Error) {
        let Place { execution, frame, .. } = self.place();
        execution.journal.give_up(frame.path_to(label), error);
    }
}

fn unreadable() -> Error {
    error!("ERR_RECORDING_DAMAGED", "The journal is damaged: an outcome in it has the wrong form.")
}
