//! The secrets that undo copies hold. Those are not indexed, since nobody searches them.

use std::collections::HashMap;
use std::path::PathBuf;

use drydock_base::api::{Job, Phase, Result};
use drydock_catalogue::ReplacedLog;
use drydock_catalogue::transcript::Passages;
use dsh_home::names::Generation;
use dsh_home::{LogFile, files};
use dsh_log::Reader;
use parking_lot::Mutex;

use crate::secrets::{LogSecrets, SecretFinder};

/// What was found in each file when it was last read.
#[derive(Default)]
pub struct ReplacedSecrets(Mutex<HashMap<PathBuf, (LogFile, LogSecrets)>>);

impl ReplacedSecrets {
    /// Those of each of `logs`, in order.
    pub fn of(&self, logs: &[ReplacedLog], job: &Job) -> Result<Vec<LogSecrets>> {
        let (known, finder) = (self.0.lock().clone(), SecretFinder::default());
        let find = |it: &ReplacedLog| match known.get(&it.file) {
            Some((log, secrets)) if *log == it.log => secrets.clone(),
            _ => read(it, &finder),
        };
        let found = job.map_in_parallel(Phase::Reading, logs, |it| it.log.length, find)?;
        let by_file = logs.iter().zip(&found);
        *self.0.lock() =
            by_file.map(|(it, all)| (it.file.clone(), (it.log, all.clone()))).collect();
        Ok(found)
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

fn read(replaced: &ReplacedLog, finder: &SecretFinder) -> LogSecrets {
    let (Generation { version, encoding }, mut found) =
        (replaced.log.generation, LogSecrets::new());
    let reader = files::open(&replaced.file).and_then(|file| Reader::open(file, encoding, version));
    // Erasing names any file that it cannot read.
    let Ok(reader) = reader else { return found };
    let mut passages = Passages::new(reader.mark(), None);
    for event in reader {
        SecretFinder::look_in_title(&event, &mut found);
        passages.of(event).iter().for_each(|passage| finder.look_in(passage, &mut found));
    }
    found
}
