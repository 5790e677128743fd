//! What the columns of a table mean, by their headings.

use crate::formats::{Column, Format};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Id,
    /// Jira's number for an issue, by which it names a parent.
    InnerId,
    Title,
    Description,
    Status,
    StatusCategory,
    Resolution,
    /// A tick, or the day on which it was finished.
    Done,
    Cancelled,
    Archived,
    Priority,
    Assignee,
    Labels,
    /// One label, which may have commas in it.
    Label,
    Kind,
    Created,
    Updated,
    Due,
    Parent,
    BlockedBy,
    Blocks,
    Related,
    Link,
    Comment,
    Unknown,
}

/// In lower case, with nothing but letters and digits. Of two titles or ids, the one that is named first here wins.
const HEADINGS: [(Role, &[&str]); 24] = [
    (Role::Id, &["issuekey", "workitemkey", "key", "id", "taskid", "ticketid", "number", "no", "nr", "#"]),
    (Role::InnerId, &["issueid", "workitemid"]),
    (Role::Title, &["title", "summary", "taskname", "tasktitle", "task", "subject", "todo", "item", "issue", "name"]),
    (Role::Description, &["description", "details", "notes", "note", "body"]),
    (Role::Status, &["status", "state"]),
    (Role::StatusCategory, &["statuscategory"]),
    (Role::Resolution, &["resolution"]),
    (Role::Done, &["done", "completed", "complete", "completedat", "resolved", "closedat"]),
    (Role::Cancelled, &["canceled", "cancelled"]),
    (Role::Archived, &["archived"]),
    (Role::Priority, &["priority", "prio"]),
    (Role::Assignee, &["assignee", "assignees", "assignedto", "owner", "responsible"]),
    (Role::Labels, &["labels", "label", "tags", "tag"]),
    (Role::Label, &["component", "components", "category", "project", "milestone", "projectmilestone"]),
    (Role::Kind, &["issuetype", "worktype", "type"]),
    (Role::Created, &["created", "createdat", "createddate", "createdon"]),
    (Role::Updated, &["updated", "updatedat", "updateddate", "lastmodified"]),
    (Role::Due, &["due", "duedate", "dueon", "deadline"]),
    (
        Role::Parent,
        &["parent", "parentid", "parentkey", "parentissue", "parenttask", "epiclink", "customfieldepiclink"],
    ),
    (Role::BlockedBy, &["blockedby", "dependson", "dependencies", "predecessors", "inwardissuelinkblocks"]),
    (Role::Blocks, &["blocks", "blocking", "outwardissuelinkblocks"]),
    (Role::Related, &["related", "relatedto", "duplicateof"]),
    (Role::Link, &["url", "link"]),
    (Role::Comment, &["comment", "comments"]),
];

const FILLED_BY: [(Column, &[Role]); 17] = [
    (Column::Id, &[Role::Id]),
    (Column::Description, &[Role::Description]),
    (Column::Status, &[Role::Status]),
    (Column::Resolution, &[Role::StatusCategory, Role::Resolution, Role::Done, Role::Cancelled]),
    (Column::Priority, &[Role::Priority]),
    (Column::Assignee, &[Role::Assignee]),
    (Column::Labels, &[Role::Labels]),
    (Column::Group, &[Role::Label]),
    (Column::Kind, &[Role::Kind]),
    (Column::Created, &[Role::Created]),
    (Column::Due, &[Role::Due]),
    (Column::Parent, &[Role::Parent]),
    (Column::BlockedBy, &[Role::BlockedBy]),
    (Column::Blocks, &[Role::Blocks]),
    (Column::Related, &[Role::Related]),
    (Column::Link, &[Role::Link]),
    (Column::Other, &[Role::Unknown]),
];

pub struct Columns {
    pub format: Format,
    pub headings: Vec<String>,
    pub roles: Vec<Role>,
}

impl Columns {
    pub fn of(row: &csv::StringRecord) -> Self {
        let letters = |heading: &str| heading.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let words: Vec<String> = row.iter().map(|it| if it == "#" { it.to_owned() } else { letters(it) }).collect();
        let has = |word: &str| words.iter().any(|it| it == word);
        let format = if has("summary") && (has("issuekey") || has("workitemkey")) {
            Format::Jira
        } else if ["id", "team", "title"].into_iter().all(has) && (has("cyclenumber") || has("parentissue")) {
            Format::Linear
        } else {
            Format::Csv
        };
        let role = |word: &String| match HEADINGS.iter().find(|(_, names)| names.contains(&&**word)) {
            Some((Role::Id | Role::Title, names)) if names.iter().find(|name| has(name)) != Some(&&**word) => {
                Role::Unknown
            }
            Some((role, _)) => *role,
            None if word.contains("wardissuelink") => Role::Related,
            None if word == "customfieldacceptancecriteria" => Role::Description,
            None => Role::Unknown,
        };
        let mut roles: Vec<Role> = words.iter().map(role).collect();
        if !roles.contains(&Role::Id) {
            roles.iter_mut().filter(|role| **role == Role::InnerId).for_each(|role| *role = Role::Id);
        }
        Self { format, headings: row.iter().map(str::to_owned).collect(), roles }
    }

    pub fn lacking(&self) -> Vec<Column> {
        let absent = FILLED_BY.iter().filter(|(_, roles)| !roles.iter().any(|role| self.roles.contains(role)));
        absent.map(|(column, _)| *column).collect()
    }

    pub fn known(&self) -> usize {
        self.roles.iter().filter(|role| **role != Role::Unknown).count()
    }
}
