//! What a commit says of its change.

/// Names the head of the change that a commit landed, which nothing made before that change can know.
pub const CHANGE_TRAILER: &str = "Planr-Change";

/// Both parts may come from an agent.
#[derive(Clone, Debug)]
pub struct Message {
    pub title: String,
    pub body: String,
}

impl Message {
    pub fn subject(&self) -> String {
        let words = self.title.split(|letter: char| letter.is_whitespace() || letter.is_control());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// Nothing in it can pass for a trailer of ours, or close an issue.
    pub fn text(&self) -> String {
        let body = self.body.replace(|letter: char| letter.is_control() && letter != '\n', " ");
        let lines = body.lines().filter(|line| !line.trim_start().to_lowercase().starts_with("planr-"));
        super::closing::closing_nothing(lines.collect::<Vec<_>>().join("\n").trim())
    }

    pub fn plain(&self) -> String {
        format!("{}\n\n{}", self.subject(), self.text()).trim_end().to_owned() + "\n"
    }
}
