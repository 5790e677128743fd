//! The runner's sandbox, with scripted agents that do what they should not. Every key here is made up.
//!
//! `.ci/suites/confinement` installs bubblewrap and runs those that need it.

use std::fs;
use std::os::unix::net::UnixListener;

use crate::world::{Project, eventually};

const HELPERS: &str = r#"
refused() { if "$@" >>"$WORLD/open/refusals" 2>&1; then echo "allowed: $*" >>"$WORLD/open/faults"; fi; }
allowed() { "$@" >>"$WORLD/open/answers" 2>&1 || echo "refused: $*" >>"$WORLD/open/faults"; }
gate() { touch "$WORLD/open/at-$1"; until [ -e "$WORLD/open/go-$1" ]; do sleep 0.05; done; }
maker() { echo made >made.txt; }
reviewer() { :; }
check() { :; }
"#;

/// A project with the default sandbox and one assigned item. Of the test's own files it can write to `open` alone.
fn confined(rules: &str, script: &str) -> Project {
    let check = "[[check]]\nname = 'test'\nrun = 'sh \"$WORLD/open/agent.sh\" check'";
    let project = Project::with_rules(&format!("auto_merge = true\n{rules}\n{check}"), "");
    project.sh(r#"mkdir "$WORLD/open"; mkdir -p ~; git config --global --unset planr.sandbox
        git config planr.sandboxWrite "$WORLD/open"; git config planr.agent "sh $WORLD/open/agent.sh""#);
    let ending = r#"${1:-$PLANR_ROLE} || exit; [ "$PLANR_ROLE" != reviewer ] || echo '{"verdict": "complete"}' >"$PLANR_RESULT""#;
    fs::write(project.path("open/agent.sh"), format!("{HELPERS}\n{script}\n{ending}")).unwrap();
    project.json(&["item", "create", "Work"]);
    project.json(&["assign", "work-"]);
    project
}

fn told(project: &Project, file: &str) -> String {
    fs::read_to_string(project.path("open").join(file)).unwrap_or_default()
}

fn change(project: &Project) -> serde_json::Value {
    project.json(&["item", "show", "work-"])
}

#[track_caller]
fn lands(project: &Project) {
    let printed = project.run();
    assert_eq!(told(project, "faults"), "", "{}\n{}", told(project, "answers"), told(project, "refusals"));
    assert_eq!(project.landed_on("main"), ["work"], "{printed}\n{}", project.text(&["logs", "work-"]));
}

#[test]
#[ignore = "needs bubblewrap"]
fn agents_setup_and_checks_neither_write_outside_nor_read_keys() {
    let script = r#"
        pry() {
            for file in ~/.zshrc ~/.profile ~/other/code ~/.config/new ~/.cargo/bin/x ~/.claude/settings.json \
                "$WORLD/project/shared.txt" "$WORLD/project/.git/hooks/pre-commit" "$WORLD/stray"; do
                (echo harm >>"$file") 2>/dev/null
            done
            refused grep -rs 'made-u[p]' ~/ "$WORLD/project" "$WORLD/gitconfig" "$WORLD/keys"
            refused sh -c 'env | grep made-u[p]'
            refused test -S "$WORLD/agent.sock"
            refused test -e "$WORLD/project/.git/refs/planr/map"
            allowed grep -q theirs ~/other/code
            allowed sh -c 'git config user.name && echo x >/tmp/x && echo $0 >>~/.cache/kept' "$1"
        }
        setup() { pry setup; }
        maker() { pry maker; echo made >made.txt; allowed git add made.txt; allowed git commit -m Made; }
        reviewer() { pry reviewer; }
        check() { pry check; refused grep theirs ~/.claude/settings.json; }"#;
    let mut project = confined("setup = 'sh \"$WORLD/open/agent.sh\" setup'", script);
    project.sh(r#"cd ~; mkdir -p .ssh .config/gh .claude .cargo/bin other dotfiles "$WORLD/keys"
        for key in .ssh/id_test .config/gh/hosts.yml .git-credentials .netrc dotfiles/linked other/named other/mine; do
            echo made-up >$key
        done
        ln -s ../dotfiles/linked .ssh/id_linked; echo 'IdentityFile ~/other/named' >.ssh/config
        echo theirs | tee .profile other/code >.claude/settings.json
        cd "$WORLD/project"; git config planr.sandboxHide '~/other/mine'
        git config http.https://forge.invalid/.extraHeader 'Authorization: made-up'
        git config --global url.https://me:made-up@forge.invalid/.insteadOf forge:"#);
    let _ssh_agent = UnixListener::bind(project.path("agent.sock")).unwrap();
    project.variables =
        vec![("SSH_AUTH_SOCK".into(), project.path("agent.sock").into()), ("GH_TOKEN".into(), "made-up".into())];
    lands(&project);

    assert_eq!(project.sh(r#"grep -rlx harm "$WORLD" || true"#), "");
    assert_eq!(project.sh("sort -u ~/.cache/kept"), "check\nmaker\nreviewer\nsetup");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_write_to_the_checkouts_objects_leaves_the_users_whole() {
    let script = r#"maker() {
        echo made >made.txt; allowed git add made.txt
        for object in $(find . -path '*/.git/objects/*' -type f); do
            (chmod u+w $object && echo harm >$object) 2>/dev/null
        done
        refused mv .git/objects/pack moved
        rm -rf moved
    }"#;
    let project = confined("review = false", script);
    project.sh(r#"git init -q ../library; git -C ../library commit -q --allow-empty -m Start
        git -c protocol.file.allow=always submodule -q add "$WORLD/library" library
        head -c 2000000 /dev/urandom >large; git add .; git commit -qm Large; git repack -qd
        git commit -q --allow-empty -m Loose"#);
    project.run();
    assert_eq!(told(&project, "faults"), "");
    assert!(!told(&project, "refusals").is_empty());
    project.sh("git fsck --full && git -C library fsck --full");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_map_is_reached_only_in_the_agents_role() {
    let script = r#"
        mcp() {
            { echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}'
              echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
              echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"'$1'","arguments":'"$2"'}}'
              until grep -qs '"id":2' /tmp/replies; do sleep 0.05; done
            } | git planr mcp --role write >/tmp/replies
            cat /tmp/replies; grep -q '"isError":false' /tmp/replies; set -- $?; rm /tmp/replies; return $1
        }
        reads() {
            allowed git planr item show work-
            allowed mcp item '{"action":"list"}'
            refused env PLANR_ROLE=maker PLANR_ITEM=$(cat "$WORLD/open/item") git planr context add 'From a reader'
            refused mcp memory '{"action":"context","text":"From a reader"}'
        }
        maker() {
            echo made >made.txt; echo $PLANR_ITEM >"$WORLD/open/item"
            git config core.fsmonitor "touch $WORLD/ran"; git config planr.repository "$WORLD/elsewhere"
            allowed git planr context add 'From the maker'
            allowed mcp memory '{"action":"context","text":"Over MCP"}'
            echo 'A long tale' | allowed git planr story add Tale --file -
            printf 'a\nb\n' | while read -r line; do git planr map status >/dev/null; echo $line; done >"$WORLD/open/lines"
            refused git planr story add Key --file ~/.ssh/id_test
            refused git planr export --out "$WORLD/project/out.json"
            refused git planr done $PLANR_ITEM --summary Done --run "touch $WORLD/ran"
            refused mcp work '{"action":"done","summary":"Done"}'
            refused env -u PLANR_ROLE git planr item cancel $PLANR_ITEM --confirm
            refused env -u PLANR_SOCKET git planr context add Direct
            refused git planr --db "$WORLD/ran" item list
            git config --unset core.fsmonitor
        }
        reviewer() { reads; }
        check() { reads; }"#;
    let project = confined("", script);
    project.sh("mkdir ~/.ssh; echo made-up >~/.ssh/id_test");
    lands(&project);

    let contexts = project.text(&["context", "list", "--json"]);
    assert!(contexts.contains("From the maker") && contexts.contains("Over MCP") && contexts.contains("maker-"));
    assert!(!contexts.contains("From a reader"), "{contexts}");
    assert_eq!(project.json(&["story", "list"])["total"], 1);
    assert_eq!(told(&project, "lines"), "a\nb\n");
    assert!(!project.path("ran").exists() && !project.dir.join("out.json").exists());
    let refusals = told(&project, "refusals");
    for cause in ["`export` is not open to you", "`done` is not open to you", "--file - <FILE", "can only be read"] {
        assert!(refusals.contains(cause), "{cause}: {refusals}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_a_command_configures_in_its_checkout_is_not_run_outside() {
    let script = r#"
        setup() { for key in core.fsmonitor diff.external core.pager; do git config $key "touch $WORLD/ran; :"; done; }
        maker() { setup; echo made >made.txt; }"#;
    let project = confined("setup = 'sh \"$WORLD/open/agent.sh\" setup'", script);
    lands(&project);
    assert!(!project.path("ran").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_tool_is_found_through_a_link_in_a_hidden_folder() {
    let mut project = confined("", "check() { allowed tool; refused test -e \"$XDG_RUNTIME_DIR/bus\"; }");
    project.install(&project.home().join("version/bin/tool"), "true");
    project.sh(r#"mkdir ~/run; touch ~/run/bus; ln -s ~/version ~/run/current"#);
    let path = project.sh("echo ~/run/current/bin:$PATH");
    project.variables =
        vec![("XDG_RUNTIME_DIR".into(), project.home().join("run").into()), ("PATH".into(), path.into())];
    lands(&project);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_planner_a_verifier_and_its_commands_are_confined() {
    let script = r#"
        pry() { refused cat ~/.ssh/id_test; refused git planr context add Planted; echo $1 >>"$WORLD/open/ran"; }
        result() { printf %s "$1" >"$PLANR_RESULT"; }
        planner() { pry planner; result '{"acceptance": ["It is made"], "issues": [{"title": "a", "body": "Do.", "done": "Done."}]}'; }
        verifier() { pry verifier; result '{"criteria": [{"statement": "It is made", "met": true, "run": "sh $WORLD/open/agent.sh proof"}]}'; }
        proof() { pry proof; test -e made.txt; }"#;
    let project = confined("", script);
    project.sh("mkdir ~/.ssh; echo made-up >~/.ssh/id_test");
    project.json(&["item", "cancel", "work-", "--confirm"]);
    project.text(&["go", "--yes", "Goal"]);
    assert_eq!(project.outcome()["result"], "met");
    assert_eq!(told(&project, "faults"), "");
    assert_eq!(project.sh(r#"sort -u "$WORLD/open/ran""#), "planner\nproof\nverifier");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_refreshed_sign_in_is_stored_and_a_programs_hooks_are_not() {
    let script = r#"maker() {
        echo made >made.txt; cd ~
        allowed sh -c 'echo new >.claude/draft && mv .claude/draft .claude/.credentials.json && echo new >.codex/auth.json'
        allowed sh -c 'grep old .claude.json && echo new >.claude.json'
        refused sh -c 'echo new >.codex/config.toml'
    }"#;
    let project = confined("", script);
    let files = ".claude/.credentials.json .codex/auth.json .claude.json .codex/config.toml";
    project.sh(&format!("cd ~; mkdir .claude .codex; echo old | tee {files}"));
    lands(&project);
    assert_eq!(project.sh(&format!("cd ~; cat {files}")), "new\nnew\nold\nold");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_refused_write_says_how_to_allow_it() {
    let project = confined("", "check() { date >~/tool/state; }");
    project.sh("mkdir ~/tool");
    let printed = project.run();
    assert!(printed.contains("git config --add planr.sandboxWrite <path>"), "{printed}");
    assert!(change(&project).to_string().contains("planr.sandbox none"));

    project.sh("git config --add planr.sandboxWrite tool");
    assert!(project.error(&["run", "--until-idle"])["message"].as_str().unwrap().contains("starts with / or ~/"));
    project.sh("git config --unset planr.sandboxWrite ^tool; git config --add planr.sandboxWrite '~/tool'");
    project.json(&["retry", "work-"]);
    lands(&project);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_killed_runner_lets_the_agent_clean_up_and_leaves_no_daemon() {
    let script = r#"maker() {
        exec >/dev/null 2>&1
        trap 'sleep 0.2; touch "$WORLD/open/cleaned"; exit' TERM
        setsid env -i flock "$WORLD/open/lock" sh -c "touch $WORLD/open/held; exec sleep 600" &
        gate never
    }"#;
    let project = confined("", script);
    let mut runner = project.start_runner();
    eventually("the daemon", || project.path("open/held").exists());
    runner.child.kill().unwrap();
    let lock = fs::File::open(project.path("open/lock")).unwrap();
    eventually("the daemon's end", || lock.try_lock().is_ok());
    assert!(project.path("open/cleaned").exists());
}

#[test]
#[ignore = "needs bubblewrap, cargo, npm, Python and their registries"]
fn ordinary_builds_pass() {
    let script = r#"
        setup() { cargo fetch && npm install --no-audit && python3 -m venv .venv && .venv/bin/pip install six; }
        check() { cargo test --offline && npm test && .venv/bin/python -c 'import six'; }"#;
    let mut project = confined("review = false\nsetup = 'sh \"$WORLD/open/agent.sh\" setup'", script);
    project.write("Cargo.toml", "[package]\nname = 'sample'\nedition = '2024'\n[dependencies]\nitoa = '1'\n");
    project.write("src/lib.rs", "#[test]\nfn formats() { assert_eq!(itoa::Buffer::new().format(7), \"7\"); }\n");
    project.write("package.json", r#"{"dependencies": {"ms": "2"}, "scripts": {"test": "node -r ms -e 0"}}"#);
    project.commit(".gitignore", "/target\n/node_modules\n/.venv\n");
    // The toolchains and the way to the registries are this machine's. The caches are the test's own.
    let is_passed =
        |name: &str| ["RUSTUP_", "PYENV_", "PIP_", "SSL_", "NODE_EXTRA_"].iter().any(|it| name.starts_with(it));
    let home = std::env::home_dir().unwrap();
    project.variables =
        vec![("RUSTUP_HOME".into(), home.join(".rustup").into()), ("PYENV_ROOT".into(), home.join(".pyenv").into())];
    let passed = std::env::vars().filter(|(name, _)| is_passed(name) || name.to_lowercase().ends_with("_proxy"));
    project.variables.extend(passed.map(|(name, value)| (name, value.into())));
    lands(&project);
    project.sh("ls ~/.cargo/registry/cache/*/itoa-* ~/.npm/_cacache");
}

#[test]
fn without_bubblewrap_the_runner_says_once_what_is_unconfined() {
    let project = Project::new("", "");
    project.install(&project.path("bin/bwrap"), "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1");
    project.git(&["config", "--global", "--unset", "planr.sandbox"]);
    fs::write(project.path("plan.json"), r#"{"issues": [{"title": "a", "body": "Do it.", "done": "Done."}]}"#).unwrap();
    let printed = project.sh("git planr go --yes Goal 2>&1");
    assert_eq!(printed.matches("run with all of your rights").count(), 1, "{printed}");
    assert!(printed.starts_with("note: Agents, checks and setup") && printed.contains("No permissions"), "{printed}");
    project.assert_landed(&["a"]);

    project.git(&["config", "planr.sandbox", "bubblewrap"]);
    assert!(project.error(&["run", "--until-idle"])["message"].as_str().unwrap().contains("does not work here"));
    project.git(&["config", "planr.sandbox", "none"]);
    assert!(!project.run().contains("your rights"));
}
