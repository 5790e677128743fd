//! What holds a runner up is told where people look, and holds up no more than it must.

use git_planr::git::Repo;
use git_planr::model::Key;
use git_planr::model::record::{RecordFile, RecordId, Subject};
use git_planr::store::Store;

use crate::machines::set_cut_off;
use crate::world::{CHECK, Project, eventually};

#[track_caller]
fn await_reason(project: &Project, reason: &str) {
    eventually(reason, || project.text(&["inbox"]).contains(reason));
    assert!(project.outcome()["held_up"]["why"].as_str().unwrap().contains(reason));
}

#[test]
fn wrong_rules_are_named_until_they_are_mended() {
    let project = Project::new("", "");
    project.assign_all(&["a"]);
    project.commit(".planr/config.toml", "max_agent = 2");
    assert_ne!(project.start_runner().exit_code(), Some(0));
    await_reason(&project, "max_agent");
    project.commit(".planr/config.toml", CHECK);
    project.run();
    assert!(!project.text(&["inbox"]).contains("max_agent"));
}

#[test]
fn a_remote_out_of_reach_is_named_until_it_is_back() {
    let project = Project::new("", "maker() { gate make; write; }").shared();
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("make");
    let watch = project.start(&["outcome", "show", "goal", "--watch"]);
    set_cut_off(&project, true);
    project.open_gate("make");
    await_reason(&project, "origin");
    eventually("the watch to say so", || watch.output().contains("The runner is held up"));
    set_cut_off(&project, false);
    runner.finish();
    project.assert_landed(&["a"]);
    assert!(!project.text(&["inbox"]).contains("runner"));
}

#[test]
fn an_agent_that_is_signed_out_on_the_way_uses_up_no_tries() {
    let project = Project::new("", "");
    project.assign_all(&["a"]);
    // A stand-in for Codex, which loses its login in its first turn.
    let codex = project.path("codex");
    project.install(&codex, r#"case $1 in --version) echo 'codex-cli 9.0.0' ;; login) [ ! -e "$WORLD/out" ] ;; *) echo >>"$WORLD/out"; exit 1 ;; esac"#);
    project.git(&["config", "planr.agent", codex.to_str().unwrap()]);
    assert_ne!(project.start_runner().exit_code(), Some(0));
    await_reason(&project, "signed out");
    assert_eq!(project.sh(r#"wc -l <"$WORLD/out""#).trim(), "1");
    project.git(&["config", "--unset", "planr.agent"]);
    project.run();
    project.assert_landed(&["a"]);
}

#[test]
fn an_item_with_a_record_of_a_newer_kind_holds_up_no_other() {
    let project = Project::new("", "");
    project.assign_all(&["a", "b"]);
    let (folder, text) =
        (Subject::from(Key::of_id(&project.id("a")).unwrap()).folder(), "format = 1\nseq = 9\nkind = 'novel'\n");
    let file =
        RecordFile { path: format!("{folder}/009-novel-{}.toml", RecordId::of(text.as_bytes())), text: text.into() };
    Store::new(Repo::open(&project.dir).unwrap()).write("ann", |tx| tx.put_files(vec![file.clone()])).unwrap();
    project.run();
    project.assert_landed(&["b"]);
    assert_eq!(project.turns("maker a"), 0);
}

#[test]
#[ignore = "slow"]
fn a_fetch_that_takes_longer_than_a_lease_stops_no_agent() {
    let project = Project::new("runner_lease_seconds = 9", "maker() { gate $name; write; }").shared();
    // Once it is told to, the remote holds up the next fetch that has anything to bring.
    let hook = r#"if rm "$WORLD/slowly" 2>/dev/null; then
            touch "$WORLD/at-fetch"; while [ -d "$WORLD" ] && [ ! -e "$WORLD/go-fetch" ]; do sleep 0.1; done
        fi; exec "$@""#;
    project.install(&project.path("slow"), hook);
    project.sh(r#"git config --global uploadpack.packObjectsHook "$WORLD/slow""#);
    project.assign(&[("a", &[]), ("b", &[]), ("c", &[2])]);
    let runner = project.start_runner();
    project.await_gate("a");
    project.in_fresh_clone(r#"git commit -q --allow-empty -m Write; git push -q origin main; touch "$WORLD/slowly""#);
    project.open_gate("b");
    project.await_gate("fetch");
    std::thread::sleep(std::time::Duration::from_secs(14));
    ["fetch", "a", "c"].into_iter().for_each(|gate| project.open_gate(gate));
    runner.finish();
    project.assert_landed(&["a", "b", "c"]);
    assert_eq!(project.turns("maker a"), 1);
}

#[test]
fn a_second_runner_that_cannot_start_does_not_speak_for_the_first() {
    let project = Project::new("", "maker() { gate make; write; }");
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("make");
    assert!(
        project.sh(r#"! git -c "planr.agent=$WORLD/it's/codex" planr run --until-idle 2>&1"#).contains("it's/codex")
    );
    assert!(!project.text(&["inbox"]).contains("held up"));
    project.open_gate("make");
    runner.finish();
}
