//! The routes for scripts and agents.

mod events;
mod openapi;
mod operations;
mod plans;

use super::context::Routes;

pub fn routes() -> Routes {
    operations::routes().merge(plans::routes()).merge(events::routes()).merge(openapi::routes())
}
