//! The commands that set a project up and test it, as its manifests and lock files tell them.

use schemars::JsonSchema;
use serde::Serialize;

use super::TextFile;

/// The names under which Python projects list what their tests need.
const TEST_EXTRAS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// The top folder of a project.
pub trait ProjectFiles {
    /// Whether there is a file or a folder at `path`.
    fn has(&self, path: &str) -> bool;

    fn read(&self, path: &str) -> Option<Vec<u8>>;

    fn text(&self, path: &str) -> Option<String> {
        Some(TextFile::new(path, String::from_utf8_lossy(&self.read(path)?)).text)
    }
}

/// No text of a project's files is ever part of a command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FoundCommands {
    pub setup: Option<String>,
    pub checks: Vec<FoundCheck>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FoundCheck {
    pub name: &'static str,
    pub run: String,
    /// The file that calls for it.
    pub found_in: &'static str,
}

struct Toolchain {
    name: &'static str,
    manifest: &'static str,
    setup: Option<String>,
    test: Option<String>,
}

impl FoundCommands {
    /// `None` unless there is something to test with.
    pub fn of(files: &dyn ProjectFiles) -> Option<Self> {
        let mut toolchains = Vec::from_iter([cargo(files), node(files), python(files)].into_iter().flatten());
        toolchains.extend(others(files));
        // A task runner's `test` mostly calls the same tools, so it counts only where they gave nothing.
        if toolchains.iter().all(|toolchain| toolchain.test.is_none()) {
            toolchains.extend(task_runner(files));
        }
        let setups: Vec<_> = toolchains.iter().filter_map(|toolchain| toolchain.setup.clone()).collect();
        let check = |it: Toolchain| Some(FoundCheck { name: it.name, run: it.test?, found_in: it.manifest });
        let checks: Vec<_> = toolchains.into_iter().filter_map(check).collect();
        (!checks.is_empty()).then(|| Self { setup: (!setups.is_empty()).then(|| setups.join(" && ")), checks })
    }

    /// As a file of rules.
    pub fn to_toml(&self) -> String {
        let mut text = "# The rules of git-planr's runner. They apply as committed on the target branch.\n".to_owned();
        if let Some(setup) = &self.setup {
            text += &format!("\nsetup = {}\n", toml_edit::Value::from(setup));
        }
        for FoundCheck { name, run, .. } in &self.checks {
            text += &format!("\n[[check]]\nname = \"{name}\"\nrun = {}\n", toml_edit::Value::from(run));
        }
        text
    }
}

impl Toolchain {
    fn new(name: &'static str, manifest: &'static str, setup: Option<&str>, test: &str) -> Self {
        Self { name, manifest, setup: setup.map(Into::into), test: Some(test.into()) }
    }
}

