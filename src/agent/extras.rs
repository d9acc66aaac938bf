//! What an agent can have beyond its model, context and tools. None of it is in `core.wasm`.

use std::rc::Rc;

use super::cost::bill;
use super::middleware::{MiddlewareDefinition, MiddlewareHook};
use super::permissions::{PermissionDefinition, Permissions};
use super::tools::CredentialsDefinition;
use super::typed_output::OutputDefinition;
use super::window::{Window, WindowDefinition};
use crate::engine::{FromValue, Result, Value, if_full_build, require_full_build};
use crate::events::payloads::MiddlewareMoment;
use crate::memory::{Memory, MemoryDefinition};

definitions! {
    ExtrasDefinition {
        middleware: Option<MiddlewareDefinition>,
        permissions: Option<PermissionDefinition>,
        credentials: Option<CredentialsDefinition>,
        output: Option<OutputDefinition>,
        window: Option<WindowDefinition>,
        memories: Option<Vec<MemoryDefinition>>,
    }
}

struct Parts {
    middleware: MiddlewareDefinition,
    permissions: Option<Permissions>,
    credentials: Option<CredentialsDefinition>,
    output: Option<OutputDefinition>,
    window: Option<Window>,
    memories: Vec<Rc<Memory>>,
}

pub struct Extras(Option<Box<Parts>>);

impl Extras {
    /// `described` is an [`ExtrasDefinition`]. It is read only here, so that `core.wasm` needs no code for that.
    pub fn new(described: &Value) -> Result<Self> {
        let Some((first, _)) = described.entries().next() else { return Ok(Self(None)) };
        require_full_build(&format!("An agent's {first}"))?;
        let ExtrasDefinition { middleware, permissions, credentials, output, window, memories } =
            ExtrasDefinition::from_value(described)
                .ok_or_else(|| error!("ERR_INVALID_ARGUMENT", "The definition was changed after it was checked."))?;
        let (permissions, window) = (permissions.map(Permissions::new), window.map(Window::new));
        Ok(Self(Some(Box::new(Parts {
            middleware: middleware.unwrap_or_default(),
            permissions,
            credentials,
            output,
            window,
            memories: memories.into_iter().flatten().map(|memory| Memory::new(memory, bill)).collect(),
        }))))
    }

    #[inline(always)]
    fn parts(&self) -> Option<&Parts> {
        if_full_build(self.0.as_deref())
    }

    /// `None` if there is no hook for that moment.
    #[inline(always)]
    pub fn hooks(&self, moment: MiddlewareMoment) -> Option<&[MiddlewareHook]> {
        let middleware = &self.parts()?.middleware;
        let hooks = match moment {
            MiddlewareMoment::Input => &middleware.input,
            MiddlewareMoment::BeforeTool => &middleware.before_tool,
            MiddlewareMoment::AfterTool => &middleware.after_tool,
            MiddlewareMoment::Output => &middleware.output,
            MiddlewareMoment::Window => return None,
        };
        (!hooks.is_empty()).then_some(hooks)
    }

    #[inline(always)]
    pub fn permissions(&self) -> Option<&Permissions> {
        self.parts()?.permissions.as_ref()
    }

    #[inline(always)]
    pub fn credentials(&self) -> Option<&CredentialsDefinition> {
        self.parts()?.credentials.as_ref()
    }

    #[inline(always)]
    pub fn output(&self) -> Option<&OutputDefinition> {
        self.parts()?.output.as_ref()
    }

    #[inline(always)]
    pub fn memories(&self) -> &[Rc<Memory>] {
        self.parts().map_or(&[], |parts| &parts.memories)
    }

    #[inline(always)]
    pub fn window(&self) -> Option<&Window> {
        self.parts()?.window.as_ref()
    }
}
