//! Lists whose versions share their items.

use agentfootprint_wasm::engine::List;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::generate::seeded;

#[test]
fn the_newest_version_grows_in_place_and_an_older_one_is_copied() {
    let base = List::from(vec![1]);
    let (mut newest, mut diverged) = (base.clone(), base.clone());
    newest.push(2);
    diverged.push(3);
    assert_eq!(newest.lineage(), base.lineage());
    assert_ne!(diverged.lineage(), base.lineage());
    assert!(newest.prefix(1).is(&base));
}

#[test]
fn replacing_a_list_with_the_same_items_is_no_change() {
    let list = List::from(vec![1, 2]);
    assert!(list.replaced_by(vec![1, 2], i32::eq).is(&list));
    assert!(!list.replaced_by(vec![1, 3], i32::eq).is(&list));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_version_ever_changes(steps in vec((any::<Index>(), proptest::option::weighted(0.8, any::<u32>())), 1..30)) {
        let mut versions = vec![(List::default(), Vec::new())];
        for (from, pushed) in steps {
            let (mut list, mut items) = from.get(&versions).clone();
            if let Some(item) = pushed {
                list.push(item);
                items.push(item);
            } else {
                items.truncate(items.len() / 2);
                list = list.prefix(items.len());
            }
            versions.push((list, items));
        }
        for (list, items) in &versions {
            prop_assert_eq!(&list.iter().collect::<Vec<_>>(), items);
            prop_assert_eq!((list.last(), list.get(items.len())), (items.last().copied(), None));
            prop_assert!(versions.iter().all(|(other, its_items)| !list.is(other) || items == its_items));
        }
    }
}
