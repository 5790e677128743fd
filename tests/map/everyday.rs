//! Filing, finding and editing by the short names.

use serde_json::{Value, json};

use crate::support::{Place, column, converge, solo, team};

/// A person who has given their worker no name.
fn person(place: &Place, name: &str) -> Place {
    let address = format!("{}@example.org", name.to_lowercase().replace(' ', "."));
    place.as_worker("").with_variable("GIT_AUTHOR_NAME", name).with_variable("GIT_AUTHOR_EMAIL", &address)
}

fn titles(place: &Place, line: &str) -> Vec<String> {
    let list = place.json(line);
    assert_eq!(list["total"], list["items"].as_array().unwrap().len(), "{line}");
    column(&list["items"], "title")
}

fn with_editor(place: &Place, script: &str) -> Place {
    place.write(".git/editor", script);
    place.with_variable("GIT_EDITOR", "sh .git/editor")
}

#[test]
fn help_opens_with_the_everyday_words_and_has_each_command_once() {
    let help = solo().run("-h").ok();
    let listed = Vec::from_iter(help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()));
    assert_eq!(listed[..9], ["init", "status", "add", "list", "show", "edit", "comment", "close", "undo"]);
    for command in git_planr::cli::definition().get_subcommands().filter(|it| !it.is_hide_set()) {
        assert_eq!(listed.iter().filter(|name| **name == command.get_name()).count(), 1, "{}", command.get_name());
    }
}

#[test]
fn a_short_name_answers_as_its_operation_does() {
    let place = solo();
    place.json("add Parser -d Text -l core -p 2");
    let comment = place.json("comment parser '- Mind the BOM' --no-color");
    assert_eq!(comment["context"], place.json("note list")["contexts"][0]);
    assert_eq!(place.json("show parser")["comments"], json!([comment["context"]]));
    assert_eq!(place.json("show parser"), place.json("item show parser"));
    assert_eq!(place.json("edit parser -p 2"), place.json("item update parser --priority 2"));
    assert_eq!(place.json("list"), place.json("item list --open"));
    assert_eq!(place.json(""), place.json("status"));
}

#[test]
fn a_list_filters_searches_and_sorts_in_any_combination() {
    let place = person(&solo(), "Ann Lee");
    place.json("add 'Webhook retries' -l bug,api --assignee me --due 2020-01-02");
    place.json("add 'Hook timeout' -l bug -p 2 --assignee sam --due 2020-01-01");
    place.json("add Docs -l api -p 1 --assignee ann");
    place.json("add 'Old hook' -l bug --assignee me");
    place.json("close old");
    place.json("edit webhook -d Twice");
    for (line, expected) in [
        ("list", &["Hook timeout", "Docs", "Webhook retries"][..]),
        ("list --mine", &["Docs", "Webhook retries"]),
        ("list --mine --all --sort created", &["Old hook", "Docs", "Webhook retries"]),
        ("list --assignee Sam", &["Hook timeout"]),
        ("list -l bug -l api", &["Webhook retries"]),
        ("list -l bug --status closed", &["Old hook"]),
        ("list -l bug --sort updated", &["Webhook retries", "Hook timeout"]),
        ("list --sort due", &["Hook timeout", "Webhook retries", "Docs"]),
        ("list --overdue --mine", &["Webhook retries"]),
        ("list hook --sort age", &["Webhook retries", "Hook timeout"]),
        ("list hook --assignee ann.lee@example.org -l bug --all", &["Webhook retries", "Old hook"]),
        ("list hook nowhere", &[]),
    ] {
        assert_eq!(titles(&place, line), expected, "{line}");
    }
    let row = place.run("list retries").ok();
    assert!(["#bug #api", "Ann Lee", "due 2020-01-02", "0m"].iter().all(|part| row.contains(part)), "{row}");
}

