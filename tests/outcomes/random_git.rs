//! A seeded property: whatever agents do with git, and however the target moves, what lands is what was shown and tested.

use crate::world::Project;

/// `$f` is a new file's name each time. Any of them may fail, as it would for an agent.
const AGENTS_MOVES: [&str; 24] = [
    "echo $f >$f",
    "echo $f >$f; git add -A; git commit -qm $f",
    "git add -A; git commit -q --amend -m $f",
    "echo $f >>$name.txt",
    "git rm -q seed-$name",
    "git mv seed-$name moved-$name",
    "mkdir -p ignored; touch ignored/$f; echo ignored/$f >needs-$f",
    "mkdir -p ignored; touch ignored/$f; git add -f ignored/$f; echo ignored/$f >needs-$f",
    "git init -q $f; touch $f/x; git -C $f add x; git -C $f commit -qm x; echo $f/x >needs-$f",
    "git switch -qc $f",
    "git switch -qc $f old",
    "git switch -q --detach main~",
    "git branch -m $f",
    "git reset -q --hard old",
    "git reset -q --hard main",
    "git add -A; git commit -qm $f; git rebase -q --onto old main",
    "git stash -qu",
    "git stash pop -q",
    r#"git pull -q --no-rebase --no-edit "$WORLD/remote.git" main"#,
    "git config user.name Bot; git config --global alias.$f status; git tag -f $f",
    r#"echo 'exit 1' >"$(git rev-parse --git-path hooks)/pre-commit""#,
    "git push -q origin HEAD:main",
    "git gc -q --prune=now",
    "git sparse-checkout set --no-cone '/*' '!/seed-*'",
];

/// A colleague's, in a clone of their own.
const TARGETS_MOVES: [&str; 3] = [
    "echo $f >colleague-$f; git add -A; git commit -qm \"Write $f\"",
    "git log -1 --format=%s | grep -q '^Write f' && git reset -q --hard HEAD~",
    "git log -1 --format=%s | grep -q '^Write f' && git commit -q --amend -m \"Write $f\"",
];

const CHECK: &str = r#"for list in needs-*; do [ ! -e "$list" ] || [ -e "$(cat "$list")" ] || exit 1; done"#;
/// The last is built on the other two.
const ISSUES: [(&str, &[usize]); 3] = [("a", &[]), ("b", &[]), ("c", &[1, 2])];

struct Dice(fastrand::Rng, usize);

impl Dice {
    fn some(&mut self, moves: &[&str], most: usize) -> String {
        let one = |dice: &mut Self| {
            dice.1 += 1;
            format!("f=f{}; ({}) || true\n", dice.1, moves[dice.0.usize(..moves.len())])
        };
        (0..self.0.usize(1..=most)).map(|_| one(self)).collect()
    }

    fn move_target(&mut self) -> String {
        let moves = self.some(&TARGETS_MOVES, 2);
        let sync = "git fetch -q; git reset -q --hard origin/main";
        format!("(cd \"$WORLD/colleague\"; {sync}\n{moves}git push -q --force-with-lease) || true\n")
    }
}

fn holds(seed: u64) -> usize {
    let mut dice = Dice(fastrand::Rng::with_seed(seed), 0);
    let mut turns = String::new();
    for (title, turn) in ISSUES.iter().flat_map(|(title, _)| (1..=2).map(move |turn| (title, turn))) {
        // One agent stands in for the colleague too, so that the target moves while turns are under way.
        let during = if *title == "a" { dice.move_target() } else { String::new() };
        turns += &format!("{title}:{turn}) {}{during}{};;\n", dice.some(&AGENTS_MOVES, 3), dice.some(&AGENTS_MOVES, 3));
    }
    let script = format!(
        "maker() {{ case $name:$turn in\n{turns}*) rm -f needs-* ;; esac; write $turn; }}\ncheck() {{ {CHECK}; }}"
    );
    let method = ["squash", "merge", "rebase"][seed as usize % 3];
    let project = Project::with_rules(&format!("merge_method = '{method}'\n{}", crate::world::CHECK), &script);
    project.sh("echo ignored >.gitignore; echo a >seed-a; echo b >seed-b; echo c >seed-c; git add -A; git commit -qm 'Write seeds'; git tag old");
    project.commit("colleague-0", "");
    project.commit("f0", "");
    let project = project.shared();
    project.sh(
        r#"git clone -q "$WORLD/remote.git" "$WORLD/colleague"; echo mine >>shared.txt; git stash -q; touch untracked"#,
    );
    let before = project.belongings();
    project.assign(&ISSUES);
    project.run();
    if dice.0.bool() {
        project.json(&["revise", &project.id("a"), "--message", "Once more."]);
        project.run();
    }

    let mut landings = 0;
    for (title, _) in ISSUES {
        if dice.0.bool() {
            project.sh(&dice.move_target());
        }
        if project.change(title)["state"] != "ready" {
            continue;
        }
        let (id, shown) = (project.id(title), project.json(&["diff", &project.id(title)]));
        let [base, seen] = ["base", "commit"].map(|field| shown[field].as_str().unwrap());
        project.command("git").args(["planr", "land", &id, "--commit", seen]).output().unwrap();
        let change = project.change(title);
        if change["state"] != "landed" {
            assert!(!project.remote("log main --format=%B").contains(&id), "seed {seed}: {change:#}");
            continue;
        }
        let landed = change["commit"].as_str().unwrap();
        let difference = project.git(&["diff-tree", "-r", base, seen]);
        assert_eq!(project.remote(&format!("diff-tree -r {landed}~ {landed}")), difference, "seed {seed}\n{script}");
        assert!(
            !difference.contains("colleague-") && !difference.contains("\tf0"),
            "seed {seed}: {difference}\n{script}"
        );
        let is_anothers = |other: &str| other != title && difference.contains(&format!("\t{other}.txt"));
        assert!(!ISSUES.iter().any(|(other, _)| is_anothers(other)), "seed {seed}: {difference}\n{script}");
        let brought = project.remote(&format!("log --format=%s {landed}~..{landed}"));
        assert!(brought.lines().all(|subject| subject == title), "seed {seed}: {brought}");
        project.in_fresh_clone(&format!("git checkout -q {landed}; {CHECK}"));
        landings += 1;
    }
    assert_eq!(project.belongings(), before, "seed {seed}\n{script}");
    landings
}

#[test]
fn what_lands_is_what_was_shown_and_passes_in_a_fresh_clone() {
    let seeds: u64 = std::env::var("PLANR_GIT_SEEDS").map_or(4, |count| count.parse().unwrap());
    let landings: usize = (0..seeds).map(holds).sum();
    println!("{landings} of {} changes landed", seeds * 3);
    assert!(landings as u64 > seeds * 2);
}
