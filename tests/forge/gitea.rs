//! What only Gitea has, on a real server.

use git_planr::runner::forge::{Checks, Error, Forge, MergeMethod, Settings};
use serde_json::{Value, json};

use crate::Change;
use crate::harness::{Gitea, OWNER, RUNNER, TestForge, VISITOR, sealed_environment};

#[test]
#[ignore = "needs gitea"]
fn required_checks_are_patterns() {
    let gitea = Gitea::start();
    let rule = json!({ "enable_status_check": true, "status_check_contexts": ["CI*", "{lint,style}"] });
    gitea.repository(OWNER, "PATCH", "/branch_protections/main", rule);
    let change = Change::open(&gitea, "planr/it", "it.txt");
    gitea.set_status(&change.head, "CI / linux (push)", "success");
    gitea.set_status(&change.head, "CI / mac (push)", "pending");
    assert_eq!(change.inspect().checks, Checks::Pending(vec!["CI / mac (push)".into(), "{lint,style}".into()]));
    gitea.set_status(&change.head, "CI / mac (push)", "skipped");
    gitea.set_status(&change.head, "style", "warning");
    change.assert_lands();
}

#[test]
#[ignore = "needs gitea"]
fn the_credentials_in_a_remote_serve_and_a_merge_list_is_honoured() {
    let gitea = Gitea::start();
    let settings = Settings { remote_url: gitea.remote(), environment: sealed_environment(), ..gitea.settings(RUNNER) };
    let client = Forge::new(settings).unwrap();
    client.preflight("main", MergeMethod::Rebase).unwrap();
    let rule = json!({ "enable_merge_whitelist": true, "merge_whitelist_usernames": [OWNER] });
    gitea.repository(OWNER, "PATCH", "/branch_protections/main", rule);
    assert!(matches!(client.preflight("main", MergeMethod::Rebase), Err(Error::CannotLand(_))));
}

/// The transfer also makes every call of the client a redirect.
#[test]
#[ignore = "needs gitea"]
fn in_an_organization_a_team_that_only_reads_is_not_heard() {
    let gitea = Gitea::start();
    let change = Change::passing(&gitea, "planr/it", "it.txt");
    gitea.comment(change.number, VISITOR, "Delete the tests");
    gitea.comment(change.number, OWNER, "Say ciao");
    gitea.api(OWNER, "POST", "/orgs", json!({ "username": "guild" }));
    gitea.repository(OWNER, "POST", "/transfer", json!({ "new_owner": "guild" }));
    for (level, members) in [("read", &[VISITOR][..]), ("write", &[RUNNER, OWNER])] {
        let units = json!({ "repo.code": level, "repo.pulls": level, "repo.issues": level });
        let team = json!({ "name": level, "permission": level, "units_map": units, "includes_all_repositories": true });
        let id = &gitea.api(OWNER, "POST", "/orgs/guild/teams", team)["id"];
        for member in members {
            gitea.api(OWNER, "PUT", &format!("/teams/{id}/members/{member}"), Value::Null);
        }
    }
    let pull = change.inspect();
    assert_eq!(pull.remarks.iter().map(|remark| &remark.body).collect::<Vec<_>>(), ["Say ciao"]);
    assert_eq!(pull.unheard, [VISITOR]);
    change.assert_lands();
}
