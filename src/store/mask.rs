//! Masking the texts of new records, before the cache or any commit has them.

use super::Store;
use crate::error::{Error, Result};
use crate::model::record::RecordFile;
use crate::model::secret::Document;

type MaskText = Box<dyn Fn(&str) -> String>;

/// By default it changes nothing, and costs nothing.
#[derive(Default)]
pub(super) struct Mask(Option<MaskText>);

impl Store {
    /// Passes every text of every record that a transaction puts through `mask`.
    pub fn masking(self, mask: impl Fn(&str) -> String + 'static) -> Self {
        Self { mask: Mask(Some(Box::new(mask))), ..self }
    }
}

impl Mask {
    pub fn apply(&self, file: RecordFile) -> Result<RecordFile> {
        let masked = self.0.as_ref().and_then(|mask| Some(Document::of(&file)?.masked(mask)));
        let Some(masked) = masked.transpose()?.flatten() else { return Ok(file) };
        // A secret may also be the value of a field that takes no other text, such as a branch's name.
        match masked.read() {
            Ok(_) => Ok(masked),
            Err(_) => Err(Error::bad_request("this holds a secret where it cannot be masked, so nothing was stored")),
        }
    }
}
