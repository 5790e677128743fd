//! Checks of the map's remote. They fetch, and push nothing.

use super::Check;
use crate::error::quoted;
use crate::ops::prelude::*;
use crate::store::{Home, MAP_REF};

pub(super) fn checks(session: &Session) -> Vec<Check> {
    let Some(home) = session.store.home() else { return vec![Check::of("remote", || without_home(session))] };
    let mut checks = vec![Check::of("remote", || standing(session, home))];
    checks
        .extend(session.store.ensure_map_is_spared().err().map(|why| Check::problem("refspec", why.message, why.hint)));
    checks
}

fn without_home(session: &Session) -> Result<Check> {
    if let Some(obstacle) = session.store.obstacle() {
        return Ok(Check::problem("remote", obstacle.message, obstacle.hint));
    }
    let repo = session.store.repo();
    let Some(wanted) = Home::remote_name(repo).filter(|_| session.setting().db.is_none()) else {
        return Ok(Check::good("remote", "none: this map is not shared"));
    };
    let lacking = format!("there is none called {wanted}, so the map is not shared");
    Ok(match repo.remote_names().first() {
        Some(other) => Check::warning("remote", lacking, format!("git config planr.remote {}", quoted(other))),
        None => Check::good("remote", lacking),
    })
}

fn standing(session: &Session, home: &Home) -> Result<Check> {
    let (store, remote) = (&session.store, &home.remote);
    let pulled = store.pull();
    // A sync would only be refused, so it is not suggested.
    if let Some(obstacle) = store.obstacle() {
        return Ok(Check::warning("remote", obstacle.message, obstacle.hint));
    }
    match pulled {
        // Everything works offline.
        Err(error) if error.code == Code::Unreachable => {
            return Ok(Check::warning("remote", error.message, error.hint));
        }
        pulled => pulled?,
    };
    if let Some(refusal) = store.last_refusal().filter(|_| store.has_unshared().unwrap_or(true)) {
        // A host that takes only branches refuses the map's own ref.
        let is_own_ref = home.map_ref == MAP_REF;
        let advice = if is_own_ref { "; if it takes only branches, set planr.remoteRef in every clone" } else { "" };
        return Ok(Check::problem("remote", format!("{refusal}{advice}"), command("sync")));
    }
    Ok(if store.is_forgetting() {
        Check::problem("remote", format!("{remote} still has text that was redacted here"), command("sync"))
    } else if store.remote_tip()?.is_none() {
        Check::warning("remote", format!("{remote} has no map yet"), store.tip()?.map(|_| command("sync")))
    } else if store.has_unshared()? {
        Check::warning("remote", format!("{remote} lacks some of this clone's work"), command("sync"))
    } else {
        Check::good("remote", format!("up to date with {remote}"))
    })
}
