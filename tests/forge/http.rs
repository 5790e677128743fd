//! Rate limits, redirects, paging and failures, on the GitHub stand-in.

use git_planr::runner::forge::{Error, MergeMethod};
use serde_json::json;

use crate::Change;
use crate::harness::{Canned, GitHubStandIn, OWNER, RUNNER, TestForge};

fn failure(github: &GitHubStandIn, reply: Canned) -> Error {
    github.answer_once("GET", reply);
    github.client(RUNNER).preflight("main", MergeMethod::Squash).unwrap_err()
}

#[test]
fn a_rate_limit_says_how_long_to_wait() {
    let github = GitHubStandIn::start();
    let at_noon = |status, message| Canned::problem(status, message).with("date", "Thu, 01 Jan 1970 12:00:00 GMT");
    let spent = |reset| at_noon(403, "").with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", reset);
    for (reply, seconds) in [
        (spent(43_500), 300),
        (spent(43_500).with("retry-after", 7), 7),
        (spent(1), 1),
        (at_noon(429, "").with("retry-after", "Thu, 01 Jan 1970 12:02:00 GMT"), 120),
        (at_noon(403, "You have exceeded a secondary rate limit."), 60),
        (at_noon(429, ""), 60),
    ] {
        let error = failure(&github, reply);
        assert!(matches!(error, Error::RateLimited { wait } if wait.as_secs() == seconds), "{seconds}: {error}");
    }
    let denied = at_noon(403, "No").with("x-ratelimit-remaining", 9).with("x-ratelimit-reset", 43_500);
    assert!(matches!(failure(&github, denied), Error::Forbidden { .. }));
}

#[test]
fn a_rate_limit_is_not_mistaken_for_a_lack_of_rules_or_access() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    github.comment(1, OWNER, "Say ciao");
    for request in ["GET /rules", "GET /collaborators"] {
        github.answer_once(request, Canned::problem(403, "API rate limit exceeded"));
        assert!(matches!(change.client.inspect(1), Err(Error::RateLimited { .. })));
    }
}

#[test]
fn polling_an_unchanged_pull_request_spends_no_quota() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    github.comment(1, OWNER, "Say ciao");
    let first = change.inspect();
    github.model().requests.clear();
    assert_eq!(change.inspect(), first);
    let requests = github.model().requests.clone();
    assert!(!requests.is_empty() && requests.iter().all(|(_, status)| *status == 304), "{requests:?}");
}

#[test]
fn a_list_that_grows_onto_a_new_page_is_read_whole() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    for count in 1..=7 {
        github.comment(1, OWNER, "More");
        assert_eq!(change.inspect().remarks.len(), count);
    }
}

#[test]
fn no_link_or_redirect_leads_to_another_server() {
    let (github, other) = (GitHubStandIn::start(), GitHubStandIn::start());
    let moved = |to: &str| Canned::problem(301, "Moved").with("location", format!("{to}/api/v3/repositories/1"));
    for to in [other.url(), other.url().replace("http:", ""), format!("{}@{}", github.url(), &other.url()[7..])] {
        let error = failure(&github, moved(&to));
        assert!(error.to_string().contains("gets no token"), "{error}");
    }

    github.answer_once("GET", moved(&github.url()));
    let change = Change::open(&github, "planr/it", "it.txt");
    github.model().advertised_url = Some(other.url());
    (0..4).for_each(|_| github.comment(1, OWNER, "More"));
    assert_eq!(change.inspect().remarks.len(), 4);
    assert_eq!(other.model().requests, []);
}

#[test]
fn a_redirect_loop_ends() {
    let github = GitHubStandIn::start();
    let again = || Canned::problem(307, "Again").with("location", "/api/v3/repositories/1");
    (0..10).for_each(|_| github.answer_once("GET", again()));
    assert!(matches!(failure(&github, again()), Error::Unexpected(_)));
}

#[test]
fn an_error_holds_no_token_and_no_control_character() {
    let github = GitHubStandIn::start();
    let token = github.token(RUNNER);
    let echo = format!("\u{1b}[2JBad header: Bearer {token}");
    for reply in [Canned::problem(400, &echo), Canned::problem(502, &echo), Canned::ok(json!({ "owner": echo }))] {
        let transient = reply.status == 502;
        let error = failure(&github, reply);
        let text = format!("{error} {error:?}");
        assert!(!text.contains(&token) && !text.contains('\u{1b}'), "{text}");
        assert_eq!(error.is_transient(), transient);
    }
}

#[test]
fn a_full_page_without_a_link_may_not_be_the_last() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    (0..101).for_each(|_| github.comment(1, OWNER, "More"));
    let comments = github.model().list("/issues/1/comments").to_vec();
    comments.chunks(100).for_each(|page| github.answer_once("GET /issues", Canned::ok(page.into())));
    assert_eq!(change.inspect().remarks.len(), 101);
}
