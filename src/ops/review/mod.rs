//! Reviews: items that hold another's close until a verdict clears it.

mod artifact;
mod evidence;
mod feedback;
mod request;
mod verdict;

pub use artifact::ReviewArtifact;
pub use evidence::{Changes, EvidenceReply, GatherEvidence, ShowChanges};
pub use feedback::{Annotate, Annotated, Feedback, Ingest, Ingested};
pub use request::{RequestReview, Requested, judges_work_of, open};
pub use verdict::{CloseReview, ReviewClosed};
