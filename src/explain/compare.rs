//! How two requests differ, piece by piece.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::adapters::model::ToolCall;
use crate::context::{Piece, Pieces, Prompt};
use crate::engine::{Text, Value};
use crate::events::REDACTED;
use crate::record::Mask;

words! {
    ChangeKind { Added = "added", Removed = "removed", Changed = "changed", Moved = "moved" }
}

pub struct Difference {
    pub kind: ChangeKind,
    /// As it is now, unless it was removed.
    pub piece: Rc<Piece>,
    pub before: Option<Text>,
    pub after: Option<Text>,
}

/// Compares what the model gets. The ids of tool calls, and the reasons for pieces, do not count.
#[derive(Default)]
pub struct Comparer {
    pub mask: Mask,
    /// The last two prompts on each path. A conversation only grows, so it is compared once.
    compared: FxHashMap<Text, (Prompt, Prompt)>,
}

impl Comparer {
    pub fn new(mask: Mask) -> Self {
        Self { mask, compared: FxHashMap::default() }
    }

    /// The differences, less those in a list that both sides had, or began with, in the previous call on `path`.
    pub fn differences(&mut self, path: &Text, before: &Prompt, after: &Prompt) -> Vec<Difference> {
        let (last_before, last_after) =
            self.compared.insert(path.clone(), (before.clone(), after.clone())).unwrap_or_default();
        let mut found = Vec::new();
        let slots: [fn(&Prompt) -> &Pieces; 3] =
            [|prompt| &prompt.system, |prompt| &prompt.messages, |prompt| &prompt.tools];
        for slot in slots {
            let done = slot(&last_before).len().min(slot(&last_after).len());
            let goes_on = |now: &Prompt, last: &Prompt| slot(now).prefix(slot(last).len()).is(slot(last));
            let is_conversation = slot(before).get(0).is_some_and(|piece| piece.as_message().is_some());
            let is_unchanged = slot(before).is(slot(&last_before)) && slot(after).is(slot(&last_after));
            if !is_unchanged {
                let start = if is_conversation && goes_on(before, &last_before) && goes_on(after, &last_after) {
                    done
                } else {
                    0
                };
                self.compare_lists(
                    slot(before).iter_from(start).collect(),
                    slot(after).iter_from(start).collect(),
                    &mut found,
                );
            }
        }
        found
    }

    fn compare_lists(&self, before: Vec<Rc<Piece>>, after: Vec<Rc<Piece>>, found: &mut Vec<Difference>) {
        if before.len() == after.len() && before.iter().zip(&after).all(|(old, new)| self.is_same(old, new)) {
            return;
        }
        let places = |pieces: &[Rc<Piece>]| -> FxHashMap<Text, usize> {
            pieces.iter().enumerate().map(|(at, piece)| (piece.id(), at)).collect()
        };
        let (old_places, new_places) = (places(&before), places(&after));
        let mut report = |kind, old: Option<&Rc<Piece>>, new: Option<&Rc<Piece>>| {
            let shows_schema = old.zip(new).is_some_and(|(old, new)| self.is_same_text(&old.text, &new.text));
            let text = |piece: &Rc<Piece>| match piece.as_tool().filter(|_| shows_schema && kind == ChangeKind::Changed)
            {
                Some(tool) => self.mask.text(&tool.definition.input_schema),
                None => self.mask.text(&piece.text),
            };
            found.extend(new.or(old).map(|piece| Difference {
                kind,
                piece: piece.clone(),
                before: old.map(text),
                after: new.map(text),
            }));
        };
        for old in before.iter().filter(|old| !new_places.contains_key(&old.id())) {
            report(ChangeKind::Removed, Some(old), None);
        }
        let mut furthest = 0;
        for new in &after {
            match old_places.get(&new.id()).and_then(|at| Some((*at, before.get(*at)?))) {
                None => report(ChangeKind::Added, None, Some(new)),
                Some((_, old)) if !self.is_same(old, new) => report(ChangeKind::Changed, Some(old), Some(new)),
                Some((at, old)) if at < furthest => report(ChangeKind::Moved, Some(old), Some(new)),
                Some((at, _)) => furthest = at,
            }
        }
    }

    fn is_same(&self, old: &Piece, new: &Piece) -> bool {
        if let (Some(old), Some(new)) = (old.as_message(), new.as_message()) {
            // What was worked out from masked data, such as a cut or a note on a repeat, cannot be worked out again.
            let is_from_masked = |call: &Rc<ToolCall>| {
                call.args_json.contains(REDACTED) || (old.content.contains(REDACTED) && new.content.contains(REDACTED))
            };
            let is_excused = || !self.mask.is_empty() && new.answers.as_ref().is_some_and(is_from_masked);
            return old.role == new.role && (self.is_same_text(&old.content, &new.content) || is_excused());
        }
        let has_same_schema = old
            .as_tool()
            .zip(new.as_tool())
            .is_none_or(|(old, new)| self.is_same_value(old.input_schema(), new.input_schema()));
        self.is_same_text(&old.text, &new.text) && has_same_schema
    }

    pub fn is_same_text(&self, old: &Text, new: &Text) -> bool {
        old == new || self.mask.text(old) == self.mask.text(new)
    }

    pub fn is_same_value(&self, old: &Value, new: &Value) -> bool {
        let text = |value: &Value| value.as_text().cloned().unwrap_or_else(|| value.to_json().into());
        old == new || self.is_same_text(&text(old), &text(new))
    }
}

impl Difference {
    /// Such as `the fact 'plan' was changed`.
    pub fn describe(&self) -> String {
        let piece = &self.piece;
        let name = match (
            piece.as_tool(),
            piece.as_message().and_then(|message| message.answers.as_ref()),
            &piece.source_id,
        ) {
            (Some(tool), ..) => format!("the tool '{}'", tool.name()),
            (_, Some(call), _) => format!("the result of '{}' ({})", call.name, piece.id()),
            (_, _, Some(id)) => format!("the {} '{id}'", piece.source.word().trim_end_matches('s')),
            _ if piece.as_message().is_some() => format!("the {} message ({})", piece.source.word(), piece.id()),
            _ => "the base prompt".into(),
        };
        format!("{name} was {}", self.kind.word())
    }
}

/// The first of a model's settings that differs, with both values. Who provides the model does not count.
pub fn changed_setting(before: &Value, after: &Value) -> Option<(&'static str, Text, Text)> {
    let key =
        ["model", "temperature", "maxTokens", "thinking"].into_iter().find(|key| before.get(key) != after.get(key))?;
    let show =
        |settings: &Value| settings.get(key).as_text().cloned().unwrap_or_else(|| settings.get(key).to_json().into());
    Some((key, show(before), show(after)))
}
