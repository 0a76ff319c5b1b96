### Drydock's messages in English, in Fluent (https://projectfluent.org).
###
### Code names `list_sort_title` as "list.sort.title". A `.command` attribute is the wording of the
### command, of JSON and of agents' tools, where that differs from the window's.

## The window, by screen or subject

about_title = About Drydock
about_version = Version { $version }
about_purpose = Manages the conversations that DeepSeek Harness keeps on disk.
about_licence = MIT licence. Drydock is not affiliated with DeepSeek.
about_log = The log file holds no conversation text, titles or searches:

action_restore-backup = Restore
action_restore-version = Restore
action_sync = Sync
action_forget-sessions = Forget
action_versions = Versions
action_import = Import
action_delete = Delete
action_delete-permanently = Delete permanently
action_restore = Restore
action_purge = Delete permanently
action_move = Move
action_repair = Repair
action_upgrade = Upgrade
action_compact = Shrink
action_hide = Hide from the model
action_unhide = Show to the model again
action_branch = Branch from here
action_rewind = Rewind
action_context = Show the context
action_rename = Rename
action_archive = Archive
action_unarchive = Unarchive
action_pin = Pin
action_unpin = Unpin
action_tag = Tag
action_untag = Remove the tag
action_purge-undo-copies = Erase undo copies
action_erase-secrets = Erase secret
action_erase-from-backups = Erase from backups
action_put-away-workspace = Archive workspace
action_restore-workspace = Restore workspace
action_forget-workspace = Forget workspace
action_rename-workspace = Rename workspace
action_regroup = Regroup
action_clean = Clean
action_recover-attachments = Recover
action_keep-notes = Keep
action_edit-note = Edit note
action_drop-notes = Drop
action_related = Related files
action_delete-with-files = Delete with files
action_notes = Notes
action_undo = Undo
action_open-in-dsh = Open in DSH
action_export = Export
action_copy-id = Copy id
action_copy-mention = Copy mention
action_reveal = Show in folder
action_salvage = Salvage

advice_sqlite-store = Drydock backs that database up. It does not check or change the sessions in it.
advice_foreign-workspace = Open that workspace in the sidebar, and choose its folder on this computer.
advice_newer-format = Upgrade DSH and Drydock. The file is left as it is.
advice_from-newer-dsh = It is not damaged. You can read, search, export and back it up. To change it, upgrade Drydock.
advice_needs-newer-dsh = Upgrade DSH. The file is left as it is.
advice_dsh-refuses = DSH's reason is under Details. Salvage copies the session's text into a new session.
advice_unreadable = Check its owner and permissions, and that the disk is connected.
advice_link = DSH does not follow a symbolic link to a project or a session. Replace the link with the folder itself.
advice_attachment-missing = Copy “attachments” from the home that the session came from, if you still have it.
advice_oddity = It does no harm until a provider refuses the session. Repair then hides it from the model.
advice_no-credit = The session needs no repair. Top up the account, and continue in DSH.
advice_bad-key = The session needs no repair. Check the key in DSH's settings, then continue.
advice_outage = The session needs no repair. Try again later, or check the network.
advice_provider-refuses = The provider's message is under Details. Try another model, or rewind to a turn that worked.
advice_broken-registry = Check the file's permissions, or move it away: DSH then groups the sessions by folder.
advice_broken-settings = Correct the file in a text editor (Details says what is wrong), or move it away.
advice_plugin-missing = Install the plugin again, or take its entry out of the settings file named under Details.
advice_interrupted = Quit DSH and open Drydock again. It then finishes the change or rolls it back.
advice_other = Drydock leaves this as it is. You can still read and export the session.

age_now = now
age_minutes = { $count } min
age_hours = { $count } h
age_yesterday = Yesterday

anatomy_show = Log files and frames
anatomy_current = DSH reads this one
anatomy_older = older format
anatomy_events =
    { $count ->
        [one] { $count } event
       *[other] { $count } events
    }
anatomy_frames =
    { $count ->
        [one] { $count } frame, { $whole } complete
       *[other] { $count } frames, { $whole } complete
    }
anatomy_uncompressed = not compressed, so it has no frames
anatomy_damaged = Frame { $number } is damaged ({ $size } at byte { $offset })
anatomy_torn = Frame { $number } is half written, not damaged ({ $size } at byte { $offset })

backups_title = Backups
backups_lead = A vault keeps every version. A ZIP is for taking a workspace elsewhere. Neither is masked: they may hold your keys.
backups_now = Back up now
backups_settings = Schedule and contents…
backups_empty = No ZIP backups in the backup folder yet
backups_emptyHint = A ZIP holds every session, its attachments and its project's files. It is checked after writing.
backups_never = Not backed up yet
backups_noneSound = Not fully backed up
backups_elsewhere = Saved to { $folder }
backups_unsaved = { $what } not backed up yet
backups_stopped = Backups have stopped. { $why }
backups_last = Last backed up { $when }
backups_next = next { $when }
backups_unscheduled = No schedule
backups_failed = failed
backups_overdue = overdue
backups_overdueLong = A backup is overdue. It will be made as soon as possible while Drydock is running.
backups_failedLong = The last backup is incomplete. { $why }
backups_missing = The backup folder was not found. Plug its drive in, and backups will resume.
backups_asks = Only the sessions of { $folder } are backed up. { $why }
backups_takeFiles = Back them up too
backups_ungrouped = Ungrouped
backups_unreadable = Cannot be read
backups_count =
    { $count ->
        [one] { $count } backup
       *[other] { $count } backups
    }
backups_verified = verified
backups_verifiedAt = Verified { $when }
backups_damaged = damaged
backups_foreign = from elsewhere
backups_verify = Verify
backups_verifyAll = Verify all
backups_allGood = Every checksum matches in { $what }
backups_browse = Read
backups_back = All backups
backups_noSessions = This backup holds no session
backups_pick = Pick a session to read it
backups_pickHint = It is read from the backup. Nothing is restored.
backups_showMore = Show more
backups_preview = What is backed up…
backups_previewTitle = What the next backup holds
backups_done = Backed up and verified: { $count } written, { $unchanged } unchanged
backups_unchanged = unchanged
backups_removed = Older backups removed: { $count }.
backups_spared = Older backups kept because they hold turns or files that no newer one has: { $count }.

badge_held = open in DSH
badge_pending = pending
badge_pinned = pinned
badge_archived = archived
badge_fork = fork
badge_side = side chat
badge_subagent = subagent
badge_imported = imported
badge_old = old format
badge_newer = from a newer DSH
badge_trouble_harmless = harmless problem
badge_trouble_cannot-continue = cannot continue
badge_trouble_opens-in-part = opens in part
badge_trouble_will-not-open = will not open
badge_trouble_stops-dsh = stops DSH

blocked_held = DSH has it open. Quit DSH first.
blocked_busy = It is running in DSH. Let it finish, or stop it there.
blocked_subagent = This is a subagent. Choose its parent session instead.
blocked_archived = Unarchive it first.
blocked_damaged = Repair it first.
blocked_newer = A newer DSH wrote it. Upgrade Drydock first.

cause_sqlite-store = DSH keeps sessions in a SQLite database
cause_foreign-workspace = a workspace has a folder of another operating system
cause_damaged-bytes = part of its file is corrupt
cause_damaged-header = the start of its file is damaged
cause_rows-lost = some of its records are missing
cause_two-writers = two copies of DSH wrote to it at once
cause_broken-structure = its turns and tool calls do not match
cause_invalid-content = it holds something that DSH rejects
cause_unknown-event = a plugin wrote a record that DSH does not know
cause_newer-format = a newer DSH wrote it
cause_from-newer-dsh = it has records from a newer DSH that Drydock does not know
cause_needs-newer-dsh = a DSH newer than the running one wrote it
cause_dsh-refuses = the running DSH refuses it, though Drydock finds no problem
cause_unreadable = its file cannot be read
cause_misplaced = it is not where DSH expects it
cause_duplicate = another folder holds a session with the same id
cause_folder-missing = its project folder is gone
cause_attachment-missing = one of its attachments is missing
cause_image-damaged = one of its images is cut short or altered
cause_image-withheld = one of its images is intact again, but is still not sent to the model
cause_image-mismatch = it records the wrong type or size for one of its images
cause_title-missing = DSH's sidebar shows it as untitled
cause_inherited-prompt = a prompt that was queued before the fork would be sent with its next turn
cause_preset-missing = its agent preset is not installed
cause_oddity = one unusual record may be refused by a strict model provider
cause_too-long = the conversation is longer than the model can take
cause_content-filter = the provider's content filter refuses something in the conversation
cause_empty-reply = one reply has only reasoning, and the provider refuses that
cause_no-credit = the account had run out of credit
cause_bad-key = the API key or the sign-in was missing or refused
cause_outage = the provider was down, busy or unreachable
cause_provider-refuses = the provider refused the last turns for a reason that Drydock does not know
cause_older-dsh-wrote = an older DSH has added turns to its old file, and a current DSH does not show them
cause_not-in-workspace = it shows as ungrouped, though its folder has a workspace
cause_leftover = a crash left a temporary file
cause_unpublished = a crash left a conversation in a temporary file
cause_broken-registry = DSH's list of workspaces is broken
cause_session-gone = it is gone from the home, and Drydock did not delete it
cause_conflict-copy = a sync tool has put some of its turns in a second file
cause_stale-entry = DSH's list of workspaces names a session that is gone
cause_broken-settings = one of DSH's settings files is invalid
cause_plugin-missing = DSH's settings name a plugin file that is not there
cause_interrupted = one of Drydock's own changes was interrupted

cleanup_page_general = General
cleanup_page_cleanup = Exports and trash
cleanup_page_link = DSH and agents
cleanup_homes = Homes that you have opened
cleanup_forgetHome = Take it off this list
cleanup_exportMode = Export by default
cleanup_exclusions = Exclusions and size cap for project files
cleanup_change = Change…
cleanup_trashDays = Permanently delete what is in the trash
cleanup_undoDays = Erase undo copies
cleanup_after = After { $count } days
cleanup_never = Only when I ask
cleanup_trashFolder = Trash folder
cleanup_inHome = In the DSH home
cleanup_erasedAfter = Items here are permanently deleted after { $count } days.
cleanup_unreachable =
    { $count ->
        [one] One entry is on a drive that is not connected: { $folder }. Plug it in, or forget the entry if the drive is lost.
       *[other] { $count } entries are on a drive that is not connected: { $folder }. Plug it in, or forget them if the drive is lost.
    }
cleanup_giveUp = Forget…
cleanup_eraseOld = Delete old items
cleanup_noneSoOld = Nothing is that old.
cleanup_olderThan = Older than
cleanup_any = Any age
cleanup_days = { $count } days
cleanup_undoLead = Each change keeps a copy of what it replaces. For a shrunk or rewound session, that copy may be the only one with the full text.
cleanup_read = Read
cleanup_files =
    { $count ->
        [one] { $count } file
       *[other] { $count } files
    }

common_cancel = Cancel
common_close = Close
common_copied = Copied
common_copy = Copy
common_details = Details
common_dismiss = Dismiss
common_loading = Loading…
common_more = More actions
common_notifications = Notifications
common_open = Open
common_quoted = “{ $text }”
common_retry = Try again
common_sentence = { $text }.
common_undo = Undo
common_unexpected = Something went wrong in Drydock.
common_untitled = Untitled

compact_title = Shrink { $what }
compact_saves = { $size } smaller
compact_savesNothing = This would save nothing
compact_turnsKept = keeps { $kept } of { $turns }
compact_keep = What to keep
compact_way_compressed = Everything, shortened
compact_way_compact = The conversation only
compact_way_last = The last turns only
compact_hint_compressed = Long reasoning and tool input and output are shortened. Prompts and answers are kept in full.
compact_hint_compact = Prompts and answers are kept in full. Reasoning, tools and injected context are removed.
compact_hint_last = This many turns are kept in full. Earlier ones are removed.
compact_turns = Turns to keep
compact_original = The original stays in the home's “drydock” folder so that you can undo this. DSH has less to load, and the space is freed once you erase undo copies in Storage.
context_title = Context of { $what }
context_lead = You can still read and search hidden messages, here and in DSH.
context_total = The next request holds about { $tokens } tokens.
context_ofLimit = The next request holds about { $tokens } of { $limit } tokens.
context_messages = Messages sent: { $count }. Hidden: { $hidden }.
context_heaviest = The largest messages
context_hide = Hide
context_shorten = Shorten
context_shortened = Shortened
context_change_tokens = { $before } → { $after } tokens
context_change_hidden =
    { $count ->
        [one] 1 message or image is hidden from the model.
       *[other] { $count } messages or images are hidden from the model.
    }
context_change_shortened =
    { $count ->
        [one] Only the start and the end of 1 message are sent.
       *[other] Only the start and the end of { $count } messages are sent.
    }
context_change_shown =
    { $count ->
        [one] 1 message or image is sent again.
       *[other] { $count } messages or images are sent again.
    }
context_change_turn = That is in turn { $first }.
context_change_turns = That is in turns { $first } to { $last }.
message_actions = Actions for this message
message_copy = Copy as Markdown
message_share = Share this message…
message_shareTurns = Share from here…
message_saveNote = Save as a note
message_shorten = Send only its start and end
message_hideImage = Hide the image { $name }
message_unhideImage = Send the image { $name } again
message_hideTurns = Hide turns…
message_unhideTurns = Show turns again…
message_hideTurnsTitle = Hide turns from the model
message_unhideTurnsTitle = Show turns to the model again
message_firstTurn = From turn
message_lastTurn = To turn
message_rewind = Rewind to here…
message_rewindTitle = Rewind to turn { $turn }
message_rewindLead = The session will end with this turn, and DSH continues from there. Files in your project stay as they are.

count_sessions =
    { $count ->
        [one] { $count } session
       *[other] { $count } sessions
    }
count_turns =
    { $count ->
        [one] { $count } turn
       *[other] { $count } turns
    }
count_subagents =
    { $count ->
        [one] { $count } subagent
       *[other] { $count } subagents
    }
count_images =
    { $count ->
        [one] { $count } image
       *[other] { $count } images
    }
count_more = and { $count } more
count_tokens = { $amount } tokens