#[test]
fn a_person_has_one_name_and_each_worktree_its_own_worker() {
    let one = person(&solo(), "Ann Lee");
    one.git("worktree add -q ../other");
    let other = one.within("../other");
    _ = ["First", "Second", "Third"].map(|title| one.create(title));
    let [first, second, third] = [&one, &other, &one.as_worker("checker")].map(|it| it.json("pick")["item"].clone());
    assert_ne!(first["worker_id"], second["worker_id"]);
    assert_eq!([&first, &second, &third].map(|it| it["worker_name"].clone()), ["Ann Lee", "Ann Lee", "checker"]);
    other.refused("done first --summary Mine", "locked");
    one.json("comment first Begun");
    for line in ["show first", "list", "event list", "status"] {
        let shown = one.run(line).ok();
        assert!(shown.contains("Ann Lee") && !shown.contains(first["worker_id"].as_str().unwrap()), "{shown}");
    }
}

#[test]
fn a_name_that_two_people_share_is_refused() {
    let place = solo();
    person(&place, "Sam Lee").create("One");
    person(&place, "Sam Roy").create("Two");
    place.refused("edit one --assignee sam", "bad_request");
    assert_eq!(place.json("edit one --assignee 'sam roy'")["item"]["assignee"], "Sam Roy <sam.roy@example.org>");
    assert_eq!(place.json("edit one --assignee ''")["item"]["assignee"], Value::Null);
}

#[test]
fn pick_leaves_what_is_deferred_or_anothers_with_its_parts() {
    let place = solo();
    let (ann, sam) = (person(&place, "Ann Lee"), person(&place, "Sam Roy"));
    ann.json("add Later -p 9 --defer 12h");
    ann.json("add Part -p 9 --parent later");
    ann.json("add Never -p 9 --defer someday");
    ann.json("add Anns -p 5 --assignee me");
    ann.json("add Woken -p 1 --defer yesterday");
    ann.json("add Plain");
    assert_eq!(ann.json("pick --peek")["item"]["title"], "Anns");
    assert_eq!([(); 2].map(|()| sam.json("pick")["item"]["title"].clone()), ["Woken", "Plain"]);
    let empty = sam.json("pick");
    assert_eq!(empty["reason"], "ready_items_excluded_by_filter");
    assert!(empty["notices"].to_string().contains("deferred until"), "{empty}");
    assert!(sam.json("pick anns")["notices"].to_string().contains("assigned to Ann Lee"));
    ann.json("edit later --defer ''");
    assert_eq!(sam.json("pick")["item"]["title"], "Part");
}

#[test]
fn labels_from_two_clones_all_survive() {
    let [ann, sam] = team(["ann", "sam"]);
    ann.json("add Parser -l old,kept");
    converge(&[&ann, &sam]);
    ann.json("edit parser --add-label bug --remove-label old");
    sam.json("edit parser --add-label api");
    converge(&[&ann, &sam]);
    assert_eq!(ann.item("parser")["labels"], json!(["kept", "bug", "api"]));
    assert_eq!(sam.item("parser"), ann.item("parser"));
    assert_eq!(sam.json("inbox")["total"], 0);
}

#[test]
fn several_items_change_together_or_not_at_all() {
    let place = solo();
    _ = ["One", "Two"].map(|title| place.create(title));
    let tip = place.tip();
    place.refused("edit one two three -p 1", "not_found");
    place.refused("edit one two --due soon", "bad_request");
    assert_eq!(place.tip(), tip);
    place.json("edit one two -p 1");
    let events = place.json("event list --since yesterday --limit 2");
    for event in events["events"].as_array().unwrap() {
        assert_eq!((&event["old"], &event["new"]), (&Value::Null, &json!(1)));
        assert_eq!(event["summary"], "edited its priority from 0 to 1");
    }
}

#[test]
fn a_dash_reads_standard_input() {
    let place = solo();
    place.sh("printf -- '- one\\n- two\\n' | git planr add Parser -d -");
    place.sh("printf -- '--verbose fails' | git planr comment parser -");
    place.sh("echo Shipped | git planr close parser --summary=-");
    place.refused("close", "bad_request");
    assert_ne!(place.exec("sh", &["-c", "git planr edit parser -d - </dev/null"]).status, Some(0));
    let trace = place.json("trace item parser");
    assert_eq!(trace["item"]["description"], "- one\n- two");
    assert_eq!(trace["contexts"][0]["content"], "--verbose fails");
    assert_eq!(trace["logs"][0]["summary"], "Shipped");
}

