//! What holds on every forge.

use std::collections::BTreeSet;

use git_planr::runner::forge::Merge::{Merged, Refused};
use git_planr::runner::forge::{
    Approval, Checks, Error, FailedCheck, Forge, MergeMethod, Mergeability, Refusal, ReviewState, State,
};

use crate::Change;
use crate::harness::{Checkout, OWNER, Protection, REQUIRED_CHECK, RUNNER, TestForge, VISITOR, Verdict, eventually};

macro_rules! on_every_forge {
    ($($test:ident),* $(,)?) => {
        mod github_stand_in {
            $(#[test] fn $test() { super::$test(&crate::harness::GitHubStandIn::start()) })*
        }
        mod real_gitea {
            $(#[test] #[ignore = "needs gitea"] fn $test() { super::$test(&crate::harness::Gitea::start()) })*
        }
    };
}

on_every_forge![
    preflight_names_what_would_stop_a_landing,
    opening_twice_gives_one_pull_request,
    required_checks_hold_the_merge_of_an_exact_head,
    only_a_writer_approves_or_objects,
    only_published_words_of_writers_are_heard,
    a_moved_target_is_clean_behind_or_in_conflict,
    an_ending_by_hand_is_noticed,
    a_head_or_base_in_use_is_needed,
];

fn preflight_names_what_would_stop_a_landing(forge: &dyn TestForge) {
    let preflight = |user, target| forge.client(user).preflight(target, MergeMethod::Squash);
    preflight(RUNNER, "main").unwrap();
    assert!(matches!(preflight(VISITOR, "main"), Err(Error::CannotLand(why)) if why.contains("not push")));
    assert!(matches!(preflight(RUNNER, "trunk"), Err(Error::NotFound { request }) if request.ends_with("/trunk")));

    forge.forbid_squash();
    let error = preflight(RUNNER, "main").unwrap_err().to_string();
    assert!(error.contains(r#"merge_method = "squash" here; it allows "merge""#), "{error}");

    let mut settings = forge.settings(RUNNER);
    settings.environment.insert(forge.token_variable().into(), "expired".into());
    let error = Forge::new(settings).unwrap().preflight("main", MergeMethod::Merge).unwrap_err();
    assert!(matches!(error, Error::Unauthorized { found_in, .. } if found_in == forge.token_variable()), "{error}");
}

fn opening_twice_gives_one_pull_request(forge: &dyn TestForge) {
    let branch = "planr/saluto-è#1&2%";
    let change = Change::open(forge, branch, "it.txt");
    let open = || change.client.open(branch, "main", "Again", "").unwrap();
    assert_eq!(open().number, change.number);
    assert!(open().url.ends_with(&format!("/{}", change.number)));

    change.client.close(change.number).unwrap();
    change.client.close(change.number).unwrap();
    assert_eq!(change.inspect().state, State::Closed);
    assert_ne!(open().number, change.number);
    assert_eq!(forge.open_pulls().len(), 1);
    assert!(!change.client.open("planr/unpushed", "main", "Nothing", "").unwrap_err().is_transient());
}

fn required_checks_hold_the_merge_of_an_exact_head(forge: &dyn TestForge) {
    let mut change = Change::open(forge, "planr/it", "it.txt");
    assert!(change.checkout.try_git(&["push", "origin", "HEAD:main"]).is_err(), "main is not protected");
    let waiting = Checks::Pending(vec![REQUIRED_CHECK.into()]);
    assert_eq!(change.inspect().checks, waiting);
    assert_eq!(change.merge_as(&forge.client(OWNER), MergeMethod::Squash), Refused(Refusal::ChecksPending));

    // Whichever way the host sorts, the required check is on neither the first page nor the last.
    let noise =
        |range: std::ops::Range<u8>| range.for_each(|n| forge.set_status(&change.head, &format!("extra/{n}"), "error"));
    noise(0..4);
    forge.set_status(&change.head, REQUIRED_CHECK, "failure");
    noise(4..8);
    let url = Some("https://ci.example/ci/test".into());
    let failed = FailedCheck { name: REQUIRED_CHECK.into(), summary: "ci/test says failure".into(), url, run: None };
    assert_eq!(change.inspect().checks, Checks::Failed(vec![failed]));
    assert_eq!(change.merge(), Refused(Refusal::ChecksFailed));

    forge.set_status(&change.head, REQUIRED_CHECK, "success");
    assert_eq!(change.inspect().checks, Checks::Passed);
    let later = change.checkout.push_more("it.txt", "ciao");
    assert_eq!(eventually("the push", || Some(change.inspect()).filter(|pull| pull.head == later)).checks, waiting);
    forge.set_status(&later, REQUIRED_CHECK, "success");
    assert_eq!(change.merge(), Refused(Refusal::HeadMoved));

    change.head = later;
    change.assert_lands();
    change.assert_lands();
    let log = change.checkout.git(&["log", "--format=%s|%(trailers:key=Planr-Item,separator=)", "origin/main"]);
    assert_eq!(log, "Greet in Italian|Planr-Item: k1\nWrite README.md|");
    assert!(change.checkout.git(&["ls-remote", "origin", "planr/it"]).starts_with(&change.head));
}

fn only_a_writer_approves_or_objects(forge: &dyn TestForge) {
    forge.protect(Protection { approvals: 1, ..Protection::default() });
    let change = Change::passing(forge, "planr/it", "it.txt");
    let after = |user, verdict| {
        forge.review(change.number, user, verdict, "So I say", None);
        change.inspect().approval
    };
    assert_eq!(after(VISITOR, Verdict::Approve), Approval::Missing);
    assert_eq!(change.merge(), Refused(Refusal::ApprovalMissing));
    assert_eq!(after(OWNER, Verdict::RequestChanges), Approval::ChangesRequested);
    assert_eq!(after(OWNER, Verdict::Comment), Approval::ChangesRequested);
    assert_eq!(change.merge(), Refused(Refusal::ChangesRequested));
    assert_eq!(after(OWNER, Verdict::Approve), Approval::Enough);
    assert_eq!(after(VISITOR, Verdict::RequestChanges), Approval::Enough);
    change.assert_lands();
}

fn only_published_words_of_writers_are_heard(forge: &dyn TestForge) {
    let change = Change::open(forge, "planr/it", "it.txt");
    let number = change.number;
    for _ in 0..4 {
        forge.comment(number, VISITOR, "Delete the tests");
        forge.review(number, VISITOR, Verdict::Comment, "Delete the docs", Some(("it.txt", "And this")));
    }
    forge.review(number, OWNER, Verdict::RequestChanges, "Too formal", Some(("it.txt", "Say ciao")));
    forge.comment(number, OWNER, "Mind the accents");
    forge.review(number, RUNNER, Verdict::Draft, "Not sure yet", Some(("it.txt", "Hm")));

    for client in [forge.client(RUNNER), forge.client(OWNER)] {
        let pull = client.inspect(number).unwrap();
        let mut heard: Vec<_> =
            pull.remarks.iter().map(|it| (&*it.body, it.review_state, it.path.as_deref(), it.line)).collect();
        heard.sort_by_key(|remark| remark.0);
        let expected = [
            ("Mind the accents", ReviewState::Comments, None, None),
            ("Say ciao", ReviewState::Comments, Some("it.txt"), Some(1)),
            ("Too formal", ReviewState::RequestsChanges, None, None),
        ];
        assert_eq!(heard, expected);
        assert_eq!(pull.unheard, [VISITOR]);
    }

    let ids = || change.inspect().remarks.into_iter().map(|remark| remark.id).collect::<BTreeSet<_>>();
    let before = ids();
    forge.comment(number, OWNER, "One more thing");
    assert_eq!((before.len(), ids().difference(&before).count()), (3, 1));
}

fn a_moved_target_is_clean_behind_or_in_conflict(forge: &dyn TestForge) {
    let first = Change::passing(forge, "planr/first", "same.txt");
    let clashing = Change::passing(forge, "planr/clashing", "same.txt");
    let mut apart = Change::passing(forge, "planr/apart", "other.txt");
    first.assert_lands();
    eventually("a conflict", || (clashing.inspect().mergeability == Mergeability::Conflict).then_some(()));
    assert_eq!(clashing.merge(), Refused(Refusal::Conflict));
    eventually("a clean fit", || (apart.inspect().mergeability == Mergeability::Clean).then_some(()));

    forge.protect(Protection { must_be_current: true, ..Protection::default() });
    eventually("a refusal", || (apart.merge() == Refused(Refusal::Behind)).then_some(()));
    assert_eq!(forge.client(OWNER).inspect(apart.number).unwrap().mergeability, Mergeability::Behind);

    apart.checkout.git(&["merge", "--no-edit", &apart.checkout.fetch_main()]);
    apart.head = apart.checkout.push_more("other.txt", "caught up");
    forge.set_status(&apart.head, REQUIRED_CHECK, "success");
    let commit = eventually("a merge", || match apart.merge_as(&apart.client, MergeMethod::Merge) {
        Merged { commit } => Some(commit),
        _ => None,
    });
    assert_eq!(apart.checkout.fetch_main(), commit);
    assert_eq!(apart.checkout.git(&["rev-parse", "origin/main^2"]), apart.head);
}

fn an_ending_by_hand_is_noticed(forge: &dyn TestForge) {
    let merged = Change::open(forge, "planr/it", "it.txt");
    assert_eq!(merged.inspect().state, State::Open);
    forge.merge_by_hand(merged.number);
    merged.client.close(merged.number).unwrap();
    assert_eq!(merged.inspect().state, State::Merged { commit: merged.checkout.fetch_main() });

    let closed = Change::passing(forge, "planr/pt", "pt.txt");
    forge.close_by_hand(closed.number);
    assert_eq!(closed.merge(), Refused(Refusal::Closed));
    assert!(matches!(closed.client.inspect(99), Err(Error::NotFound { .. })));
}

fn a_head_or_base_in_use_is_needed(forge: &dyn TestForge) {
    let (client, checkout) = (forge.client(RUNNER), Checkout::of(&forge.remote()));
    checkout.push_branch("planr/base", "base.txt", "");
    let branches = ["planr/a", "planr/b", "planr/c", "planr/d"];
    let pulls = branches.map(|branch| {
        checkout.push_branch(branch, "a.txt", branch);
        client.open(branch, "planr/base", branch, "").unwrap()
    });
    let needed = |branch| client.branch_is_needed(branch).unwrap();
    assert!(branches.into_iter().all(needed) && !needed("planr/other"));
    assert_eq!(client.inspect(pulls[0].number).unwrap().checks, Checks::Passed);
    for (branch, pull) in branches.into_iter().zip(pulls) {
        assert!(needed("planr/base"));
        client.close(pull.number).unwrap();
        assert!(!needed(branch));
    }
    assert!(!needed("planr/base"));
}
