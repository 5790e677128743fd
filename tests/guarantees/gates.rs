//! Orders of events that could open a gate, and that the simulation is too short to reach.

use crate::support::{solo, text};

#[test]
fn a_review_that_is_rejected_a_second_time_holds_its_item_again() {
    let ana = solo();
    let item = ana.create("Work");
    let review = text(&ana.json("done work --summary Done --review")["review"]["id"]);
    let reject = format!("review close {review} --verdict not-complete --findings Wrong");
    ana.json(&reject);
    ana.json("done fix --summary Fixed");
    ana.json(&format!("review close {item} --verdict complete"));
    ana.json(&format!("item reopen {review}"));
    ana.json(&reject);
    ana.refused(&format!("close {item} --summary Anyway"), "invalid_transition");
}