details_id = Id
details_folder = Folder
details_created = Created
details_updated = Updated
details_size = Size on disk
details_format = Format
details_model = Model
details_preset = Agent preset
details_goal = Goal
details_tokens = Tokens
details_tokenSplit = { $input } in, { $output } out, { $cacheRead } read from cache, { $cacheWrite } written to it
details_log = Log file
details_files = On disk
details_children = Subagents and forks
details_findings = Problems

done_restore-backup = Restored { $what } from a backup
done_restore-version = Restored a version as { $what }
done_sync = Synced with other computers
done_forget-sessions = Forgot sessions that are gone
done_import = Imported { $what }
done_delete = Moved { $what } to the trash
done_delete-permanently = Permanently deleted { $what }
done_restore = Restored { $what }
done_purge = Permanently deleted { $what } from the trash
done_move = Moved { $what } to { $target }
done_repair = Repaired { $what }
done_upgrade = Upgraded { $what }
done_compact = Shrank { $what }
done_hide = Hid messages of { $what } from the model
done_unhide = Messages of { $what } are sent to the model again
done_branch = Made the branch { $what }
done_rewind = Rewound { $what }
done_rename = Renamed { $what }
done_archive = Archived { $what }
done_unarchive = Unarchived { $what }
done_pin = Pinned { $what }
done_unpin = Unpinned { $what }
done_tag = Tagged { $what } “{ $target }”
done_untag = Removed the tag “{ $target }” from { $what }
done_purge-undo-copies = Erased old undo copies
done_erase-secrets = Erased a secret
done_eraseSecretsInPart = The secret was not erased everywhere.
done_erase-from-backups = Erased sessions from the backups
done_put-away-workspace = Archived the workspace “{ $target }”
done_restore-workspace = Restored the workspace “{ $target }”
done_forget-workspace = Forgot the workspace “{ $target }”. Its sessions stay archived
done_rename-workspace = Renamed a workspace to “{ $target }”
done_regroup = Regrouped { $what }
done_clean = Moved unused files to the trash
done_recover-attachments = Recovered attachments from the backups
done_keep-notes = Kept a note of { $what }
done_edit-note = Edited a note of { $what }
done_drop-notes = Dropped a note of { $what }
done_undoAny = Undid “{ $undone }”
done_undo = Undid “{ $undone }” for { $what }

erase_title = Delete permanently?
erase_amount = This erases { $what } ({ $size }) from the disk. It cannot be undone.

export_title = Export { $what }
export_titleAny = Export
export_confirm = Export…
export_format = Format
export_formats_zip = ZIP
export_formats_markdown = Markdown
export_formats_html = HTML
export_formats_text = Text
export_formats_json = JSON
export_formats_jsonl = JSONL
export_keep = What to keep
export_mode_full = Everything
export_mode_compressed = Everything, shortened
export_mode_compact = The conversation only
export_modeHint_full = Prompts, answers, reasoning, tools and injected context.
export_modeHint_compressed = Long reasoning and tool text are shortened. Prompts and answers are kept in full.
export_modeHint_compact = Prompts and answers.
export_attachments = Attachments
export_images = Images
export_subagents = Subagents
export_files = Project files
export_secrets = Mask secrets
export_secretsHint = API keys, tokens, private keys, passwords and your home path. Images are not checked.
export_personal = Mask personal data too
export_personalHint = Email and IP addresses, and phone, id and bank card numbers.
export_exact = A ZIP is an exact copy, to import into a DSH home. Nothing in it is masked: it may hold your keys.
export_unmasked = Nothing is masked. Read the file before you share it.
export_found = Masked: { $what }.
export_foundNothing = Nothing that looks like a secret was found.
export_canMiss = Masking can miss a secret. Read the file before you share it.
export_kind_private-key = private keys
export_kind_api-key = API keys
export_kind_token = tokens
export_kind_password = passwords
export_kind_home-path = your home path
export_kind_email = email addresses
export_kind_national-id = national ids
export_kind_bank-card = bank cards
export_kind_phone = phone numbers
export_kind_ip-address = IP addresses
export_kind_guest = guests' names and ids
sharing_button = Share
sharing_messageTitle = Share a message
sharing_turnsTitle = Share turns
sharing_workings = Include reasoning, tools and injected context
sharing_preview = What is shared
sharing_tooLong = This is too long for an image. Share fewer turns, or choose another format.
sharing_save = Save…
sharing_saved = Saved { $name }

files_count =
    { $count ->
        [one] { $count } file
       *[other] { $count } files
    }
files_some = files
files_existing = { $count } already there and left alone
files_setup = Agent presets, skills and notes
files_bring = Include project files
files_bringHint = A file that is already there is never overwritten.
files_asks_whole-home = Its files are left out: it is your whole home directory.
    .command = it is your whole home directory
files_asks_too-large = Its files are left out: there are more than 2 GiB or 100,000 of them.
    .command = it has more than 2 GiB or 100,000 files
files_reason_gitignore = ignored by .gitignore
files_reason_pattern = matches one of your patterns
files_reason_dependencies = dependencies or build cache
files_reason_credentials = may hold credentials
files_reason_git = Git's own folder
files_reason_link = a symbolic link
files_reason_not-a-file = a socket, pipe or device
files_reason_unreadable = could not be read
files_reason_name = its name cannot be used here
files_reason_missing = the folder is gone
files_reason_dsh-home = DSH's own files
files_reason_drydock = Drydock's own files
files_reason_backups = where the ZIPs are saved

finding_harmless = This does not affect DSH: { $cause }.
finding_cannot-continue = DSH cannot continue this session: { $cause }.
finding_stuck = Every turn fails: { $cause }.
finding_opens-in-part = DSH opens only part of this session: { $cause }.
finding_will-not-open = This session will not open in DSH: { $cause }.
finding_stops-dsh = This session keeps DSH from starting: { $cause }.

health_title = Health
health_lead = Finds problems that keep DSH from starting, or from opening or continuing a session. Also finds secrets in your conversations.
health_toRepair = { $count } to repair
health_toCheck = { $count } to check
health_repairAll = Repair all
health_upgradeAll = Upgrade all
secrets_heading = Secrets
secrets_kind_private-key = Private key
secrets_kind_api-key = API key
secrets_kind_token = Token
secrets_kind_password = Password
secrets_show = Show the hidden secret
secrets_erase = Erase this secret…
secrets_title = Erase this secret?
secrets_lead = Drydock replaces it with “[redacted secret]” in every session, and in the trash, undo copies and notes. The rest of each conversation stays. This cannot be undone.
secrets_backups = Also erase it from backups
secrets_backupsHint = Each backup that holds it is rewritten.
secrets_inBackups = Backups that hold it: { $count }
secrets_inTrash = In the trash
secrets_inVersion = In an earlier version
health_sound = Everything is in order
health_soundHint = Drydock checked this home and every session in it, and found no problems.
health_nothingSerious = No problem affects DSH.
health_stopped = DSH will not start
health_seeWhy = See why
health_stoppedMendable = It fails to start, or lists no session, until the first group below is fixed. Repair all does that, after a preview.
health_stoppedByHand = It fails to start, or lists no session, until the first group below is fixed. You need to fix some of it yourself; each entry says what to do.
health_quitFirst_running = DSH is still running. Quit it first, or some repairs will wait.
health_quitFirst_unsure = DSH may still be running. Quit it first, or some repairs will wait.
health_howToQuit = Closing DSH Desktop's window does not quit it: quit from its tray or Dock icon. In a terminal, press Ctrl+C.
health_section_stops-dsh = Stops DSH
health_section_gone = Gone from the home
health_section_will-not-open = Will not open
health_section_cannot-continue = Opens, but cannot continue
health_section_stuck = Every turn fails
health_section_opens-in-part = Opens only in part
health_section_folders = Missing project folders
health_section_old = Old format
health_section_harmless = Harmless
health_home = DSH home
health_gone_title = { $what } disappeared from the home (not deleted by Drydock)
health_gone_backedUp = The backups have { $titles }.
health_gone_noBackup = Drydock knows of no backup that has them. If they are on another drive, plug it in.
health_gone_forgetTitle = Forget { $what }?
health_gone_forgetLead = Do this if you deleted them yourself. They lose their pins and places in DSH's sidebar. Their backups stay.
health_noFolder = No folder
health_folder_gone = This folder is gone, so DSH cannot continue { $what }.
health_folder_foreign = This is a path of another operating system, so DSH hides { $what }.
health_folder_unnamed = No project folder is recorded for { $what }, and DSH needs one to continue.
health_makeAgain_one = Recreate
health_makeAgain_all = Recreate all
health_chooseFolder_one = Choose a folder…
health_chooseFolder_all = Choose one folder for all…
health_old =
    { $count ->
        [one] An older DSH wrote one session
       *[other] An older DSH wrote { $count } sessions
    }
health_oldHint = They are not damaged. Upgrading now writes the current format beside each old file.

history_title = History
history_lead = Every change that Drydock made to this home, from this window or the command line.
history_empty = No changes yet
history_emptyHint = What you import, move, repair or delete is listed here, ready to be undone.
history_partlyUndone = undone in part
history_cancel = Cancel it
history_state_pending = pending
history_state_undone = undone
history_state_cancelled = cancelled
history_noUndo_irreversible = Cannot be undone
history_noUndo_already-undone = Already undone
history_noUndo_erased = Its undo copy was erased
history_noUndo_unreachable = Its trash drive is unplugged
history_noUndo_restored = Already restored

home_switch = Switch home
home_choose = Choose a folder…
home_chooseTitle = Choose a DSH home or sessions folder
home_sample = Try a sample home
home_dsh_stopped = DSH is not running
home_dsh_running = DSH is running
home_dsh_unsure = DSH may be running

homeApp_anywhere-labs = DSH Desktop (anywhere-labs)
    .command = DSH Desktop by anywhere-labs
homeApp_dataelement = DSH Desktop (dataelement)
    .command = DSH Desktop by dataelement
homeApp_cherry-studio = Cherry Studio
homeApp_tui = dsh-TUI

homeCause_misplaced = a file or folder is not where DSH expects it
homeCause_unreadable = a folder of sessions cannot be read

import_title = Import sessions
import_lead = Imported sessions get new ids. Nothing in this home is overwritten.
import_screenLead = Chats from other AI tools, to continue in DSH. Their files are only read.
import_choose = From elsewhere
import_files = Exports, chats, backups or logs…
import_folder = A folder of chats, or another DSH home…
import_pickTitle = Choose files to import
import_pickFolderTitle = Choose a folder to import
import_drop = Drop to import or restore
import_dropHint = You see a preview before anything changes.
import_needsHome = Open a home first, then try again.
import_workspace = Put them in
import_ownFolder = Each session's own folder
import_fallback = If that folder is not here
import_leaveOut = Leave the session out
import_duplicates = If it was imported before
import_duplicate_skip = Skip
import_duplicate_append = Add new turns
import_duplicate_copy = Make a copy
import_copyDuplicates = Import duplicates as copies
import_maskHint = Continuing a chat sends its text to your DSH model's provider.
import_keepOriginals = Keep a private copy of each original
import_keepOriginalsHint = Unmasked, and erased with its session. Claude Code and Gemini CLI delete theirs after 30 days.
import_confirm = Import { $what }
import_arrived = In DSH under { $workspaces }
import_show = Show
import_origins = Where each came from
import_chats =
    { $count ->
        [one] { $count } chat
       *[other] { $count } chats
    }
import_messages =
    { $count ->
        [one] { $count } message
       *[other] { $count } messages
    }
import_filter = Filter by title, folder or tool
import_allSources = All tools
import_tickAll = All new
import_tick = Import { $title }
import_tickSome = Tick the chats to import.
import_status_imported = imported
import_status_grown = has new content
import_status_diverged = differs
import_noFolder = no folder
import_from = From { $what }
import_lookEverywhere = Look in the usual places
import_lookAgain = Look again
import_unreadable =
    { $count ->
        [one] { $count } file could not be read.
       *[other] { $count } files could not be read.
    }
import_none = No chats were found
import_noneHint = Drydock looks where Claude Code, Codex, Gemini CLI, Cursor and other tools keep theirs. Drop a ChatGPT, Claude or DeepSeek export here, or any chat file.
import_noMatch = No chat matches
import_pick = Choose a chat to see how it starts
import_expiry = Claude Code and Gemini CLI delete their chats after 30 days.
import_previewEnd = This is a preview of prompts and replies. The whole chat will be imported.
import_openSession = Open its session
import_share = DeepSeek share link…
import_shareTitle = Import a DeepSeek share
import_shareLead = Drydock fetches it from chat.deepseek.com, and sends nothing but its id.
import_shareLabel = Link or id
import_shareFetch = Fetch
import_omitted = { $sentence } Left out: { $reasons }.
import_omittedOne = { $reason } ({ $count })
import_omittedJoin = { "; " }
import_abandoned = Edited, retried or undone. Not sent to the model
import_loss_attachment = attachments that the source only names, or that DSH cannot use
import_loss_encrypted-reasoning = passages of encrypted reasoning
import_loss_search-results = lists of search results
import_loss_unknown-record = records of unknown kinds
import_loss_unreadable-record = records that cannot be read
import_loss_repeat = repeats of other records
import_loss_instructions = the tool's instructions to its own model
import_loss_notice = notices and commands of the tool
import_loss_bookkeeping = settings, usage and other metadata
import_loss_no-text = records with no text

dshPage_open = Open in Drydock
dshPage_trash = Move to trash
dshPage_trashed = Moved to Drydock's trash
dshPage_trashedWithTask = Moved to Drydock's trash. Its scheduled task cannot run without it.
dshPage_archived = Archived
dshPage_queued = Drydock will do this once DSH quits.
dshPage_worktreeAtRisk = DSH may remove a worktree, so do this in Drydock.
dshPage_failed = Drydock did not answer. If it has moved, open it and upgrade the link in Settings.

link_title = Link to DSH
link_lead = A small plugin in this home. With it, changes apply while DSH is running, you can open sessions there and send messages, and DSH's menu can move a session to the trash. DSH needs no restart.
link_install = Install the link
link_upgrade = Upgrade the link
link_uninstall = Remove
link_connected = DSH is running, linked
link_state_absent = Not installed
link_state_waiting = Installed. It connects when DSH runs.
link_state_silent = Installed, but DSH does not answer. It needs DSH 0.1.7 or later; try restarting DSH.
link_state_connected = Connected
link_limit_shared-home = More than one DSH is using this home, so changes wait. Quit all but one.
    .command = More than one DSH is using this home, and they would overwrite each other.
