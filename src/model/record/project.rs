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
    /// Marks records that every merge drops.
    Redaction { paths: Vec<String> }
}

body! {
    /// Who made derived records, and when, since those cannot say.
    Receipt { action: String }
}
