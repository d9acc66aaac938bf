//! The `Narrative` row: the run in sentences. It names keys and sizes, and quotes no content.

use crate::engine::{Change, Name, Notice, Stage, Text, Value, Write, utf16_len};
use crate::record::log::{Mark, What};

records! {
    /// One sentence about a run.
    NarrativeEntry {
        kind as "type": &'static str => "'stage' | 'step' | 'condition' | 'fork' | 'subflow' | 'loop' | 'break' | 'error'",
        text: Value => "string",
        depth: usize,
        stage_name: Name,
        stage_id: Name,
        runtime_stage_id: Name,
        subflow_id: Option<Name>,
        /// The state key, for a `step`.
        key: Option<Name>,
    }
}

pub(super) fn entries(marks: &[Mark]) -> Value {
    let mut entries = Vec::new();
    let mut tell = |kind, stage: &Stage, text: String, key: Option<&Text>| {
        entries.push(NarrativeEntry {
            kind,
            // Only an error's text is content.
            text: if kind == "error" { text.into() } else { Name(text.into()).into() },
            depth: stage.subflow_path().len() + usize::from(key.is_some()),
            stage_name: stage.node.name.to_name(),
            stage_id: Name(Text::copy(stage.path())),
            runtime_stage_id: stage.runtime_id().to_name(),
            subflow_id: stage.mount.as_ref().map(|mount| Name(Text::copy(mount.path()))),
            key: key.map(Text::to_name),
        });
    };
    for mark in marks {
        let What::Notice(notice) = &mark.what else { continue };
        match notice {
            Notice::StageStart(stage) if stage.mounted.is_none() => {
                let purpose = stage.node.description.as_ref().map_or(String::new(), |purpose| format!(" ({purpose})"));
                tell("stage", stage, format!("{} ran{purpose}.", stage.node.name), None);
            }
            Notice::Commit(commit) => {
                let stage = &commit.stage;
                commit.reads.iter().for_each(|key| tell("step", stage, format!("Read {key}."), Some(key)));
                commit.writes.iter().for_each(|write| tell("step", stage, describe(write), Some(&write.key)));
                commit
                    .error
                    .iter()
                    .for_each(|error| tell("error", stage, format!("{} failed: {error}", stage.node.name), None));
            }
            Notice::SubflowEntry { mount, .. } => tell("subflow", mount, format!("Entered {}.", mount.node.name), None),
            Notice::SubflowExit { mount, .. } => tell("subflow", mount, format!("Left {}.", mount.node.name), None),
            Notice::Decision { stage, chosen } => {
                tell("condition", stage, format!("{} chose {}.", stage.node.name, chosen.name), None)
            }
            Notice::Fork { stage, branches } => {
                let names: Vec<Text> = branches.iter().map(|branch| branch.name.clone()).collect();
                tell("fork", stage, format!("Split into {}.", names.join(", ")), None);
            }
            Notice::Loop { stage, target, pass } => {
                tell("loop", stage, format!("Went back to {} (pass {pass}).", target.name), None)
            }
            Notice::Finish(stage) => tell("break", stage, format!("{} gave the result.", stage.node.name), None),
            _ => {}
        }
    }
    entries.into()
}

fn describe(write: &Write) -> String {
    let key = &write.key;
    match write.change() {
        Change::Delete => format!("Removed {key}."),
        Change::Append(added) => format!("Added {} to {key}.", added.items().len()),
        Change::Set(Value::Seq(list)) => format!("Set {key} to a list of {}.", list.len()),
        Change::Set(Value::Text(text)) => format!("Set {key} to a text of length {}.", utf16_len(&text)),
        Change::Set(_) => format!("Set {key}."),
    }
}
