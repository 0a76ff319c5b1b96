//! A sample home, for trying Drydock on a machine with no DSH. Real DSH continues its sessions.

mod script;

use std::path::{Path, PathBuf};

use drydock_base::Environment;
use drydock_base::api::{Error, Job, Result};
use drydock_journal::update_titles;
use drydock_transfer::write_log;
use dsh_home::registry::{Intent, Registry, Slot};
use dsh_home::{At, Home, Location, files};
use dsh_log::Encoding;
use dsh_log::attachment::Reference;

use self::script::{CHART, SampleChat};
use crate::Drydock;

const SCRIPT: &str = include_str!("chats.json");

/// The sample home in Drydock's own folder, built on first use.
pub fn sample_home(env: &Environment) -> Result<PathBuf> {
    let folder = env.data_dir.join("sample-home");
    // The registry is written last, so without it the folder is a half-built sample.
    if !Home::at(folder.clone()).registry_path().exists() {
        files::remove(&folder)?;
        build_sample_home(env, &folder)?;
    }
    Ok(folder)
}

/// Makes `folder`, which must be new or empty, a home with its projects inside.
pub fn build_sample_home(env: &Environment, folder: &Path) -> Result<()> {
    if !files::names_in(folder)?.is_empty() {
        return Err(Error::FolderNotEmpty { path: folder.display().to_string() });
    }
    let folder = std::path::absolute(folder).at(folder)?;
    files::create_folder(&folder)?;
    let home = Home::at(dunce::canonicalize(&folder).at(&folder)?);
    let chats: Vec<SampleChat> = serde_json::from_str(SCRIPT).expect("the script is valid");
    let now = env.now();
    let mut registry = Registry::grouped();
    for chat in chats.iter().rev() {
        let cwd = home.root().join("projects").join(&chat.project);
        files::create_folder(&cwd)?;
        let header = chat.header(&cwd.to_string_lossy(), now);
        let location = Location::of(&header).expect("each chat has an id");
        let write = |out: &mut dyn std::io::Write| Ok(chat.write(out, &header, &chats, now)?);
        write_log(&home.session_folder(&location), Encoding::Zstd, &header.id, write)?;

        let session = || header.id.clone();
        let intents = [
            (!header.subagent).then(|| Intent::attach(&header.id, &cwd.to_string_lossy())),
            chat.pinned.then(|| Intent::Pin { session: session(), slot: Slot::First }),
            chat.archived.then(|| Intent::Archive { session: session() }),
        ];
        intents.iter().flatten().for_each(|intent| drop(registry.apply(intent, now)));
    }
    if let Some(chart) = Reference::parse(&script::chart()) {
        files::replace(&home.attachment_path(&chart), CHART)?;
    }
    let drydock = Drydock::open(env.clone(), home.root())?;
    let view = drydock.catalogue.view(&Job::default())?;
    let ids: Vec<_> = view.sessions().map(|entry| entry.id()).collect();
    if let Some(error) = update_titles(&view, &Vec::from_iter(ids.iter().map(String::as_str))).pop()
    {
        return Err(error.into());
    }
    Ok(home.write_registry(&registry)?)
}
