//! Listing a server's tools under names that every model accepts, and calling them.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh64::xxh64;

use super::request::Ask;
use super::{Client, Fault, MAX_MESSAGE_BYTES, Transport, headers};
use crate::adapters::Env;
use crate::engine::{Result, Text, Value};

const MAX_NAME_CHARS: usize = 64;
const MAX_PAGES: usize = 10_000;
const LISTING_OVERHEAD_BYTES: usize = 256;

records! {
    /// One of a server's tools.
    McpListing {
        /// The name that the model is shown.
        name: Text,
        description: Text,
        /// JSON Schema, as JSON text.
        input_schema: Text,
        /// The server's name for it.
        tool: Text,
        marked: Vec<Vec<Text>>,
    }
}

definitions! {
    McpCall {
        tool: Text,
        /// The arguments that are repeated as headers: each is a header's name, then the path to its argument.
        marked: Vec<Vec<Text>>,
        args: Value,
    }
}

impl McpListing {
    /// About what it takes in memory, which for a small tool is far more than its texts.
    fn size(&self) -> usize {
        let marks = self.marked.iter().flatten().count() * size_of::<Text>();
        LISTING_OVERHEAD_BYTES + marks + self.tool.len() + self.description.len() + self.input_schema.len()
    }
}

impl Client {
    pub(super) async fn list_tools(&self, env: &Env) -> Result<Value> {
        let (mut tools, mut room) = (Vec::<McpListing>::new(), MAX_MESSAGE_BYTES);
        let mut count = |bytes| room.checked_sub(bytes).map(|left| room = left).ok_or_else(|| Fault::too_large().error);
        let (mut names, mut cursors, mut cursor) = (FxHashSet::default(), FxHashSet::default(), None);
        loop {
            let ask = Ask::new("tools/list", object! { "cursor": cursor });
            let page = self.request(env, ask).await.map_err(|fault| fault.error)?;
            let Value::Array(listed) = page.get("tools") else {
                return Err(error!("ERR_MCP", "The server's answer to tools/list has no `tools`."));
            };
            let is_stateless = self.session.borrow().as_ref().is_some_and(|session| session.is_stateless());
            let has_headers = is_stateless && matches!(self.transport, Transport::Http(_));
            for tool in listed.iter().filter_map(|tool| listing(env, tool, has_headers)) {
                count(tool.size())?;
                tools.extend(names.insert(tool.tool.clone()).then_some(tool));
            }
            let Some(next) = page.get("nextCursor").as_text().cloned() else { break };
            // The stateless generation makes an empty cursor one like any other. Older servers end a list with it.
            if next.is_empty() && (!is_stateless || cursors.contains(&next)) {
                break;
            }
            count(next.len())?;
            if !cursors.insert(next.clone()) || cursors.len() >= MAX_PAGES {
                return Err(error!("ERR_MCP", "The server's list of tools does not end."));
            }
            cursor = Some(next);
        }
        tell_apart(&mut tools);
        Ok(tools.into())
    }

    pub(super) async fn call_tool(&self, env: &Env, McpCall { tool, marked, args }: McpCall) -> Result<Value> {
        let args = if args.is_object() { args } else { Value::map(Vec::new()) };
        let headers = headers::of_call(&tool, &marked, &args);
        let ask = Ask { method: "tools/call", params: object! { "name": &tool, "arguments": args }, headers };
        let result = self.request(env, ask).await.map_err(|fault| fault.error)?;
        if !result.is_object() {
            return Err(error!("ERR_MCP", "The result of the tool '{tool}' is {}, not an object.", result.type_name()));
        }
        let text = text_of(&result);
        if result.get("isError").is_true() {
            return Err(error!("ERR_MCP_TOOL", "The tool '{tool}' failed: {text}"));
        }
        Ok(env.events.run.scrub(&text).into())
    }
}

/// Nothing for a tool that cannot be called.
fn listing(env: &Env, listed: &Value, has_headers: bool) -> Option<McpListing> {
    if listed.get("execution").get("taskSupport").as_str() == Some("required") {
        return None;
    }
    let (tool, given) = (listed.get("name").text().non_empty()?, listed.get("inputSchema"));
    let schema = match given.is_object() {
        true if given.get("type").is_some() => given.clone(),
        true => given.with("type", "object".into()),
        false => object! { "type": "object", "properties": Value::map(Vec::new()) },
    };
    let usable = |char: char| if char.is_ascii_alphanumeric() || char == '-' { char } else { '_' };
    let description = listed.get("description").as_text().or(listed.get("title").as_text());
    Some(McpListing {
        name: tool.chars().map(usable).take(MAX_NAME_CHARS).collect::<String>().into(),
        description: description.map(|text| env.events.run.scrub(text)).unwrap_or_default(),
        input_schema: schema.to_json().into(),
        tool,
        marked: if has_headers { headers::marked_in(&schema)? } else { Vec::new() },
    })
}

/// Ends each changed name that is not unique with a hash of the server's, so that the order of the list does not count.
fn tell_apart(tools: &mut [McpListing]) {
    let mut uses = FxHashMap::<Text, usize>::default();
    tools.iter().for_each(|listing| *uses.entry(listing.name.clone()).or_default() += 1);
    for McpListing { name, tool, .. } in tools {
        if name == tool || uses.get(name) == Some(&1) {
            continue;
        }
        let start = name.get(..MAX_NAME_CHARS - 9).unwrap_or(name);
        let hashed =
            (0..u64::MAX).map(|seed| Text::from(format!("{start}_{:08x}", xxh64(tool.as_bytes(), seed) as u32)));
        *name = { hashed }.find(|hashed| !uses.contains_key(hashed)).unwrap_or_default();
        uses.insert(name.clone(), 1);
    }
}

fn text_of(result: &Value) -> String {
    let blocks = result.get("content").items();
    if blocks.is_empty() {
        // `toolResult` is the form of 2024-10-07.
        let data =
            ["structuredContent", "toolResult"].map(|key| result.get(key)).into_iter().find(|data| data.is_some());
        return data.map_or_else(|| result.get("content").text().to_string(), Value::to_json);
    }
    let mut text = String::new();
    for block in blocks {
        let kind = block.get("type").as_str().unwrap_or("unknown");
        let holder = if kind == "resource" { block.get("resource") } else { block };
        match (kind, holder.get("text").as_str(), holder.get("uri").as_str()) {
            ("text", said, _) | ("resource", said @ Some(_), _) => text.push_str(said.unwrap_or_default()),
            (_, _, Some(uri)) => text.extend(["[", kind, ": ", uri, "]"]),
            _ => text.extend(["[", kind, "]"]),
        }
        text.push('\n');
    }
    text.pop();
    text
}
