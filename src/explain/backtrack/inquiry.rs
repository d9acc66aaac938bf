//! The searches that can be made on one call: for its causes, for their sentences, and for missing pieces.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::prober::{GAVE_UP, Prober, Variation, Wrong};
use super::report::{BacktrackPhase, Evidence};
use super::search::{Finding, Search, Set, breakers};
use super::sentences;
use super::statistics::Tally;
use crate::context::{Body, Piece, Prompt};
use crate::engine::{Result, Text};
use crate::explain::Sentence;
use crate::explain::edit::{edited, is_removable, removed, replaced, standing_alone};
use crate::explain::recorded::{RecordedCall, is_question};

pub type Cause = Vec<Rc<Piece>>;

pub struct Inquiry<'a> {
    pub prober: &'a Prober<'a>,
    pub call: &'a RecordedCall,
    pub wrong: Wrong<'a>,
    pub noise: Option<f64>,
    pub evidence: &'a RefCell<Vec<Evidence>>,
}

pub struct Found<T> {
    /// The error says why the search could not finish.
    pub finding: std::result::Result<Finding, Text>,
    pub sets: Vec<Vec<T>>,
    /// The probes in which every set was broken.
    pub when_broken: Tally,
    pub noise: f64,
}

impl Inquiry<'_> {
    /// The user's question stays. So does a tool that the conversation or the examined reply calls, which must be declared.
    pub async fn causes(&self, phase: BacktrackPhase) -> Result<Found<Rc<Piece>>> {
        let earlier = self.call.prompt.messages.iter().filter_map(|piece| Some(piece.as_message()?.tool_calls.clone()));
        let mut called = FxHashSet::default();
        for calls in earlier.chain(self.call.reply.as_ref().map(|reply| reply.tool_calls.clone())) {
            called.extend(calls.iter().map(|call| call.name.clone()));
        }
        let is_called = |piece: &Piece| piece.as_tool().is_some_and(|tool| called.contains(tool.name()));
        let is_candidate = |piece: &Piece| is_removable(piece) && !is_question(piece) && !is_called(piece);
        let candidates: Vec<Rc<Piece>> = self.call.pieces().into_iter().filter(|piece| is_candidate(piece)).collect();
        let prompt_with = |flags: &[bool]| {
            let mut flags = flags.iter();
            edited(&self.call.prompt, &mut |piece| {
                if !is_candidate(&piece) || flags.next() == Some(&true) { Some(piece) } else { removed(&piece) }
            })
        };
        Ok(self.search(phase, ids(&candidates), &prompt_with).await?.of(&|item| candidates.get(item).cloned()))
    }

    /// The sentences of `piece` that matter, while the `rivals` that would cause the answer anyway are out.
    pub async fn sentences(&self, piece: &Rc<Piece>, rivals: &[Rc<Piece>]) -> Result<Option<Found<Sentence>>> {
        let parts = sentences::split(&piece.text);
        if parts.len() < 2 || piece.as_tool().is_some() && parts.len() < 3 {
            return Ok(None);
        }
        let prompt_with = |flags: &[bool]| {
            let text: String = parts.iter().zip(flags).filter(|(_, is_in)| **is_in).map(|(part, _)| *part).collect();
            edited(&self.call.prompt, &mut |other| match Rc::ptr_eq(&other, piece) {
                true if !text.is_empty() => Some(replaced(piece, Text::copy(text.trim_end()))),
                false if !rivals.iter().any(|rival| Rc::ptr_eq(rival, &other)) => Some(other),
                _ => removed(&other),
            })
        };
        let labels = (1..=parts.len()).map(|number| format!("{}#{number}", piece.id()).into()).collect();
        Ok(Some(
            self.search(BacktrackPhase::Narrow, labels, &prompt_with)
                .await?
                .of(&|item| Some(sentences::locate(&parts, item))),
        ))
    }

    /// A tool that comes back can only be called, which is no answer, so it counts only where the wrong reply was a call.
    pub async fn missing(&self) -> Result<Option<Found<Rc<Piece>>>> {
        let was_a_call = self.call.reply.as_ref().is_some_and(|reply| !reply.tool_calls.is_empty());
        let candidates: Vec<_> = self
            .call
            .left_out()
            .into_iter()
            .filter(|piece| is_removable(piece) && (was_a_call || piece.as_tool().is_none()))
            .collect();
        if candidates.is_empty() {
            return Ok(None);
        }
        let prompt_with = |flags: &[bool]| {
            let (mut prompt, mut restored) = (self.call.prompt.clone(), Vec::new());
            for (piece, _) in candidates.iter().zip(flags).filter(|(_, is_in)| **is_in) {
                match piece.body {
                    Body::Prompt => prompt.system.push(piece.clone()),
                    Body::Tool { .. } => prompt.tools.push(piece.clone()),
                    Body::Message { .. } => restored.push(standing_alone(piece)),
                }
            }
            // First, where they can part no call from its result.
            prompt.messages = restored.into_iter().chain(prompt.messages.iter()).collect();
            prompt
        };
        Ok(Some(
            self.search(BacktrackPhase::Missing, ids(&candidates), &prompt_with)
                .await?
                .of(&|item| candidates.get(item).cloned()),
        ))
    }

    async fn search(
        &self,
        phase: BacktrackPhase,
        labels: Vec<Text>,
        prompt_with: &dyn Fn(&[bool]) -> Prompt,
    ) -> Result<Found<usize>> {
        let (size, suspects) = (labels.len(), RefCell::new(labels.clone()));
        let variation = Variation {
            prober: self.prober,
            phase,
            call: self.call,
            wrong: &self.wrong,
            labels,
            prompt_with,
            suspects,
        };
        let mut search = Search::new(&variation, size, self.noise);
        let finding =
            match if phase == BacktrackPhase::Missing { search.run_if_present().await } else { search.run().await } {
                Ok(Finding::Unknown(why)) => Err(why.into()),
                Ok(finding) => Ok(finding),
                Err(error) if *error.code() == GAVE_UP => Err(error.message().clone()),
                Err(error) => return Err(error),
            };
        let mut claims: Vec<(&str, Set, Set)> =
            search.causes.iter().map(|cause| ("suffices", cause.clone(), cause.clone())).collect();
        match finding {
            Ok(Finding::Regardless) => claims = vec![("suffices", Set::new(), Set::new())],
            Ok(_) => claims.extend(
                breakers(&search.causes).into_iter().map(|breaker| ("necessary", search.without(&breaker), breaker)),
            ),
            Err(_) => {}
        }
        let mut when_broken = Tally::default();
        for (claim, tested, named) in claims {
            let Some(test) = search.tests.iter().rfind(|test| test.items == tested) else { continue };
            if claim == "necessary" {
                when_broken = Tally {
                    shown: when_broken.shown + test.tally.shown,
                    not_shown: when_broken.not_shown + test.tally.not_shown,
                };
            }
            let (pieces, probes) = (variation.labels_of(&named), test.probes.clone());
            self.evidence.borrow_mut().push(Evidence { phase, call: self.call.number, claim, pieces, probes });
        }
        Ok(Found { finding, when_broken, noise: search.noise().mean(), sets: search.causes })
    }
}

impl Found<usize> {
    fn of<T>(self, item: &dyn Fn(usize) -> Option<T>) -> Found<T> {
        let sets = self.sets.iter().map(|set| set.iter().filter_map(|number| item(*number)).collect()).collect();
        Found { finding: self.finding, sets, when_broken: self.when_broken, noise: self.noise }
    }
}

impl<T> Found<T> {
    /// The sets, if they were confirmed.
    pub fn confirmed(&self) -> &[Vec<T>] {
        if self.finding == Ok(Finding::Causes) { &self.sets } else { &[] }
    }
}

fn ids(pieces: &[Rc<Piece>]) -> Vec<Text> {
    pieces.iter().map(|piece| piece.id()).collect()
}
