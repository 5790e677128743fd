//! The source keeps to the layers of docs/contributing.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module's path from the crate's root, such as `["web", "pages"]`.
type Module = Vec<String>;

fn read(relative: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)).unwrap()
}

/// The code of `module` and of all below it, without comments and unit tests.
fn sources(module: Module, found: &mut BTreeMap<Module, String>) {
    let path = format!("src/{}", module.join("/"));
    let is_folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(&path).join("mod.rs").exists();
    let text = read(&if is_folder { format!("{path}/mod.rs") } else { format!("{path}.rs") });
    let lines = text.lines().take_while(|line| *line != "mod tests {").filter(|it| !it.trim().starts_with("//"));
    let code = Vec::from_iter(lines).join("\n");
    children(&code).for_each(|child| sources([&module[..], &[child.to_owned()]].concat(), found));
    found.insert(module, code);
}

fn children(code: &str) -> impl Iterator<Item = &str> {
    let declared = code.lines().filter_map(|line| line.split_once("mod ").filter(|(before, _)| !before.contains('"')));
    declared.filter_map(|(_, rest)| rest.strip_suffix(';')).filter(|name| *name != "tests")
}

/// Reads one path from the start of `text`, and adds it to `found` with its braces expanded. Returns the rest.
fn expand<'a>(mut text: &'a str, mut path: Module, found: &mut Vec<Module>) -> &'a str {
    loop {
        if let Some(mut rest) = text.strip_prefix('{') {
            loop {
                rest = expand(rest.trim_start(), path.clone(), found);
                let end = rest.find([',', '}']).unwrap();
                match rest.split_at(end + 1) {
                    (before, after) if before.ends_with('}') => return after,
                    (_, after) if after.trim_start().starts_with('}') => return &after.trim_start()[1..],
                    (_, after) => rest = after,
                }
            }
        }
        let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        match word {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            "self" | "" => {}
            _ => path.push(word.to_owned()),
        }
        let Some(rest) = rest.strip_prefix("::") else {
            found.push(path);
            return rest;
        };
        text = rest;
    }
}

/// Every path that `code` spells from `crate` or `super`, whether in a `use` or not, and the modules that it declares.
fn paths(module: &Module, code: &str) -> Vec<Module> {
    let mut found: Vec<_> = children(code).map(|child| [&module[..], &[child.to_owned()]].concat()).collect();
    for (at, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if !code[..at].ends_with("::") {
            expand(&code[at..], module.clone(), &mut found);
        }
    }
    found
}

/// The files of `sources` that each of them imports from.
fn imports(sources: &BTreeMap<Module, String>) -> BTreeMap<Module, BTreeSet<Module>> {
    let file_of = |path: Module| (1..=path.len()).rev().map(|n| path[..n].to_vec()).find(|it| sources.contains_key(it));
    let of = |module, code| paths(module, code).into_iter().filter_map(file_of).filter(|it| it != module).collect();
    sources.iter().map(|(module, code)| (module.clone(), of(module, code))).collect()
}

/// The files that are on a cycle, or that import from one.
fn tangled(mut imports: BTreeMap<Module, BTreeSet<Module>>) -> Vec<String> {
    while let Some(leaf) = imports.iter().find(|(_, used)| used.iter().all(|it| !imports.contains_key(it))) {
        imports.remove(&leaf.0.clone());
    }
    imports.keys().map(|module| module.join("::")).collect()
}

fn sources_of(folder: &str) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    sources(vec![folder.to_owned()], &mut found);
    found
}

#[test]
fn no_import_points_up_the_table_of_layers() {
    let page = read("docs/contributing.md");
    let table = page.lines().skip_while(|line| !line.starts_with("| Folder")).take_while(|line| line.starts_with('|'));
    let cells = table.skip(2).map(|row| row.split('|').nth(1).unwrap());
    let layers: Vec<Vec<_>> =
        cells.map(|cell| cell.split('`').filter_map(|it| it.strip_suffix('/')).collect()).collect();
    assert!(layers.len() > 5, "{layers:?}");
    for (depth, folder) in layers.iter().enumerate().flat_map(|(depth, layer)| layer.iter().map(move |it| (depth, it)))
    {
        let above = layers[..depth].concat();
        for (module, code) in sources_of(folder) {
            let upward =
                paths(&module, &code).into_iter().find(|it| it.first().is_some_and(|it| above.contains(&&**it)));
            assert_eq!(upward, None, "{} imports from a layer above it", module.join("::"));
        }
    }
}

#[test]
fn git_commands_are_built_in_the_git_folder() {
    for (module, code) in ["cli", "mcp", "web", "ops", "runner", "workspace", "formats", "store", "model"]
        .into_iter()
        .flat_map(sources_of)
    {
        let builders = [".git()", ".networked(", "Git::", "Command::new(\"git\")"];
        assert_eq!(builders.iter().find(|builder| code.contains(*builder)), None, "{}", module.join("::"));
    }
}

#[test]
fn the_files_of_web_import_each_other_in_no_cycle() {
    let mut web = sources_of("web");
    assert_eq!(tangled(imports(&web)), [""; 0]);

    let paths = web.get_mut(&vec!["web".to_owned(), "paths".to_owned()]).unwrap();
    paths.push_str("use super::{\n    assets as files,\n    pages::{self, error_page},\n};");
    assert!(tangled(imports(&web)).contains(&"web::paths".to_owned()), "a planted cycle went unnoticed");
}

#[test]
fn no_page_queries_the_map() {
    for (module, code) in sources_of("web").iter().filter(|(module, _)| module.get(1).is_some_and(|it| it == "pages")) {
        let queries = ["session.read", "session.write", "session.store"];
        assert_eq!(queries.iter().find(|query| code.contains(*query)), None, "{}", module.join("::"));
    }
}
