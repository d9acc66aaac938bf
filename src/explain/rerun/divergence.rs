//! Telling whether a run still goes as it was recorded, and saying where it does not.

use super::Rerun;
use crate::context::Prompt;
use crate::engine::{EffectKey, Error, Result, Text, Value};
use crate::explain::compare::{ChangeKind, changed_setting};
use crate::explain::diff::ending;
use crate::explain::recorded::RecordedEntry;
use crate::explain::view::ContextPiece;

records! {
    /// Where a replay first parted from its recording.
    Divergence {
        kind: &'static str => "'context' | 'settings' | 'route' | 'output'",
        /// The model call at which it shows, counted from 1.
        call: Option<usize>,
        summary: Text,
        change: Option<ChangeKind>,
        piece: Option<ContextPiece>,
        /// The text in the recording, and the text now.
        recorded: Option<Text>,
        current: Option<Text>,
    }
}

impl Rerun {
    pub(super) fn changed_ending(&self, outcome: &Result<Value>) -> Option<Divergence> {
        let (recorded, current) = (ending(&self.recorded.outcome), ending(&Some(outcome.clone())));
        let comparer = self.comparer.borrow();
        // An abort comes from outside, so a run may now get further than it did.
        if comparer.is_same_text(&recorded, &current) || (self.recorded_stop().is_some() && outcome.is_ok()) {
            return None;
        }
        let summary = match outcome {
            Ok(_) => "The output differs.".into(),
            Err(error) => comparer.mask.text(&format!("The run now fails: {error}").into()),
        };
        let (recorded, current) = (Some(recorded), Some(comparer.mask.text(&current)));
        Some(Divergence { kind: "output", call: None, summary, change: None, piece: None, recorded, current })
    }

    /// The abort or timeout that ended the recorded run.
    fn recorded_stop(&self) -> Option<Error> {
        self.recorded.outcome.clone()?.err().filter(Error::is_stop)
    }

    /// The recorded outcome, if the request is the recorded one.
    pub(super) fn match_recorded(
        &self,
        key: &EffectKey,
        request: &Value,
    ) -> std::result::Result<Result<Value>, (usize, Box<Divergence>)> {
        let Some((place, entry)) = self.recorded.entry(key) else {
            let on_path = self
                .recorded
                .entries
                .iter()
                .rposition(|entry| entry.key.path == key.path && entry.key.iteration <= key.iteration);
            let place =
                on_path.unwrap_or_else(|| self.is_used.borrow().iter().rposition(|is_used| *is_used).unwrap_or(0));
            let call = self.recorded.entries.get(place).map_or(0, |entry| entry.calls_so_far)
                + usize::from(key.kind == "model");
            return self.recorded_stop().map(Err).ok_or_else(|| {
                (place, route(call, format!("the {} is not in the recording", name_of(key, request))).into())
            });
        };
        if let Some(divergence) = self.difference(entry, request) {
            return Err((place, divergence.into()));
        }
        self.mark_used(place);
        entry.outcome.clone().ok_or_else(|| {
            (
                place,
                route(entry.calls_so_far, "the recording ends, because it was saved while the run went on".into())
                    .into(),
            )
        })
    }

    fn difference(&self, entry: &RecordedEntry, request: &Value) -> Option<Divergence> {
        let (number, mut comparer) = (entry.calls_so_far, self.comparer.borrow_mut());
        if entry.key.kind != "model" {
            let [recorded, current] =
                [&entry.request, request].map(|request| Some(comparer.mask.text(&request.to_json().into())));
            let divergence = Divergence {
                recorded,
                current,
                ..route(number, format!("the {} differs", name_of(&entry.key, request)))
            };
            return (!comparer.is_same_value(&entry.request, request)).then_some(divergence);
        }
        let call = self.recorded.call(Some(number)).ok()?;
        if let Some((setting, before, after)) = changed_setting(&call.settings, request.get("settings")) {
            let divergence = route(number, format!("the setting `{setting}` was changed"));
            return Some(Divergence { kind: "settings", recorded: Some(before), current: Some(after), ..divergence });
        }
        let first =
            comparer.differences(&entry.key.path, &call.prompt, &Prompt::from_request(request)).into_iter().next()?;
        let piece =
            ContextPiece { text: comparer.mask.text(&first.piece.text), ..self.recorded.show(&first.piece, call) };
        let divergence = route(number, first.describe());
        Some(Divergence {
            kind: "context",
            change: Some(first.kind),
            piece: Some(piece),
            recorded: first.before,
            current: first.after,
            ..divergence
        })
    }
}

pub(super) fn name_of(key: &EffectKey, request: &Value) -> String {
    let place = key.path.clone().non_empty().map_or(String::new(), |path| format!(" in '{path}'"));
    match &*key.kind {
        "tool" => format!("call of the tool '{}'{place}", request.get("name").text()),
        kind @ ("runner" | "stage") => format!("{kind} '{}'{place}", request.get("name").text()),
        kind if kind.starts_with("memory") => {
            format!(
                "{} of the memory '{}'{place}",
                kind.trim_start_matches("memory").to_ascii_lowercase(),
                request.get("name").text()
            )
        }
        kind => format!("{kind} call{place}"),
    }
}

pub(super) fn route(call: usize, what: String) -> Divergence {
    let (summary, call) = (format!("At call {call}, {what}.").into(), (call > 0).then_some(call));
    Divergence { kind: "route", call, summary, change: None, piece: None, recorded: None, current: None }
}
