//! What `backtrack` is asked, and what it answers.

use crate::adapters::providers::ProviderDefinition;
use crate::engine::{HostSlot, Text, Value};
use crate::events::payloads::Usage;
use crate::explain::ContextPiece;

choices! {
    /// How a wrong reply is recognised.
    WrongDefinition { Text(Text), Pattern(HostSlot), Judge(HostSlot) }
}

definitions! {
    BacktrackDefinition {
        provider: ProviderDefinition,
        model: Option<Text>,
        wrong: WrongDefinition,
        call: Option<usize>,
        noise: Option<f64>,
        max_calls: usize,
        narrow: bool,
        follow: bool,
        on_progress: Option<HostSlot>,
    }
}

words! {
    /// `confirmed`: the causes or the missing pieces decide the answer. `not-reproducible`: the model does not give it
    /// again. `not-context`: the model gives it from the question alone. `inconclusive`: the search could not tell.
    BacktrackVerdict {
        /// The causes, or the missing pieces, were shown to decide the answer.
        Confirmed = "confirmed",
        /// Asked again with the same context, the model does not give the wrong answer.
        NotReproducible = "not-reproducible",
        /// It gives the wrong answer with nothing but the user's question.
        NotContext = "not-context",
        Inconclusive = "inconclusive",
    }

    /// What a probe is for: finding causes, missing pieces or sentences, or following a cause to its own.
    BacktrackPhase { Search = "search", Missing = "missing", Narrow = "narrow", Follow = "follow" }

    /// Only `wrong` and `right` are evidence.
    ProbeOutcome { Wrong = "wrong", Right = "right", Error = "error", CutOff = "cut-off", ToolCall = "tool-call" }
}

records! {
    /// Why a model gave a wrong answer.
    BacktrackResult {
        verdict: BacktrackVerdict,
        /// The verdict in a sentence or two.
        summary: Text,
        /// The model call that was examined.
        call: usize,
        /// The minimal sets of pieces that each suffice for the wrong answer.
        causes: Vec<Vec<ContextPiece>>,
        /// Pieces that were left out, and whose return fixes the answer.
        missing: Vec<ContextPiece>,
        /// When it is inconclusive: sets that suffice, but whose removal was not shown to fix the answer.
        suspects: Vec<Vec<ContextPiece>>,
        /// What caused the causes, nearest first.
        chain: Vec<ChainLink>,
        /// How often the wrong answer remains once the causes are taken out.
        residual: Option<Residual>,
        /// Pieces that redaction changed, so that the probes were not quite the real request.
        masked: Vec<ContextPiece>,
        /// Replies whose signed reasoning stayed in every probe, and could carry a cause.
        carriers: Vec<ContextPiece>,
        /// What was left undone, and why.
        notes: Vec<Text>,
        evidence: Vec<Evidence>,
        probes: Vec<Probe>,
        /// How many model calls were made, and their tokens.
        calls: usize,
        usage: Usage,
        /// The rate of chance flips that was declared or estimated.
        noise: f64,
    }

    /// A piece, traced back to the earlier model call that it came from.
    ChainLink {
        piece_id: Text,
        from_call: usize,
        call: usize,
        /// What that call was examined for: writing the wrong text, or making the tool call.
        question: &'static str => "'reply' | 'tool-call'",
        verdict: BacktrackVerdict,
        causes: Vec<Vec<ContextPiece>>,
    }

    /// `atMost` is a 95% upper bound on the rate. With `noise: 0` it is the rate itself.
    Residual { wrong: u32, probes: u32, at_most: f64 }

    /// A claim, and the probes that it rests on.
    Evidence {
        phase: BacktrackPhase,
        call: usize,
        /// That the answer is wrong with these alone, or right without them. In the `missing` phase, right with them back.
        claim: &'static str => "'suffices' | 'necessary'",
        /// Ids of pieces, with `#n` for a sentence.
        pieces: Vec<Text>,
        /// Positions in `probes`.
        probes: Vec<usize>,
    }

    /// One time that the model was asked.
    Probe {
        phase: BacktrackPhase,
        call: usize,
        /// Of the pieces or sentences under test, those that were in the request.
        with: Vec<Text>,
        outcome: ProbeOutcome,
        /// The start of the reply, or of the error.
        text: Value => "string",
    }

    /// Reported after each probe.
    BacktrackProgress {
        phase: BacktrackPhase,
        call: usize,
        calls: usize,
        max_calls: usize,
        usage: Usage,
        /// The pieces or sentences that are still in question.
        suspects: Vec<Text>,
    }
}
