//! The HTTP port over `fetch`. Response bytes enter wasm undecoded.

use std::rc::Rc;

use gloo_net::http::{Headers, Response};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, ReadableStreamReadResult, RequestInit, RequestRedirect};

use super::host::{Bridge, thrown};
use crate::adapters::http::{HttpRequest, HttpResponse};
use crate::adapters::{HostCall, Thrown};

pub async fn post(bridge: Rc<Bridge>, request: &HttpRequest) -> Result<Box<dyn HttpResponse>, Thrown> {
    let headers = Headers::new();
    request.headers.iter().for_each(|(name, value)| headers.set(name, value));
    let init = RequestInit::new();
    init.set_method(request.method);
    init.set_headers(&headers.into_raw());
    // Following one would carry custom headers, and so a key, to another origin.
    init.set_redirect(RequestRedirect::Manual);
    if request.method == "POST" {
        init.set_body(&match request.fetch {
            // A caller's own `fetch` may want to read or sign the body.
            Some(_) => JsValue::from_str(str::from_utf8(&request.body).unwrap_or_default()),
            None => Uint8Array::from(&request.body[..]).into(),
        });
    }

    let connection = Connection { ticket: bridge.ticket(), bridge, is_open: true };
    let sent = connection.bridge.js.fetch(connection.ticket, request.fetch.map(|slot| slot.0), &request.url, &init);
    let response = Response::from(connection.wait(&sent).await?.unchecked_into::<web_sys::Response>());
    let reader = response.body().map(|body| body.get_reader().unchecked_into());
    Ok(Box::new(Fetched { connection, response, reader }))
}

/// Closes the request when it is dropped.
struct Connection {
    bridge: Rc<Bridge>,
    ticket: u32,
    is_open: bool,
}

impl Connection {
    async fn wait(&self, promise: &js_sys::Promise) -> Result<JsValue, Thrown> {
        JsFuture::from(self.bridge.js.shield(promise)).await.map_err(|cause| self.failure(&cause))
    }

    fn failure(&self, cause: &JsValue) -> Thrown {
        thrown(self.ticket, &self.bridge.js.keep_thrown(self.ticket, cause))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.is_open {
            self.bridge.js.abandon(self.ticket);
        }
    }
}

struct Fetched {
    connection: Connection,
    response: Response,
    reader: Option<ReadableStreamDefaultReader>,
}

impl HttpResponse for Fetched {
    fn status(&self) -> u32 {
        self.response.status().into()
    }

    fn header(&self, name: &str) -> Option<String> {
        self.response.headers().get(name)
    }

    fn read<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> HostCall<'a, bool> {
        Box::pin(async move {
            let Some(reader) = &self.reader else { return Ok(false) };
            let read: ReadableStreamReadResult = self.connection.wait(&reader.read()).await?.unchecked_into();
            if read.get_done() == Some(true) {
                self.connection.is_open = false;
                return Ok(false);
            }
            let chunk = read.get_value();
            if !js_sys::ArrayBuffer::is_view(&chunk) {
                return Err(self.connection.failure(&"the body of the response is not made of bytes".into()));
            }
            *buffer = chunk.unchecked_into::<Uint8Array>().to_vec();
            Ok(true)
        })
    }

    fn release(&mut self) {
        if let Some(reader) = self.reader.take() {
            self.connection.is_open = false;
            self.connection.bridge.js.drain(self.connection.ticket, &reader);
        }
    }
}
