//! The three routes that hand off an outcome: create, get and apply.

use axum::routing::{get, post};
use serde_json::{Value, json};

use super::operations::Call;
use crate::error::{Error, Result};
use crate::web::context::Routes;
use crate::web::failure::{Answer, Parts};

pub const CREATE: &str = "/repos/{owner}/{name}/plans";
pub const GET: &str = "/repos/{owner}/{name}/plans/{plan}";
pub const APPLY: &str = "/repos/{owner}/{name}/plans/{plan}/apply";

pub fn routes() -> Routes {
    Routes::new()
        .route(CREATE, post(create))
        .route(GET, get(|path, call| on_plan("outcome.show", path, call)))
        .route(APPLY, post(|path, call| on_plan("outcome.apply", path, call)))
}

async fn create(path: Parts<(String, String)>, call: Call) -> Answer {
    let (owner, name) = path?.0;
    check_repository(&call, &owner, &name)?;
    call.answer("outcome.new", |reply| json!({ "plan_id": reply["plan"]["id"] })).await
}

async fn on_plan(operation: &'static str, path: Parts<(String, String, String)>, mut call: Call) -> Answer {
    let (owner, name, plan) = path?.0;
    check_repository(&call, &owner, &name)?;
    call.fields.insert("plan".to_owned(), plan.into());
    call.answer(operation, plan_itself).await
}

fn plan_itself(mut reply: Value) -> Value {
    let mut plan = reply["plan"].take();
    if let Some(notices) = reply.get_mut("notices") {
        plan["notices"] = notices.take();
    }
    plan
}

fn check_repository(call: &Call, owner: &str, name: &str) -> Result<()> {
    let (asked, names) = (format!("{owner}/{name}"), &call.context.names);
    if names.iter().any(|known| known.eq_ignore_ascii_case(&asked)) {
        return Ok(());
    }
    Err(Error::not_found(format!("this server has the repository {}, not {asked}", names[0])))
}
