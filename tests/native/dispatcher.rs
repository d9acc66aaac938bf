use agentfootprint_wasm::events::{Dispatcher, EventType, ListenerId};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::generate::seeded;

const TOKEN: &str = "agentfootprint.stream.token";
const STREAM: &str = "agentfootprint.stream.*";

fn called(dispatcher: &Dispatcher, name: &str) -> Vec<ListenerId> {
    let mut called = Vec::new();
    dispatcher.dispatch(name, &mut |id| called.push(id));
    called
}

#[test]
fn a_wildcard_covers_its_own_domain_only() {
    let dispatcher = Dispatcher::default();
    dispatcher.subscribe("shop.cart.*", 1, false);
    assert_eq!(called(&dispatcher, "shop.cart.added"), [1]);
    for name in ["shop.cart", "shop.carts.added", "shop.cart.item.added", TOKEN] {
        assert!(called(&dispatcher, name).is_empty() && !dispatcher.has_listeners_for(name), "{name}");
    }
}

#[test]
fn a_dispatch_keeps_the_listeners_it_started_with() {
    let dispatcher = Dispatcher::default();
    dispatcher.subscribe(TOKEN, 1, false);
    dispatcher.subscribe(TOKEN, 2, false);
    let mut first = Vec::new();
    dispatcher.dispatch(TOKEN, &mut |id| {
        first.push(id);
        assert!(dispatcher.is_dispatching());
        if dispatcher.unsubscribe(TOKEN, 2) {
            dispatcher.subscribe(TOKEN, 3, false);
        }
    });
    assert!(!dispatcher.is_dispatching());
    assert_eq!(first, [1, 2]);
    assert_eq!(called(&dispatcher, TOKEN), [1, 3]);
}

#[test]
fn a_once_listener_is_called_once_even_if_a_listener_dispatches_again() {
    let dispatcher = Dispatcher::default();
    dispatcher.subscribe(TOKEN, 1, true);
    dispatcher.subscribe(TOKEN, 2, true);
    let mut all = Vec::new();
    dispatcher.dispatch(TOKEN, &mut |id| {
        all.push(id);
        all.extend(called(&dispatcher, TOKEN));
    });
    assert_eq!(all, [1, 2]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn exact_listeners_come_first_then_the_domain_then_all(steps in vec((0..4, 0..4usize, any::<bool>()), 1..40)) {
        // The first three match a token, in the order in which they are served.
        const PATTERNS: [&str; 4] = [TOKEN, STREAM, "*", "agentfootprint.agent.*"];
        let dispatcher = Dispatcher::default();
        let mut listeners: Vec<(usize, ListenerId, bool)> = Vec::new();
        for (id, (action, choice, once)) in (0..).zip(steps) {
            match action {
                0 => {
                    listeners.sort();
                    let expected: Vec<_> = listeners.iter().filter(|(tier, ..)| *tier < 3).map(|(_, id, _)| *id).collect();
                    prop_assert_eq!(called(&dispatcher, TOKEN), expected);
                    listeners.retain(|(tier, _, once)| *tier == 3 || !once);
                }
                1 if choice < listeners.len() => {
                    let (tier, id, _) = listeners.remove(choice);
                    prop_assert!(dispatcher.unsubscribe(PATTERNS[tier], id));
                    prop_assert!(!dispatcher.unsubscribe(PATTERNS[tier], id));
                }
                _ => {
                    dispatcher.subscribe(PATTERNS[choice], id, once);
                    listeners.push((choice, id, once));
                }
            }
            prop_assert_eq!(dispatcher.count(None), listeners.len());
            prop_assert_eq!(dispatcher.wants(EventType::StreamToken), listeners.iter().any(|(tier, ..)| *tier < 3));
            prop_assert_eq!(dispatcher.wants(EventType::AgentTurnEnd), listeners.iter().any(|(tier, ..)| *tier > 1));
        }
    }
}