fn first_of(files: &dyn ProjectFiles, paths: &[&'static str]) -> Option<&'static str> {
    paths.iter().copied().find(|path| files.has(path))
}

fn table(files: &dyn ProjectFiles, path: &str) -> Option<toml::Table> {
    files.text(path)?.parse().ok()
}

fn json(files: &dyn ProjectFiles, path: &str) -> Option<serde_json::Value> {
    serde_json::from_str(&files.text(path)?).ok()
}

fn cargo(files: &dyn ProjectFiles) -> Option<Toolchain> {
    let is_workspace = table(files, "Cargo.toml").is_some_and(|manifest| manifest.contains_key("workspace"));
    let test = if is_workspace { "cargo test --workspace" } else { "cargo test" };
    files.has("Cargo.toml").then(|| Toolchain::new("cargo", "Cargo.toml", None, test))
}

fn node(files: &dyn ProjectFiles) -> Option<Toolchain> {
    const LOCKS: [(&str, &[&str]); 4] = [
        ("pnpm", &["pnpm-lock.yaml"]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &["package-lock.json", "npm-shrinkwrap.json"]),
    ];
    let package = json(files, "package.json")?;
    let declared = package["packageManager"].as_str().and_then(|it| it.split_once('@'));
    let is_there = |locks: &[&'static str]| first_of(files, locks).is_some();
    let named = LOCKS.iter().find(|(name, _)| declared.is_some_and(|(declared, _)| declared == *name));
    let (name, locks) = *named.or_else(|| LOCKS.iter().find(|(_, locks)| is_there(locks))).unwrap_or(&LOCKS[3]);
    let is_modern_yarn = files.has(".yarnrc.yml") || declared.is_some_and(|(_, version)| !version.starts_with("1."));
    let has_packages = ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !package[key].is_null());
    let setup = match (name, is_there(locks)) {
        ("npm", true) => Some("npm ci".to_owned()),
        ("yarn", true) if is_modern_yarn => Some("yarn install --immutable".to_owned()),
        (_, true) => Some(format!("{name} install --frozen-lockfile")),
        (_, false) => has_packages.then(|| format!("{name} install")),
    };
    // `npm init` writes a script that only fails.
    let script = package["scripts"]["test"].as_str().filter(|it| !it.trim().is_empty() && !it.contains("no test spec"));
    let test = script.map(|script| {
        // Without it, react-scripts watches for changes and never ends.
        let once = if script.contains("react-scripts") { "CI=true " } else { "" };
        // `bun test` is Bun's own test runner, whatever the script says.
        format!("{once}{name} {}", if name == "bun" { "run test" } else { "test" })
    });
    Some(Toolchain { name, manifest: "package.json", setup, test })
}

/// It always tests with pytest, which also runs tests that are written for unittest.
fn python(files: &dyn ProjectFiles) -> Option<Toolchain> {
    let manifest = first_of(files, &["pyproject.toml", "setup.py", "requirements.txt", "pytest.ini", "tox.ini"])?;
    let mentions_pytest = |path| files.text(path).is_some_and(|text| text.contains("pytest"));
    let has_tests = first_of(files, &["tests", "test", "conftest.py", "pytest.ini"]).is_some();
    // Beside another language's manifest, a folder of tests may be that language's.
    let is_alone = first_of(files, &["Cargo.toml", "package.json", "go.mod"]).is_none();
    let requirements = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt", "tests/requirements.txt"];
    let settings = [manifest, "setup.cfg", "tox.ini"].into_iter().chain(requirements);
    if !(has_tests && is_alone || settings.into_iter().any(mentions_pytest)) {
        return None;
    }
    let project = toml::Value::Table(table(files, "pyproject.toml").unwrap_or_default());
    let for_tests = |lists: Option<&toml::Value>| -> Vec<&str> {
        TEST_EXTRAS.into_iter().filter(|name| lists.is_some_and(|lists| lists.get(name).is_some())).collect()
    };
    let extras = for_tests(project.get("project").and_then(|it| it.get("optional-dependencies")));
    let groups = for_tests(project.get("dependency-groups"));
    let options = |flag: &str, names: &[&str]| String::from_iter(names.iter().map(|name| format!(" {flag} {name}")));

    let (setup, test) = if files.has("uv.lock") {
        let pytest = if mentions_pytest("uv.lock") { "" } else { " --with pytest" };
        let setup = format!("uv sync --locked{}{}", options("--extra", &extras), options("--group", &groups));
        (setup, format!("uv run --no-sync{pytest} python -m pytest"))
    } else if files.has("poetry.lock") {
        let pytest = if mentions_pytest("poetry.lock") { "" } else { " && poetry run pip install pytest" };
        (format!("poetry install{}{pytest}", options("--extras", &extras)), "poetry run python -m pytest".into())
    } else {
        let is_package =
            files.has("setup.py") || ["project", "build-system"].iter().any(|it| project.get(it).is_some());
        let package = match extras.as_slice() {
            _ if !is_package => String::new(),
            [] => " -e .".to_owned(),
            extras => format!(" -e '.[{}]'", extras.join(",")),
        };
        let listed = options("-r", &Vec::from_iter(requirements.into_iter().filter(|path| files.has(path))));
        // Groups need pip 25.1, which a new environment may lack.
        let pip = if groups.is_empty() { "" } else { " && .venv/bin/pip install --upgrade pip" };
        let install = format!(".venv/bin/pip install{package}{listed}{} pytest", options("--group", &groups));
        (format!("python3 -m venv .venv{pip} && {install}"), ".venv/bin/python -m pytest".into())
    };
    Some(Toolchain { name: "pytest", manifest, setup: Some(setup), test: Some(test) })
}

fn others(files: &dyn ProjectFiles) -> impl Iterator<Item = Toolchain> {
    let plain = |name, manifests: &[&'static str], setup, test| {
        first_of(files, manifests).map(|manifest| Toolchain::new(name, manifest, setup, test))
    };
    let maven = if files.has("mvnw") { "./mvnw --batch-mode test" } else { "mvn --batch-mode test" };
    let gradle = if files.has("gradlew") { "./gradlew test" } else { "gradle test" };
    let gradle_files = ["build.gradle.kts", "build.gradle", "settings.gradle.kts", "settings.gradle"];
    let has_composer_test = json(files, "composer.json").is_some_and(|it| !it["scripts"]["test"].is_null());
    [
        plain("go", &["go.mod"], None, "go test ./..."),
        plain("maven", &["pom.xml"], None, maven),
        plain("gradle", &gradle_files, None, gradle),
        plain("mix", &["mix.exs"], Some("mix deps.get"), "mix test"),
        plain("swift", &["Package.swift"], None, "swift test"),
        plain("rspec", &[".rspec"], Some("bundle install"), "bundle exec rspec").filter(|_| files.has("Gemfile")),
        plain("composer", &["composer.json"], Some("composer install"), "composer test").filter(|_| has_composer_test),
    ]
    .into_iter()
    .flatten()
}

fn task_runner(files: &dyn ProjectFiles) -> Option<Toolchain> {
    let runners = [("make", ["GNUmakefile", "makefile", "Makefile"]), ("just", ["justfile", "Justfile", ".justfile"])];
    runners.into_iter().find_map(|(name, paths)| {
        let manifest = first_of(files, &paths)?;
        let text = files.text(manifest)?;
        let rules = text.lines().filter(|line| !line.starts_with([' ', '\t', '#'])).filter_map(|it| it.split_once(':'));
        let rules = rules.filter(|(before, after)| !before.contains('=') && !after.starts_with(['=']));
        let targets: Vec<_> = rules.flat_map(|(targets, _)| targets.split_whitespace()).collect();
        let target = ["test", "tests", "check"].into_iter().find(|target| targets.contains(target))?;
        Some(Toolchain::new(name, manifest, None, &format!("{name} {target}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::outcome::Rules;

    struct Files<'a>(&'a [(&'a str, &'a str)]);

    impl ProjectFiles for Files<'_> {
        fn has(&self, path: &str) -> bool {
            self.read(path).is_some()
        }

        fn read(&self, path: &str) -> Option<Vec<u8>> {
            self.0.iter().find(|(name, _)| *name == path).map(|(_, text)| text.as_bytes().to_vec())
        }
    }

    /// The setup and the checks, as the runner reads them from the file.
    fn found(files: &[(&str, &str)]) -> String {
        let Some(found) = FoundCommands::of(&Files(files)) else { return String::new() };
        let rules = Rules::parse(&found.to_toml()).unwrap();
        Vec::from_iter(rules.setup.into_iter().chain(rules.checks.into_iter().map(|check| check.run))).join(" | ")
    }

    #[test]
    fn each_toolchain_gets_its_own_commands() {
        let tested = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}\r\n");
        let extras = ("pyproject.toml", "[project]\nname = 'a'\n[project.optional-dependencies]\ntest = ['pytest']");
        let cases: &[(&[(&str, &str)], &str)] = &[
            (&[("Cargo.toml", "[package]"), ("Makefile", "test:")], "cargo test"),
            (&[("Cargo.toml", "[workspace]"), ("go.mod", "")], "cargo test --workspace | go test ./..."),
            (&[tested], "npm test"),
            (&[tested, ("package-lock.json", "")], "npm ci | npm test"),
            (&[tested, ("pnpm-lock.yaml", "")], "pnpm install --frozen-lockfile | pnpm test"),
            (&[tested, ("yarn.lock", ""), (".yarnrc.yml", "")], "yarn install --immutable | yarn test"),
            (&[tested, ("bun.lock", "")], "bun install --frozen-lockfile | bun run test"),
            (
                &[("package.json", "{}"), ("package-lock.json", ""), ("Makefile", "all test: a\r\n")],
                "npm ci | make test",
            ),
            (&[extras, ("uv.lock", "pytest")], "uv sync --locked --extra test | uv run --no-sync python -m pytest"),
            (
                &[extras],
                "python3 -m venv .venv && .venv/bin/pip install -e '.[test]' pytest | .venv/bin/python -m pytest",
            ),
            (&[("Cargo.toml", ""), ("requirements.txt", "mkdocs"), ("tests", "")], "cargo test"),
            (&[("pom.xml", ""), ("mvnw", "")], "./mvnw --batch-mode test"),
            (&[("justfile", "check:\n  true")], "just check"),
        ];
        for (files, commands) in cases {
            assert_eq!(found(files), *commands);
        }
    }

    #[test]
    fn what_tests_nothing_is_not_offered() {
        for file in [
            ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#),
            ("package.json", "{"),
            ("package.json", "[]"),
            ("pyproject.toml", "[tool.ruff]"),
            ("Makefile", ".PHONY: test\ntest := 1\n# test:\nall:\n\techo test: a\nX = test: b"),
        ] {
            assert_eq!(found(&[file]), "", "{file:?}");
        }
    }
}