link_limit_missing-calls = This release of DSH lacks something that the link needs, so changes wait.
    .command = This DSH lacks what the link needs: { $calls }.
link_installed = The link is installed
link_opened = DSH now shows it. Switch to its window.
link_unarchiveAndOpen = Unarchive and open
link_held = DSH has it open
link_offer = With Drydock's link, a small plugin, you need not quit DSH.
link_activity_idle = idle
link_activity_running = running
link_activity_prompt-waiting = prompt waiting
link_activity_subagent-running = subagent running
link_activity_job-running = job running
link_composer_label = Send a message
link_composer_send = Send
link_composer_needsLink = Sending a message needs the link to DSH.
link_composer_needsDsh = Start DSH to send a message.
link_composer_archived = Unarchive this session to send it a message.
link_composer_queued = Sent. DSH takes it after the current turn.
link_agents_title = Tools for agents
link_agents_lead = Lets DSH's agent search and read your sessions over MCP, with secrets masked.
link_agents_otherClients = To add the tools to another agent, run its command in a terminal.
link_agents_copyLine = Copy the command for { $client }
link_agents_register = Add to DSH
link_agents_unregister = Remove
link_agents_permission_change = Allow changes
link_agents_permission_send = Allow messages between sessions
link_agents_permissionHint_change = Import, move, repair, delete to the trash and the like. Nothing is ever erased.
link_agents_permissionHint_send = An agent can then prompt a session that has wider permissions than its own.

list_label = Sessions
list_options = Sort and show
list_sort_updated = Recently updated
list_group_today = Today
list_group_yesterday = Yesterday
list_group_thisMonth = This month
list_group_earlier = Earlier
list_state_open = Open in DSH now
list_state_troubled = With a problem
list_state_old = In an old format
list_noTurns = Empty
list_atLeast = { $size } or more
list_changed = Changed { $name }
list_changedAsk = Changed a file…
list_changedTitle = Sessions that changed a file
list_changedLead = The end of its path is enough, such as src/tides.py.
list_changedLabel = Path of the file
fileHistory_show = Show the changes
fileHistory_offer = These sessions changed { $name }.
fileHistory_title = Changes to { $name }
fileHistory_lead = Oldest first. Changes made by shell commands are not included.
fileHistory_none = No session changed this file.
fileHistory_notRecorded = The tool did not record what it changed.
fileHistory_earlier = Show earlier changes
list_moreFilters = More
list_noneMatch = No session matches these filters
list_clearFilters = Clear the filters
list_sort_created = Recently created
list_sort_title = Title
list_sort_folder = Folder
list_sort_size = Largest first
list_reverse = Reverse order
list_showSubagents = Show subagents
list_selectAll = Select all
list_exportAll = Export every session…
list_exportWorkspace = Export this workspace…
list_upgradeAll = Upgrade every old session…
list_selected = { $count } selected
list_hidden = { $count } not shown
list_empty_all = No sessions yet
list_empty_pinned = Nothing is pinned
list_empty_archived = Nothing is archived
list_empty_ungrouped = Every session has a workspace
list_empty_workspace = This workspace is empty
list_emptyHint_all = Conversations appear here as you have them in DSH. You can also drop an exported ZIP on this window.
list_emptyHint_pinned = Pin a session from its menu to find it quickly.
list_emptyHint_archived = Archived sessions leave DSH's sidebar and stay readable here.
list_emptyHint_ungrouped = Sessions that DSH shows in no workspace would be here.
list_emptyHint_workspace = Drag sessions onto its name to move them here.
list_gone = The sessions were not found
list_goneHint = If they are on a drive, plug it in. Otherwise see Health, or restore them from Backups.
list_noMatch = No session matches

move_title = Move { $what }
move_lead = Subagents move too, and the next turn runs in the new folder. Project files stay where they are.
move_other = Another folder…
move_chooseTitle = Choose the workspace's folder
move_here = already here
move_missing = folder is gone

notes_title = Notes
notes_lead = Drydock suggests decisions, conventions and snippets, using simple rules. Keep the ones that are right.
notes_search = Search the notes
notes_of = Notes of
notes_show = Show
notes_all = All
notes_kept = Kept
notes_isKept = kept
notes_kind_convention = convention
notes_kind_decision = decision
notes_kind_snippet = snippet
notes_source = { $title }, turn { NUMBER($turn, useGrouping: 0) }
notes_text = The note, in Markdown
notes_new = New note
notes_newLead = It is kept with a session, and erased if that session is deleted permanently.
notes_whatKind = Kind
notes_keptWith = Session
notes_needsSession = A note is kept with a session, and there is none here.
notes_unreadable = Some kept notes are not shown. { $why }
notes_none = No notes here
notes_noneHint = Sentences such as “We decided to…” or “Always…”, and blocks of code, are suggested.
notes_keepFirst = Keep a note first.
notes_copy = Copy for AGENTS.md
notes_copied = Copied the kept notes as Markdown
notes_save = Save as Markdown…
notes_saved = Saved { $name }

outcome_worktreeTitle = DSH may remove a worktree
outcome_worktreeLead = To keep a worktree, lock it first with “git worktree lock”. Its branch stays in any case.
outcome_undone = Undone
outcome_stopsDshTitle = DSH will not start after this
outcome_stopsDshLead = Undoing puts the files back as they were, with the problem that stopped DSH.
outcome_exported = Exported { $what } ({ $size })
outcome_mentionCopied = Copied. Paste it into a new DSH chat to continue from here.
outcome_nothing = There was nothing to do.
outcome_skipped = { $count } left out
outcome_leftOut = Left out
outcome_stale = The files changed after the preview was made. This is what would happen now.

panes_sidebar = Width of the sidebar
panes_list = Width of the list

queued_move = Will move { $what } to { $target } once DSH quits
queued_put-away-workspace = Will archive the workspace “{ $target }” once DSH quits
queued_restore-workspace = Will restore the workspace “{ $target }” once DSH quits
queued_forget-workspace = Will forget the workspace “{ $target }” once DSH quits
queued_rename-workspace = Will rename a workspace to “{ $target }” once DSH quits
queued_clean = Will move unused files to the trash once DSH quits
queued_undo = Will undo “{ $undone }” once DSH quits
queued_other = Will { $action } { $what } once DSH quits

quit_title =
    { $count ->
        [one] A change is still waiting for DSH to quit
       *[other] { $count } changes are still waiting for DSH to quit
    }
quit_lead = Drydock applies waiting changes only while it is open. If you quit now nothing is lost: open Drydock again after DSH has quit.
quit_confirm = Quit anyway

reader_label = Conversation
reader_bring = Have conversations somewhere else?
reader_fromOtherTools = Import from other tools
reader_held = DSH has this session open. You can read and export it; to change its files, install the link or quit DSH.
reader_pending = A change to this session waits until DSH quits.
reader_old = An older DSH wrote this session, in format v{ $format }. A current DSH upgrades it when you open it there.
reader_showPending = See it in History
reader_olderWrote = An older DSH has added turns to this session's old file since it was upgraded. They are not shown here or in a current DSH. Repair keeps them as a new session.
reader_subagentOf = Subagent of
reader_forkOf = Forked from
reader_fromNewerDsh = A newer DSH wrote this session. You can read, search, export and back it up. To change it, upgrade Drydock.
reader_side = This is a side chat. DSH keeps it out of its sidebar.
reader_gone = a session that is no longer here

readOnly_label = Read-only
readOnly_stillWorks = You can browse, search, export and back up.
readOnly_why_cherry-studio = Read-only: Cherry Studio keeps its own index of this home.
readOnly_why_across-wsl = Read-only: across WSL, Drydock cannot see whether DSH is using this home.
readOnly_clause_cherry-studio = Cherry Studio keeps its own index of these sessions
readOnly_clause_across-wsl = it is across WSL, where Drydock cannot see whether DSH is using it

related_lead = Based on the tool calls that succeeded. Drydock cannot tell which files a shell command used.
related_deleteTitle = Move to the trash
related_deleteLead = Tick the project files to move to the trash too. Restoring puts them back.
related_none = No tool call names a file.
related_call = { $tool } in turn { NUMBER($turn, useGrouping: 0) }
related_others = Also touched by { $what }
related_touch_read = only read
related_touch_presented = presented
related_touch_changed = changed
related_touch_created = created
related_hindrance_outside = Outside the workspace
related_hindrance_gone = No longer there
related_hindrance_not-a-file = Not a regular file

remedy_rebuild = The log is rebuilt from its messages.
remedy_misplaced = Its files are put in the place and format that DSH expects.
remedy_duplicate = The more complete copy keeps the id. The other becomes a new session if it has messages of its own.
remedy_conflict-copy = The more complete file keeps the id. The other becomes a new session if it has messages of its own.
remedy_unknown-event = The plugin's record stays, marked so that DSH skips it.
remedy_attachment-missing = The missing image comes from a backup. If none has it, it is no longer sent to the model.
remedy_image-damaged = The damaged image is replaced from a backup. If none has it, it is no longer sent to the model.
remedy_image-withheld = The image is sent again.
remedy_too-long = The oldest turns, or the middle of a huge message, are hidden from the model until the rest fits.
remedy_content-filter = What arrived just before the refusal is hidden from the model. If the next turn fails too, repair again to hide more.
remedy_empty-reply = The reply that has only reasoning is hidden from the model.
remedy_image-mismatch = The image's type and size are corrected, and it is still sent.
remedy_title-missing = Its title is put back in the sidebar.
remedy_inherited-prompt = That prompt is taken out of the queue.
remedy_preset-missing = It gets the default agent preset.
remedy_older-dsh-wrote = The old file becomes a session of its own.
remedy_not-in-workspace = It joins its workspace.
remedy_leftover = The temporary file is moved away.

rename_title = Rename session
rename_label = Title
rename_tooLong = Too long for DSH, which keeps 80 letters or 26 Chinese characters.

repair_title = Repair { $what }
repair_lead = Whatever is replaced is kept, so this can be undone.
repair_keepsAll =
    { $count ->
        [one] Repair keeps its one message.
       *[other] Repair keeps all { $count } messages.
    }
repair_keepsNone = No message in it can be read.
repair_keepsSome = Repair keeps { $kept } of { $count } messages.
repair_loss = Some records were lost for good before this repair, in { $turns }.
repair_unverified = Some text failed its checksum and may be altered, in { $turns }.
repair_sent_changes = This changes what the model is sent.
repair_sent_added = Messages added: { $count }.
repair_sent_dropped = Messages no longer sent: { $count }.
repair_sent_altered = Messages sent in another role or form: { $count }.
repair_sent_images = Images no longer sent: { $count }.
repair_sent_restoredImages = Images sent again: { $count }.
repair_sent_queuedPrompt = The queued prompt “{ $text }” is dropped.
repair_turn = turn { NUMBER($turn, useGrouping: 0) }
repair_opening = the opening
repair_beforeAfter = { $before } before → { $after } after
repair_salvageTitle = Salvage into a new session
repair_salvageLead = The last resort, if DSH refuses this session even after a repair. Prompts and replies are copied as they are, and tool calls as plain notes.
repair_twoWriters = written by two copies of DSH
repair_newSession = new session
repair_homeTitle = Repair the DSH home
repair_theHome = the DSH home
repair_createTitle = Recreate the folder for { $what }
repair_createLead = Each folder is recreated, empty, so that DSH can continue. The project's files do not come back.
repair_moveLead = The sessions move to { $path }, and their next turn runs there.
repair_writers = Two copies of DSH each added turns of their own
repair_together = Keep both in one session
repair_togetherHint = One side's turns follow the other's.
repair_split = Split them into separate sessions
repair_splitHint = Each has the shared beginning, then its own turns.

restore_menu = Restore
restore_newest = The newest copy of every session…
restore_fromFile = From a file…
restore_fromFolder = From a folder…
restore_fromBackup = Restore a backup…
restore_pickFile = Choose backups to restore
restore_pickFolder = Choose the folder that holds the backups
restore_one = Restore…
restore_session = Restore this session…
restore_whole = Restore all…
restore_title = Restore from a backup
restore_lead = Sessions come back under their own ids. Nothing is overwritten, and this can be undone.
restore_confirm = Restore { $what }
restore_allUnder = All in { $folder }
restore_samePlace = Where it was
restore_withOthers = With its parent folder
restore_folders = Put folders somewhere else
restore_choose = Only some sessions
restore_filter = Filter by title
restore_mine = This backup is mine
restore_mineHint = It then keeps its permissions and queued prompts, and brings its presets and skills, which can run code.
restore_alreadyHere = Already here, and skipped: { $count }.
restore_offerSession = { $what } has lost messages. It has { $here }, and the backup of { $when } has { $there }.
restore_offerTurns =
    { $count ->
        [one] { $what } was continued without a turn that the backup of { $when } has. That version can come back as a copy.
       *[other] { $what } was continued without { $count } turns that the backup of { $when } has. That version can come back as a copy.
    }
restore_offerRegistry = The backup of { $when } has the workspaces, pins and archive that the broken list held.
restore_accept = Use the backup's copy
restore_acceptLead = What it replaces is kept, so this can be undone.

schedule_title = Schedule and contents
schedule_lead = Backups run on schedule while Drydock is running, also in the tray. A backup missed during sleep is made afterwards.
schedule_every = Back up
schedule_options_off = Off
schedule_options_hourly = Hourly
schedule_options_daily = Daily
schedule_options_weekly = Weekly
schedule_folder = To
schedule_choose = Choose…
schedule_chooseTitle = Choose where backups go
schedule_chooseFirst = Choose where the backups go. Another disk is best.
schedule_useDefault = Use this one
schedule_sameDisk = That is the disk that your sessions are on. If it fails, the backups are lost too.
schedule_keep = Backups to keep of each workspace
schedule_files = Project files
schedule_filesHint = Leaves out what .gitignore ignores, dependency folders, links and credential files.
schedule_git = Git history (.git)
schedule_exclude = Also leave out
schedule_askAbove = Ask first if a project is larger than
schedule_excludeHint = One pattern per line, as in .gitignore. Start a line with ! to include the files instead.
schedule_large = Files of { $folder }
schedule_save = Save
schedule_login = Start Drydock when I log in
schedule_tray = Keep running in the tray when the window is closed
schedule_noTray = This desktop has no tray, so closing the window quits.

