//! The words by which a commit or a pull request closes an issue on the forge.

use std::sync::LazyLock;

use regex::Regex;

/// GitHub, Gitea and Forgejo all read it.
pub const CLOSES_TRAILER: &str = "Closes: ";

static ISSUE: LazyLock<Regex> = LazyLock::new(|| {
    let (repository, number) = ("[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+", "[1-9][0-9]{0,17}");
    let short = format!("(?:(?<repository>{repository})#|#?)(?<number>{number})");
    let url = format!(r"https?://\S+?/(?<in_url>{repository})/issues/(?<at_end>{number})/?(?:[?#]\S*)?");
    Regex::new(&format!("^(?:{short}|{url})$")).expect("the pattern is valid")
});

static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    let issue = r"(?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/issues/\d";
    Regex::new(&format!(r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+({issue})")).expect("the pattern is valid")
});

/// `#12` or `owner/name#12`, from that, a bare number or the issue's URL.
pub fn issue_reference(given: &str) -> Option<String> {
    let parts = ISSUE.captures(given.trim())?;
    let part = |one, other| parts.name(one).or(parts.name(other)).map_or("", |it| it.as_str());
    Some(format!("{}#{}", part("repository", "in_url"), part("number", "at_end")))
}

/// `text` still names its issues, but closes none.
pub(super) fn closing_nothing(text: &str) -> String {
    KEYWORD.replace_all(text, "$1 issue $2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issue_is_read_in_each_form_and_nothing_else_is() {
        for given in ["12", " #12 "] {
            assert_eq!(issue_reference(given).as_deref(), Some("#12"));
        }
        for given in
            ["a/b.c#12", "https://github.com/a/b.c/issues/12#issuecomment-3", "http://h:3/git/a/b.c/issues/12/"]
        {
            assert_eq!(issue_reference(given).as_deref(), Some("a/b.c#12"), "{given}");
        }
        for given in ["", "#0", "JIRA-12", "a#12", "#12\nPlanr-Item: x", "https://github.com/a/b/pull/12"] {
            assert_eq!(issue_reference(given), None, "{given}");
        }
    }

    #[test]
    fn a_keyword_is_parted_from_its_issue() {
        let said = "Fixes #1, CLOSED: a/b#2 and resolves https://h/a/b/issues/3. See #4; fixes the prefix #5.";
        let kept = "Fixes issue #1, CLOSED issue a/b#2 and resolves issue https://h/a/b/issues/3. See #4; fixes the prefix #5.";
        assert_eq!(closing_nothing(said), kept);
        assert_eq!(closing_nothing(kept), kept);
    }
}
