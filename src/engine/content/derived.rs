//! Values that are kept as their source and worked out on demand.
//!
//! That saves the work when nobody looks. It also lets redaction mask the source first, so that no
//! summary, hash or token gives away part of a secret.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::{Seq, Text, Value};
use crate::engine::{HostSlot, Stage};

const SUMMARY_CHARS: usize = 80;

pub enum Derived {
    /// The value that this JSON text encodes.
    Json(Text),
    /// The text, cut to 80 characters.
    Summary(Text),
    /// The 32-bit FNV-1a hash, in hex, of the UTF-16 code units of the label and the text.
    Hash { label: Text, text: Text },
    /// A part of a streamed text.
    Span { of: Rc<Transcript>, bytes: Range<usize> },
    /// Inside an array: a copy of `template` for each item from `start` on, with the item as its `payload`.
    Each { template: Value, payloads: Seq, start: usize },
    /// A value that the host holds while the run lasts, and what stands for it everywhere else.
    Hosted { slot: HostSlot, stand_in: Value },
    /// The runtime id of a stage.
    StageId(Rc<Stage>),
    /// An array whose items are made one at a time, so that a writer never holds them all.
    Produced(Box<Producer>),
    /// A value that is made when it is written, and so is still in the processor's cache then.
    Later(Box<dyn Fn() -> Value>),
}

type Producer = dyn Fn(&mut dyn FnMut(Value));

/// The text of a stream so far.
#[derive(Default)]
pub struct Transcript {
    pub text: RefCell<String>,
    pub is_complete: Cell<bool>,
}

impl Transcript {
    pub fn append(self: &Rc<Self>, more: &str) -> Derived {
        let mut text = self.text.borrow_mut();
        let start = text.len();
        text.push_str(more);
        Derived::Span { of: self.clone(), bytes: start..text.len() }
    }
}

impl Derived {
    pub fn resolve(&self) -> Value {
        match self {
            Self::Json(text) => Value::parse(text.as_bytes()).unwrap_or_else(|_| text.into()),
            Self::Summary(text) => summary(text).into(),
            Self::Hash { label, text } => Value::Name(format!("{:x}", fnv1a(label, text)).into()),
            Self::Span { of, bytes } => Text::copy(of.text.borrow().get(bytes.clone()).unwrap_or_default()).into(),
            Self::Each { template, payloads, start } => {
                Value::array(payloads.iter_from(*start).map(|payload| template.with("payload", payload)))
            }
            Self::Hosted { stand_in, .. } => stand_in.clone(),
            Self::Produced(produce) => {
                let mut items = Vec::new();
                produce(&mut |item| items.push(item));
                items.into()
            }
            Self::Later(make) => make(),
            Self::StageId(stage) => stage.runtime_id().to_name().into(),
        }
    }
}

fn summary(text: &Text) -> Text {
    if text.encode_utf16().nth(SUMMARY_CHARS).is_none() {
        return text.clone();
    }
    let mut units = 0;
    let fits = |char: &char| {
        units += char.len_utf16();
        units < SUMMARY_CHARS
    };
    text.chars().take_while(fits).chain(['…']).collect::<String>().into()
}

fn fnv1a(label: &str, text: &str) -> u32 {
    let units = label.encode_utf16().chain(text.encode_utf16());
    units.fold(0x811c_9dc5, |hash, unit| (hash ^ u32::from(unit)).wrapping_mul(0x0100_0193))
}
