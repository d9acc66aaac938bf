//! Long-term memory and retrieval. A memory's type says what is written after a turn, and its strategy says
//! which of that is recalled before one.

mod definition;
mod entry;
mod passages;
mod ports;
mod recall;
mod shelf;
mod vectors;
mod write;

use std::rc::Rc;

pub use self::definition::{MemoryDefinition, MemoryTiming, MemoryType};
pub use self::entry::{EntryKind, namespace};
pub use self::passages::{Passage, passages};
pub use self::recall::{Block, Ranking, Recollection};
pub use self::shelf::{Place, Shelf, Stamps};
pub use self::vectors::{Found, Label, Query, VectorIndex, cosine};
pub use self::write::{FinishedTurn, RunTrail};
use crate::adapters::RunScope;
use crate::adapters::model::{Aside, Reply};
use crate::engine::{Effect, Pending, Result, Text, Value};

/// Counts a model's reply against the run's budget. It is given the iteration and the position of the call.
pub type Bill = for<'a> fn(&'a RunScope, (u32, u32), &'a Aside, &'a Reply) -> Pending<'a, ()>;

pub struct Memory {
    pub definition: MemoryDefinition,
    summarizer: Option<Aside>,
    extractor: Option<Aside>,
    bill: Bill,
}

impl Memory {
    pub fn new(mut definition: MemoryDefinition, bill: Bill) -> Rc<Self> {
        let strategy = &mut definition.strategy;
        let summarizer = strategy.summarize.as_mut().and_then(|part| part.llm.take()).map(Aside::new);
        let extractor = strategy.extract.as_mut().and_then(|part| part.llm.take()).map(Aside::new);
        Rc::new(Self { definition, summarizer, extractor, bill })
    }

    pub fn id(&self) -> &Text {
        &self.definition.id
    }

    pub fn secrets(&self) -> impl Iterator<Item = Text> {
        self.summarizer.iter().chain(&self.extractor).flat_map(|aside| aside.provider.secrets())
    }

    /// Its position comes from the memory's id, so that a journal still fits when memories are reordered.
    /// `part` tells apart the effects of one memory.
    fn effect(&self, kind: &'static str, iteration: u32, part: u32, asked: Value) -> Effect {
        let position = (Value::from(self.id()).fingerprint() as u32 >> 1) | 0xF;
        Effect::new(kind, iteration, position - part, asked.with("name", self.id().to_name().into()))
    }

    /// The model's answer, or why there is none.
    async fn consult(
        &self,
        scope: &RunScope,
        (aside, effect): (&Aside, Effect),
        instructions: Text,
        material: &dyn Fn() -> Text,
    ) -> Result<std::result::Result<Text, Text>> {
        let at = (effect.iteration, effect.position);
        Ok(match aside.ask(scope, effect, instructions, material).await? {
            Ok(reply) => {
                (self.bill)(scope, at, aside, &reply).await?;
                Aside::whole_answer(&reply).ok_or("its answer was empty or cut off".into())
            }
            Err(failure) => Err(failure),
        })
    }
}
