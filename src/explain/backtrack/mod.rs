//! Tracing a wrong answer to the context that caused it, by asking the model again without parts of it.

mod inquiry;
mod prober;
mod report;
pub mod search;
mod sentences;
mod statistics;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

pub use report::*;

use self::inquiry::{Cause, Found, Inquiry};
use self::prober::{Prober, Wrong};
use self::search::Finding;
use super::ContextPiece;
use super::edit::has_signed_reasoning;
use super::recorded::{Recorded, RecordedCall, is_question};
use super::view::show;
use crate::adapters::Env;
use crate::context::Piece;
use crate::engine::{Derived, Result, Text};

const MAX_LINKS: usize = 16;

pub async fn backtrack(recorded: &Recorded, definition: BacktrackDefinition, env: &Env) -> Result<BacktrackResult> {
    let BacktrackDefinition { provider, model, wrong, call, noise, max_calls, narrow, follow, on_progress } =
        definition;
    let call = recorded.call(call)?;
    let reply = call
        .reply
        .as_ref()
        .ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "Call {} has no reply to examine.", call.number))?;
    let (probes, usage, errors_in_a_row) = Default::default();
    let prober =
        Prober { env, provider: provider.build(), model, max_calls, on_progress, probes, usage, errors_in_a_row };
    let (evidence, notes) = Default::default();
    let case = Case { recorded, prober: &prober, wrong: Wrong::AsGiven(&wrong), noise, narrow, evidence, notes };

    let has_signed = |piece: &&Rc<Piece>| piece.as_message().is_some_and(|message| has_signed_reasoning(message));
    let mut result = BacktrackResult {
        verdict: BacktrackVerdict::NotReproducible,
        summary: format!(
            "No model was asked, because the recorded reply of call {} does not match `wrong`. It is: {}",
            call.number,
            Derived::Summary(reply.content.clone()).resolve().to_json()
        )
        .into(),
        call: call.number,
        causes: Vec::new(),
        missing: Vec::new(),
        suspects: Vec::new(),
        chain: Vec::new(),
        residual: None,
        masked: recorded.masked_pieces(call),
        carriers: call.pieces().iter().filter(has_signed).map(|piece| recorded.show(piece, call)).collect(),
        notes: Vec::new(),
        evidence: Vec::new(),
        probes: Vec::new(),
        calls: 0,
        usage: prober.usage.get(),
        noise: noise.unwrap_or_default(),
    };
    if prober.is_wrong(&case.wrong, reply, true).await? {
        case.examine(call, follow, &mut result).await?;
    }
    let probes = prober.probes.take();
    Ok(BacktrackResult {
        notes: case.notes.take(),
        evidence: case.evidence.take(),
        calls: probes.len(),
        probes,
        usage: prober.usage.get(),
        ..result
    })
}

struct Case<'a> {
    recorded: &'a Recorded,
    prober: &'a Prober<'a>,
    wrong: Wrong<'a>,
    noise: Option<f64>,
    narrow: bool,
    evidence: RefCell<Vec<Evidence>>,
    notes: RefCell<Vec<Text>>,
}

