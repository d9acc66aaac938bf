//! A stored entry, and the identity that it belongs to.

use crate::adapters::MemoryIdentity;
use crate::engine::{FromValue, Text, Value};

words! {
    /// What an entry holds, which the start of its id tells.
    #[derive(PartialOrd, Ord)]
    #[cfg_attr(feature = "typescript", ts(rename = "MemoryEntryKind"))]
    EntryKind {
        Message = "message",
        Fact = "fact",
        Beat = "beat",
        Run = "run",
        Summary = "summary",
        Document = "document",
    }
}

impl EntryKind {
    pub fn of(id: &str) -> Self {
        match id.split_once('-') {
            _ if id.starts_with("fact:") => Self::Fact,
            Some(("msg" | "fact" | "beat" | "snap", rest)) if rest.starts_with("summary-") => Self::Summary,
            Some(("msg", _)) => Self::Message,
            Some(("beat", _)) => Self::Beat,
            Some(("snap", _)) => Self::Run,
            _ => Self::Document,
        }
    }

    /// How the ids of the summaries of this kind begin.
    pub(super) fn summary_prefix(self) -> &'static str {
        match self {
            Self::Fact => "fact-summary-",
            Self::Beat => "beat-summary-",
            Self::Run => "snap-summary-",
            _ => "msg-summary-",
        }
    }
}

/// `<tenant>/<principal>/<conversation>`, escaped so that no two identities share one.
pub fn namespace(who: &MemoryIdentity) -> String {
    let parts = [who.tenant.as_deref(), who.principal.as_deref(), Some(&who.conversation_id)];
    let escaped = parts.map(|part| match part.unwrap_or_default() {
        "" => "_".into(),
        "_" => "%5F".into(),
        part => part.replace('%', "%25").replace('/', "%2F"),
    });
    escaped.join("/")
}

/// What recall needs of an entry. It is journalled in this form, so it has no vector and no identity.
#[derive(Clone)]
pub struct Entry {
    pub id: Text,
    pub value: Value,
    pub metadata: Value,
    /// 0 if no turn wrote it.
    pub turn: u32,
    pub updated_at: f64,
    pub last_accessed_at: f64,
    pub access_count: f64,
    pub decay_policy: Value,
    /// From a search.
    pub score: Option<f64>,
}

impl FromValue for Entry {
    fn from_value(stored: &Value) -> Option<Self> {
        let updated_at = stored.field("updatedAt").unwrap_or(0.0);
        Some(Self {
            id: stored.field("id")?,
            value: stored.get("value").clone(),
            metadata: stored.get("metadata").clone(),
            turn: stored.get("source").field("turn").unwrap_or(0),
            updated_at,
            last_accessed_at: stored.field("lastAccessedAt").unwrap_or(updated_at),
            access_count: stored.field("accessCount").unwrap_or(0.0),
            decay_policy: stored.get("decayPolicy").clone(),
            score: stored.field("score"),
        })
    }
}

impl From<Entry> for Value {
    fn from(entry: Entry) -> Self {
        object! {
            "id": entry.id.to_name(),
            "value": entry.value,
            "metadata": entry.metadata,
            "source": (entry.turn > 0).then(|| object! { "turn": entry.turn }),
            "updatedAt": entry.updated_at,
            "lastAccessedAt": (entry.last_accessed_at != entry.updated_at).then_some(entry.last_accessed_at),
            "accessCount": (entry.access_count > 0.0).then_some(entry.access_count),
            "decayPolicy": entry.decay_policy,
            "score": entry.score,
        }
    }
}

impl Entry {
    pub fn kind(&self) -> EntryKind {
        EntryKind::of(&self.id)
    }

    /// Oldest first. Turns that overlapped in time still come apart, each with its question before its answer.
    pub fn by_age(&self, other: &Self) -> std::cmp::Ordering {
        (self.turn.cmp(&other.turn))
            .then(self.updated_at.total_cmp(&other.updated_at))
            .then_with(|| (self.id.len(), &*self.id).cmp(&(other.id.len(), &*other.id)))
    }
}

/// What an entry of `kind` with this value says, without markup.
pub fn text_of(kind: EntryKind, value: &Value) -> Text {
    let plain = |value: &Value| value.as_text().cloned().unwrap_or_else(|| value.to_json().into());
    let fields: &[&str] = match kind {
        EntryKind::Fact if value.get("key").is_some() => {
            return format!("{}: {}", plain(value.get("key")), plain(value.get("value"))).into();
        }
        EntryKind::Beat => &["summary"],
        EntryKind::Run => &["query"],
        _ => &["content", "text"],
    };
    plain(fields.iter().map(|field| value.get(field)).find(|text| text.is_some()).unwrap_or(value))
}
