//! Well-known ways of combining model calls, each made from the compositions.

use std::rc::Rc;

use super::lifecycle::Composition;
use super::parallel::{Answers, Merge, MergeDefinition, Parallel, tagged};
use super::parts::{CURRENT, Child, Compute, Identity, call, compute, current, expect_text, message_of};
use super::repeat::Repeat;
use super::sequence::sequence;
use crate::adapters::RunScope;
use crate::agent::{ModelCaller, ModelDefinition, Runner, llm_call};
use crate::context::ContextDefinition;
use crate::engine::{HostSlot, Key, List, Result, Text, Value};
use crate::events::payloads::CompositionKind;

const CRITIQUE: Key<Text> = Key::new("critique");
const TRANSCRIPT: Key<List<Text>> = Key::new("transcript");
const SHARDS: Key<Value> = Key::new("shards");

definitions! {
    PatternDefinition { identity: Identity, model: ModelDefinition, concurrency: Option<usize>, shape: PatternShape }

    VoteDefinition { prompt: Text, samples: usize, extract: Option<HostSlot> }
    ReflectionDefinition { proposer_prompt: Text, critic_prompt: Text, marker: Text, passes: u32 }
    DebateDefinition { proposer_prompt: Text, critic_prompt: Text, judge_prompt: Text, rounds: u32 }
    MapReduceDefinition { prompt: Text, shard_count: usize, split: HostSlot, reduce: MergeDefinition }
    TreeDefinition { prompt: Text, depth: u32, branching_factor: usize, beam_width: usize, score: HostSlot }
}

choices! {
    PatternShape {
        SelfConsistency(VoteDefinition),
        Reflection(ReflectionDefinition),
        Debate(DebateDefinition),
        MapReduce(MapReduceDefinition),
        Tot(TreeDefinition),
    }
}

struct Kit {
    identity: Identity,
    model: Rc<ModelCaller>,
    concurrency: Option<usize>,
}

impl PatternDefinition {
    pub fn build(self) -> Result<Runner> {
        let kit = Kit {
            identity: self.identity,
            model: Rc::new(ModelCaller::new(self.model)),
            concurrency: self.concurrency,
        };
        let mut runner = match self.shape {
            PatternShape::SelfConsistency(vote) => kit.self_consistency(vote),
            PatternShape::Reflection(reflection) => kit.reflection(reflection),
            PatternShape::Debate(debate) => kit.debate(debate),
            PatternShape::MapReduce(map_reduce) => kit.map_reduce(map_reduce),
            PatternShape::Tot(tree) => kit.tree_of_thoughts(tree),
        }?;
        runner.secrets.extend(kit.model.provider.secrets());
        Ok(runner)
    }
}

fn child(id: String, runner: &Rc<Runner>, message: Compute<Text>) -> Child {
    let id = Text::from(id);
    Child { name: id.clone(), id, runner: runner.clone(), message }
}

impl Kit {
    fn caller(&self, system_prompt: Text) -> Result<Rc<Runner>> {
        llm_call(
            "llm-call".into(),
            self.model.clone(),
            ContextDefinition { system_prompt, ..ContextDefinition::default() },
        )
        .map(Rc::new)
    }

    fn parallel(
        &self,
        label: &str,
        count: usize,
        prompt: Text,
        message: &dyn Fn(usize) -> Compute<Text>,
        merge: Merge,
    ) -> Result<Parallel> {
        let caller = self.caller(prompt)?;
        let branches = (0..count).map(|at| (child(format!("{label}-{at}"), &caller, message(at)), false)).collect();
        Ok(Parallel { identity: self.identity.clone(), branches, merge, concurrency: self.concurrency, prepare: None })
    }

    fn self_consistency(&self, VoteDefinition { prompt, samples, extract }: VoteDefinition) -> Result<Runner> {
        let merge = Merge::Answers(Box::new(move |scope, answers| Box::pin(vote(scope, answers, extract))));
        self.parallel("sample", samples, prompt, &|_| current(), merge)?.build()
    }

    /// The proposer sees its last attempt with the critique, and the answer is the last attempt.
    fn reflection(
        &self,
        ReflectionDefinition { proposer_prompt, critic_prompt, marker, passes }: ReflectionDefinition,
    ) -> Result<Runner> {
        let revise = compute(async |scope: RunScope| {
            let Some(critique) = scope.read(CRITIQUE).non_empty() else { return Ok(message_of(&scope)) };
            let (attempt, critique) = (tagged("attempt", &scope.read(CURRENT)), tagged("critique", &critique));
            Ok(format!(
                "{}\n\n{attempt}\n{critique}\n\nGive a better attempt that meets the critique.",
                message_of(&scope)
            )
            .into())
        });
        let ask = Text::from(format!("Critique the attempt. If it needs no change, say {marker}."));
        let review = compute(move |scope: RunScope| {
            let (task, attempt) = (tagged("task", &message_of(&scope)), tagged("attempt", &scope.read(CURRENT)));
            std::future::ready(Ok(format!("{task}\n{attempt}\n\n{ask}").into()))
        });
        let until = compute(move |scope: RunScope| std::future::ready(Ok(scope.read(CRITIQUE).contains(&*marker))));
        let body = vec![
            child("propose".into(), &self.caller(proposer_prompt)?, revise).mount_into(|| CURRENT),
            child("critique".into(), &self.caller(critic_prompt)?, review).mount_into(|| CRITIQUE),
        ];
        let composition = Composition::new(CompositionKind::Loop, self.identity.clone(), body.len());
        Repeat { composition, passes, limit_ms: None, until: Some(until) }.around(body)
    }