#[test]
fn the_editor_writes_items_and_comments() {
    let place = solo();
    let added = with_editor(&place, r#"echo '# Steps' >>"$1""#).json("add Parser -l old -p 2 --edit");
    assert_eq!((&added["item"]["description"], &added["item"]["priority"]), (&json!("# Steps"), &json!(2)));
    let script = r#"git planr edit parser -p 5 --add-label meanwhile
        sed -i -e 's/^Title.*/Title: Lexer/; s/^Labels.*/labels: new/; s/^Due.*/Due: 2030-01-31/; s/$/\r/' "$1""#;
    let item = with_editor(&place, script).json("edit parser")["item"].clone();
    let fields = ["title", "labels", "priority", "due", "description"].map(|name| item[name].clone());
    assert_eq!(json!(fields), json!(["Lexer", ["meanwhile", "new"], 5, "2030-01-31", "# Steps"]));
    assert_eq!(with_editor(&place, r#"echo Hello >"$1""#).json("comment lexer")["context"]["content"], "Hello");
    let tip = place.tip();
    with_editor(&place, "true").json("edit lexer");
    assert_eq!(place.tip(), tip);
}

#[test]
fn text_that_is_refused_is_kept() {
    let place = solo();
    place.create("Parser");
    let slip = with_editor(&place, r#"sed -i 's/^Due.*/Due: soon/' "$1"; echo Precious >>"$1""#);
    slip.refused("edit parser", "parse_error");
    let mended = with_editor(&place, r#"sed -i 's/soon//' "$1""#).json("edit parser");
    assert_eq!(mended["item"]["description"], "Precious");
    let raced = with_editor(&place, r#"git planr edit parser -d Theirs; echo Mine >>"$1""#);
    let message = raced.refused("edit parser", "invalid_transition")["message"].as_str().unwrap().to_owned();
    assert!(place.read(message.split_once("is kept in ").unwrap().1).contains("Mine"));
    assert_eq!(place.item("parser")["description"], "Theirs");
}

#[test]
fn a_lookalike_gets_a_notice_whose_command_closes_it() {
    let place = solo();
    place.json("add 'Fix the login crash on iOS 17'");
    assert_eq!(place.json("add 'Fix the login crash on iOS 18'")["notices"], Value::Null);
    let added = place.json("add 'iOS 17: fix login crashes'");
    place.json("add Release --after ios");
    place.sh(added["notices"][0].as_str().unwrap().split('`').nth(1).unwrap());
    assert_eq!(place.status("ios"), "cancelled");
    assert_eq!(column(&place.json("show release")["waits_for"], "title"), ["Fix the login crash on iOS 17"]);
    place.refused("close release --duplicate-of release", "invalid_transition");
    place.json("undo");
    assert_eq!(column(&place.json("show release")["waits_for"], "title"), ["iOS 17: fix login crashes"]);
}

#[test]
fn status_tells_what_a_period_brought() {
    let place = solo();
    _ = ["Done", "Broken", "Held", "Next"].map(|title| place.create(title));
    place.json("add Late --due yesterday --assignee sam");
    place.json("close done");
    place.json("item fail broken");
    place.json("pick held");
    let status = place.json("status --since yesterday");
    let parts = ["needs_you", "overdue", "in_flight", "closed", "failed", "landed"];
    let titles = parts.map(|part| column(&status[part]["items"], "title").concat());
    assert_eq!(titles, ["Broken", "Late", "Held", "Done", "Broken", ""]);
    assert_eq!(column(&status["next"], "title"), ["Next"]);
    assert_eq!(place.json("status --since tomorrow")["closed"]["total"], 0);
    place.refused("status --since lately", "bad_request");
}

#[test]
fn search_finds_a_word_inside_a_sentence_or_a_compound() {
    let place = solo();
    for title in
        ["修复数据库连接超时", "ログイン画面のAPIを直す", "Webhook retries", "Hook timeout", "parseConfig fails"]
    {
        place.create(&format!("'{title}'"));
    }
    for (query, expected) in [
        ("连接", &["修复数据库连接超时"][..]),
        ("接连", &[]),
        ("'画面 api'", &["ログイン画面のAPIを直す"]),
        ("hook", &["Hook timeout", "Webhook retries"]),
        ("'CONFIG fail'", &["parseConfig fails"]),
    ] {
        assert_eq!(column(&place.json(&format!("search {query}"))["results"], "title"), expected, "{query}");
    }
}