search_box = Search titles and messages
search_clear = Clear the search
search_bestFirst = Best match
search_atLeast = { $count }+ sessions
search_showMore = Show more
search_searching = Searching…
search_noMatch = Nothing matches
search_noMatchHint = A session must hold every word. Try fewer, or widen the filters.
search_noMatchYet = Nothing matches so far
search_everywhere = Search everywhere
search_indexing = Indexing messages…
search_indexed = { $done } of { $total }
search_byName = Folder or id
search_inTrash = in the trash
search_trashNotice = This session is in the trash. Restore it to continue it in DSH.
search_filters = Search filters
search_allWorkspaces = All workspaces
search_allKinds = All text
search_someKinds = { $count } kinds of text
search_kind_title = Titles
search_kind_prompt = Prompts
search_kind_reply = Replies
search_kind_reasoning = Reasoning
search_kind_tool-input = Tool input
search_kind_tool-output = Tool output
search_kind_context = System prompts and context
search_saidBy_title = Title
search_saidBy_prompt = You
search_saidBy_reply = Reply
search_saidBy_reasoning = Thought
search_saidBy_tool-input = Input
search_saidBy_tool-output = Output
search_saidBy_context = Context
search_period_any = Any time
search_period_today = Today
search_period_week = Last 7 days
search_period_month = Last 30 days
search_period_year = Last 12 months
search_period_custom = Between dates
search_from = From
search_until = To
search_places = Archive and trash
search_archived_with = With archived
search_archived_without = Without archived
search_archived_only = Only archived
search_trash_with = With the trash
search_trash_without = Without the trash
search_trash_only = Only the trash
search_find_label = Find in this session
search_find_position = { $position } of { $total }
search_find_none = No matches
search_find_previous = Previous match
search_find_next = Next match
search_find_close = Close find
search_palette_label = Search and commands
search_palette_placeholder = Search, or type a command
search_palette_sessions = Sessions
search_palette_recent = Recent sessions
search_palette_go = Go to
search_palette_commands = Commands
search_palette_showAll = Show all results for “{ $text }”
search_palette_keys = ↑ ↓ to choose · Enter to open · { $key } Enter to open in DSH

settings_title = Settings
settings_language = Language
settings_theme = Appearance
settings_system = System
settings_light = Light
settings_dark = Dark

sidebar_label = Library
sidebar_all = All sessions
sidebar_pinned = Pinned
sidebar_archived = Archived
sidebar_workspaces = Workspaces
sidebar_ungrouped = Ungrouped
sidebar_missing = This folder is not on this computer: { $path }
sidebar_tools = Tools
sidebar_import = Import
sidebar_more = More…
sidebar_pending = { $count } pending

tags_title = Tags
tags_filter = Tag
tags_any = Any tag, or none
tags_dialogTitle = Tags of { $what }
tags_new = New tag
tags_add = Add
tags_onSome = On { $count } of them

overview_title = Overview
overview_protect = Protect your conversations
overview_done = { $done } of { $total } done
overview_versions = Keep every version automatically
overview_versionsHint = On this computer, with no recovery words to write down
overview_copy = Keep a copy somewhere else
overview_copyHint = Another disk, WebDAV or S3. Encrypted, and lets your computers sync
overview_choosePlace = Choose a place
overview_loginHint = Backups run only while Drydock is running
overview_on = on
overview_turnOn = Turn on
overview_review = Review
overview_needsYou = Needs attention
overview_stuck = Every turn fails in { $what }
overview_problems =
    { $count ->
        [one] { $count } problem affects DSH
       *[other] { $count } problems affect DSH
    }
overview_backupFailed = The last backup failed
overview_secrets =
    { $count ->
        [one] { $count } secret is in { $what }
       *[other] { $count } secrets are in { $what }
    }
overview_secretsHint = A key or a password in a message is sent again with every turn
overview_thisMonth = This month
overview_spent = About { $cost } this month

usage_title = Usage
usage_lead = Tokens that the sessions record, and an estimate of their cost.
usage_groupBy = By
usage_period = Period
usage_by_day = Day
usage_by_month = Month
usage_by_model = Model
usage_by_workspace = Workspace
usage_by_session = Session
usage_input = Input
usage_cached = Cached input
usage_output = Output
usage_cost = Estimate
usage_total = Total
usage_about = About { $cost }
usage_none = No tokens are recorded in this period
usage_noPrice = no price
usage_unknownModel = Unknown model
usage_cacheShare = { $share } cached
usage_estimate = an estimate
usage_unpriced = { $amount } tokens have no price
usage_webSearches =
    { $count ->
        [one] { $count } web search is not priced
       *[other] { $count } web searches are not priced
    }
usage_chart = Usage over time
usage_saveCsv = Save as CSV…
usage_prices = Prices
usage_pricesLead = Per million tokens. The built-in prices are DeepSeek's, as of December 2026. Prices that you set override them.
usage_currency = Currency
usage_since = From
usage_halfOffPeak = half price off-peak
usage_ownPrice = yours
usage_setPrice = Set the price
usage_changePrice = Change
usage_removePrice = Remove

sqliteStore_name = SQLite store
sqliteStore_lead = DSH keeps sessions in its SQLite store. Drydock backs it up, and does not read or change it.
    .command = DSH keeps sessions in its SQLite store, which Drydock backs up and does not read or change. Not shown: { $unlisted }. Shown only as they were before DSH moved them there: { $stale }.
sqliteStore_unlisted = Not shown here: { $what }.
sqliteStore_stale = Shown without their later turns: { $what }.
sqliteStore_badge = In SQLite
sqliteStore_banner = This session has moved to DSH's SQLite store. You are reading its log from before, without any later turns.
sqliteStore_blocked = It is in DSH's SQLite store. Change it in DSH.
sqliteStore_wholeOnly = Its sessions cannot be read here, and are restored only all together.

storage_title = Storage
storage_lead = What takes up space in this home, and what you can remove.
storage_charts = Charts
storage_inAll = { $size } in all
storage_kind_logs = Logs
storage_kind_oldGenerations = Old-format logs
storage_kind_sqliteStore = SQLite store
storage_kind_attachments = Attachments
storage_kind_trash = Trash
storage_kind_undoCopies = Undo copies
storage_activity = { $sum } over time
storage_turns = Turns
storage_tokens = Tokens
storage_peak =
    { $count ->
        [one] At most { $amount } a day
       *[other] At most { $amount } in { $count } days
    }
storage_largest = Largest sessions
storage_age = Age
storage_anyAge = Any age
storage_olderThan = Older than { $count } days
storage_anySize = Any size
storage_empty = Empty
storage_all = All { $what }
storage_more = More
storage_toTrash = Go to the trash
storage_cleanLead = Attachments that nothing refers to, and old temporary files, go to the trash. Empty the trash to free the space.
storage_check = Check attachments
storage_intact = Every attachment is there and intact. Checked: { $count }.
storage_lost = Missing or corrupt: { $count }. Checked: { $checked }.
storage_recover = Recover from backups
storage_image = An image
storage_missing = missing
storage_corrupt = corrupt

traces_later =
    { $count ->
        [one] One fork, mention or backup also holds this text. You can erase it next.
       *[other] { $count } forks, mentions or backups also hold this text. You can erase them next.
    }
traces_title = These still hold its text
traces_lead = Drydock cannot see exports, other copies of a backup, or what the model's provider keeps.
traces_relation_fork = A fork of it
traces_relation_mention = It mentions the session, and so has a copy of its text
traces_relation_copy = A copy of it
traces_relation_same = Another state of the same session
traces_backup = Backup of { $when }
traces_vault = Snapshots in this vault
traces_erase = Erase…
traces_backupsTitle = Erase from the backups?
traces_backupsLead = Each backup is rewritten without it. Everything else is kept. This cannot be undone.

transcript_label = Transcript
transcript_empty = This session has no messages yet
transcript_outline = Outline of turns
transcript_turn = Turn { NUMBER($turn, useGrouping: 0) }
transcript_latest = Jump to the end
transcript_you = You
transcript_thought = Thought
transcript_thoughtFor = Thought for { $seconds } s
transcript_context = Context from { $source }
transcript_timeline = Timeline
transcript_timelineNote = Your note on the timeline
transcript_compacted = Earlier turns were compacted for the model; they are still here
transcript_hidden = Hidden from the model
transcript_excerpt = Shortened text sent to the model
transcript_summary = What the model sees instead
transcript_subagent = Subagent
transcript_forkPoint = Everything above comes from the original session
transcript_openParent = Open the original
transcript_gap = Records are missing from the log here
transcript_aborted = This turn was stopped
transcript_error = This turn ended in an error
transcript_unfinished = This turn did not finish ({ $reason })
transcript_image = Image
transcript_imageMissing = This image is not in the home
transcript_showMore = Show more ({ $count } characters left)
transcript_tool_bash = Ran
transcript_tool_read = Read
transcript_tool_write = Wrote
transcript_tool_edit = Edited
transcript_tool_subagent = Delegated
transcript_unknownTool = Tool result
transcript_failed = failed
transcript_noResult = no result
transcript_input = Input
transcript_command = Command
transcript_output = Output
transcript_wrap = Wrap long lines
transcript_diagram = Diagram
transcript_diagramSource = Show the diagram's source
workings_context = Added context
workings_worked = Worked
workings_workedFor = Worked for { $time }
workings_seconds = { $seconds } s
workings_minutes = { $minutes } min { $seconds } s
workings_hours = { $hours } h { $minutes } min
workings_read =
    { $count ->
        [one] read { $count } file
       *[other] read { $count } files
    }
workings_changed =
    { $count ->
        [one] changed { $count } file
       *[other] changed { $count } files
    }
workings_ran =
    { $count ->
        [one] ran { $count } command
       *[other] ran { $count } commands
    }
workings_called =
    { $count ->
        [one] made { $count } tool call
       *[other] made { $count } tool calls
    }
workings_failed = { $count } failed

trash_title = Trash
trash_lead = Deleted sessions stay here until you delete them permanently.
trash_empty = The trash is empty
trash_emptyHint = A session that you delete waits here, and can be restored exactly as it was.
trash_emptyIt = Empty the trash
trash_restoreAll = Restore all
trash_deleted = Deleted { $when }
trash_restoreTitle = Restore from the trash
trash_restoreLead = Each session returns as it was, with its workspace, pin and archive state.

upgrade_title = Upgrade { $what }
upgrade_repairs = It is damaged, and will be repaired too.
upgrade_titleAll = Upgrade every old session
upgrade_lead = A log in the current format is written beside the old one, which stays as it is. Subagents are upgraded too, and this can be undone.

vault_title = Vault
vault_lead = Every version is saved automatically, encrypted, soon after each turn.
vault_protect = Protect
vault_protectHere = Protect on this computer
vault_protectedTitle = Your conversations are protected
vault_protectedLead = Snapshots are taken while Drydock runs, and the key is kept on this computer. Add a second place in case this disk fails.
vault_addSecond = Add a second place…
vault_add = Add a place…
vault_addTitle = Add a place for the vault
vault_addLead = Another disk, WebDAV or S3. Everything is encrypted before it leaves this computer.
vault_restoreFrom = Restore from a vault…
vault_joinTitle = Open a vault
vault_joinLead = You need only its place and its twelve recovery words.
vault_changeLogin = Change the login…
vault_kind = Kind
vault_kinds_folder = Folder
vault_kinds_webdav = WebDAV
vault_kinds_s3 = S3
vault_address = Address
vault_user = User name
vault_password = Password
vault_webdavHint = For Jianguoyun, use an app password from its security settings.
vault_bucket = Bucket and folder
vault_endpoint = Endpoint, unless it is AWS
vault_region = Region
vault_keyId = Access key ID
vault_key = Secret access key
vault_allowHttp = Send the login unencrypted, over http://
vault_test = Test and continue
vault_testing = Connecting…
vault_hasVault = There is a vault at this place. Enter its recovery words to use it.
vault_words = Recovery words
vault_wordsLead = Write these twelve words down, and keep them away from this computer. Without them, nobody can open the vault on another computer.
vault_wordsWritten = I have written them down
vault_confirmLead = Enter these words from your copy.
vault_word = Word { $number }
vault_showAgain = Show the words again
vault_create = Create the vault
vault_join = Open the vault
vault_savedAt = Saved { $when }
vault_notYet = No snapshot yet
vault_checkedAt = checked { $when }
vault_sameDisk = same disk
vault_waiting = waiting
vault_waitingLong = { $why } Snapshots resume when it is available again.
vault_otherHomes = This home is not saved to it yet.
vault_erasedUntil = The last data files with erased text are removed at the first snapshot after { $when }.
vault_snapshotNow = Snapshot now
vault_saved = Saved in the vault and verified
vault_unchanged = The vault is already up to date
vault_check = Check
vault_sound = Every file in the vault is intact
vault_findSession = Find a session
vault_allSessions = The newest version of every session ever saved in it
vault_showSnapshots = Snapshots…
vault_snapshotsTitle = Snapshots
vault_snapshots =
    { $count ->
        [one] { $count } snapshot
       *[other] { $count } snapshots
    }
vault_showWords = Recovery words…
vault_leave = Stop using…
vault_leaveTitle = Stop using this vault?
vault_leaveLead = No more snapshots go to { $place }. Existing snapshots stay, and this computer keeps their recovery words.
vault_leaveConfirm = Stop using it
vault_notInHome = not in DSH
vault_onlyGone = Only those that are not in DSH
vault_continuous = Snapshots after each turn, while Drydock runs
vault_zips = Write ZIPs now
sync_title = Sync
sync_lead = Start a session on one computer, and continue it on another.
sync_isOn = The app syncs automatically while it runs.
sync_isOff = Sync is off
sync_offHint = Computers sync through a vault that they share, on WebDAV, S3 or a shared folder. Add the same place on each.
sync_through = Sync through { $place }…
sync_offerTitle = Sync with your other computers
sync_start = Sync
sync_with = This vault also has the sessions of { $names }.
sync_aloneHint = No other computer uses this vault yet. Add the same place there, with its recovery words.
sync_all = All workspaces
sync_chosen = Chosen workspaces
sync_noProjectFiles = Project files are not synced. Use git for those.
sync_now = Sync now
sync_chooseWorkspaces = Choose workspaces…
sync_turnOff = Turn off
sync_computers = Computers
sync_thisComputer = this computer
sync_checkedAt = last checked { $when }
sync_heard = Last seen { $when }
sync_moreFor = More for { $name }
sync_rename = Rename…
sync_renameTitle = Rename the computer
sync_renameOwn = Your other computers show this name too.
sync_renameOther = Only this computer shows this name.
sync_name = Name
sync_retire = Retire
sync_unretire = Sync with it again
sync_retired = retired
sync_newer = newer Drydock
sync_newerHint = Upgrade Drydock here to get its sessions.
sync_offline = offline
sync_waitingShort = { $count } waiting
sync_waiting =
    { $count ->
        [one] { $count } session has not arrived
       *[other] { $count } sessions have not arrived
    }