impl<'a> Case<'a> {
    fn inquiry<'b>(&'b self, call: &'b RecordedCall, wrong: Wrong<'b>) -> Inquiry<'b> {
        Inquiry { prober: self.prober, call, wrong, noise: self.noise, evidence: &self.evidence }
    }

    fn note_if_open<T>(&self, what: &str, found: &Found<T>) {
        self.notes.borrow_mut().extend(
            found.finding.as_ref().err().map(|why| format!("The search for {what} was left open: {why}.").into()),
        );
    }

    async fn examine(&self, call: &'a RecordedCall, follow: bool, result: &mut BacktrackResult) -> Result<()> {
        let inquiry = self.inquiry(call, self.wrong.clone());
        let found = inquiry.causes(BacktrackPhase::Search).await?;
        (result.verdict, result.noise) = (verdict_of(&found), found.noise);
        result.causes = self.show_causes(&inquiry, found.confirmed()).await?;
        if found.finding.is_err() {
            result.suspects = found
                .sets
                .iter()
                .map(|set| set.iter().map(|piece| self.recorded.show(piece, call)).collect())
                .collect();
        }
        if result.verdict == BacktrackVerdict::Confirmed {
            let tally = found.when_broken;
            let at_most = if self.noise == Some(0.0) { 0.0 } else { statistics::upper_bound(tally) };
            result.residual = Some(Residual { wrong: tally.shown, probes: tally.shown + tally.not_shown, at_most });
        }
        if matches!(result.verdict, BacktrackVerdict::Confirmed | BacktrackVerdict::NotContext) {
            if let Some(missing) = inquiry.missing().await? {
                self.note_if_open("missing pieces", &missing);
                for piece in missing.confirmed().iter().flatten().map(|piece| show(piece, call.stage.clone())) {
                    if !result.missing.iter().any(|listed| listed.id == piece.id && listed.text == piece.text) {
                        result.missing.push(piece);
                    }
                }
            }
            if follow {
                result.chain = self.follow(call, &found).await?;
            }
        }
        if !result.missing.is_empty()
            || (result.verdict == BacktrackVerdict::NotContext && is_confirmed_earlier(&result.chain))
        {
            result.verdict = BacktrackVerdict::Confirmed;
        }
        if result.causes.is_empty()
            && let Some(link) = result.chain.iter_mut().find(|link| !link.causes.is_empty())
        {
            result.causes.clone_from(&link.causes);
        }
        result.summary = summarize(result, &found.finding).into();
        Ok(())
    }

    async fn show_causes(&self, inquiry: &Inquiry<'_>, causes: &[Cause]) -> Result<Vec<Vec<ContextPiece>>> {
        let mut shown = Vec::new();
        for cause in causes {
            let is_rival = |piece: &&Rc<Piece>| !cause.iter().any(|own| Rc::ptr_eq(own, piece));
            let rivals: Cause = causes.iter().flatten().filter(is_rival).cloned().collect();
            let mut pieces = Vec::new();
            for piece in cause {
                let mut piece_shown = self.recorded.show(piece, inquiry.call);
                if self.narrow
                    && let Some(found) = inquiry.sentences(piece, &rivals).await?
                {
                    self.note_if_open(&format!("the sentence in '{}'", piece_shown.id), &found);
                    let mut sentences: Vec<super::Sentence> = Vec::new();
                    for sentence in found.confirmed().iter().flatten() {
                        let at = sentences.partition_point(|listed| listed.start < sentence.start);
                        if sentences.get(at).is_none_or(|listed| listed.start != sentence.start) {
                            sentences.insert(at, sentence.clone());
                        }
                    }
                    piece_shown.sentences = (!sentences.is_empty()).then_some(sentences);
                }
                pieces.push(piece_shown);
            }
            shown.push(pieces);
        }
        Ok(shown)
    }

    async fn follow(&self, start: &'a RecordedCall, found: &Found<Rc<Piece>>) -> Result<Vec<ChainLink>> {
        let mut chain: Vec<ChainLink> = Vec::new();
        let mut leads: VecDeque<_> = leads_of(start, found).into_iter().map(|piece| (start, piece)).collect();
        while let Some((from, piece)) = leads.pop_front() {
            let Some((call, wrong)) = self.origin_of(&piece, from).await? else { continue };
            let question = if matches!(wrong, Wrong::SameCall(_)) { "tool-call" } else { "reply" };
            if chain
                .iter()
                .any(|link| link.call == call.number && link.question == question && link.piece_id == piece.id())
            {
                continue;
            }
            if chain.len() == MAX_LINKS {
                self.notes
                    .borrow_mut()
                    .push(format!("The chain of causes was followed for {MAX_LINKS} links only.").into());
                break;
            }
            let inquiry = self.inquiry(call, wrong);
            let found = inquiry.causes(BacktrackPhase::Follow).await?;
            self.note_if_open(&format!("what caused '{}'", piece.id()), &found);
            let causes = self.show_causes(&inquiry, found.confirmed()).await?;
            chain.push(ChainLink {
                piece_id: piece.id(),
                from_call: from.number,
                call: call.number,
                question,
                verdict: verdict_of(&found),
                causes,
            });
            leads.extend(leads_of(call, &found).into_iter().map(|piece| (call, piece)));
        }
        Ok(chain)
    }

    /// The earlier call that a message came from: one whose wrong reply it repeats, or the one that asked for it.
    async fn origin_of(&self, piece: &Piece, from: &RecordedCall) -> Result<Option<(&'a RecordedCall, Wrong<'a>)>> {
        let Some(message) = piece.as_message() else { return Ok(None) };
        let earlier = || {
            self.recorded.calls.iter().take(from.number - 1).rev().filter_map(|call| Some((call, call.reply.as_ref()?)))
        };
        for (call, reply) in
            earlier().filter(|(_, reply)| !reply.content.trim().is_empty() && piece.text.contains(reply.content.trim()))
        {
            if self.prober.is_wrong(&self.wrong, reply, false).await? {
                return Ok(Some((call, self.wrong.clone())));
            }
        }
        let Some(answered) = &message.answers else { return Ok(None) };
        Ok(earlier().filter(|(call, _)| call.key.path == from.key.path).find_map(|(call, reply)| {
            Some((call, Wrong::SameCall(reply.tool_calls.iter().find(|made| made.id == answered.id)?)))
        }))
    }
}

