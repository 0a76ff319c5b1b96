//! The records that tie a session to a folder other than by its header: the root of its sandbox,
//! and its worktrees. After a move, none of them may point at the old folder.

use dsh_home::path_after_move;
use dsh_log::newer::PluginRecord;
use dsh_log::{Event, Kind};
use serde_json::Value;

const WORKTREE_PATHS: [&str; 4] =
    ["/path", "/repositoryRoot", "/worktree/path", "/worktree/repositoryRoot"];

fn is_about_worktree(event: &Event) -> bool {
    matches!(PluginRecord::of(event), Some(PluginRecord::WorktreeCreated | PluginRecord::Worktree))
}

/// For a session that leaves its project behind. Its header alone then says where it works.
pub fn leave_folder(event: &mut Event) {
    if event.kind == Kind::WorkspaceRootChange || is_about_worktree(event) {
        event.disarm();
    }
}

/// For a session whose project has moved, with its worktrees. `from` are the old folder's names.
pub fn follow_project(event: &mut Event, from: &[String], to: &str) {
    if !is_about_worktree(event) {
        return leave_folder(event);
    }
    event.data.edit(|data| {
        for pointer in WORKTREE_PATHS {
            if let Some(Value::String(path)) = data.pointer_mut(pointer)
                && let Some(moved) = from.iter().find_map(|from| path_after_move(path, from, to))
            {
                *path = moved;
            }
        }
    });
}
