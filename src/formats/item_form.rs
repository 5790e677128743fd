//! An item as text for an editor: a line for each field, a blank line, and the description.

use std::fmt;

const GUIDE: &str = "# The description follows the first blank line. Empty the whole text to change nothing.";

/// Each field as it is written.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ItemForm {
    pub title: String,
    pub labels: String,
    pub priority: String,
    pub assignee: String,
    pub due: String,
    pub defer: String,
    pub description: String,
}

impl ItemForm {
    fn fields(&mut self) -> [(&'static str, &mut String); 6] {
        let Self { title, labels, priority, assignee, due, defer, .. } = self;
        [
            ("Title", title),
            ("Labels", labels),
            ("Priority", priority),
            ("Assignee", assignee),
            ("Due", due),
            ("Defer", defer),
        ]
    }

    /// This form as `text` has it. A field whose line is gone stays as it is.
    pub fn read_over(&self, text: &str) -> Result<Self, String> {
        let (mut form, mut has_begun) = (self.clone(), false);
        let mut lines = text.lines().zip(1..);
        for (line, number) in lines.by_ref().map(|(line, number): (_, usize)| (line.trim(), number)) {
            if line.is_empty() && has_begun {
                break;
            } else if line.is_empty() || line == GUIDE || line.starts_with('#') && !has_begun {
                continue;
            }
            let (name, value) = line.split_once(':').unwrap_or_default();
            let field = form.fields().into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
            let Some((_, field)) = field else {
                return Err(format!(
                    "line {number} is none of Title, Labels, Priority, Assignee, Due and Defer; a blank line comes \
                     before the description"
                ));
            };
            (*field, has_begun) = (value.trim().to_owned(), true);
        }
        if !has_begun {
            return Err("the text has no field, such as `Title: …`".to_owned());
        }
        let description = Vec::from_iter(lines.map(|(line, _)| line)).join("\n");
        if !description.trim().lines().eq(self.description.trim().lines()) {
            description.trim().clone_into(&mut form.description);
        }
        Ok(form)
    }

    /// A field that both this form and `other` have changed from `base`, each in its own way. Labels merge.
    pub fn overrides(&self, base: &Self, other: &Self) -> Option<String> {
        let [own, base, other] = [self, base, other].map(|form| {
            let fields = form.clone().fields().map(|(name, value)| (name, value.clone()));
            Vec::from_iter(fields.into_iter().chain([("Description", form.description.clone())]))
        });
        let is_raced = |at: &usize| own[*at] != base[*at] && other[*at] != base[*at] && own[*at] != other[*at];
        (0..own.len()).filter(is_raced).map(|at| own[at].0.to_lowercase()).find(|name| name != "labels")
    }
}

impl fmt::Display for ItemForm {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{GUIDE}")?;
        self.clone().fields().iter().try_for_each(|(name, value)| writeln!(formatter, "{name}: {value}"))?;
        writeln!(formatter, "\n{}", self.description)
    }
}

#[cfg(test)]
mod tests {
    use super::ItemForm;

    #[test]
    fn a_form_reads_back_whole_however_it_is_saved() {
        let description = "# Steps\r\n\r\nTitle: not a field".to_owned();
        let form =
            ItemForm { title: "#1: a colon".into(), due: "2030-01-31".into(), description, ..ItemForm::default() };
        let text = form.to_string();
        assert_eq!(form.read_over(&text).as_ref(), Ok(&form));
        let saved = format!("\r\n{}", text.replace("\r\n", "\n").replace('\n', "\r\n").replace("Due:", " due :"));
        assert_eq!(form.read_over(&saved).as_ref(), Ok(&form));
        assert!(form.read_over("Title: a\nSome text").unwrap_err().starts_with("line 2 "));
    }
}
