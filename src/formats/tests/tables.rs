use time::macros::{date, datetime};

use super::*;

pub const JIRA: &str = "\
Summary,Issue key,Issue id,Issue Type,Status,Resolution,Priority,Assignee,Updated,Due date,Labels,Labels,Description,Parent,Inward issue link (Blocks),Outward issue link (Blocks),Comment,Votes
Bake,BUN-1,101,Epic,To Do,,Medium,,04/Mar/27 5:06 PM,,,,,,,,,0
Knead,BUN-2,102,Task,Shipped,Done,Highest,,,,,,,101,,BUN-3,,0
Shape,BUN-3,103,Bug,In Progress,,Minor,Kim Park,,25/Mar/27 12:00 AM,dough,hands,\"Round, \"\"not\"\" flat
- [ ] twice\",101,BUN-9,,04/Mar/27 5:06 PM;kim;Soon; really,0
Glaze,BUN-4,104,Task,Closed,Won't Do,Low,,,,,,,,,,,0
";

const SHEET: [[&str; 6]; 4] = [
    ["Task", "Done", "Owner", "Due date", "Depends on", "Room"],
    ["Sand, then wipe", "TRUE", "", "", "", ""],
    ["Prime", "FALSE", "Kim", "2027-03-04", "Sand, then wipe", "Hall"],
    ["Paint", "", "-", "2027-03-25", "prime", ""],
];

fn sheet(separator: &str) -> String {
    SHEET.map(|row| row.map(|cell| format!("\"{cell}\"")).join(separator) + "\n").concat()
}

#[test]
fn a_jira_export_keeps_its_graph_and_its_fields() {
    let list = list(JIRA);
    assert_eq!((list.format, list.namespace.as_deref()), (Format::Jira, Some("jira")));
    assert_eq!(graph(&list), ["BUN-1", "BUN-2^BUN-1", "BUN-3<BUN-2,BUN-9^BUN-1", "BUN-4", "BUN-9"]);
    let [epic, knead, shape, glaze, absent] = &list.tasks[..] else { panic!("{list:?}") };
    assert_eq!((&knead.status, &glaze.status, knead.priority), (&Status::Done, &Status::Cancelled, 2));
    assert_eq!((epic.updated, shape.due), (Some(datetime!(2027-03-04 17:06 UTC)), Some(date!(2027 - 03 - 25))));
    assert_eq!(
        (&*shape.description, shape.assignee.as_deref()),
        ("Round, \"not\" flat\n- [ ] twice", Some("Kim Park"))
    );
    assert_eq!(shape.labels, ["bug", "dough", "hands", "in_progress"]);
    assert_eq!((&*shape.comments[0].author, &*shape.comments[0].text), ("kim", "Soon; really"));
    assert_eq!((absent.is_placeholder, absent.deferred), (true, Some(INDEFINITELY)));
    assert_eq!(list.warnings[0].message, "these columns are not imported: Votes");
}

#[test]
fn in_linear_the_dates_say_what_has_ended() {
    let list = list(
        "ID,Team,Title,Status,Priority,Labels,Completed,Canceled,Parent issue,Blocked by\n\
         ENG-1,Eng,'=SUM is wrong,Shipped,Urgent,\"ui, math\",Thu Mar 25 2027 12:06:00 GMT+0000 (GMT),,,\n\
         ENG-2,Eng,Drop it,Nope,No priority,,,2027-03-25T12:00:00.000Z,,\n\
         ENG-3,Eng,Next,Todo,Low,,,,,\"ENG-1, ENG-2\"\n",
    );
    assert_eq!((list.format, &*list.tasks[0].title), (Format::Linear, "=SUM is wrong"));
    assert_eq!(
        Vec::from_iter(list.tasks.iter().map(|it| &it.status)),
        [&Status::Done, &Status::Cancelled, &Status::Open]
    );
    assert_eq!(
        (&*graph(&list)[2], &list.tasks[0].labels[..]),
        ("ENG-3<ENG-1,ENG-2", &["math".to_owned(), "ui".into()][..])
    );
}

#[test]
fn a_spreadsheet_reads_alike_however_it_was_saved() {
    let clean = list(&sheet(","));
    assert_eq!(graph(&clean), ["Sand, then wipe", "Prime<Sand, then wipe", "Paint<Prime"]);
    assert_eq!((&clean.tasks[0].status, &*clean.tasks[1].description), (&Status::Done, "- Room: Hall"));
    assert_eq!((clean.tasks[1].due, &clean.tasks[2].assignee), (Some(date!(2027 - 03 - 04)), &None));
    for separator in [",", ";", "\t", "|"] {
        for above in ["", "\u{feff}", "sep=;\n", "Tasks\n\n", "Hall, spring 2027;;;\n,,,\n"] {
            for [first, second] in [
                ["04.03.2027", "25.03.2027"],
                ["3/4/27", "3/25/27"],
                ["04/03/2027", "25/03/2027"],
                ["4 Mar 2027", "46471"],
            ] {
                let rows = sheet(separator).replace("2027-03-04", first).replace("2027-03-25", second);
                let saved = format!("{above}{rows}\n").replace('\n', "\r\n");
                assert_eq!(list(&saved), clean, "{saved}");
            }
        }
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused_with_its_line() {
    let refusal = |text: &str| try_list(text).unwrap_err().to_string();
    assert!(refusal("Title,Due\nA,\n\nB,03/04/2027\n").starts_with("list:4: the date 03/04/2027 may have"));
    assert!(refusal("Title,Status\nA,Open\n\"B,Open\nC,Open\n").starts_with("list:3: a quotation mark"));
    assert!(refusal("Title,Status\nA, and B,Done\n").starts_with("list:2: this row has more cells"));
    let unheaded = read(&TextFile::new("a.csv", "ID,Status\n1,To do\n"), &Options::default());
    assert_eq!(unheaded.unwrap_err().cause, Cause::NoHeadings);
}

#[test]
fn a_row_without_a_title_is_reported_or_kept_for_those_that_wait() {
    let list = list("ID,Title,Blocked by,Due\n1,,,\n2,,,\n3.0,Sow,2.0,spring\n");
    assert_eq!(
        (graph(&list), skips(&list)),
        (vec!["2".into(), "3<2".into()], vec![(SkipKind::Item, "1", Reason::NotATask)])
    );
    assert_eq!((list.tasks[0].deferred, &*list.tasks[1].description), (Some(INDEFINITELY), "- Due: spring"));
}

#[test]
fn a_row_of_totals_is_no_task() {
    for (table, tasks) in [(sheet(","), 3), (JIRA.to_owned(), 5)] {
        let list = list(&format!("{table}Total\n"));
        assert_eq!((list.tasks.len(), skips(&list)), (tasks, vec![(SkipKind::Item, "Total", Reason::NotATask)]));
    }
}

#[test]
fn prose_about_columns_makes_no_table_of_a_checklist() {
    assert_eq!(list("- [ ] Show these:\n  title, status\n").format, Format::Markdown);
    assert_eq!(list("| Task | Status |\n|--|--|\n\n- [ ] Dig\n").format, Format::Markdown);
}
