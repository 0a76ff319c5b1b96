//! Does what the window does to open a session, as a process that `cargo xtask bench` can time.

use std::error::Error;
use std::path::Path;

use drydock_core::{Drydock, Environment};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, home, id] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: newest_page HOME ID".into());
    };
    let drydock = Drydock::open(Environment::from_process(), Path::new(home))?;
    let details = drydock.catalogue.details(id)?;
    let page = drydock.catalogue.page(id, details.pages - 1)?;
    println!("{}", serde_json::to_string(&(details, page))?);
    Ok(())
}
