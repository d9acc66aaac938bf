//! Putting tool calls together from their streamed fragments.

use std::rc::Rc;

use crate::adapters::model::ToolCall;
use crate::engine::{List, Result, Text, Value};

const MAX_CALLS: usize = 4096;

/// A part of a call, or all of it. Any field may be absent.
pub struct Fragment<'a> {
    pub index: Option<u32>,
    pub id: &'a Value,
    pub name: &'a Value,
    /// A piece of JSON text, or the whole value.
    pub arguments: &'a Value,
    /// What the vendor needs back with the call.
    pub meta: Option<Value>,
}

impl<'a> Fragment<'a> {
    pub fn of_arguments(index: Option<u32>, arguments: &'a Value) -> Self {
        const NONE: &Value = &Value::Absent;
        Self { index, id: NONE, name: NONE, arguments, meta: None }
    }
}

#[derive(Default)]
pub struct Calls(Vec<Partial>);

#[derive(Default)]
struct Partial {
    index: Option<u32>,
    id: Text,
    name: Text,
    arguments: String,
    /// Where the last fragment of `arguments` begins.
    last_fragment: usize,
    /// Some fragment did not start with the one before it, so they are not each the whole so far.
    has_increments: bool,
    meta: Option<Value>,
}

impl Calls {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns how many bytes the fragment added.
    pub fn add(&mut self, fragment: Fragment<'_>) -> Result<usize> {
        let (index, name) = (fragment.index, fragment.name.text());
        let [id, arguments] = [fragment.id, fragment.arguments].map(|field| match field {
            Value::Absent | Value::Null | Value::Text(_) => field.text(),
            other => other.to_json().into(),
        });
        let at = match self.continued(index, &id, &name, &arguments) {
            Some(at) => at,
            None if id.is_empty() && name.is_empty() && arguments.is_empty() => return Ok(0),
            None if self.0.len() >= MAX_CALLS => {
                return Err(error!("ERR_LIMIT", "The model's reply has more than {MAX_CALLS} tool calls."));
            }
            None => {
                self.0.push(Partial { index, ..Partial::default() });
                self.0.len() - 1
            }
        };
        let Some(call) = self.0.get_mut(at) else { return Ok(0) };
        let added =
            id.len() + name.len() + arguments.len() + fragment.meta.as_ref().map_or(0, |meta| meta.to_json().len());
        if call.id.is_empty() {
            call.id = id;
        }
        if !name.is_empty() {
            call.name = if name.starts_with(&*call.name) { name } else { [&*call.name, &name].concat().into() };
        }
        if !arguments.is_empty() {
            call.has_increments |= !arguments.starts_with(call.arguments.get(call.last_fragment..).unwrap_or_default());
            call.last_fragment = call.arguments.len();
            call.arguments.push_str(&arguments);
        }
        call.meta = fragment.meta.or(call.meta.take());
        Ok(added)
    }

    /// The call that a fragment belongs to. An index is a key, not a position, and may be absent or reused.
    fn continued(&self, index: Option<u32>, id: &Text, name: &Text, arguments: &str) -> Option<usize> {
        let in_lane = |call: &Partial| index.is_none() || call.index.is_none() || call.index == index;
        let with_id = |call: &Partial| !id.is_empty() && call.id == *id && (in_lane(call) || name.is_empty());
        if let Some(at) = self.0.iter().rposition(with_id) {
            return Some(at);
        }
        let at = self.0.iter().rposition(in_lane)?;
        let open = self.0.get(at)?;
        let starts_another = match (name.is_empty() || open.name.is_empty(), id.is_empty()) {
            (true, _) => false,
            (false, false) => !open.id.is_empty() || !open.arguments.is_empty() || *name != open.name,
            (false, true) if *name == open.name => {
                open.id.is_empty() && arguments.starts_with('{') && is_json(&open.arguments)
            }
            (false, true) => index.is_none() || !open.arguments.is_empty(),
        };
        (!starts_another).then_some(at)
    }

    /// `tagged` makes a call's `providerMeta` of its fragments' `meta`.
    pub fn finish(self, tagged: &dyn Fn(Value) -> Value) -> List<Rc<ToolCall>> {
        let mut calls: Vec<Rc<ToolCall>> = Vec::new();
        for partial in self.0 {
            let call = partial.finish(tagged);
            let repeats = |earlier: &Rc<ToolCall>| {
                !call.id.is_empty() && earlier.id == call.id && earlier.name == call.name && earlier.args == call.args
            };
            if !calls.iter().any(repeats) {
                calls.push(Rc::new(call));
            }
        }
        calls.into()
    }
}

impl Partial {
    fn finish(self, tagged: &dyn Fn(Value) -> Value) -> ToolCall {
        let meta = self.meta.map(tagged);
        let with = |arguments: &str| {
            ToolCall::new(self.id.clone(), self.name.clone(), &Text::copy(arguments).into(), meta.clone().into())
        };
        let call = with(&self.arguments);
        // Some servers open with `{}`, or send the arguments again in full.
        let (earlier, last) = self.arguments.split_at_checked(self.last_fragment).unwrap_or_default();
        let restated = if !self.has_increments || last == earlier {
            last
        } else {
            self.arguments.strip_prefix("{}").unwrap_or_default()
        };
        if call.malformed_args.is_some() && is_json(restated) { with(restated) } else { call }
    }
}

fn is_json(text: &str) -> bool {
    Value::parse(text.as_bytes()).is_ok_and(|value| value.is_object())
}