sync_notArrived = Not arrived yet
sync_from = { $what }, from { $computer }
sync_chooseFolder = Choose its folder…
sync_keepDeleted = Keep them everywhere
sync_trashDeleted = Move to trash
sync_nothingNew = Nothing new from the other computers
sync_received =
    { $count ->
        [one] { $count } session received
       *[other] { $count } sessions received
    }
sync_trashed = moved to the trash
sync_wentToTrash = { $count } moved to the trash
sync_conflicts = { $count } continued on two computers
sync_erased =
    { $count ->
        [one] Erased { $count } secret that another computer had erased
       *[other] Erased { $count } secrets that another computer had erased
    }
sync_show = Show
sync_why = Why?
sync_newerElsewhere = This session has changed on { $computer }, and the change has not arrived. If you continue it here now, you may get two sessions.
sync_conflictsTitle = Continued on two computers
sync_conflictRow = They differ from turn { $turn } on. Both are kept.
sync_sideOf = From { $computer }
sync_conflictBanner = From turn { $turn } on, this is what was written on { $computer }. It was continued differently on { $other }.
sync_whereTheyPart = First difference
sync_otherSide = The other session
versions_title = Versions of { $what }
versions_lead = Earlier states of this session, from undo copies, backups and vaults. Reading one changes nothing.
versions_empty = No earlier version
versions_emptyHint = Each backup keeps one, and so does each change that rewrites this session.
versions_outOfReach = { $path } cannot be reached, and may hold more versions.
versions_backup = Backup
versions_vault = Vault
versions_before = Before “{ $action }”
versions_undoCopy = Undo copy
versions_restore = Restore this version…
versions_restoreTitle = Restore the version of { $when }
versions_earlier = See the earlier version

waits_registry = Workspaces, pins and archived sessions are updated once DSH quits.
waits_everything = DSH is running, so this waits until it quits.

welcome_title = Welcome to Drydock
welcome_lead = Read, export, move and repair the conversations that DeepSeek Harness keeps on your disk.
welcome_noHome = DSH's usual folder is not on this computer. Choose the one that holds “sessions”.
welcome_found = Homes on this computer

working_discover = Looking for chats…
working_backup = Backing up…
working_verify = Verifying…
working_restore-backup = Restoring…
working_restore-version = Restoring…
working_sync = Syncing…
working_forget-sessions = Forgetting…
working_scan = Reading sessions…
working_preview = Checking…
working_export = Exporting…
working_link = Waiting for DSH…
working_import = Importing…
working_delete = Moving to the trash…
working_delete-permanently = Deleting permanently…
working_restore = Restoring…
working_purge = Deleting permanently…
working_move = Moving…
working_repair = Repairing…
working_upgrade = Upgrading…
working_compact = Shrinking…
working_hide = Hiding…
working_unhide = Showing again…
working_branch = Branching…
working_rewind = Rewinding…
working_rename = Renaming…
working_archive = Archiving…
working_unarchive = Unarchiving…
working_pin = Pinning…
working_unpin = Unpinning…
working_tag = Tagging…
working_untag = Removing the tag…
working_purge-undo-copies = Erasing…
working_erase-secrets = Erasing the secret…
working_erase-from-backups = Rewriting backups…
working_put-away-workspace = Archiving the workspace…
working_restore-workspace = Restoring…
working_forget-workspace = Forgetting…
working_rename-workspace = Renaming…
working_regroup = Regrouping…
working_clean = Cleaning…
working_recover-attachments = Recovering…
working_keep-notes = Saving…
working_edit-note = Saving…
working_drop-notes = Saving…
working_open = Opening in DSH…
working_undo = Undoing…

workspaces_lead = Rename a workspace, locate a project that has moved, or archive a workspace until you need it.
workspaces_manage = Manage workspaces
workspaces_actions = Actions for { $title }
workspaces_empty = There are no workspaces yet
workspaces_missing = folder missing
workspaces_away = archived
workspaces_gone = This workspace's folder is not on this computer.
workspaces_locate = Locate folder…
workspaces_locateTitle = Where is { $title } now?
workspaces_followTitle = Change the folder of “{ $title }”
workspaces_followLead = Its sessions move to { $folder }, with their ids, pins and order.
workspaces_putAwayTitle = Archive the workspace “{ $title }”
workspaces_putAwayLead = Its sessions are archived, and it leaves DSH's sidebar. No file moves, and restoring brings it all back.
workspaces_none = DSH shows these in no workspace.
workspaces_regroup = Regroup…
workspaces_regroupTitle = Regroup sessions
workspaces_regroupLead = Each ungrouped session goes to the workspace of its folder.

## Notices: one for each code of `Notice`, with its fields as variables

note_abandoned = Branches that were edited, retried or undone: { $count }. They are shown folded, and are not sent to the model.
note_accounted = Records in the source: { $records }. Carried over: { $carried }.
note_appended = The new turns are added to { $session }.
note_still-stuck = Every turn of { $session } still fails. Repair that session by itself to choose what to hide from the model.
note_folder-still-gone = { $session } cannot continue until you recreate its folder, { $path }, or move it to another.
note_fewer-turns-arrived = { $session } now has fewer turns, to match another computer. The turns that it had here are kept as a version.
note_other-computers-keep-it = The computers that you sync with move it to their trash. Delete it permanently there too.
note_turns-kept-as-version =
    { $count ->
        [one] The turn that followed is kept as a version of the session, which can be restored.
       *[other] The { $count } turns that followed are kept as a version of the session, which can be restored.
    }
note_attachments-kept-for-gone = Sessions that are gone from the home may refer to any attachment: { $count }. Restore or forget them in Health to clean those too.
    .command = Sessions that are gone from the home, and may refer to any attachment: { $count }. Restore or forget them to clean those too.
note_attachments-kept-for-store = DSH's SQLite store may refer to any attachment, so none is cleaned.
note_attachments-missing = Attachments missing from { $session }: { $count }.
    .command = Attachments of { $session } that are missing: { $count }.
note_attachments-need-dsh-stopped = DSH is running, and may reuse any attachment. Quit it to clean those too.
note_attachments-need-repair = Part of { $session } cannot be read, and may refer to any attachment. Repair it to clean those too.
note_attachments-restored = Attachments that are put back: { $count }.
note_attachments-spared = Some of the attachments are in use again, so they are put back instead.
    .command = Some of the attachments are referred to again, so they go back to the store.
note_attachments-wait = Attachments that nothing else uses are erased once DSH has quit and every log can be read.
    .command = Attachments that nothing else refers to are erased once DSH has quit and every log can be read.
note_backups-out-of-reach = The backups at { $path } cannot be reached. They may have a copy of a missing or damaged image. Repair again once they are available, so that the image is sent again.
note_beyond-kit = This is more than dsh-session-kit imports at once. Drydock imports it all.
note_cannot-replace = { $session } has messages that the backup lacks, so the backup's version is restored as a copy.
note_exported-repaired = { $session } is damaged. The ZIP holds a repaired log and the original file.
note_erased-secret-returns = A copy of { $session } has turns of its own, and so comes back with a secret that was erased. Erase the secret again.
note_files-from-older-backup = The project's files come from { $path }, the last backup that has any.
note_files-not-asked = Project files in the ZIP that are not imported: { $count }.
    .command = Project files that are in the ZIP, and were not asked for: { $count }.
note_files-stay = Files that stay in { $path }, since their ZIP no longer has them: { $count }.
note_folder-created = The folder { $path } is recreated, empty.
    .command = The folder { $path } is created, empty.
note_from-older-backup = Sessions that come from the older backup { $path }, since no newer one has a complete copy: { $count }.
note_goes-to-trash = The sessions go to the trash, where they can be restored.
note_has-newer-records = { $session } has records from a newer DSH, and opens only in a newer DSH.
note_in-no-backup = Lost attachments that no backup has: { $count }.
    .command = Lost attachments that are in no backup: { $count }.
note_log-is-stale = { $session } has moved to DSH's SQLite store. This is its log from before, without any later turns.
note_mapped-as-before = What was in { $path } goes to { $to }, as it did before.
note_masked = Secrets or personal details masked: { $count }.
    .command = Secrets or personal details that are masked: { $count }.
note_needs-newer-dsh = This home holds only older logs. What Drydock writes needs DSH { $release } or later.
note_new-workspace = A new workspace is made for { $path }.
note_not-carried = Not carried over: { $loss } ({ $count }).
    .command = Not carried over: { $count } { $loss }.
note_not-cleared = DSH's record at { $path } could not be updated: { $detail }
    .command = { $path } could not be brought up to date: { $detail }
note_not-own-backup = This Drydock did not write the backup. Its sessions lose their permissions and queued prompts, and its presets, skills and notes are not restored.
    .command = This Drydock did not write the backup. Its sessions lose their permissions and queued prompts, and its presets, skills and notes are not restored. If it is yours, restore it with --mine. If you have already restored it, undo that first.
note_notes-erased = The notes that you kept of it are erased too.
note_older-backup-has-more = The older backup { $path } has sessions of the SQLite store that the newest lacks, whole or in part: { $count }.
    .command = The older backup { $path } has sessions of the SQLite store that the newest lacks, whole or in part ({ $count }).
note_older-dsh-wrote = An older DSH has added turns to the old file of { $session }. Repair keeps them as a new session.
note_original-in-trash = { $session } is not rebuilt in place. What can be read of it becomes a new session, and its file goes to the trash.
    .command = { $session } is not rebuilt in place. Its file goes to the trash; what can be read of it becomes a new session.
note_other-home-left-out = The backups of this computer's other home, { $path }, are left out.
note_preset-needed = { $session } needs the agent preset { $preset }. Install it, or repair the session.
note_preset-replaced = { $session } used the agent preset { $preset }, which is not here. It gets the default.
note_registry-rebuilt = DSH's list of workspaces is rebuilt. Workspaces kept: { $workspaces }; pinned sessions: { $pinned }; archived: { $archived }.
    .command = DSH's list of workspaces is rebuilt with { $workspaces } workspaces, { $pinned } pinned and { $archived } archived sessions.
note_replaced = The backup's copy takes the place of { $session }.
    .command = The backup's copy takes the place of { $session }, which is kept for undo.
note_restored-damaged = { $session } was already damaged when it was backed up. Health can repair it.
    .command = { $session } was already damaged when it was backed up, and needs repair.
note_schedule-follows = Scheduled tasks that start their sessions in the new folder: { $count }.
    .command = Scheduled tasks that now start their sessions in the new folder: { $count }.
note_archived-after-turn = { $session } will be archived when its turn ends, unless DSH quits first or might remove a worktree with it.
note_scheduled-task = { $session } has a scheduled task, which cannot run without it.
note_set-aside = { $path } is moved into the home's “drydock” folder.
    .command = { $path } is moved into the home's `drydock` folder.
note_setup-differs = { $path } is here already and differs from the backup's, so it stays as it is.
note_shadowed = Too long for a model: { $count }. The oldest turns of those chats can be read, and are not sent.
    .command = Chats that are too long for a model: { $count }. Their oldest turns can be read, and are not sent.
note_sidebar-stale = DSH's sidebar may lag until DSH is restarted.
    .command = DSH's sidebar may lag until DSH is restarted: { $detail }
note_stale-entries-cleared = Entries for sessions that are gone are cleared from DSH's list of workspaces: { $count }.
    .command = Entries for absent sessions that are cleared from DSH's list of workspaces: { $count }.
note_stops-dsh-again = This brings back a problem that keeps DSH from starting.
    .command = This brings back a problem that stops DSH from listing any session.
note_store-not-erased = Attachments stay, and so does any quotation in { $path }: Drydock does not read or change DSH's SQLite store.
note_store-restored = DSH's SQLite store comes back with its sessions ({ $count }). DSH reads it only while its settings choose that store.
    .command = DSH's SQLite store comes back, with { $count } sessions. DSH reads it only while its settings choose that store.
note_revoke-secret = You must still revoke the key or change the password: the model's provider has seen it, and your own exports may hold it.
note_secret-may-be-in-backups = Your backups may still hold the secret, and restoring one would bring it back.
    .command = Your backups may still hold the secret, and restoring one would bring it back. --backups erases it there too.
note_secret-in-your-file = { $path } holds the secret in a settings file or a project file. Drydock does not change those.
note_vault-keeps-packs = No snapshot at { $place } will have it. The encrypted data files that hold it are removed after { $days } days, at the next snapshot.
note_text-may-stay = { $path } may still hold the erased text: it cannot be reached, or another computer has saved the session there.
note_text-stays-in-store = The text of { $session } stays in DSH's SQLite store, at { $path }.
note_titles-restored = Titles that DSH's sidebar gets back: { $count }. Without the link, a running DSH shows them once it is restarted.
note_trash-stays-in-home = The trash stays in the DSH home for now. { $detail }
    .command = The trash stays in the home for now. { $detail }
note_undo-copies-erased = This frees { $size }. Changes that can then no longer be undone: { $count }. Turns that exist nowhere else, in whole or in part, and are lost: { $turns }.
    .command = Changes that can no longer be undone: { $count }. Turns that exist nowhere else, in whole or in part: { $turns }.
note_version-as-copy = { $session } stays as it is, and this version becomes a new session.
note_version-in-place = Nothing would be lost, so this version takes the place of { $session }. Its present state becomes a version.
    .command = This version takes the place of { $session }, whose present state becomes a version.
note_later-choices-kept = Your later settings are kept: the title, the model, the permissions and hidden messages.
note_workspace-left-out = The workspace of { $path } is left out, since it has been moved or removed.
note_workspace-stays = The workspace of { $path } stays, since some of its sessions do.
note_worktree-at-risk = { $session } made the worktree { $path }. DSH may remove it, with its ignored files, when the session is archived. Undo does not bring it back.

## Errors: a sentence and a hint for each code of `Error`, with its fields as variables

