//! Reviews: items that hold another's close until a verdict clears it.

mod artifact;
mod evidence;
mod feedback;
mod queue;
mod request;
mod verdict;

pub use artifact::ReviewArtifact;
pub use evidence::{Changes, EvidenceReply, GatherEvidence, ShowChanges, logs_with_fixes};
pub use feedback::{Annotate, Annotated, Feedback, Ingest, Ingested};
pub use queue::{Awaited, Queue, Waiting};
pub use request::{RequestReview, Requested, judges_work_of, open};
pub use verdict::{CloseReview, ReviewClosed};