    /// Every speaker, the judge too, sees the question and all that was said.
    fn debate(
        &self,
        DebateDefinition { proposer_prompt, critic_prompt, judge_prompt, rounds }: DebateDefinition,
    ) -> Result<Runner> {
        let so_far = compute(async |scope: RunScope| {
            let said: Vec<Text> = [message_of(&scope)].into_iter().chain(scope.read(TRANSCRIPT).iter()).collect();
            Ok(said.join("\n\n").into())
        });
        let sides = [("proposer", self.caller(proposer_prompt)?), ("critic", self.caller(critic_prompt)?)];
        let mut steps = Vec::new();
        for (round, (side, speaker)) in (1..=rounds).flat_map(|round| sides.iter().map(move |side| (round, side))) {
            let (side, id) = (*side, if rounds == 1 { format!("step-{side}") } else { format!("step-{side}-{round}") });
            steps.push(child(id, speaker, so_far.clone()).mount(move |scope, said| {
                let mut transcript = scope.read(TRANSCRIPT);
                transcript.push(tagged(side, &said?).into());
                scope.write(TRANSCRIPT, transcript);
                Ok(())
            }));
        }
        steps.push(child("step-judge".into(), &self.caller(judge_prompt)?, so_far).mount_into(|| CURRENT));
        sequence(self.identity.clone(), steps)
    }

    fn map_reduce(
        &self,
        MapReduceDefinition { prompt, shard_count, split, reduce }: MapReduceDefinition,
    ) -> Result<Runner> {
        let prepare = compute(move |scope: RunScope| async move {
            let shards = call(&scope, "split", split, message_of(&scope).into()).await?;
            if shards.type_name() != "array" || shards.items().iter().any(|shard| shard.as_text().is_none()) {
                return Err(error!("ERR_CALLBACK", "split must give an array of strings."));
            }
            // Dropping the rest would answer from a part of the input without saying so.
            if shards.items().iter().skip(shard_count).any(|shard| !shard.text().is_empty()) {
                return Err(error!(
                    "ERR_CALLBACK",
                    "split gave {} shards, but `shardCount` is {shard_count}.",
                    shards.items().len()
                ));
            }
            scope.write(SHARDS, shards);
            Ok(())
        });
        let shard = |at: usize| {
            compute(move |scope: RunScope| async move {
                Ok(scope.read(SHARDS).items().get(at).map(Value::text).unwrap_or_default())
            })
        };
        Parallel { prepare: Some(prepare), ..self.parallel("shard", shard_count, prompt, &shard, reduce.build())? }
            .build()
    }

    fn tree_of_thoughts(
        &self,
        TreeDefinition { prompt, depth, branching_factor, beam_width, score }: TreeDefinition,
    ) -> Result<Runner> {
        let merge =
            Merge::Answers(Box::new(move |scope, thoughts| Box::pin(keep_best(scope, thoughts, score, beam_width))));
        let identity = Identity { id: [&self.identity.id, "-level"].concat().into(), name: "Level".into() };
        let level = Rc::new(
            Parallel { identity, ..self.parallel("thought", branching_factor, prompt, &|_| current(), merge)? }
                .build()?,
        );
        let composition = Composition::new(CompositionKind::Loop, self.identity.clone(), 1);
        Repeat { composition, passes: depth, limit_ms: None, until: None }
            .around(vec![child("body".into(), &level, current()).mount_into(|| CURRENT)])
    }
}

/// The most frequent answer. Of equally frequent ones, that of the branch whose id comes first as a string.
async fn vote(scope: RunScope, answers: Answers, extract: Option<HostSlot>) -> Result<Text> {
    let mut votes: Vec<(Text, usize, Text)> = Vec::new();
    for (id, answer) in answers {
        let choice = match extract {
            Some(extract) => expect_text("extract", &call(&scope, "extract", extract, answer.into()).await?)?,
            None => Text::copy(answer.trim()),
        };
        match votes.iter_mut().find(|(known, ..)| *known == choice) {
            Some((_, count, first)) => (*count, *first) = (*count + 1, if *id < **first { id } else { first.clone() }),
            None => votes.push((choice, 1, id)),
        }
    }
    let winner = votes.iter().max_by(|a, b| a.1.cmp(&b.1).then_with(|| str::cmp(&b.2, &a.2)));
    Ok(winner.map(|(choice, ..)| choice.clone()).unwrap_or_default())
}

async fn keep_best(scope: RunScope, thoughts: Answers, score: HostSlot, beam_width: usize) -> Result<Text> {
    let mut best: Vec<(f64, Text)> = Vec::new();
    for (_, thought) in thoughts {
        let scored = call(&scope, "score", score, (&thought).into()).await?;
        let points = scored
            .as_number()
            .ok_or_else(|| error!("ERR_CALLBACK", "score must give a number, but gave {}.", scored.type_name()))?;
        best.insert(best.partition_point(|(other, _)| *other >= points), (points, thought));
        best.truncate(beam_width);
    }
    Ok(best.into_iter().map(|(_, thought)| thought).collect::<Vec<_>>().join("\n\n---\n\n").into())
}
