//! Answers the window's calls, one for each line of stdin, so that `cargo xtask bench` can time them.

use std::error::Error;
use std::path::PathBuf;

use drydock_core::api::Job;
use drydock_core::{Drydock, Environment, Grants, HomeCall};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, home, chosen @ ..] = &std::env::args_os().map(PathBuf::from).collect::<Vec<_>>()[..]
    else {
        return Err("usage: answer_calls HOME [CHOSEN-PATH]...".into());
    };
    let (drydock, grants) = (Drydock::open(Environment::from_process(), home)?, Grants::default());
    grants.add(chosen);
    for line in std::io::stdin().lines() {
        let call: HomeCall = serde_json::from_str(&line?)?;
        let reply = call.answer(&drydock, &grants, &Job::default());
        println!("{}", reply.unwrap_or_else(|error| json!({"error": error}).to_string()));
    }
    Ok(())
}
