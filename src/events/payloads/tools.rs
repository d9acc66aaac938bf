//! Which tools are offered, and what becomes of calls to them.

use crate::engine::{Name, Text, Value};

words! {
    WithheldReason {
        Permission = "permission",
        SkillInactive = "skill_inactive",
        Gated = "gated",
        CostGuard = "cost_guard",
    }
}

records! {
    /// One way in which arguments fail their schema. `got` describes the value and never repeats it.
    #[derive(Clone, Debug, PartialEq)]
    ArgumentIssue { path: Text, expected: Text, got: Text }

    /// The tools of this iteration's request, and those that were held back.
    ToolsOffered {
        available_ids: Value => "ReadonlyArray<string>",
        withheld_ids: Value => "ReadonlyArray<string>",
        withheld_reasons: Value => "Readonly<Record<string, WithheldReason>>",
        reason: &'static str,
    }

    /// A tool joined the list after the first iteration.
    ToolsActivated {
        tool_id: Name,
        reason: &'static str => "'skill_activated' | 'autoActivate' | 'permission_granted'",
        source: Option<Name>,
    }

    /// A tool left the list.
    ToolsDeactivated { tool_id: Name, reason: &'static str => "'skill_deactivated' | 'permission_revoked'" }

    /// The tool provider is asked for its list.
    ToolsDiscoveryStarted { provider_id: Option<Name>, iteration: u32 }

    /// The tool provider gave its list.
    ToolsDiscoveryCompleted { provider_id: Option<Name>, iteration: u32, duration_ms: f64, tool_count: usize }

    /// The tool provider threw, which fails the run.
    ToolsDiscoveryFailed { provider_id: Option<Name>, iteration: u32, duration_ms: f64, error: Text, error_name: Name }

    /// Two tools share a name. The first is both offered and run.
    ToolsShadowed {
        tool_name: Name,
        iteration: u32,
        schema_from: &'static str,
        schema_from_id: Option<Name>,
        dispatch_to: &'static str,
        dispatch_to_id: Option<Name>,
    }

    /// The model repeated a call, and was told so.
    ToolsRepeatedCall {
        tool_name: Name,
        tool_call_id: Name,
        iteration: u32,
        occurrences: u32,
        args_fingerprint: Value => "string",
        result_fingerprint: Value => "string",
        mode: Option<&'static str> => optional "'arguments'",
    }

    /// A result was over the tool's `resultCeiling`.
    ToolsResultRefused {
        tool_name: Name,
        tool_call_id: Name,
        iteration: u32,
        size_chars: usize,
        max_chars: usize,
        narrow_by: Option<Vec<Name>>,
    }

    /// A call's arguments failed the tool's schema.
    ValidationArgsInvalid {
        tool_name: Name,
        tool_call_id: Name,
        iteration: u32,
        issues: Vec<ArgumentIssue>,
        enforced: bool,
    }
}
