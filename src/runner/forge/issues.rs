//! Reading a repository's issues.

use super::http::escape;
use super::reviews::Writers;
use super::{Forge, Result};
use crate::formats::issues::{Comments, Issue, Remark};

impl Forge {
    /// The issues that have all of `labels`. Only open ones come with their comments and blockers, which cost requests.
    pub fn issues(&self, labels: &[String]) -> Result<Vec<Issue>> {
        let listable: Vec<String> = labels.iter().filter(|it| !it.contains(',')).map(|it| escape(it)).collect();
        let filter = if listable.is_empty() { String::new() } else { format!("&labels={}", listable.join(",")) };
        let mut issues: Vec<Issue> = self.api.list(&format!("/issues?state=all{filter}"))?;
        // Both hosts list pull requests too, and Gitea ignores a label that it does not know.
        issues.retain(|issue| !issue.is_pull_request() && labels.iter().all(|label| issue.has_label(label)));
        let mut writers = Writers::new(|login| self.host.may_write(&self.api, login));
        for issue in &mut issues {
            let count = issue.comments.take();
            let Some(number) = issue.number.filter(|_| !issue.status().is_settled()) else { continue };
            issue.blocked_by.nodes = self.host.blockers(&self.api, number, issue)?;
            if !matches!(count, Some(Comments::Count(0))) {
                let mut remarks: Vec<Remark> = self.api.list(&format!("/issues/{number}/comments"))?;
                for remark in &mut remarks {
                    remark.may_write = Some(!remark.login().is_empty() && writers.include(remark.login())?);
                }
                issue.comments = Some(Comments::Listed(remarks));
            }
        }
        Ok(issues)
    }
}
