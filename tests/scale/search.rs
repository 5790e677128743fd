//! Search and recall when too much matches to rank it all.

use git_planr::git::Repo;
use git_planr::model::Key;
use git_planr::model::record::{Body, Context, Spec};
use git_planr::store::Store;

use crate::support::{Place, column, solo};

fn put(place: &Place, bodies: impl Iterator<Item = Body> + Clone) {
    let store = Store::new(Repo::open(&place.dir).unwrap());
    let numbered = (1..).map(Key::from_bits).zip(bodies);
    store.write("worker", |tx| numbered.clone().try_for_each(|(key, body)| tx.put(key, body).map(drop))).unwrap();
}

#[test]
fn a_word_in_over_a_thousand_items_finds_titles_first_and_then_the_newest() {
    let place = solo();
    place.create("'Speed up the parser'");
    put(
        &place,
        (0..1010).map(|n| Spec { title: format!("Task {n}"), description: "parser".into(), ..Spec::default() }.into()),
    );

    let found = place.json("search parser --limit 3");
    assert_eq!(column(&found["results"], "title"), ["Speed up the parser", "Task 1009", "Task 1008"]);
    assert_eq!(column(&place.json("search pars --limit 1")["results"], "title"), ["Speed up the parser"]);
    assert_eq!(column(&place.json("search 'parser 7'")["results"], "title"), ["Task 7"]);
}

#[test]
fn among_many_contexts_a_pick_recalls_by_the_rare_words() {
    let place = solo();
    place.json("context add 'The webhook service retries twice'");
    put(&place, (0..210).map(|n| Context { content: format!("The service {n} is fine"), ..Context::default() }.into()));
    place.create("'Sign each webhook of the service'");

    let recalled = column(&place.json("pick")["relevant_contexts"], "content");
    assert_eq!(recalled, ["The webhook service retries twice"]);
}
