//! Reviews: items that hold another's close until a verdict clears it.

mod artifact;
mod close;
mod evidence;
mod feedback;
mod queue;
mod request;
mod work_under_review;

pub use artifact::ReviewArtifact;
pub use close::{CloseReview, ReviewClosed};
pub use evidence::{Changes, EvidenceReply, GatherEvidence, ShowChanges};
pub use feedback::{Annotate, Annotated, Feedback, Ingest, Ingested};
pub use queue::{Awaited, QueueRow, ReviewQueue};
pub use request::{RequestReview, Requested, judges_own_work, open};
pub use work_under_review::WorkUnderReview;
