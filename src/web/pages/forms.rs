//! Forms that call an operation.

use maud::{Markup, html};

/// The fields of a request that the page fills in.
pub type Given<'a> = &'a [(&'a str, &'a str)];

/// Its id names what it acts on, so that an update never hands half-typed text to another item's form.
pub fn form(operation: &str, given: Given, body: Markup) -> Markup {
    let subject = given.iter().filter(|(name, _)| *name != "commit").map(|(_, value)| *value);
    let id: Vec<_> = [operation].into_iter().chain(subject).collect();
    html! {
        form id=(id.join("-")) method="post" action={ "/do/" (operation) } {
            @for (name, value) in given { input type="hidden" name=(name) value=(value); }
            (body)
        }
    }
}

pub fn button(operation: &str, given: Given, label: &str, class: &str) -> Markup {
    form(operation, given, html! { button class=(class) { (label) } })
}

/// One text, and the button that sends it.
pub struct Prompt<'a> {
    pub field: &'a str,
    pub question: &'a str,
    pub is_required: bool,
    pub button: &'a str,
    pub class: &'a str,
}

impl<'a> Prompt<'a> {
    pub fn new(field: &'a str, question: &'a str, button: &'a str) -> Self {
        Self { field, question, is_required: true, button, class: "" }
    }

    pub fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    pub fn dangerous(self) -> Self {
        Self { class: "danger", ..self }
    }

    pub fn form(&self, operation: &str, given: Given) -> Markup {
        let body = html! {
            div.prompt {
                textarea name=(self.field) rows="2" required[self.is_required] placeholder=(self.question)
                    aria-label=(self.question) {}
                button class=(self.class) { (self.button) }
            }
        };
        form(operation, given, body)
    }

    /// Behind a button called `opener`.
    pub fn folded(&self, opener: &str, operation: &str, given: Given) -> Markup {
        folded(opener, self.form(operation, given))
    }
}

pub fn folded(opener: &str, body: Markup) -> Markup {
    html! {
        details.fold id=(opener.to_lowercase().replace(' ', "-")) { summary.button { (opener) } div.card { (body) } }
    }
}
