//! The text of a plan's file: the merge of its versions that no other replaces.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use similar::TextMerge;

use super::record::{PlanFile, Record, RecordId};

/// How many merges deep the search for a common ancestor's text goes.
const MAX_DEPTH: usize = 32;

struct Version {
    id: RecordId,
    by: String,
    text: String,
    /// The places of the versions that it was edited from, all before its own.
    parents: Vec<usize>,
}

/// The versions of one file, in the order that every clone agrees on.
#[derive(Default)]
pub struct Versions(Vec<Version>);

impl Versions {
    /// The files among a plan's records, by name.
    pub fn by_name(mut records: Vec<Record>) -> BTreeMap<String, Self> {
        records.sort_by_key(Record::order);
        let (mut files, mut places) = (BTreeMap::<String, Self>::new(), HashMap::new());
        for record in &records {
            let Some(file) = record.get::<PlanFile>().filter(|file| PlanFile::is_name(&file.name)) else { continue };
            let versions = &mut files.entry(file.name.clone()).or_default().0;
            let parents =
                record.header.replaces.iter().filter_map(|id| places.get(&(&file.name, *id)).copied()).collect();
            places.insert((&file.name, record.id), versions.len());
            versions.push(Version { id: record.id, by: record.by().to_owned(), text: file.text.clone(), parents });
        }
        files
    }

    /// What an edit of [`Self::text`] replaces. There are several when clones have edited at once.
    pub fn heads(&self) -> Vec<RecordId> {
        self.latest_of(&(0..self.0.len()).collect()).into_iter().map(|place| self.0[place].id).collect()
    }

    /// Edits of different lines all apply. Of those that overlap both stay, between the markers that git uses.
    pub fn text(&self) -> String {
        self.merged(&self.latest_of(&(0..self.0.len()).collect()), 0, &mut HashMap::new())
    }

    /// The last version with this text.
    pub fn with_text(&self, text: &str) -> Option<RecordId> {
        self.0.iter().rfind(|version| version.text == text).map(|version| version.id)
    }

    /// Those of `places` that none of the others replaces.
    fn latest_of(&self, places: &BTreeSet<usize>) -> Vec<usize> {
        let replaced: BTreeSet<_> = places.iter().flat_map(|place| &self.0[*place].parents).copied().collect();
        places.difference(&replaced).copied().collect()
    }

    /// `places` and all that they were edited from.
    fn ancestry(&self, places: &[usize]) -> BTreeSet<usize> {
        let (mut seen, mut left) = (BTreeSet::new(), places.to_vec());
        while let Some(place) = left.pop() {
            if seen.insert(place) {
                left.extend(&self.0[place].parents);
            }
        }
        seen
    }

    /// Two versions can have several nearest ancestors, when both were edited from a merge. Their base is that merge.
    fn merged(&self, places: &[usize], depth: usize, known: &mut HashMap<Vec<usize>, String>) -> String {
        let Some(first) = places.first().map(|place| &self.0[*place]) else { return String::new() };
        if let Some(text) = known.get(places) {
            return text.clone();
        }
        let (mut text, mut authors) = (first.text.clone(), first.by.clone());
        for (count, next) in places.iter().enumerate().skip(1).filter(|_| depth < MAX_DEPTH) {
            let common = &self.ancestry(&places[..count]) & &self.ancestry(&[*next]);
            let (base, next) = (self.merged(&self.latest_of(&common), depth + 1, known), &self.0[*next]);
            text = TextMerge::from_lines(base.as_str(), text.as_str(), next.text.as_str())
                .labels("", &authors, &next.by)
                .to_string();
            authors = format!("{authors}, {}", next.by);
        }
        known.insert(places.to_vec(), text.clone());
        text
    }
}

/// The line where the first marked overlap starts.
pub fn overlap_line(text: &str) -> Option<usize> {
    let mut lines = text.lines();
    let start = lines.position(|line| line.starts_with("<<<<<<<"))?;
    lines.any(|line| line.starts_with(">>>>>>>")).then_some(start + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::record::{Header, RecordFile, Subject};

    fn version(text: &str, parents: &[&Record]) -> Record {
        let seq = parents.iter().map(|parent| parent.header.seq).max().unwrap_or(0) + 1;
        let header = Header { replaces: parents.iter().map(|parent| parent.id).collect(), ..Header::derived(seq) };
        let file = PlanFile { name: "a.md".to_owned(), text: text.to_owned() };
        RecordFile::new(Subject::PROJECT, &header, &file.into()).unwrap().read().unwrap()
    }

    fn text_of(records: &[&Record]) -> String {
        Versions::by_name(records.iter().copied().cloned().collect())["a.md"].text()
    }

    #[test]
    fn two_edits_of_one_merge_have_that_merge_as_their_base() {
        let root = version("a\n-\nb\n", &[]);
        let (left, right) = (version("A\n-\nb\n", &[&root]), version("a\n-\nB\n", &[&root]));
        let (one, other) = (version("A2\n-\nB\n", &[&left, &right]), version("A\n-\nB2\n", &[&left, &right]));
        assert_eq!(text_of(&[&root, &left, &right, &one, &other]), "A2\n-\nB2\n");
    }

    #[test]
    fn an_overlap_on_a_last_line_without_its_end_is_still_marked() {
        let root = version("a", &[]);
        assert_eq!(overlap_line(&text_of(&[&root, &version("b", &[&root]), &version("c", &[&root])])), Some(1));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), cases: 64, ..ProptestConfig::default() })]

        /// Each edit puts a line of its own into the merge of some earlier versions.
        #[test]
        fn no_added_line_is_lost_in_any_order(edits in prop::collection::vec((any::<u8>(), any::<usize>()), 1..8)) {
            let mut records = vec![version("one\ntwo\nthree\n", &[])];
            for (number, (seen, at)) in edits.iter().enumerate() {
                let all = Versions::by_name(records.clone()).remove("a.md").unwrap();
                let chosen: Vec<_> = (0..all.0.len()).filter(|place| *place == 0 || seen >> place & 1 == 1).collect();
                let heads = all.latest_of(&all.ancestry(&chosen));
                let text = all.merged(&heads, 0, &mut HashMap::new());
                let mut lines: Vec<_> = text.lines().map(|line| format!("{line}\n")).collect();
                lines.insert(at % (lines.len() + 1), format!("added {number}\n"));
                let parents: Vec<_> = records.iter().filter(|it| heads.iter().any(|head| all.0[*head].id == it.id)).collect();
                records.push(version(&lines.concat(), &parents));
            }
            let text = text_of(&records.iter().collect::<Vec<_>>());
            prop_assert_eq!(&text, &text_of(&records.iter().rev().collect::<Vec<_>>()));
            for number in 0..edits.len() {
                prop_assert!(text.contains(&format!("added {number}\n")), "{}", text);
            }
        }
    }
}
