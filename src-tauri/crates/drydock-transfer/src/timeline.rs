//! The work that waits in a session's timeline.

use dsh_log::Event;
use dsh_log::json::Json;
use dsh_log::newer::PluginRecord;

/// Removes the prompt that an imported task tree sends. DSH would send it again unless the log
/// shows it entering the inbox, so this goes with leaving out the inbox.
pub fn drop_queued_prompt(event: &mut Event) {
    if PluginRecord::of(event) == Some(PluginRecord::Timeline) {
        event.data.edit(|data| drop(data.unset("continuation")));
    }
}

/// Makes a plain note of one that asks the agent to pause or resume.
pub fn drop_work_request(event: &mut Event) {
    if PluginRecord::of(event) == Some(PluginRecord::Timeline) {
        event.data.edit(|data| {
            if let Some(annotation) = data.get_mut("annotation") {
                annotation.unset("control");
            }
        });
    }
}
