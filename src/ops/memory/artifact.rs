//! Artifacts: text files kept with the map, such as a report or a test's output.

use super::{Selection, add};
use crate::model::record::Artifact;
use crate::ops::input::{self, Paging};
use crate::ops::prelude::*;
use crate::ops::view::ArtifactView;

#[derive(Debug, Serialize, JsonSchema)]
pub struct ArtifactReply {
    pub artifact: ArtifactView,
}

/// Keep a text, such as a report, with the map
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddArtifact {
    /// What to call it
    pub name: String,
    /// The text to keep
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub text: String,
    /// The item that it belongs to [default: the whole project]
    #[arg(long)]
    pub item: Option<String>,
    /// What sort of thing it is [default: evidence]
    #[arg(long)]
    pub kind: Option<String>,
    /// Its media type [default: text/plain]
    #[arg(long, value_name = "TYPE")]
    pub mime: Option<String>,
}

impl Operation for AddArtifact {
    type Reply = ArtifactReply;

    fn run(self, session: &Session) -> Result<ArtifactReply> {
        input::text("text", &self.text)?;
        let artifact = Artifact {
            name: input::line("name", &self.name)?,
            category: input::line("kind", self.kind.as_deref().unwrap_or("evidence"))?.to_lowercase(),
            mime_type: input::line("media type", self.mime.as_deref().unwrap_or("text/plain"))?,
            text: self.text,
        };
        let added: ArtifactView = session.write(|tx| add(session, tx, self.item.as_deref(), &artifact))?;
        Ok(ArtifactReply { artifact: added.listed() })
    }
}

/// Read an artifact
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowArtifact {
    /// Its id, or the start of it
    pub id: String,
}

impl Operation for ShowArtifact {
    type Reply = ArtifactReply;

    fn run(self, session: &Session) -> Result<ArtifactReply> {
        Ok(ArtifactReply { artifact: session.read(|map| ArtifactView::find(map, &self.id))? })
    }
}

/// List artifacts, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListArtifacts {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ArtifactList {
    pub artifacts: Vec<ArtifactView>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListArtifacts {
    type Reply = ArtifactList;

    fn run(self, session: &Session) -> Result<ArtifactList> {
        let (artifacts, paging) = session.read(|map| self.selection.list(map, None))?;
        Ok(ArtifactList { artifacts, paging })
    }
}
