//! The manual page and the completions.

use crate::support::*;

#[test]
fn the_manual_has_the_options_of_nested_commands_and_no_hidden_one() {
    let page = World::new().folder("anywhere").run("man").ok();
    assert!(page.contains("git planr item create") && page.contains(r"\-\-retry\-delay\-ms"), "{page}");
    assert!(!page.contains("git planr hook"));
    assert!(page.contains(r#".TH git-planr 1 " " "git-planr "#), "{page}");
}

#[test]
fn every_shell_gets_the_options_of_nested_commands() {
    let place = World::new().folder("anywhere");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(place.run(&format!("completions {shell}")).ok().contains("retry-delay-ms"), "{shell}");
    }
}

#[test]
#[ignore = "needs man"]
fn after_installing_the_manual_git_opens_it() {
    // As `cargo install` leaves it.
    let place = World::new().folder("cargo");
    place.sh("mkdir bin && cp \"$(command -v git-planr)\" bin");
    let path = format!("{}/bin:{}", place.dir.display(), std::env::var("PATH").unwrap());
    let place = place.with_variable("PATH", &path).with_variable("MANWIDTH", "100");
    place.sh("git planr man --install");
    for ask in ["git planr --help", "git help planr"] {
        assert!(place.sh(ask).contains("--retry-delay-ms"), "{ask}");
    }
    assert_eq!(place.exec("man", &["--warnings", "git-planr"]).stderr, "");
}

#[test]
#[ignore = "needs git's completion for bash"]
fn bash_completes_after_git_planr() {
    let place = World::new().repository("ann");
    let script = r#"
        . /usr/share/bash-completion/completions/git
        . <(git planr completions bash)
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_POINT=999
        __git_wrap__git_main
        echo ${COMPREPLY[@]}"#;
    for (line, offered) in [("git planr doc", "doctor\n"), ("git -C . planr item create --prio", "--priority\n")] {
        let words: Vec<_> = ["-c", script, "bash"].into_iter().chain(line.split(' ')).collect();
        assert_eq!(place.exec("bash", &words).ok(), offered);
    }
}
