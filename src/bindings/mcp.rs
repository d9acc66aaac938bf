//! The MCP client.

use std::pin::pin;
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::definition;
use super::host::TaskHost;
use super::task::Task;
use crate::adapters::mcp::Client;

#[wasm_bindgen]
pub struct McpCore(Rc<Client>);

#[wasm_bindgen]
impl McpCore {
    #[wasm_bindgen(constructor)]
    pub fn new(described: &str) -> Result<McpCore, JsValue> {
        Ok(Self(Rc::new(Client::new(definition(described)?))))
    }

    /// Makes the task `id` an operation of this client.
    pub fn begin(&self, id: u32, host: TaskHost, operation: &str) -> Result<(), JsValue> {
        let (client, operation) = (self.0.clone(), definition(operation)?);
        let task = Task::new(id, host, Rc::default(), None);
        let (env, cancel) = (task.env(Vec::new(), None), task.cancel.clone());
        task.begin(Box::pin(async move { cancel.guard(pin!(client.perform(&env, operation))).await }));
        Ok(())
    }

    pub fn receive(&self, bytes: &[u8]) -> String {
        self.0.receive(bytes)
    }

    pub fn disconnect(&self, reason: &str) {
        self.0.disconnect(reason);
    }
}
