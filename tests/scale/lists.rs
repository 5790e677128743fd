//! The everyday commands read no more of a large map than of a small one.

use git_planr::git::Repo;
use git_planr::model::record::{Close, Header, RecordFile, Spec};
use git_planr::model::{Key, Person, Timestamp};
use git_planr::store::Store;

use crate::support::{Place, solo};

/// What a filter or a pick wants comes last in the order of picking, where a scan would find it latest.
fn map_of(count: u32) -> Place {
    let (place, mut files) = (solo(), Vec::new());
    for n in 0..count {
        let (key, is_late) = (Key::derived(&[&n.to_string()]), n >= count / 2);
        let spec = Spec {
            title: format!("Task {n}{}", if n < 10 { " with a webhook" } else { "" }),
            labels: [(is_late, "late"), (n >= count - 10, "rare")]
                .iter()
                .filter(|it| it.0)
                .map(|it| it.1.into())
                .collect(),
            assignee: if is_late { Person::named("test") } else { Person::named("sam").filter(|_| n % 2 == 0) },
            deferred_until: (!is_late && n % 2 == 1).then(|| Timestamp::from_millis(i64::MAX)),
            due: (n >= count - 10).then(|| "2020-01-01".parse().unwrap()),
            position: n,
            ..Spec::default()
        };
        files.push(RecordFile::new(key.into(), &Header::derived(1), &spec.into()).unwrap());
        if n % 7 == 0 {
            files.push(RecordFile::new(key.into(), &Header::derived(2), &Close::default().into()).unwrap());
        }
    }
    let store = Store::new(Repo::open(&place.dir).unwrap());
    store.write("worker", |tx| tx.put_files(files.clone())).unwrap();
    // The first one reads the whole graph.
    place.json("status");
    place
}

/// The cache is read a page at a call, and the kernel counts a child's calls with its parent's.
fn reads(place: &Place, line: &str) -> i64 {
    let script = format!("git-planr {line} --json >/dev/null && sed -n 's/^syscr: //p' /proc/$$/io && true");
    place.sh(&script).trim().parse().unwrap()
}

#[test]
fn ten_times_the_items_take_only_a_few_more_reads() {
    let (small, large) = (map_of(600), map_of(6000));
    let sorts = ["priority", "created", "age", "updated", "due"];
    let filters = ["", "--all", "--label late", "--label late --all", "--mine"];
    let sorted = filters.iter().flat_map(|filter| sorts.map(|sort| format!("{filter} --sort {sort}")));
    let lists = sorted.chain(["--overdue", "--mine -l late -l rare", "hook --assignee sam"].map(String::from));
    let others = ["pick --peek", "status", "search hook"].map(String::from);
    let mut grown = Vec::new();
    for line in lists.map(|options| format!("list --limit 3 {options}")).chain(others) {
        let (few, many) = (reads(&small, &line), reads(&large, &line));
        println!("{line}: {few} {many}");
        grown.extend((many - few > 45).then(|| format!("{line}: {few} reads, then {many}")));
    }
    assert_eq!(grown, [""; 0]);
}
