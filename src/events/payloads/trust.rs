//! Permissions, credentials, middleware, and waiting for a person.

use crate::engine::{Name, Text, Value};

words! {
    /// Something that a tool or an agent may be allowed to do.
    Capability {
        ToolCall = "tool_call",
        SkillRead = "skill_read",
        MemoryRead = "memory_read",
        MemoryWrite = "memory_write",
        ExternalNet = "external_net",
        UserData = "user_data",
    }
    Verdict { Allow = "allow", Deny = "deny", Halt = "halt", GateOpen = "gate_open" }
    MiddlewareMoment {
        Input = "input",
        Window = "window",
        BeforeTool = "before-tool",
        AfterTool = "after-tool",
        Output = "output",
    }
    MiddlewareVerdict { Allow = "allow", Deny = "deny", Ask = "ask" }
    CredentialMode { Machine = "machine", User = "user" }
}

records! {
    /// A permission checker answered.
    PermissionCheck {
        capability: Capability,
        actor: Name,
        target: Option<Name>,
        result: Verdict,
        policy_rule_id: Option<Name>,
        rationale: Option<Text>,
        reason: Option<Text>,
    }

    /// A permission checker stopped the run.
    PermissionHalt {
        target: Name,
        reason: Text,
        tell_llm as "tellLLM": Option<Text>,
        iteration: u32,
        sequence_length: usize,
        checker_id: Option<Name>,
    }

    /// Yours to emit: someone opened a gate.
    PermissionGateOpened { gate_id: Name, opened_by: Text, expires_at: Option<f64> }

    /// Yours to emit: a gate closed.
    PermissionGateClosed { gate_id: Name, reason: Text }

    /// A middleware hook ran. The values it saw are never included.
    MiddlewareDecision {
        middleware: Name,
        moment: MiddlewareMoment,
        at: &'static str => "'tool' | 'message'",
        phase: Option<&'static str> => optional "'input' | 'output'",
        tool_name: Option<Name>,
        tool_call_id: Option<Name>,
        iteration: u32,
        outcome: MiddlewareVerdict,
        changed: bool,
        why: Option<Text>,
    }

    /// A tool needs a person's consent.
    CheckinRequest { tool_name: Name, tool_call_id: Name, iteration: u32, request: Value }

    /// A person gave or refused consent.
    CheckinDecision { tool_name: Name, tool_call_id: Name, iteration: u32, approved: bool, by: Text, note: Option<Text> }

    /// A credential is about to be fetched.
    CredentialRequested { service: Name, mode: Option<CredentialMode> }

    /// A credential was issued. The secret is never included.
    CredentialAcquired { service: Name, kind: Name, expires_at: Option<f64> }

    /// A credential needs the user's authorization.
    CredentialAuthorizationRequired { service: Name, session_id: Name }

    /// The credential provider threw.
    CredentialFailed { service: Name, reason: Text, tool: Option<Name>, error_class: Option<Name> }

    /// The run is about to pause.
    PauseRequest { reason: Text, question_payload: Value }

    /// A paused run goes on.
    PauseResume { resume_input: Value, paused_duration_ms: f64 }

    /// Yours to emit: a guardrail saw a risk.
    RiskFlagged {
        severity: &'static str => "'low' | 'medium' | 'high' | 'critical'",
        category: &'static str => "'pii' | 'prompt_injection' | 'runaway_loop' | 'cost_overrun' | 'hallucination_flag'",
        detector: &'static str => "'nemo_guardrails' | 'llama_guard' | 'custom' | 'heuristic'",
        evidence: Value,
        action: &'static str => "'warn' | 'redact' | 'abort'",
    }
}
