//! `git planr done`, which alone of the interfaces can run a command.

use clap::Args;

use super::app::App;
use super::groups::Run;
use crate::error::Result;
use crate::ops::finish;
use crate::runner::run_by_hand;

/// Log what you did, then close the item or send it to review
#[derive(Args)]
#[group(skip)]
pub struct Done {
    #[command(flatten)]
    done: finish::Done,
    /// Run this command first and store its exit status; the item stays open if it fails. May be repeated
    #[arg(long, value_name = "COMMAND")]
    run: Vec<String>,
}

impl Run for Done {
    fn run(self, app: &App) -> Result<()> {
        if self.run.is_empty() {
            return app.answer(self.done);
        }
        app.show(&self.done.after_running(app.session()?, &self.run, |line| {
            app.remark(|screen| screen.dim("$ ").command(line).end());
            run_by_hand(line)
        })?)
    }
}
