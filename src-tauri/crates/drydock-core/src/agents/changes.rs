//! One tool for each kind of [`Request`] that agents may make.

use std::collections::HashSet;
use std::path::Path;

use drydock_base::api::{Effect, Error, Notice, Permission, Request, Result, Sender, ToolEffect};
use drydock_base::real_folder;
use serde_json::{Value, json};

use super::{Arguments, ToolCall, ToolHandler, make_optional, parse, schema_of};

const TAG: &str = "action";
const DRY_RUN: &str = "dryRun";
/// A new kind of request is closed to agents until it is named here.
const OFFERED: [&str; 28] = [
    "import",
    "delete",
    "restore",
    "move",
    "repair",
    "salvage",
    "upgrade",
    "compact",
    "hide",
    "unhide",
    "branch",
    "rewind",
    "rename",
    "archive",
    "unarchive",
    "pin",
    "unpin",
    "tag",
    "untag",
    "put-away-workspace",
    "restore-workspace",
    "forget-workspace",
    "rename-workspace",
    "relocate-workspace",
    "regroup",
    "clean",
    "recover-attachments",
    "undo",
];

pub fn offers() -> Vec<ToolHandler> {
    let variants = schema_of::<Request>().shift_remove("oneOf").unwrap_or_default();
    variants.as_array().into_iter().flatten().filter_map(offer).collect()
}

fn offer(variant: &Value) -> Option<ToolHandler> {
    let mut schema = variant.as_object()?.clone();
    make_optional(&mut schema, TAG);
    let fields = schema.get_mut("properties")?.as_object_mut()?;
    let action = fields.shift_remove(TAG)?["const"].as_str()?.to_owned();
    if !OFFERED.contains(&action.as_str()) {
        return None;
    }
    let dry_run = json!({"type": "boolean", "description": "Only say what would happen."});
    fields.insert(DRY_RUN.to_owned(), dry_run);
    let name = action.replace('-', "_");
    let run = move |call: &ToolCall, arguments| change(call, &action, arguments);
    Some(
        ToolHandler::new(&name, Some(Permission::Change), schema, Box::new(run))
            .with_effect(ToolEffect::Changes),
    )
}

fn change(call: &ToolCall, action: &str, mut arguments: Arguments) -> Result<Value> {
    // Anything but a plain no changes nothing.
    let is_dry_run = arguments.shift_remove(DRY_RUN).is_some_and(|flag| flag != false);
    arguments.insert(TAG.to_owned(), action.into());
    let request: Request = parse(arguments)?;
    request.destinations().into_iter().try_for_each(|folder| check_is_workspace(call, folder))?;
    let is_import = matches!(request, Request::Import(_));
    let is_archive = matches!(request, Request::Archive { .. });
    if !is_dry_run && !is_import {
        if let Some(preview) = call.drydock.preview_if_worktree_at_risk(&request, call.job) {
            let mut answer = json!(preview.effect);
            answer["notDone"] = "DSH may remove a worktree, so only the user can do this.".into();
            return Ok(answer);
        }
        let mut outcome = call.drydock.perform(request, call.job)?;
        if is_archive {
            archive_caller_after_turn(call, &mut outcome.effect, false);
        }
        return Ok(json!(outcome));
    }
    let mut preview = call.drydock.preview(request, call.job)?;
    if is_archive {
        archive_caller_after_turn(call, &mut preview.effect, true);
    }
    // What is imported names a folder too, and the agent may have written that file.
    let folders = preview.effect.sessions.iter().filter_map(|session| session.cwd.as_deref());
    let mut folders = folders.filter(|_| is_import).collect::<HashSet<_>>().into_iter();
    let answer = match folders.try_for_each(|folder| check_is_workspace(call, Path::new(folder))) {
        Ok(()) if is_dry_run => Ok(json!(preview.effect)),
        Ok(()) => call.drydock.apply(&preview.plan, call.job).map(|outcome| json!(outcome)),
        Err(error) => Err(error),
    };
    call.drydock.discard(&preview.plan);
    answer
}

/// The calling session is in mid-turn, so `effect` left it out. If the link takes it over, a notice
/// replaces that refusal.
fn archive_caller_after_turn(call: &ToolCall, effect: &mut Effect, is_dry_run: bool) {
    let Ok(Sender::Session(session)) = call.caller() else { return };
    let refusal = effect.skipped.iter().position(
        |it| matches!(&it.failure.error, Error::SessionBusy { id, .. } if *id == session),
    );
    let links = call.drydock.home.links();
    let link = links.iter().find(|link| link.status.sessions.contains_key(&session));
    if let (Some(refusal), Some(link)) = (refusal, link)
        && (is_dry_run || link.archive_after_turn(&session).is_ok())
    {
        effect.skipped.remove(refusal);
        effect.notes.push(Notice::ArchivedAfterTurn { session });
    }
}

/// A session may write to its folder, so choosing a new one would widen an agent's sandbox.
fn check_is_workspace(call: &ToolCall, folder: &Path) -> Result<()> {
    let real = folder.to_str().and_then(real_folder);
    let workspaces = call.drydock.overview(call.job)?.workspaces;
    if workspaces.iter().any(|workspace| Some(&workspace.path) == real.as_ref()) {
        Ok(())
    } else {
        Err(Error::NotAWorkspace { path: folder.display().to_string() })
    }
}
