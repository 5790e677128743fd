//! Records about the map as a whole, and its plans.

use super::body;
use crate::model::{Key, words};

body! {
    Project { name: String, description: String }
}

words! {
    #[derive(Default)]
    Stage {
        #[default]
        Product = "product",
        Build = "build",
    }
}

body! {
    /// A written plan. The latest such record of a subject holds.
    Plan {
        title: String,
        stage: Stage,
        /// The plan that this one is a slice of.
        source: Option<Key>,
        archived: bool,
    }
}

impl Plan {
    /// Its working copy, from the top of a checkout: a folder for a product plan, a file for a build plan.
    pub fn path(&self, key: Key) -> String {
        let extension = if self.stage == Stage::Build { ".md" } else { "" };
        format!(".planr/plans/{}{extension}", key.id(&self.title))
    }
}

body! {
    /// One version of a plan's file. It replaces the versions that it was edited from.
    PlanFile { name: String, text: String }
}

impl PlanFile {
    /// The name of a build plan's one file.
    pub const OF_BUILD_PLAN: &str = "PLAN.md";

    /// Whether `name` is that of a Markdown file, and can be nothing but a file's name on any system.
    pub fn is_name(name: &str) -> bool {
        let is_odd = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
        name.len() <= 120 && name.to_lowercase().ends_with(".md") && !name.starts_with('.') && !name.contains(is_odd)
    }
}

body! {
    /// Marks records that every merge drops.
    Redaction { paths: Vec<String> }
}

body! {
    /// Who made derived records, and when, since those cannot say.
    Receipt { action: String }
}
