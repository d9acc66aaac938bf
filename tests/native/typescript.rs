//! The files of `js/generated/` are what the Rust types say. `UPDATE=1` rewrites them.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use agentfootprint_wasm::events::{EventMeta, EventType, payloads, visit_payloads};
use agentfootprint_wasm::explain::{self, backtrack};
use agentfootprint_wasm::record::rows;
use agentfootprint_wasm::{adapters, agent, compose, durable, memory, record};
use ts_rs::{Config, TS, TypeVisitor};

const HEADER: &str = "// Generated from the Rust types. Rewrite it with `npm run generate`.\n\n";

/// The declaration of each visited type and of all that it uses, by name.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let config = Config::default();
        if T::output_path().is_some() && !self.0.contains_key(&T::ident(&config)) {
            self.0.insert(T::ident(&config), format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config)));
            T::visit_dependencies(self);
        }
    }
}

/// The name and the doc comment of each visited type.
#[derive(Default)]
struct Names(Vec<(String, String)>);

impl TypeVisitor for Names {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        self.0.push((T::ident(&Config::default()), T::docs().unwrap_or_default()));
    }
}

macro_rules! visit {
    ($visitor:expr, $($type:ty),* $(,)?) => { $($visitor.visit::<$type>();)* };
}

fn types() -> String {
    let mut declarations = Declarations::default();
    visit_payloads(&mut declarations);
    visit!(declarations, EventMeta, payloads::StoppedEarly, payloads::WithheldReason);
    visit!(
        declarations,
        agent::PauseKind,
        agent::ExtrasDefinition,
        durable::ResumeDefinition,
        adapters::permission::PermissionDecision
    );
    visit!(declarations, adapters::HostOp, compose::RunnerDefinition, agent::RunContext);
    visit!(declarations, adapters::model::LLMMessage, adapters::model::LLMResponse, adapters::model::ToolCallRecord);
    visit!(declarations, adapters::mcp::McpDefinition, adapters::mcp::McpOperation, adapters::mcp::McpListing);
    visit!(declarations, memory::Query, memory::Found, memory::Passage, adapters::embeddings::EmbeddingsRequest);
    visit!(declarations, adapters::model::ThinkingBlock, adapters::model::CacheMarker);
    visit!(
        declarations,
        record::RecorderDefinition,
        record::Hook,
        record::RunEvent,
        record::StageEvent,
        record::EmitEvent
    );
    visit!(
        declarations,
        record::Snapshot,
        record::Commit,
        record::ExecutionNode,
        record::SubflowResult,
        record::StructureNode
    );
    visit!(
        declarations,
        rows::RecorderRow,
        rows::TrustData,
        rows::NarrativeEntry,
        rows::StageMetrics,
        rows::StepMetrics
    );
    visit!(
        declarations,
        rows::JournalData,
        rows::JournalEntry,
        rows::ListChange,
        rows::RecordedPiece,
        rows::BoundaryAggregate
    );
    visit!(declarations, rows::RunBoundary, rows::SubflowBoundary, rows::CompositionBoundary, rows::ForkBoundary);
    visit!(declarations, rows::DecisionBoundary, rows::LoopBoundary, rows::LlmStartBoundary, rows::LlmEndBoundary);
    visit!(declarations, rows::ToolStartBoundary, rows::ToolEndBoundary, rows::ContextBoundary);
    visit!(
        declarations,
        explain::CallContext,
        explain::CallSummary,
        explain::RunDiff,
        explain::Divergence,
        explain::ForkDefinition
    );
    visit!(declarations, backtrack::BacktrackDefinition, backtrack::BacktrackResult, backtrack::BacktrackProgress);
    HEADER.to_owned() + &declarations.0.into_values().collect::<Vec<_>>().join("\n")
}

fn events() -> Result<String, std::fmt::Error> {
    let mut names = Names::default();
    visit_payloads(&mut names);
    let mut out = format!("{HEADER}import type * as payloads from './types.js';\n\n");
    out.push_str("/** The payload of each of the library's events, by type. */\nexport interface EventPayloads {\n");
    let mut domains = BTreeMap::<&str, String>::new();
    for (kind, (payload, docs)) in EventType::ALL.iter().zip(&names.0) {
        let docs = docs.replace("\n */", " */").replace("\n *", "");
        writeln!(out, "  {}\n  '{}': payloads.{payload};", docs.trim(), kind.word())?;
        let (domain, name) = kind.word().trim_start_matches("agentfootprint.").split_once('.').unwrap_or_default();
        let mut words = name.split('_');
        let first = words.next().unwrap_or_default().to_owned();
        let key = words.fold(first, |key, word| key + &word.split_at(1).0.to_uppercase() + word.split_at(1).1);
        writeln!(domains.entry(domain).or_default(), "    {key}: '{}',", kind.word())?;
    }
    out.push_str(
        "}\n\n/** The type of each event, as in `EVENT_NAMES.stream.llmStart`. */\nexport const EVENT_NAMES = {\n",
    );
    for (domain, members) in domains {
        writeln!(out, "  {domain}: {{\n{members}  }},")?;
    }
    Ok(out + "} as const;\n")
}

/// From the source, because `bindings` compiles only to wasm.
fn tape_ops() -> String {
    let source = include_str!("../../src/bindings/tape.rs");
    let ops = source.split_once("enum Op {").unwrap().1.split_once('}').unwrap().0.lines().map(str::trim);
    let ops: String =
        ops.filter(|line| line.ends_with(',') && !line.starts_with("//")).map(|op| format!("  {op}\n")).collect();
    format!("{HEADER}export const enum Op {{\n{ops}}}\n")
}

#[test]
fn the_generated_typescript_is_current() {
    for (file, expected) in [("types.ts", types()), ("events.ts", events().unwrap()), ("tape.ts", tape_ops())] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("js/generated").join(file);
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(&path, &expected).unwrap();
        }
        let found = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(found == expected, "js/generated/{file} is out of date: run `npm run generate`");
    }
}
