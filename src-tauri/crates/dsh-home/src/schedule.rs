//! DSH's scheduled tasks. A task of version 1 names its session, and one of version 2 has a
//! target, which is a session or a folder to make one in. One file can hold both forms.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use dsh_log::json::Json;
use serde_json::Value;

use crate::settings::read_json;
use crate::{Home, path_after_move};

const FOLDER_POINTER: &str = "/target/create/cwd";

/// The whole file, so that it is written back with all that Drydock does not know.
pub struct TaskSchedule(Value);

impl Home {
    pub fn schedule_path(&self) -> PathBuf {
        self.storages().join("schedule.json")
    }

    /// The sessions that have a scheduled task.
    pub fn scheduled_sessions(&self) -> HashSet<String> {
        let mut sessions = HashSet::new();
        for (_, task) in TaskSchedule::read(&self.schedule_path()).tasks() {
            let target = &task.get("target").unwrap_or(task)["sessionId"];
            let ids = [target, &task["pendingDelivery"]["targetSessionId"]];
            sessions.extend(ids.into_iter().filter_map(Json::name).map(str::to_owned));
        }
        sessions
    }
}

impl TaskSchedule {
    /// A file that cannot be read has no tasks.
    pub fn read(path: &Path) -> Self {
        Self(read_json(path))
    }

    pub fn to_text(&self) -> String {
        format!("{:#}\n", self.0)
    }

    /// Has the tasks that start sessions in `from` start them in `to`. Returns how many there are.
    pub fn follow_project(&mut self, from: &str, to: &str) -> u32 {
        self.change_folders(|_, folder| path_after_move(folder, from, to))
    }

    /// Gives the tasks that followed a project to `to` the folders that they had in `earlier`.
    /// Returns how many there are.
    pub fn restore_folders(&mut self, earlier: &Self, to: &str) -> u32 {
        self.change_folders(|id, folder| {
            let old = earlier.0["tables"]["tasks"][id].pointer(FOLDER_POINTER)?.name()?;
            let is_there = path_after_move(folder, to, to).is_some();
            (is_there && old != folder).then(|| old.to_owned())
        })
    }

    fn tasks(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0["tables"]["tasks"].as_object().into_iter().flatten()
    }

    fn change_folders(&mut self, new_folder: impl Fn(&str, &str) -> Option<String>) -> u32 {
        let mut count = 0;
        let tasks = self.0.pointer_mut("/tables/tasks").and_then(Value::as_object_mut);
        for (id, task) in tasks.into_iter().flatten() {
            if let Some(Value::String(folder)) = task.pointer_mut(FOLDER_POINTER)
                && let Some(new) = new_folder(id, folder)
            {
                *folder = new;
                count += 1;
            }
        }
        count
    }
}