error_no-home = There is no DSH home at { $path }.
error_no-home_hint = Choose the folder that holds `sessions`, usually ~/.dsh.
error_no-session = No session matches { $id }.
error_no-session_hint = Pick a session from the list.
error_ambiguous-id = { $id } matches { $count } sessions or entries.
error_ambiguous-id_hint = Give more of the id.
error_whole-id-needed = Erasing needs a full id, and { $id } is not one.
error_whole-id-needed_hint = Copy the id from the list.
error_no-version = { $id } has no version { $version }.
error_no-version_hint = List its versions again.
error_no-trash-entry = The trash has no entry { $id }.
error_no-trash-entry_hint = List the trash to see what is in it.
error_no-attachment = The attachment { $id } is not in this home.
error_no-attachment_hint = Copy `attachments` from the home that the session came from.
error_no-workspace = There is no workspace for { $path }.
error_no-workspace_hint = Pick a workspace from the list.
error_no-note = There is no note { $id }.
error_no-note_hint = List the notes again: the session may have changed.
error_empty-note = A note needs some text.
error_empty-note_hint = Type some, or drop the note.
error_bad-tag = A tag has from 1 to { $limit } characters.
error_bad-tag_hint = Type a word or two.
error_bad-price = A price needs a model, and amounts from 0 to a million.
error_bad-price_hint = Enter the price per million tokens.
error_no-own-price = You have set no price for { $model } in this currency.
error_no-own-price_hint = A built-in price cannot be removed. Set your own to override it.
error_ambiguous-title = { $count } sessions have the title “{ $title }”.
error_ambiguous-title_hint = Give the id of one.
error_not-related = { $path } is not a file of the project that these sessions touched.
error_not-related_hint = Only regular files inside the workspace can be deleted with a session.
error_file-exists = { $path } exists, so the file of that name stays in the trash.
error_file-exists_hint = Rename or move that file, then restore again.
error_trash-unreachable = The trash folder { $path } was not found.
error_trash-unreachable_hint = Plug its drive in. If the drive is lost, forget the entry on the Trash screen.
    .command = Plug its drive in. If the drive is lost, forget the entry on the Trash screen, or with `drydock trash purge ENTRY`.
error_bad-setting = That value is not valid for the setting { $key }: { $detail }
error_bad-setting_hint = Choose another value in Settings.
    .command = See `drydock settings` for the keys and their values.
error_nothing-selected = No session was selected.
error_nothing-selected_hint = { error_no-session_hint }
error_no-folder = The folder { $path } does not exist.
error_no-folder_hint = Create the folder, or choose another.
error_folder-not-empty = { $path } is not empty.
error_folder-not-empty_hint = Choose a new or empty folder.
error_inside-home = { $path } is among DSH's or Drydock's own files.
error_inside-home_hint = Choose a place outside the DSH home.
error_read-only-home =
    { $reason ->
        [cherry-studio] Drydock only reads the home { $path }: { readOnly_clause_cherry-studio }.
       *[across-wsl] Drydock only reads the home { $path }: { readOnly_clause_across-wsl }.
    }
error_read-only-home_hint =
    { $reason ->
        [cherry-studio] Make the change in Cherry Studio, or import the sessions into another home.
       *[across-wsl] Run Drydock on the same side as that DSH, or import the sessions into another home.
    }
error_in-sqlite-store = { $id } is in DSH's SQLite store, which Drydock does not read or change.
error_in-sqlite-store_hint = Use DSH for that. Drydock backs the store up and restores it only as a whole.
error_session-held = DSH has { $id } open.
error_session-held_hint = Install the link, or quit DSH (the desktop app from its tray or Dock).
error_dsh-running = DSH is running and may be writing to { $id }, whose old format has no lock.
error_dsh-running_hint = { error_session-held_hint }
error_session-busy =
    { $activity ->
        [idle] { $id } is idle.
        [running] { $id } is in the middle of a turn.
        [prompt-waiting] { $id } has a prompt waiting.
        [subagent-running] { $id } has a subagent running.
        [job-running] { $id } has a background job running.
       *[other] { $id } is busy.
    }
error_session-busy_hint = Let it finish, or stop it in DSH, then try again.
error_dsh-too-old = The running DSH is release { $release }, which cannot open what Drydock writes.
error_dsh-too-old_hint = Upgrade DSH, then try again.
error_session-damaged = { $id } is damaged.
error_session-damaged_hint = { blocked_damaged }
error_older-dsh-wrote = An older DSH has added turns to the old file of { $id }, and this would leave them behind.
error_older-dsh-wrote_hint = { blocked_damaged }
error_folder-gone = The folder of { $id }, { $path }, is not on this computer.
error_folder-gone_hint = Recreate the folder, or move the session to another.
error_newer-format = { $id } was written by a newer DSH, in format v{ $format }.
error_newer-format_hint = Upgrade Drydock. The log is left as it is.
error_from-newer-dsh = { $id } holds records from a newer DSH, which this change could damage.
error_from-newer-dsh_hint = { error_newer-format_hint }
error_is-subagent = { $id } is a subagent, and changes only with its parent.
error_is-subagent_hint = Choose its parent instead.
error_is-archived = { $id } is archived, and DSH does not pin archived sessions.
error_is-archived_hint = { blocked_archived }
error_unchanged = { $id } is already in that state.
error_unchanged_hint = Nothing more needs doing.
error_session-exists = A session with the id { $id } is already in this home.
error_session-exists_hint = Delete the one in the home first, or leave things as they are.
error_unrepairable = { $id } cannot be made into a log that DSH opens: { $detail }
error_unrepairable_hint = The file is untouched, and can still be read and exported.
error_empty-title = A title needs at least one visible character.
error_empty-title_hint = Type a title.
error_no-message = { $id } has no message or image { $messageId } that the model could be sent.
error_no-message_hint = Choose a prompt, a reply, a tool call or an image.
    .command = `drydock show ID` prints the id of each message.
error_no-turn = { $id } has no turn { $turn }.
error_no-turn_hint = Turns count from 1, and it has { $turns }.
error_message-must-stay = The message { $messageId } holds the model's instructions, which are always sent.
error_message-must-stay_hint = Choose a prompt, a reply, a tool call or an image.
error_message-not-sent = { $messageId } cannot be hidden: it is no longer sent, or it waits for the result of a call.
error_message-not-sent_hint = If DSH has compacted it, hide the summary. If a turn was cut off, open the session in DSH first.
error_no-message-chosen = No message was chosen.
error_no-message-chosen_hint = Name some messages, or a range of turns.
error_nothing-to-shorten = Only a text of more than about 4,000 bytes can be shortened, and the selection has none.
error_nothing-to-shorten_hint = Hide the whole message instead.
error_turns-not-sent = No message of turns { $first } to { $last } is sent as it is, so none can be hidden.
error_turns-not-sent_hint = { error_message-not-sent_hint }
error_message-compacted = The message { $messageId } cannot be sent again: DSH has since compacted that part.
error_message-compacted_hint = Copy it into a new prompt.
error_hiding-cannot-help = Every turn of { $id } fails, and no message can be hidden that would help.
error_hiding-cannot-help_hint = Choose another model in DSH, or allow it fewer tools or a shorter reply.
error_change-waits = Another change to { $id } is waiting, and may renumber its messages.
error_change-waits_hint = Quit DSH so that it is made, or cancel it.
error_title-too-long = The title is too long: DSH keeps { $limit } bytes, which is 26 Chinese characters.
error_title-too-long_hint = Shorten it.
error_broken-registry = DSH's list of workspaces, { $path }, is broken: { $detail }
error_broken-registry_hint = Repair the home, which keeps the names and pins that can be read.
error_link-needed = This needs one running DSH that has Drydock's link.
error_link-needed_hint = Start DSH, and install the link in Settings.
    .command = Start DSH, and install the link in Settings or with `drydock link install`.
error_link-failed = DSH did not do what was asked through the link: { $detail }
error_link-failed_hint = Check that DSH is running and responds, then try again.
error_link-outdated = The link in this home is out of date.
error_link-outdated_hint = Upgrade it in Settings. DSH needs no restart.
    .command = Run `drydock link install`. DSH needs no restart.
error_link-silent = DSH does not answer through the link.
error_link-silent_hint = Restart DSH. The link needs DSH 0.1.7 or later.
error_dsh-stopped = DSH is not running.
error_dsh-stopped_hint = Start DSH, then try again.
error_no-dsh-page = No DSH page answered the request.
error_no-dsh-page_hint = Open DSH's window or its page in your browser, or reload it, then try again.
error_open-archived = { $id } is archived, and DSH does not open an archived session.
error_open-archived_hint = { blocked_archived }
    .command = Run `drydock unarchive { $id }` first.
error_page-refused = DSH's page does not find { $id }.
error_page-refused_hint = Reload that page. If that does not help, see what Health says about the session.
    .command = Reload that page. If that does not help, run `drydock doctor { $id }`.
error_home-unknown = { $path } is a sessions folder whose DSH home is unknown.
error_home-unknown_hint = Open the DSH home itself.
error_patch-not-editable = Drydock cannot safely edit { $path }: { $detail }
error_patch-not-editable_hint = Correct that in an editor. The file is untouched.
error_bad-message = A message needs some text, and at most { $limit } bytes of it.
error_bad-message_hint = Put a long text in a file, and send its path.
error_send-to-self = { $id } cannot send a message to itself.
error_send-to-self_hint = Choose another session.
error_send-to-archived = { $id } is archived, and DSH drops messages to archived sessions.
error_send-to-archived_hint = { blocked_archived }
error_not-the-sender = { $request } is not a request that this sender made to { $id }.
error_not-the-sender_hint = Only the sender can wait, with the request id it was given.
error_not-delivered = { $id } has not received the message, and is not working on it.
error_not-delivered_hint = It was withdrawn, or DSH quit first. Look at the session in DSH.
error_no-command = The `drydock` command, which is the MCP server, is not at { $path }.
error_no-command_hint = Put it beside the app.
    .command = Put it beside the app, or run `drydock mcp install`.
error_not-allowed = The user has not allowed this use of { $tool }.
error_not-allowed_hint = The user can turn it on in Drydock's Settings.
error_bad-tool-call = The tool was called wrongly: { $detail }
error_bad-tool-call_hint = Follow the tool's schema.
error_not-a-workspace = { $path } is not a workspace, and a tool cannot make it one.
error_not-a-workspace_hint = Choose a listed workspace, or ask the user to add it.
error_interrupted = Operation { $operation } was interrupted, and some sessions may be out of the home.
error_interrupted_hint = Open Drydock again to finish it or roll it back.
    .command = Run `drydock sync`, or open the window, to finish it or roll it back.
error_linked-folder = DSH does not follow the symbolic link { $path }, so it would not see a session there.
error_linked-folder_hint = Replace the link with the folder itself.
error_stale-plan = The files changed after the preview was made.
error_stale-plan_hint = Preview it again.
error_nothing-to-undo = There is nothing to undo.
error_nothing-to-undo_hint = The history shows what can be undone.
error_cannot-undo = Operation { $operation } cannot be undone: it is not in the history, is already undone, or involves something that was erased.
error_cannot-undo_hint = The history shows what can be undone. Earlier changes can still be undone from there.
error_changed-since = { $id } has changed since, and undoing would lose that.
error_changed-since_hint =
    { IS_EMPTY($earlier) ->
        [yes] Undo later changes first, or make the opposite change by hand.
       *[no] Its earlier version can be restored as a copy.
    }
error_continued-since = { $id } has been continued since this change was queued, so the change would take more than its preview showed.
error_continued-since_hint = Cancel the change, and make it again if you want it.
error_cancelled = Cancelled. Nothing was changed.
error_cancelled_hint = { error_unchanged_hint }
error_not-zip = { $path } is not a ZIP file.
error_not-zip_hint = Choose an export or a backup, a session's log or folder, a DSH home, or another tool's chat.
error_damaged-archive = { $path } is cut short or damaged: { $detail }
error_damaged-archive_hint = Copy or export the file again.
error_not-session-archive = { $path } is not a ZIP of DSH sessions: { $detail }
error_not-session-archive_hint = { error_not-zip_hint }
error_checksum-mismatch = { $entry } in { $path } does not match its checksum.
error_checksum-mismatch_hint = { error_damaged-archive_hint }
error_unsafe-entry = { $entry } in { $path } points outside the ZIP's folder.
error_unsafe-entry_hint = No export holds such an entry. Do not trust this file.
error_link-entry = { $entry } in { $path } is a symbolic link.
error_link-entry_hint = { error_unsafe-entry_hint }
error_device-entry = { $entry } in { $path } has the name of a Windows device.
error_device-entry_hint = { error_unsafe-entry_hint }
error_too-large = { $path } is too large: { $detail }
error_too-large_hint = Export fewer sessions at a time.
error_duplicate = { $id } is a duplicate: this home has the same conversation, as { $existing }.
error_duplicate_hint = To import it anyway, import it as a copy.
error_workspace-needed =
    { IS_EMPTY($path) ->
        [yes] { $id } has no folder on this computer. None is recorded.
       *[no] { $id } has no folder on this computer. It was in { $path }.
    }
