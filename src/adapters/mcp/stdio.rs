//! The stdio transport: one message on each line. The host runs the process.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::future::poll_fn;
use std::task::{Poll, Waker};

use rustc_hash::FxHashMap;

use super::message::{self, Incoming};
use super::request::Exchange;
use super::{Fault, MAX_MESSAGE_BYTES, Outcome};
use crate::adapters::http::{Endpoint, EndpointDefinition};
use crate::adapters::{Env, HostOp};
use crate::engine::{HostSlot, Text, Value};

/// The host holds what the process has not read, so one that only ever asks must stop getting replies.
const MAX_UNREAD_BYTES: usize = 16 << 20;

definitions! {
    McpStdioDefinition {
        /// A function that starts the process, in place of any earlier one.
        start: HostSlot,
        /// A function that writes a line to it.
        write: HostSlot,
        env: Vec<(Text, Text)>,
    }
}

impl McpStdioDefinition {
    /// A variable holds a secret if a header of its name would.
    pub fn secrets(&self) -> Vec<Text> {
        let named = EndpointDefinition { headers: self.env.clone(), ..EndpointDefinition::default() };
        Endpoint::new(Text::default(), "", "", named).secrets()
    }
}

pub struct Stdio {
    definition: McpStdioDefinition,
    /// The start of a line whose end has not come yet.
    line: RefCell<Vec<u8>>,
    /// That line is over the limit, so the rest of it is dropped.
    is_skipping: Cell<bool>,
    /// What was replied to the process's questions since it last showed, by answering, that it reads its input.
    unread_bytes: Cell<usize>,
    mailboxes: RefCell<FxHashMap<u32, Mailbox>>,
    /// Set once the process has ended.
    loss: RefCell<Option<Fault>>,
}

#[derive(Default)]
struct Mailbox {
    letters: VecDeque<Letter>,
    waker: Option<Waker>,
}

#[derive(Clone)]
enum Letter {
    Progress(Value),
    Last(Outcome),
}

/// Closes a request's mailbox however the request ends.
struct Waiting<'a>(&'a Stdio, u32);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.mailboxes.borrow_mut().remove(&self.1);
    }
}

impl Stdio {
    pub fn new(definition: McpStdioDefinition) -> Self {
        let (line, is_skipping, unread_bytes, mailboxes, loss) = Default::default();
        Self { definition, line, is_skipping, unread_bytes, mailboxes, loss }
    }

    pub async fn start(&self, env: &Env) -> Outcome<()> {
        self.line.take();
        self.is_skipping.set(false);
        self.unread_bytes.set(0);
        self.loss.take();
        let started = env.host.call(HostOp::Call, &[self.definition.start.into()]).await;
        started.map(drop).map_err(|thrown| {
            error!("ERR_MCP", "Could not start the server: {}", thrown.message).caused_by(thrown.as_cause(env)).into()
        })
    }

    pub fn write(&self, env: &Env, message: &Value) {
        env.host.ask(HostOp::Call, &[self.definition.write.into(), line_of(message).into()]);
    }

    /// Gives the response message.
    pub async fn exchange(&self, exchange: &Exchange<'_>) -> Outcome {
        if let Some(loss) = self.loss.borrow().clone() {
            return Err(loss);
        }
        self.mailboxes.borrow_mut().insert(exchange.id, Mailbox::default());
        let _waiting = Waiting(self, exchange.id);
        self.write(exchange.env, &exchange.message);
        loop {
            match self.next_letter(exchange.id).await {
                Letter::Progress(report) => exchange.progress(&report),
                Letter::Last(outcome) => return outcome.inspect(|_| self.unread_bytes.set(0)),
            }
        }
    }

    async fn next_letter(&self, id: u32) -> Letter {
        poll_fn(|context| {
            let mut mailboxes = self.mailboxes.borrow_mut();
            let mailbox = mailboxes.entry(id).or_default();
            mailbox.waker = Some(context.waker().clone());
            mailbox.letters.pop_front().map_or(Poll::Pending, Poll::Ready)
        })
        .await
    }

    pub fn receive(&self, bytes: &[u8]) -> String {
        let (mut replies, mut line, mut rest) = (String::new(), self.line.take(), bytes);
        while !rest.is_empty() {
            let (part, after) = rest.split_at(memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            rest = after;
            if line.len() + part.len() > MAX_MESSAGE_BYTES && !self.is_skipping.replace(true) {
                // Whose answer it is cannot be known.
                self.tell_all(&Fault::too_large());
                line = Vec::new();
            }
            if !self.is_skipping.get() {
                line.extend_from_slice(part);
            }
            if part.ends_with(b"\n") {
                self.is_skipping.set(false);
                message::read(&std::mem::take(&mut line))
                    .into_iter()
                    .for_each(|incoming| self.route(incoming, &mut replies));
            }
        }
        self.line.replace(line);
        replies
    }

    fn route(&self, incoming: Incoming, replies: &mut String) {
        match incoming {
            Incoming::Response { id, message } => {
                if let Some(id) = id.or_else(|| self.only_request()) {
                    self.deliver(id, Letter::Last(Ok(message)));
                }
            }
            Incoming::Progress { id, report } => self.deliver(id, Letter::Progress(report)),
            Incoming::Question(reply) if self.unread_bytes.get() < MAX_UNREAD_BYTES => {
                let line = line_of(&reply);
                self.unread_bytes.update(|bytes| bytes + line.len());
                replies.push_str(&line);
            }
            Incoming::Question(_) => {}
        }
    }

    fn only_request(&self) -> Option<u32> {
        let mailboxes = self.mailboxes.borrow();
        mailboxes.keys().next().copied().filter(|_| mailboxes.len() == 1)
    }

    pub fn disconnect(&self, reason: &str) {
        let loss = Fault::lost(error!("ERR_MCP", "{reason}"));
        self.tell_all(&loss);
        self.loss.replace(Some(loss));
    }

    fn tell_all(&self, fault: &Fault) {
        let ids: Vec<u32> = self.mailboxes.borrow().keys().copied().collect();
        ids.into_iter().for_each(|id| self.deliver(id, Letter::Last(Err(fault.clone()))));
    }

    fn deliver(&self, id: u32, letter: Letter) {
        let waker = self.mailboxes.borrow_mut().get_mut(&id).and_then(|mailbox| {
            mailbox.letters.push_back(letter);
            mailbox.waker.take()
        });
        waker.into_iter().for_each(Waker::wake);
    }
}

fn line_of(message: &Value) -> String {
    message.to_json() + "\n"
}
