//! Arbitrary records, legal or not, on several clones: the order of merges changes nothing, and the cache is the fold.

use std::collections::BTreeMap;

use git_planr::git::Repo;
use git_planr::model::outcome::{self, Assign, Change, Commit, Critic, Letter, Made, Mailbox, Protocol, Talk, Topic};
use git_planr::model::record::*;
use git_planr::model::{Counts, History, Item, Key, Status, status};
use git_planr::store::{ItemFilter, MAP_REF, Store};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::World;

const CLONES: usize = 3;
const ITEMS: u64 = 6;

#[derive(Debug, Clone)]
enum Step {
    /// A clone writes a record on an item, replacing the live ones that `replaces` chooses by its bits.
    Write {
        clone: usize,
        key: Key,
        body: Box<Body>,
        replaces: u8,
    },
    Merge {
        from: usize,
        to: usize,
    },
}

fn key() -> impl Strategy<Value = Key> {
    (0..ITEMS).prop_map(|n| Key::derived(&[&n.to_string()]))
}

fn body() -> impl Strategy<Value = Body> {
    let sometimes = |chance| proptest::option::weighted(chance, key());
    let spec =
        (sometimes(0.4), sometimes(0.15), sometimes(0.4), sometimes(0.3)).prop_map(|(parent, reviews, after, plan)| {
            Spec { title: "Item".into(), parent, reviews, after: Vec::from_iter(after), plan, ..Spec::default() }.into()
        });
    let edit = |field, value: Option<serde_json::Value>| Body::from(Edit::new(field, value));
    let relation = Relation::Blocks;
    prop_oneof![
        8 => spec,
        10 => runners_body(),
        3 => sometimes(0.7).prop_map(move |parent| edit(Field::Parent, parent.map(|it| it.to_string().into()))),
        2 => sometimes(0.7).prop_map(move |it| edit(Field::Labels, it.map(|_| vec!["bug"].into()))),
        1 => (0..3u8).prop_map(move |priority| edit(Field::Priority, Some(priority.into()))),
        3 => key().prop_map(move |from| Link { from, relation }.into()),
        2 => key().prop_map(move |from| Unlink { from, relation }.into()),
        2 => any::<bool>().prop_map(|confirmed| Pick { confirmed, ..Pick::default() }.into()),
        2 => proptest::sample::select(Activity::ALL).prop_map(|activity| Beat { activity, ..Beat::default() }.into()),
        4 => (any::<bool>(), proptest::bool::weighted(0.2)).prop_map(|(partial, imported)| Close { partial, imported, commit: None }.into()),
        1 => proptest::sample::select(Decision::ALL).prop_map(|status| Approval { status, ..Approval::default() }.into()),
        5 => proptest::sample::select(vec![
            Body::from(Cancel::default()), Fail::default().into(), Reopen::default().into(), Release::default().into(),
            Submit::default().into(), Verdict::default().into(), Land::default().into(), Log::default().into(),
        ]),
    ]
}

fn runners_body() -> impl Strategy<Value = Body> {
    use outcome::Step::*;
    (0..2u8, 0..13usize).prop_map(|(number, kind)| {
        let (commit, id) = (Commit::try_from(format!("{number:040}")).unwrap(), number.to_string());
        match kind {
            0 => Assign { user: id }.into(),
            1 => Protocol::CURRENT.into(),
            2 | 3 => Made(self::Made::new(commit.clone(), commit)).into(),
            4 => Checked { commit, tested: Some(true) }.into(),
            5 => Approved { commit, reviewed: true }.into(),
            6 => SentBack { commit, source: Critic::Checks, feedback: vec![id], remarks: Vec::new() }.into(),
            7 => Enqueued { commit, by_person: true }.into(),
            8 => Stopped.into(),
            9 => Retried.into(),
            10 => Spent { usd: Some(0.5), tokens: None }.into(),
            11 => Talk::Received(Letter { id, topic: Topic::Question, from: None, text: "Why?".into() }).into(),
            _ => Talk::Read { ids: vec![id] }.into(),
        }
    })
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => (0..CLONES, key(), body(), any::<u8>())
            .prop_map(|(clone, key, body, replaces)| Step::Write { clone, key, body: Box::new(body), replaces }),
        1 => (0..CLONES, 0..CLONES).prop_map(|(from, to)| Step::Merge { from, to }),
    ]
}

/// Repositories with one folder of objects, so that setting a tracking ref is all that a fetch would do.
fn clones(world: &World) -> Vec<Store> {
    let clone = |n| {
        let place = world.folder(&format!("{n}.git"));
        std::os::unix::fs::symlink(world.folder("objects").dir, place.dir.join("objects")).unwrap();
        place.git("init -q --bare --template=");
        place.git("config remote.origin.url unused");
        Store::new(Repo::open(&place.dir).unwrap())
    };
    (0..CLONES).map(clone).collect()
}

