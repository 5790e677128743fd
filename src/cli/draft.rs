//! Writing in git's editor. Text that is refused stays in a draft.

use std::fs;
use std::path::Path;

use super::app::{App, read_text};
use super::confined;
use super::outcome::question;
use super::screen::BAD;
use crate::error::{Code, Error, Result};
use crate::model::Key;
use crate::whole_file;

pub struct Draft<'a> {
    /// What is edited, such as "the plan".
    pub what: &'a str,
    /// With these the same draft is found again.
    pub name: &'a [&'a str],
    pub original: &'a str,
    /// The command that takes a draft which was kept.
    pub hint: &'a dyn Fn(&Path) -> Option<String>,
}

impl Draft<'_> {
    /// Has the person edit it until `take` accepts the text. `None` if they empty it.
    pub fn edit<T>(&self, app: &App, take: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        // The editor would run outside the sandbox.
        if confined::is_relayed() {
            return Err(Error::new(Code::Forbidden, "a confined command starts no editor; give the text itself"));
        }
        let session = app.session()?;
        let path = session.state_dirs()?.drafts().join(format!("{}.md", Key::derived(self.name)));
        if path.exists() {
            app.remark(|screen| screen.line("This is your last edit, which was not taken. Empty it to give it up."));
        } else {
            save(&path, self.original)?;
        }
        loop {
            let edited = session.code_repo()?.edit(&path).and_then(|()| read_text(&path));
            let taken = edited.and_then(|file| (!file.text.trim().is_empty()).then(|| take(&file.text)).transpose());
            let is_changed = fs::read(&path).is_ok_and(|bytes| bytes != self.original.as_bytes());
            let error = match taken {
                Err(error) if is_changed => error,
                ended => {
                    let _ = fs::remove_file(&path);
                    return ended;
                }
            };
            if error.code != Code::ParseError || !question::can_ask(app) {
                return Err(kept(error, &path, (self.hint)(&path)));
            }
            app.remark(|screen| screen.styled(BAD, "error: ").block("", &error.message));
            if question::yes_or_no(app, "Edit it again?", true)? != Some(true) {
                return Err(kept(
                    Error::new(error.code, format!("{} is unchanged", self.what)),
                    &path,
                    (self.hint)(&path),
                ));
            }
        }
    }
}

pub fn save(draft: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(draft.with_file_name(""))
        .and_then(|()| whole_file::write(draft, text))
        .map_err(|error| Error::from(error).during(format!("cannot write {}", draft.display())))
}

pub fn kept(error: Error, draft: &Path, hint: Option<String>) -> Error {
    let error = Error { message: format!("{}\nWhat you wrote is kept in {}", error.message, draft.display()), ..error };
    match hint.filter(|_| error.hint.is_none()) {
        Some(hint) => error.hint(hint),
        None => error,
    }
}
