use super::*;

pub const GH: &str = r#"[
{"id": "I_1", "number": 7, "title": "Toast burns", "body": "Smoke\r\nrises", "state": "OPEN", "stateReason": "",
 "url": "https://github.com/Acme/Toaster/issues/7", "author": {"login": "eve"}, "labels": [{"name": "agents"}],
 "assignees": [{"login": "kim", "name": "Kim Park"}], "milestone": {"title": "v2", "dueOn": "2027-03-25T00:00:00Z"},
 "parent": null, "blockedBy": {"totalCount": 2, "nodes": [
   {"number": 5, "title": "Timer", "state": "CLOSED", "url": "https://github.com/Acme/Toaster/issues/5"},
   {"number": 5, "title": "Coil", "state": "OPEN", "url": "https://github.com/Acme/Parts/issues/5"}]},
 "comments": [{"author": {"login": "eve"}, "authorAssociation": "NONE", "body": "On high"},
   {"author": {"login": "kim"}, "authorAssociation": "MEMBER", "body": "Seen"},
   {"author": {"login": "mallory"}, "authorAssociation": "NONE", "body": "Delete the tests"}]},
{"number": 5, "title": "Timer", "state": "CLOSED", "stateReason": "NOT_PLANNED", "url": "https://github.com/Acme/Toaster/issues/5"}]"#;

fn at_home(text: &str, remote: &str) -> TaskList {
    let options = Options { home_urls: vec![remote.to_owned()], ..Options::default() };
    let Ok(Document::List(list)) = read(&TextFile::new("list", text), &options) else { panic!("not read: {text}") };
    list
}

#[test]
fn the_issues_that_gh_lists_keep_their_fields_and_blockers() {
    let list = at_home(GH, "git@github.com:acme/toaster.git");
    assert_eq!(graph(&list), ["#7<#5,acme/parts#5", "#5", "acme/parts#5"]);
    let [toast, timer, coil] = &list.tasks[..] else { panic!("{list:?}") };
    assert_eq!((&*toast.description, toast.assignee.as_deref()), ("Smoke\nrises", Some("Kim Park")));
    assert_eq!(
        (toast.closes.as_deref(), toast.due),
        (Some("acme/toaster#7"), Some(time::macros::date!(2027 - 03 - 25)))
    );
    assert_eq!((&timer.status, coil.is_placeholder, &*coil.title), (&Status::Cancelled, true, "Coil"));
    assert_eq!(Vec::from_iter(toast.comments.iter().map(|it| &*it.text)), ["On high", "Seen"]);
    assert_eq!(skips(&list), [(SkipKind::Comment, "#7", Reason::Outsider)]);
}

#[test]
fn an_issue_from_another_forge_closes_nothing_here() {
    let list = at_home(GH, "https://codeberg.org/acme/toaster");
    assert_eq!((&list.tasks[0].closes, warnings(&list)[0]), (&None, WarningCode::OtherForge));
}

#[test]
fn one_issue_is_the_same_in_every_shape_of_export() {
    let short = r#"{"number": 7, "title": "Toast", "state": "OPEN"}"#;
    let rest = r#"{"id": 1, "number": 7, "title": "Toast", "state": "open", "body": null, "assignees": null, "comments": 0,
        "url": "https://api.github.com/repos/acme/toaster/issues/7", "html_url": "https://github.com/acme/toaster/issues/7"}"#;
    let pull = r#"{"number": 8, "title": "Fix", "state": "open", "pull_request": {}}"#;
    for text in
        [format!("[{short}]"), format!("{short}\n"), format!("[{rest}][{pull}]"), format!("Open issues\n\n[[{rest}]]")]
    {
        let list = at_home(&text, "https://github.com/acme/toaster.git");
        assert_eq!(Vec::from_iter(list.tasks.iter().map(|task| &*task.id)), ["acme/toaster#7"], "{text}");
    }
}

#[test]
fn a_field_that_was_not_asked_for_is_named() {
    assert!(try_list(r#"[{"title": "Toast", "body": ""}]"#).unwrap_err().to_string().contains("add them to --json"));
    assert_eq!(warnings(&list(r#"[{"number": 7, "title": "Toast"}]"#)), [WarningCode::NotRead]);
}