/// The pieces worth tracing further. A nested agent's question is itself an earlier agent's reply.
fn leads_of(call: &RecordedCall, found: &Found<Rc<Piece>>) -> Cause {
    match found.finding {
        Ok(Finding::Regardless) => call.pieces().into_iter().filter(|piece| is_question(piece)).collect(),
        _ => found.confirmed().concat(),
    }
}

fn is_confirmed_earlier(chain: &[ChainLink]) -> bool {
    chain.iter().any(|link| link.verdict == BacktrackVerdict::Confirmed)
}

fn verdict_of<T>(found: &Found<T>) -> BacktrackVerdict {
    match found.finding {
        Ok(Finding::Causes) => BacktrackVerdict::Confirmed,
        Ok(Finding::Absent) => BacktrackVerdict::NotReproducible,
        Ok(Finding::Regardless) => BacktrackVerdict::NotContext,
        Ok(Finding::Unknown(_)) | Err(_) => BacktrackVerdict::Inconclusive,
    }
}

fn summarize(result: &BacktrackResult, finding: &std::result::Result<Finding, Text>) -> String {
    let list = |pieces: &[ContextPiece], glue: &str| {
        pieces.iter().map(|piece| piece.id.clone()).collect::<Vec<_>>().join(glue)
    };
    let causes: Vec<Text> = result.causes.iter().map(|cause| list(cause, " together with ").into()).collect();
    let mut summary = match (finding, result.verdict) {
        (Err(why), _) => format!("No cause was confirmed: {why}."),
        (_, BacktrackVerdict::NotReproducible) => {
            "Asked again with the same context, the model does not give the wrong answer.".into()
        }
        _ if causes.is_empty() => "The model gives the wrong answer from the question alone.".into(),
        (Ok(Finding::Regardless), _) => format!(
            "The wrong answer came with the question, from an earlier call, where it is caused by {}.",
            causes.join(", and separately by ")
        ),
        _ => format!("The wrong answer is caused by {}.", causes.join(", and separately by ")),
    };
    if !result.missing.is_empty() {
        summary.push_str(&format!(" It is fixed by what was left out: {}.", list(&result.missing, ", ")));
    }
    if !result.masked.is_empty() {
        summary.push_str(&format!(" The probes had masked text in {}.", list(&result.masked, ", ")));
    }
    summary
}