fn merge(from: &Store, to: &Store) {
    to.repo().set_ref("refs/planr-remotes/origin/map", from.repo().read_ref(MAP_REF).unwrap()).unwrap();
    to.absorb_fetched().unwrap();
}

fn write(store: &Store, key: Key, mut body: Body, replaces: u8) {
    let written = store.write("worker", |tx| {
        let history = tx.history(key)?;
        if let Body::Beat(beat) = &mut body {
            beat.pick = history.live_ids::<Pick>().pop().unwrap_or_default();
        }
        let undoes = matches!(body, Body::Reopen(_) | Body::Release(_) | Body::Unlink(_) | Body::Approval(_));
        let live = history.records().iter().rev().filter(|record| undoes && history.is_live(record.id));
        let replaced = live.zip(0..8).filter(|(_, bit)| replaces >> bit & 1 == 1).map(|(record, _)| record.id);
        tx.put_replacing(key, body.clone(), replaced.collect())
    });
    written.unwrap();
}

type Shown = BTreeMap<Key, (Item, Status)>;

/// From the files of the ref alone.
fn histories(store: &Store) -> BTreeMap<Key, History> {
    let mut records = BTreeMap::<Key, Vec<Record>>::new();
    for file in store.tip().unwrap().map(|tip| store.files_between(None, tip).unwrap()).unwrap_or_default() {
        let record = file.read().unwrap();
        records.entry(record.subject.key).or_default().push(record);
    }
    records.into_iter().map(|(key, records)| (key, History::new(records))).collect()
}

fn changes(store: &Store) -> Vec<(Change, Mailbox)> {
    let fold = |history: &History| (Change::fold(history), Mailbox::fold(history));
    let cached = |key| store.read(|map| map.history(key)).unwrap();
    histories(store)
        .into_iter()
        .inspect(|(key, history)| assert_eq!(fold(history), fold(&cached(*key))))
        .map(|(_, it)| fold(&it))
        .collect()
}

fn folded(store: &Store) -> Shown {
    let items = histories(store).into_iter().filter_map(|(key, history)| Some((key, Item::fold(key, &history)?)));
    let items: BTreeMap<_, _> = items.collect();
    let statuses = status::of_all(&items);
    items.into_iter().map(|(key, item)| (key, (item, statuses[&key]))).collect()
}

fn assert_cache_is_the_fold(store: &Store) -> Shown {
    let expected = folded(store);
    let checked = store.read(|map| {
        let entries = map.list(&ItemFilter::default())?;
        assert_eq!(entries.into_iter().map(|it| (it.key, (it.item, it.status))).collect::<Shown>(), expected);
        for plan in expected.values().map(|(item, _)| item.spec.plan).chain([None]) {
            let within = expected.values().filter(|(item, _)| plan.is_none() || item.spec.plan == plan);
            assert_eq!(map.counts(plan)?, within.map(|(_, status)| (*status, 1)).collect::<Counts>());
        }
        let labelled = ItemFilter { labels: vec!["bug".into()], ..ItemFilter::default() };
        let mut listed = map.list(&ItemFilter::default())?;
        listed.retain(|entry| !entry.spec.labels.is_empty());
        assert_eq!(map.counts_where(&labelled)?, listed.iter().map(|it| (it.status, 1)).collect::<Counts>());
        assert_eq!(map.list(&labelled)?, listed);
        Ok(())
    });
    checked.unwrap();
    expected
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn clones_with_the_same_records_show_the_same_map(
        steps in proptest::collection::vec(step(), 20..70),
        last_merges in Just(vec![(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)]).prop_shuffle(),
    ) {
        let world = World::new();
        let stores = clones(&world);
        let mut written = 0;
        for step in steps {
            let changed = match step {
                Step::Write { clone, key, body, replaces } => {
                    write(&stores[clone], key, *body, replaces);
                    written += 1;
                    clone
                }
                Step::Merge { from, to } => {
                    merge(&stores[from], &stores[to]);
                    to
                }
            };
            assert_cache_is_the_fold(&stores[changed]);
        }
        last_merges.into_iter().for_each(|(from, to)| merge(&stores[from], &stores[to]));
        let agreed = assert_cache_is_the_fold(&stores[0]);
        stores[0].discard_cache();
        for store in &stores {
            prop_assert_eq!(&assert_cache_is_the_fold(store), &agreed);
            prop_assert_eq!(changes(store), changes(&stores[0]));
            prop_assert_eq!(store.files_between(None, store.tip().unwrap().unwrap()).unwrap().len(), written);
        }
    }
}
