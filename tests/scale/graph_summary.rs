//! The remembered lane, bottlenecks and loops are those of the whole graph.

use git_planr::git::Repo;
use git_planr::model::record::*;
use git_planr::model::{Key, Status};
use git_planr::store::{ItemFilter, Store};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{World, solo};

const ITEMS: u64 = 24;

fn key() -> impl Strategy<Value = Key> {
    (0..ITEMS).prop_map(|n| Key::derived(&[&n.to_string()]))
}

fn body() -> impl Strategy<Value = Body> {
    let sometimes = |chance| proptest::option::weighted(chance, key());
    let spec = (sometimes(0.2), sometimes(0.05), sometimes(0.6)).prop_map(|(parent, reviews, after)| {
        Spec { title: "Item".into(), parent, reviews, after: Vec::from_iter(after), ..Spec::default() }.into()
    });
    let edit = |field, value: Option<serde_json::Value>| Body::from(Edit::new(field, value));
    let relation = Relation::Blocks;
    prop_oneof![
        10 => spec,
        2 => sometimes(0.5).prop_map(move |parent| edit(Field::Parent, parent.map(|it| it.to_string().into()))),
        2 => (0..3u8).prop_map(move |priority| edit(Field::Priority, Some(priority.into()))),
        3 => key().prop_map(move |from| Link { from, relation }.into()),
        4 => proptest::sample::select(vec![
            Body::from(Close::default()), Cancel::default().into(), Pick::default().into(), Reopen::default().into(),
        ]),
    ]
}

fn put(store: &Store, records: &[(Key, Body)]) {
    let written = store.write("worker", |tx| {
        records.iter().try_for_each(|(key, body)| {
            let is_reopen = matches!(body, Body::Reopen(_));
            let replaced = if is_reopen { tx.history(*key)?.claims_and_endings() } else { Vec::new() };
            tx.put_replacing(*key, body.clone(), replaced).map(drop)
        })
    });
    written.unwrap();
}

fn assert_graph_summary_is_the_graph(store: &Store) {
    let checked = store.read_graph(|map| {
        let graph = map.graph(None)?;
        assert_eq!(map.critical_lane(None)?, graph.critical_lane());
        assert_eq!(map.pressure(None, 500)?, graph.pressure(500));
        assert_eq!(map.loops()?, graph.loops());
        Ok(())
    });
    checked.unwrap();
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn after_any_records(writes in proptest::collection::vec(proptest::collection::vec((key(), body()), 1..4), 20..50)) {
        let place = World::new().folder("map.git");
        place.git("init -q --bare --template=");
        let store = Store::new(Repo::open(&place.dir).unwrap());
        for records in writes {
            put(&store, &records);
            assert_graph_summary_is_the_graph(&store);
        }
    }
}

#[test]
fn a_change_that_reaches_far_is_worked_out_whole() {
    let place = solo();
    let store = Store::new(Repo::open(&place.dir).unwrap());
    let link = |n: u64| {
        let after = Vec::from_iter(n.checked_sub(1).map(Key::from_bits));
        (Key::from_bits(n), Body::from(Spec { title: format!("Step {n}"), after, ..Spec::default() }))
    };
    put(&store, &(0..200).map(link).collect::<Vec<_>>());
    assert_graph_summary_is_the_graph(&store);
    put(&store, &[link(200), (Key::from_bits(0), Close::default().into())]);
    assert_graph_summary_is_the_graph(&store);
    assert_eq!(place.json("map lane")["total"], 200);
    assert_eq!(place.json("map pressure")["pressure"][0]["blocks"], 199);

    let pending = ItemFilter { limit: Some(3), ..ItemFilter::with_status(&[Status::Pending]) };
    assert_eq!(store.read(|map| map.counts_where(&pending)).unwrap().total, 199);
}