error_workspace-needed_hint = Choose a workspace for it.
error_no-chat = { $path } holds no conversation that Drydock can read.
error_no-chat_hint = Choose the file in which the tool keeps the messages.
error_unreadable-chat = { $path } cannot be read as a chat: { $detail }
error_unreadable-chat_hint = Copy or export it again.
error_not-utf8 = { $path } is not UTF-8 text. It may be in another encoding, such as GBK.
error_not-utf8_hint = Save a copy as UTF-8 in a text editor, and import that.
error_only-download-links = { $path } holds only the links to an export, and none of its chats.
error_only-download-links_hint = Download the files that it lists, and import those.
error_unknown-source = Drydock knows no source called { $name }.
error_unknown-source_hint = Leave the source out, and Drydock detects it from the content.
error_title-for-many = One title was given for several chats.
error_title-for-many_hint = Import that chat by itself, or rename it afterwards.
error_chat-grown = { $id } has new content since it was imported as { $existing }.
error_chat-grown_hint = Append its new turns, or import it as a copy.
error_chat-diverged = { $id } was imported as { $existing }, and the two now have different content.
error_chat-diverged_hint = { error_duplicate_hint }
error_not-a-share = { $link } is not a link to a DeepSeek share.
error_not-a-share_hint = Give a link that starts with https://chat.deepseek.com/share/.
error_share-unavailable = The share { $link } is private or deleted: { $detail }
error_share-unavailable_hint = Ask its owner to share it again.
error_share-blank = The share { $link } has no messages.
error_share-blank_hint = { error_share-unavailable_hint }
error_share-rate-limited = DeepSeek is limiting requests.
error_share-rate-limited_hint = Wait a few minutes, then try again.
error_share-unreachable = The share { $link } could not be fetched: { $detail }
error_share-unreachable_hint = Check the connection, then try again.
error_already-here = This home already has all that the backup has of { $id }.
error_already-here_hint = { error_unchanged_hint }
error_not-backup = { $path } is not a backup that Drydock made.
error_not-backup_hint = If it is an export, import it.
error_no-backup = There is no backup in { $path }.
error_no-backup_hint = Choose the folder that the backups were written to.
error_backup-folder-missing = The backup folder { $path } was not found.
error_backup-folder-missing_hint = Plug its drive in, make the folder yourself, or choose another.
error_backup-lost = The backup { $path } is gone, altered or damaged.
error_backup-lost_hint = Back up again.
error_no-vault = This computer uses no such vault.
error_no-vault_hint = Add a place on the Backups screen.
    .command = `drydock vault status` lists the vaults, and `drydock vault init PLACE` makes one.
error_which-vault = There are several vaults: { $places }.
error_which-vault_hint = Choose one.
    .command = Name one with --vault.
error_no-snapshot =
    { IS_EMPTY($id) ->
        [yes] The vault has no snapshot yet.
       *[no] There is no snapshot { $id }.
    }
error_no-snapshot_hint = Some older snapshots are removed over time. Look at the list again.
    .command = `drydock vault list` lists the snapshots.
error_bad-place = That place cannot hold a vault: { $detail }
error_bad-place_hint = Give a folder, https://… for WebDAV, or s3://bucket/prefix.
error_plain-http = The login would cross the network unencrypted to { $place }.
error_plain-http_hint = Use https://, or allow http:// on a network that you trust.
    .command = Use https://, or --allow-http on a network that you trust.
error_bad-phrase = The recovery words are not valid: a word is missing, misspelt or out of order.
error_bad-phrase_hint = Enter all twelve words, in their order.
    .command = Give all twelve words, in their order. With no terminal, set DRYDOCK_RECOVERY_PHRASE.
error_wrong-phrase = Those recovery words are wrong for the vault at { $place }.
error_wrong-phrase_hint = Each vault has its own words. A computer that uses it can show them.
error_wrong-clock = { $place } refuses this computer's time.
error_wrong-clock_hint = Set the computer's clock, date and time zone.
error_vault-exists = There is a vault at { $place } already.
error_vault-exists_hint = Add its place and enter its recovery words, or choose another place.
    .command = Use it with `drydock vault join`, or choose another place.
error_vault-missing = The vault at { $place } was not found.
error_vault-missing_hint = Plug its drive in, or check the address. If it is gone for good, add the place again.
    .command = Plug its drive in, or check the address. If it is gone for good, `drydock vault init` creates it again.
error_vault-replaced = The vault at { $place } is not the one that this computer last used there. It was left as it is.
error_vault-replaced_hint = Plug the other drive in, or add the place again to use this vault.
    .command = Plug the other drive in, or run `drydock vault join` to use this vault.
error_erased-text-is-back = The vault at { $place } has snapshots from before you erased text from it. It may have been replaced by an older copy.
error_erased-text-is-back_hint = Erase the session or the secret from the backups again.
error_vault-locked = This computer cannot get the keys of the vault at { $place }: { $detail }
error_vault-locked_hint = Unlock the system's keyring, or add the place again with its recovery words.
    .command = Unlock the system's keyring, or run `drydock vault join` again.
error_vault-login = { $place } refuses the login.
error_vault-login_hint = Check the user name and the password, or the access key.
    .command = Set DRYDOCK_WEBDAV_USER and DRYDOCK_WEBDAV_PASSWORD, or the AWS_* variables. `drydock vault join` changes a saved login.
error_vault-unreachable = { $place } cannot be reached: { $detail }
error_vault-unreachable_hint = Check the network and the address, and try again.
error_vault-read-only = { $place } is read-only.
error_vault-read-only_hint = Allow writing there, or choose another place.
error_vault-full = { $place } is full, or its quota is used up.
error_vault-full_hint = Make room there. Earlier snapshots are intact.
error_vault-rate-limited = { $place } has had too many requests, and limits their rate for now.
error_vault-rate-limited_hint = Try again in half an hour. Nothing is wrong with the login.
error_vault-damaged = The vault at { $place } is damaged: { $detail }
error_vault-damaged_hint = Check the vault. The next snapshot of the computer that wrote it then repairs what it can.
    .command = After `drydock vault check`, the next snapshot of the computer that wrote it repairs what it can.
error_no-computer = No other computer is called { $name }.
error_no-computer_hint = Sync first, and then see the list of computers.
error_newer-computer = { $name } has a newer Drydock, which writes what this one cannot read.
error_newer-computer_hint = Upgrade Drydock here.
error_no-place-here = Drydock does not know which folder on this computer matches { $path }.
error_no-place-here_hint = Choose one.
error_turn-under-way = { $id } has an unfinished turn on the other computer.
error_turn-under-way_hint = It arrives when the turn ends. If DSH stopped in the middle of it, open the session there once.
error_unreadable-there = The start of { $id } is damaged on the other computer, or names no folder.
error_unreadable-there_hint = Repair it on that computer, or move it to a workspace there.
error_in-use-here = DSH is using { $id } here.
error_in-use-here_hint = It arrives with the next sync once DSH is idle and has the link, or has quit.
error_many-deletes = { $count } sessions were deleted on another computer, and are still here.
error_many-deletes_hint = Choose whether to keep them.
error_erasure-waits = A secret that another computer has erased is still here: { $detail }
error_erasure-waits_hint = The next sync tries again. If DSH is running, quit it.
error_empty-name = A name needs at least one visible character.
error_empty-name_hint = Type a name.
error_holds-erased-secret = { $id } still holds a secret that has been erased elsewhere.
error_holds-erased-secret_hint = It arrives once the computer that has it has synced. If it was restored or pasted there since, erase it there again.
error_file-keeps-changing = { $path } changed each time that it was being saved.
error_file-keeps-changing_hint = Try again when the file is not being written to.
error_sessions-gone = Sessions are gone from the home, and Drydock did not delete them: { $count }.
error_sessions-gone_hint = Their older backups are kept. Restore or forget them in Health.
    .command = Their older backups are kept. Restore or forget them in Health, or see `drydock doctor`.
error_deleted-since = { $id } has been deleted since it was backed up.
error_deleted-since_hint = To restore it all the same, choose that session.
error_no-secret = No secret has that id.
error_no-secret_hint = It may be erased already. Open Health to see the secrets that are left.
    .command = It may be erased already. `drydock secrets` lists the ids, and --stdin takes the secret itself.
error_secret-too-short = A text of fewer than { $limit } characters cannot be erased: other words and numbers contain it too.
error_secret-too-short_hint = Select it together with the text beside it, such as its name.
    .command = Give it to --stdin together with the text beside it, such as its name.
error_secret-in-structure = That text cannot be erased: it is part of DSH's log format.
error_secret-in-structure_hint = { error_secret-too-short_hint }
    .command = { error_secret-too-short_hint.command }
error_secret-stays =
    { $reason ->
        [in-name] The secret stays in { $path }, as part of an id, a path or a name.
        [not-text] The secret stays in { $path }, which is not a text file.
        [damaged] The secret may stay in a damaged part of { $path }.
        [would-break-log] The secret stays in { $path }: DSH would not open that log without it.
        [newer-format] The secret stays in { $path }, whose format is newer than this Drydock.
        [dsh-running] The secret stays in { $path }, because DSH is running.
        [sqlite-store] The secret may stay in { $path }: Drydock does not read or change DSH's SQLite store.
        [behind-link] The secret stays in { $path }, which is reached through a symbolic link.
        [other-computer] The secret stays in the snapshots of another computer at { $path }, until that computer syncs.
        [others-backup] The secret may stay in { $path }, a backup of another home or computer.
        [unreachable] The secret may stay in { $path }, which cannot be reached or read.
       *[still-there] The secret is still in { $path }.
    }
error_secret-stays_hint =
    { $reason ->
        [damaged] Repair the session, erase the secret again, then erase the undo copies.
        [newer-format] Upgrade Drydock, then erase the secret again.
        [dsh-running] Quit DSH, then erase the secret again.
        [unreachable] If its drive is unplugged, plug it in and erase the secret again.
        [still-there] Erase the secret again.
        [other-computer] Let that computer sync, or erase the secret there.
       *[other] Delete that session or file once you no longer need it.
    }
error_erasing-interrupted = Erasing was interrupted, so some files may still hold the secret.
error_erasing-interrupted_hint = Erase the secret again.
error_not-erased = Erased text stays in { $path }: { $detail }
error_not-erased_hint = If its drive is unplugged, plug it in and try again. If another computer saved it, erase it on that one. A ZIP can be removed once you need nothing else in it.
error_in-no-backup = No backup has a session with the id { $id }.
error_in-no-backup_hint = Erasing needs a full id, not a title.
error_bad-pattern = The pattern { $pattern } cannot be read: { $detail }
error_bad-pattern_hint = Write it as in a .gitignore.
error_unused-mapping = No folder in the backup is { $path }, or is inside it.
error_unused-mapping_hint = Give the start of a folder that the preview shows.
error_mapping-needed = The folder of { $id }, { $path }, cannot be made on this computer.
error_mapping-needed_hint = Map it to a folder here.
error_sensitive-folder = Programs run what they find in { $path }, so files from elsewhere are not put there.
error_sensitive-folder_hint = Choose another folder for them.
error_store-damaged = DSH's SQLite store in { $path } is damaged, and was copied as it is: { $detail }
error_store-damaged_hint = Keep the earlier backups of the store.
error_store-exists = This home has a SQLite store of its own, { $path }, and two cannot be merged.
error_store-exists_hint = Restore into an empty home, or quit DSH and move that folder away first.
error_store-not-own = This Drydock did not write the backup, and cannot check a SQLite store from elsewhere.
error_store-not-own_hint = If the backup is yours, tick “{ restore_mine }”.
    .command = If the backup is yours, add --mine.
error_store-would-hide = The log of { $id } may have turns that the backup's SQLite store lacks. Restoring the store would hide them.
error_store-would-hide_hint = Restore the store's backup by itself, into an empty home.
error_store-keeps-folder = Sessions in DSH's SQLite store need their folder { $path }, and cannot be given another.
error_store-keeps-folder_hint = To continue them, restore the store where that folder can exist.
error_disk-full = The disk is full; { $path } could not be written.
error_disk-full_hint = Free some space, then try again.
error_permission-denied = { $path } is read-only, or you lack permission for it.
error_permission-denied_hint = Check its owner and permissions, and how the disk is mounted.
error_file-in-use = Another program is using { $path }, or a file in it.
error_file-in-use_hint = Close it there, then try again.
error_no-file = { $path } does not exist.
error_no-file_hint = Check the path.
error_io = { $path } could not be read or written: { $detail }
error_io_hint = Check the disk, then try again.
error_bad-record = Drydock's own file { $path } is damaged or from a newer Drydock: { $detail }
error_bad-record_hint = Upgrade Drydock, or move that file away.
error_internal = Drydock had an internal error.
error_internal_hint = Try again. If it happens again, report it with Drydock's log.

## The menu bar. An `&` marks the letter that opens a menu with Alt

menu_file = &File
menu_import = Import…
menu_exportAll = Export every session…
menu_switchHome = Switch home…
menu_settings = Settings…
menu_quit = Quit Drydock
menu_edit = &Edit
menu_undoChange = Undo the last change
menu_find = Find…
menu_palette = Search and commands…
menu_help = &Help
menu_showLog = Show the log file
menu_about = About Drydock
menu_mac_file = File
menu_mac_edit = Edit
menu_mac_help = Help
menu_mac_hide = Hide Drydock
menu_mac_hideOthers = Hide others
menu_mac_undo = Undo
menu_mac_redo = Redo
menu_mac_cut = Cut
menu_mac_copy = Copy
menu_mac_paste = Paste
menu_mac_selectAll = Select all
menu_mac_window = Window
menu_mac_minimize = Minimize
menu_mac_zoom = Zoom
menu_mac_close = Close

## The tray and notifications

tray_backUp = Back up now
tray_backingUp = Backing up…
tray_lastBackup = Last backup: { $when }
tray_noBackup = No backup yet
tray_failed = The last backup failed
tray_overdue = A backup is overdue
tray_open = Open Drydock
tray_quit = Quit
tray_backedUp = Backed up
tray_inVaults = Every vault has your newest turns.
tray_seeWhy = Drydock's Backups screen says why.
tray_sessionsGone = Some sessions are gone from DSH. Health can restore them.
tray_asks = Some project files need your approval in Drydock before they are backed up.
tray_outcome = Workspaces written and verified: { $written }. Unchanged: { $unchanged }.

## What an exported document adds to a conversation

branch_label = [Edited, retried or undone in { $tool }. The model is not sent this]
branch_user = User:
branch_assistant = Assistant:
branch_reasoning = Reasoning:
branch_call = Tool call:
branch_result = Tool result:
branch_context = Context:
branch_summary = Summary:

document_user = User
document_assistant = Assistant
document_reasoning = Reasoning
document_tool = Tool
document_failed = failed
document_context = Context
document_compaction = Summary of earlier turns
document_subagent = Subagent
document_forkPoint = Everything above comes from the original session
document_stopped = This turn did not finish
document_gap = Records are missing from the log here
document_hidden = The next message is hidden from the model.
document_attachment = Attachment

## The command. This section stays last, since the window reads no further

cli_comma = { ", " }
cli_both = { $first } and { $second }
cli_yes = yes
cli_no = no
cli_skipped = Skipped: { $reason }
cli_cannotWrite = The output cannot be written: { $detail }
cli_fault = { $code }: { $detail }

cli_attachments_verdict = { $checked } checked; { $faults }.

cli_backup_notDue = No backup is due.
cli_backup_unchanged = Unchanged: { $path } ({ $sessions }, { $size })
cli_backup_wouldWrite = Would write: { $path } ({ $sessions }, { $size })
cli_backup_written = Written and verified: { $path } ({ $sessions }, { $size })
cli_backup_removed = Removed an older backup: { $path }
cli_backup_spared = Kept, since it has what no newer backup has: { $path }
cli_backup_nothing = Nothing was backed up.
cli_backup_damaged = DAMAGED
cli_backup_unchecked = unchecked

cli_badge_inStore = continues in SQLite store
cli_badge_pending = change pending

cli_change_done = Done: { $action }.
cli_change_doneInPart = Partly done: { $action }.
cli_change_queued = Queued: { $action }.
cli_change_toUndo = To undo: drydock undo { $operation }
cli_change_nothing = Nothing was changed.
cli_change_plan = This is the plan to { $action }. To carry it out, add --apply.
cli_change_dryRun = This is the plan to { $action }. Nothing was changed.
cli_change_wouldErase = This would erase { $what } for good. To do so, add --apply.
cli_change_that = that
cli_change_amount = { $what } ({ $size })
cli_change_compacted = { $before } -> { $after }, saving { $saved }; { $turns } kept
cli_change_newSession = a new session, from { $source }
cli_change_alreadyHere = Skipped, as already here: { $what }.
cli_change_worktreeAtRisk = Nothing was changed. To go ahead, add --risk-worktrees. `git worktree lock DIR` keeps a worktree.
cli_change_registryWaits = DSH is running, so changes to workspaces, pins and archived sessions are queued. Run `drydock link install`, or `drydock sync` once DSH has quit.
cli_change_everythingWaits = DSH is running, so the change is queued. Run `drydock link install`, or quit DSH (the desktop app from its tray or Dock) and run `drydock sync`.

cli_count_attachments =
    { $count ->
        [one] { $count } attachment
       *[other] { $count } attachments
    }
cli_count_faults =
    { $count ->
        [one] { $count } problem
       *[other] { $count } problems
    }
cli_count_findings =
    { $count ->
        [one] { $count } problem
       *[other] { $count } problems
    }
cli_count_frames =
    { $count ->
        [one] { $count } frame
       *[other] { $count } frames
    }
cli_count_lines =
    { $count ->
        [one] { $count } line
       *[other] { $count } lines
    }
cli_count_tokens =
    { $count ->
        [one] { $count } token
       *[other] { $count } tokens
    }
cli_count_versions =
    { $count ->
        [one] { $count } earlier version
       *[other] { $count } earlier versions
    }

cli_demo_made = Made a sample home. Try: drydock --home { $path } list

cli_discover_found = Found { $what }.
cli_discover_imported = imported as { $id }
cli_discover_grown = has new content since it was imported as { $id }
cli_discover_diverged = differs from its import { $id }

cli_doctor_verdict = Checked { $sessions }: { $faults }, { $harmless } harmless.
cli_doctor_stopsDsh = DSH will not start, or will list no session.
cli_doctor_quitFirst = Quit DSH first. Closing the desktop app's window does not quit it: use its tray or Dock icon.
cli_doctor_repairable = `drydock repair` shows what can be repaired.
cli_doctor_stuck = Where every turn fails, `drydock repair ID` shows the smallest change that lets the session continue.
cli_doctor_folderMissing = For missing folders, run `drydock repair` with --create-folders or --to DIR.
cli_doctor_sessionGone = Restore the sessions that are gone, or if you deleted them, run `drydock forget`. A backup on a drive that is unplugged is not offered.
cli_doctor_fromNewerDsh = Logs from a newer DSH can be read, searched, exported and backed up. To change them, upgrade Drydock.
cli_doctor_needsNewerDsh = The running DSH is older than the one that wrote some logs. Upgrade it to open them.
cli_doctor_dshRefuses = `drydock salvage ID` copies the text of a log that DSH refuses into a new session.

cli_export_sizes = { $what }: { $full } in full, { $compact } compact, { $compressed } compressed.
cli_export_wrote = Wrote { $what } to { $path } ({ $size }).
cli_export_printed = Printed { $what }.
cli_export_masked = Masked: { $kind } ({ $count })
cli_export_exact = A ZIP is an exact copy: nothing in it is masked.

cli_files_asks = The files of { $folder } are left out: { $why }. To include them: drydock schedule --large FOLDER
cli_files_leftOut = left out: { $path } ({ $reason })
cli_files_existing = already there, and left alone: { $what }

cli_history_undo = undo { $action }

cli_homes_none = No DSH home was found.
cli_homes_others = These homes were found. Choose one with --home:
cli_homes_readOnly = read-only: { $reason }

cli_info_state = State
cli_info_parent = Parent
cli_info_size = Size
cli_info_log = Log
cli_info_child = Child
cli_info_fault = Problem
cli_info_amount = { $turns }, { $size }, format v{ $format }
cli_info_tokens = { $input } in, { $output } out, { $cache } from cache

cli_inspect_amount = { $events } in { $frames }
cli_inspect_atByte = at byte

cli_link_absent = The link is not installed.
cli_link_removed = The link is removed, and DSH has yet to unload it.
cli_link_silent = The link is installed. No DSH answers through it now.
cli_link_connected = The link is connected.
cli_link_limited = Changes are still queued.
cli_link_outdated = To upgrade it: drydock link install

cli_mcp_registered = Registered in DSH:
cli_mcp_mayChange = Tools may change things:
cli_mcp_maySend = Tools may send messages:

cli_notes_suggested = suggested
cli_notes_source = from { $title }, turn { $turn }
cli_notes_keptWith = kept with { $title }

cli_offer_registry = The backups of { $when } can repair workspace.json. Use `drydock restore --registry` on { $from }
cli_offer_gone = { $id } is gone, and was backed up on { $when }. Use `drydock restore --session ID` on { $from }
cli_offer_turnsLost = { $id } was continued without { $turns } that it had on { $when }. `drydock restore --session ID` on { $from } brings that version back as a copy
cli_offer_shorter = { $id } has { $here }, and had { $there } on { $when }. Use `drydock restore --replace --session ID` on { $from }

cli_related_calls = by { $calls }
cli_related_other = also touched by { $id }  { $title }

cli_repair_writers = { $count } copies of DSH each added turns; all are kept in this session, unless you add --split
cli_repair_messages = { $before } can be read; the repaired log has { $after }
cli_repair_loss = records are lost for good in or after turn { $turns }
cli_repair_unverified = text that failed its checksum is kept in turn { $turns }

cli_schedule_last = Schedule: { $schedule }. Last complete backup in this folder: { $when }.
cli_schedule_never = none
cli_schedule_folder = Folder: { $folder }, with { $kept } of each workspace.
cli_schedule_elsewhere = Last complete backup in another folder: { $when }, in { $folder }.
cli_schedule_safe = Every session has an intact backup.
cli_schedule_unsaved = Not in an intact backup: { $what }.
cli_schedule_overdue = A backup is overdue.
cli_schedule_missing = That folder was not found. Is its drive plugged in?
cli_schedule_sameDisk = That is the disk that the home is on. Another is safer.
cli_schedule_keptBy = Scheduled backups are made by the app while it runs, or by `drydock backup --if-due`.
cli_schedule_failed = The last backup is incomplete: { $reason }

cli_search_more = More sessions match. Raise --limit, or add a word.
cli_secrets_none = No secret was found in the sessions, the trash or the undo copies. To erase one from backups, give its text to `drydock secrets erase --stdin --backups`.
cli_secrets_wouldErase = This would replace the secret in all of these, for good. To do so, add --apply.
cli_search_none = Nothing matches.
cli_tags_none = No session has a tag.

cli_sent_changes = what the model is sent changes: { $change }
cli_sent_added = { $what } more
cli_sent_dropped = { $what } fewer
cli_sent_altered = { $what } in another role or form
cli_sent_queuedPrompt = the inherited queued prompt { $text } is dropped

cli_storage_logs = logs
cli_storage_oldGenerations = old-format logs
cli_storage_attachments = attachments
cli_storage_trash = trash
cli_storage_undoCopies = undo copies
cli_storage_total = in all
cli_storage_workspace = { $title }, { $sessions }
cli_storage_days = Recent days of use

cli_sync_conflict = Resolve that, or cancel the change with `drydock undo`.
cli_sync_rolledBack =
    { $count ->
        [one] Rolled back { $count } interrupted operation.
       *[other] Rolled back { $count } interrupted operations.
    }
cli_sync_verdict = { $applied } applied, { $pending } pending.

cli_traces_backup = Its text stays in the backup { $path }: drydock trash purge-backups { $ids }
cli_traces_vault = Its text stays in the vault at { $place }: drydock trash purge-backups { $ids }
cli_traces_session = Its text stays in the { $relation } “{ $title }”: drydock { $command }

cli_trash_unreachable = on a drive that is not connected: { $folder }
cli_trash_and = { ", and " }

cli_versions_inBackup = in { $path }
cli_versions_before = before { $action }
cli_versions_undoCopy = an undo copy
cli_vault_askUser = User name:
cli_vault_askPassword = Password:
cli_vault_askKeyId = Access key ID:
cli_vault_askKey = Secret access key:
cli_vault_askPhrase = Recovery words:
cli_vault_askWord = Word { $number } of your copy:
cli_vault_made = The vault is ready. Keep its recovery words away from this computer:
cli_vault_next = The app takes snapshots while it runs. `drydock vault snapshot` takes one now.
cli_vault_joined = This computer now uses the vault. `drydock vault sync --on` keeps its sessions in sync with this home, and `drydock vault restore` brings them here once.
cli_vaultSync_thisComputer = This computer: { $name }
cli_vaultSync_conflict = Continued on two computers from turn { $turn }: { $id } from { $computer }, and { $copy } from { $other }.
cli_vaultSync_waiting = Still to come, for { $what }, from { $reason }
cli_vaultSync_mapHint = To choose a folder: drydock vault sync --map OLD=NEW
cli_vaultSync_deletesHint = To answer: drydock vault sync --trash-deleted, or --keep-deleted
cli_vaultSync_sent = The vault now has this computer's changes.
cli_vaultSync_only = Workspace to sync: { $path }
cli_vaultSync_reason = { $computer }: { $reason }
cli_vaultSync_done = Synced. `drydock undo { $operation }` undoes it, on the other computers too.
cli_vault_left = No more snapshots go to { $place }. Existing snapshots stay.
cli_vault_none = There is no vault. `drydock vault init PLACE` makes one.
cli_vault_status = { $place }: { $size }. Last complete snapshot: { $when }.
cli_vault_notDue = No snapshot is due.
cli_vault_saved = Saved and verified: snapshot { $id } at { $place } ({ $what }, { $size } added)
cli_vault_unchanged = Unchanged: snapshot { $id } at { $place }
cli_vault_removed = Older snapshots removed: { $count }.
cli_vault_mended = Found and dealt with: { $detail }
cli_vault_sound = Intact: { $place } ({ $what }, { $size })
cli_versions_restoreHint = To do so: drydock versions restore { $id } { $version }

cli_wait_running = It is still running.
cli_wait_incomplete = The turn did not complete: { $reason }.
cli_wait_truncated = The reply is cut short. `drydock show` prints all of it.

# One message for each variant of an enum, under the variant's name in JSON

cli_action_import = import
cli_action_restore-backup = restore backup
cli_action_restore-version = restore version
cli_action_sync = sync
cli_action_forget-sessions = forget sessions
cli_action_delete = delete
cli_action_delete-permanently = delete permanently
cli_action_restore = restore
cli_action_purge = purge
cli_action_purge-undo-copies = purge undo copies
cli_action_erase-secrets = erase secrets
cli_action_erase-from-backups = erase from backups
cli_action_move = move
cli_action_repair = repair
cli_action_upgrade = upgrade
cli_action_compact = compact
cli_action_hide = hide
cli_action_unhide = unhide
cli_action_branch = branch
cli_action_rewind = rewind
cli_action_rename = rename
cli_action_archive = archive
cli_action_unarchive = unarchive
cli_action_pin = pin
cli_action_unpin = unpin
cli_action_tag = tag
cli_action_untag = remove a tag
cli_action_put-away-workspace = archive workspace
cli_action_restore-workspace = restore workspace
cli_action_forget-workspace = forget workspace
cli_action_rename-workspace = rename workspace
cli_action_regroup = regroup
cli_action_clean = clean
cli_action_recover-attachments = recover attachments
cli_action_keep-notes = keep notes
cli_action_edit-note = edit note
cli_action_drop-notes = drop notes
cli_action_undo = undo

cli_every_off = off
cli_every_hourly = hourly
cli_every_daily = daily
cli_every_weekly = weekly

cli_fileUse_read = read
cli_fileUse_presented = presented
cli_fileUse_changed = changed
cli_fileUse_created = created

cli_frameState_whole = whole
cli_frameState_torn = torn
cli_frameState_damaged = damaged

cli_hindrance_outside = outside the workspace
cli_hindrance_gone = gone
cli_hindrance_not-a-file = not a regular file

cli_masked_private-key = private key
cli_masked_api-key = api key
cli_masked_token = token
cli_masked_password = password
cli_masked_home-path = home path
cli_masked_email = email
cli_masked_national-id = national id
cli_masked_bank-card = bank card
cli_masked_phone = phone
cli_masked_ip-address = ip address
cli_masked_guest = guest

cli_operationState_done = done
cli_operationState_pending = pending
cli_operationState_undone = undone
cli_operationState_cancelled = cancelled

cli_phase_reading = Reading
cli_phase_checking = Checking
cli_phase_writing = Writing

cli_relation_fork = fork
cli_relation_mention = mention
cli_relation_copy = copy
cli_relation_same = other state of the session

cli_role_user = user
cli_role_assistant = assistant
cli_role_reasoning = reasoning
cli_role_tool = tool
cli_role_context = context

cli_sessionKind_main = main
cli_sessionKind_fork = fork
cli_sessionKind_side = side
cli_sessionKind_subagent = subagent

cli_severity_harmless = harmless
cli_severity_opens-in-part = opens in part
cli_severity_cannot-continue = cannot continue
cli_severity_will-not-open = will not open
cli_severity_stops-dsh = stops dsh

cli_textKind_title = title
cli_textKind_prompt = prompt
cli_textKind_reply = reply
cli_textKind_reasoning = reasoning
cli_textKind_tool-input = tool input
cli_textKind_tool-output = tool output
cli_textKind_context = context
