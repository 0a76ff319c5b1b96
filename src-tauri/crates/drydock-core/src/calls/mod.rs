//! The table of calls on an open home. The window's dispatcher, the TypeScript types and the agents'
//! plain tools all come from it. A path in a reply may be passed back once it is added to `grants`.

mod arguments;
mod declare;
mod grants;

use std::path::PathBuf;

use drydock_base::api::*;
use redact::KnownSecrets;

use self::arguments::Argument;
use self::declare::{calls, tool};
pub use self::grants::Grants;
use crate::Drydock;
use crate::agents::ToolHandler;

calls! {
    |drydock, grants, job|

    overview() -> Overview = drydock.overview(job);
    // These five read the list as `overview` or the watcher last left it, and so never wait for a scan.
    list(query: ListQuery, range: ListRange) -> ListPage = drydock.catalogue.list(&query, range, job);
    list_ids(query: ListQuery, range: ListRange) -> Vec<String> =
        drydock.catalogue.list_ids(&query, range, job);
    list_position(query: ListQuery, id: String) -> Option<u32> =
        drydock.catalogue.list_position(&query, &id, job);
    counts(subagents: bool) -> SessionCounts = drydock.catalogue.counts(subagents, job);
    summarise(selection: ListQuery) -> SelectionSummary = drydock.catalogue.summarise(&selection, job);

    details(id: String) -> Details = drydock.catalogue.details(&id);
    page(id: String, number: u32) -> Page = drydock.catalogue.page(&id, number);
    outline(id: String, first: u32, count: u32) -> Vec<OutlineTurn> =
        drydock.catalogue.outline(&id, first, count);
    /// Says about how many tokens the next request of a session holds, of what limit, and which
    /// messages weigh most.
    context(id: String) -> ContextReport, tool(None) = drydock.catalogue.context(&id, job);

    // The window indexes in the background, so no keystroke waits for that.
    search(query: SearchQuery) -> SearchResults = drydock.search.search_as_indexed(&query, job);
    matches(id: String, query: SearchQuery) -> Matches = drydock.search.matches(&id, &query, job);
    index() -> Indexed = drydock.search.index(job);
    index_sessions(ids: Vec<String>) -> Indexed = drydock.search.index_sessions(&ids, job);
    /// Lists the keys, tokens and passwords in conversations, without their values. Only the user
    /// can erase one.
    secrets(
        /// The whole home and its trash by default.
        #[serde(default)]
        ids: Vec<String>
    ) -> Vec<Secret>, tool(None, "secrets") = drydock.search.secrets(&ids, job);
    // The window hides these wherever they are repeated.
    known_secrets(ids: Vec<String>) -> Vec<String> =
        drydock.search.known_secrets(&ids, job).map(KnownSecrets::into_values);

    /// Shows the files of a session, their frames, and what is wrong with them.
    inspect(id: String) -> Inspection, tool(None) = drydock.catalogue.inspect(&id);
    /// Reports what keeps DSH from starting, or from opening and continuing a session.
    doctor(
        /// The whole home by default.
        #[serde(default)]
        ids: Vec<String>
    ) -> Diagnosis, tool(None) = drydock.doctor(&ids, job);
    quick_doctor() -> Diagnosis = drydock.quick_doctor(job);
    /// Reports the images and files that sessions refer to, and that are missing or corrupt.
    attachments() -> AttachmentReport, tool(None) = drydock.catalogue.attachments(job);

    /// Lists the deleted sessions, which `restore` brings back.
    trash() -> Vec<TrashEntry>, tool(None, "entries") = drydock.journal.trash();
    unreachable_trash() -> Vec<UnreachableEntry> = drydock.journal.unreachable_trash();
    /// Lists the changes that Drydock has made, newest first, with the numbers that `undo` takes.
    history() -> Vec<Operation>, tool(None, "operations") = drydock.journal.history();
    versions(id: String) -> Versions = drydock.versions(&id, job);
    version_page(id: String, version: String, number: u32) -> BackupPage =
        drydock.version_page(&id, &version, number, job);

    preview(request: Request) -> Preview = drydock.preview(request, job);
    discard(plan: String) -> () = {
        drydock.discard(&plan);
        Ok(())
    };
    apply(plan: String) -> Outcome = drydock.apply(&plan, job);
    perform(request: Request) -> Outcome = drydock.perform(request, job);
    preview_export(selection: Selection, options: ExportOptions) -> ExportPreview =
        drydock.preview_export(&selection, &options, job);
    export_text(selection: Selection, options: ExportOptions) -> ExportedText =
        drydock.export_text(&selection, &options, job);

    put_away_workspaces() -> Vec<ArchivedWorkspace> = drydock.put_away_workspaces();
    /// Says what takes the home's space, in bytes, and gives its turns and tokens by day.
    storage() -> Storage, tool(None) = drydock.storage(job);
    /// Adds up tokens and their estimated cost. Web searches are counted, and have no price.
    usage(
        #[serde(default)]
        by: UsageGrouping,
        /// A day such as 2026-03-01, or a period such as 30d. From the start by default.
        #[serde(default)]
        since: Option<When>
    ) -> UsageReport, tool(None) = drydock.catalogue.usage(by, since, job);
    session_cost(id: String) -> SessionCost = drydock.catalogue.session_cost(&id);
    prices() -> Prices = drydock.env.prices();
    change_prices(change: PriceChange) -> Prices = drydock.env.change_prices(change);
    /// Lists the project files that sessions created, changed or only read, with the evidence.
    related_files(ids: Vec<String>) -> Vec<RelatedFile>, tool(None, "files") =
        drydock.catalogue.related_files(&ids, job);
    file_history(path: String) -> FileHistory = drydock.catalogue.file_history(&path, job);
    notes(query: NoteQuery) -> NoteList = drydock.catalogue.notes(&query, job);
    notes_as_markdown(selection: Selection) -> String =
        Ok(drydock.catalogue.kept_notes(selection, job)?.to_markdown());

    /// Lists the chats of other AI tools on this machine, last updated first. To bring some in, give
    /// `import` their paths, and their ids as `only`.
    discover(
        /// Files or folders to look in. Each tool's usual places by default.
        #[serde(default)]
        paths: Vec<PathBuf>
    ) -> Discovery, tool(Some(Permission::Change)) = {
        let discovery = drydock.chats.discover(&paths, job)?;
        grants.add(discovery.found.iter().map(|chat| &chat.path));
        Ok(discovery)
    };
    holds_chats(path: PathBuf) -> bool = Ok(drydock.chats.holds_chats(&path, job));
    preview_chat(path: PathBuf, id: String) -> Vec<TranscriptEntry> =
        drydock.chats.preview_chat(&path, &id, job);

    install_link() -> LinkStatus = drydock.install_link(job);
    uninstall_link() -> LinkStatus = drydock.uninstall_link(job);
    send(id: String, text: String) -> SentMessage = drydock.send(&Sender::User, &id, &text, job);
    open_in_dsh(id: String) -> String = drydock.open_in_dsh(&id, job);
    mcp_setup_lines() -> Vec<McpSetupLine> = Ok(drydock.mcp_setup_lines());
    agent_access() -> AgentAccess = Ok(drydock.agent_access());
    allow_agents(permission: Permission, allowed: bool) -> AgentAccess =
        drydock.allow_agents(permission, allowed);
    register_with_dsh(wanted: bool) -> AgentAccess = drydock.register_with_dsh(wanted);

    backups() -> Vec<BackupFile> = {
        let backups = drydock.backups.list(None, job)?;
        grants.add(backups.iter().map(|backup| &backup.path));
        Ok(backups)
    };
    preview_backup() -> BackupReport = drydock.backups.preview(&drydock.backups.settings()?, job);
    verify_backup(path: PathBuf) -> Vec<BackupFile> = crate::verify_backups(&drydock.env, &path, job);
    backup_contents(path: PathBuf) -> Vec<BackupContents> = {
        let contents = drydock.backups.contents(&path, job)?;
        grants.add(contents.iter().map(|backup| &backup.file.path));
        Ok(contents)
    };
    backup_page(path: PathBuf, id: String, number: u32) -> BackupPage =
        drydock.backup_page(&path, &id, number, job);
    close_backup() -> () = {
        drydock.close_backup();
        Ok(())
    };
    backup_offers() -> Vec<BackupOffer> = {
        let offers = drydock.backup_offers(job)?;
        grants.add(offers.iter().flat_map(|offer| &offer.restoration.paths));
        Ok(offers)
    };

    new_recovery_phrase() -> String = crate::new_recovery_phrase();
    test_place(place: VaultPlace, login: VaultLogin) -> TestedPlace =
        drydock.backups.test_place(&place, login, job);
    create_local_vault() -> String = {
        let place = drydock.backups.default_vault_place();
        drydock.backups.create_vault(&place, VaultLogin::default(), None, job).map(|it| it.id)
    };
    create_vault(place: VaultPlace, login: VaultLogin, phrase: String) -> String =
        drydock.backups.create_vault(&place, login, Some(&phrase), job).map(|it| it.id);
    join_vault(place: VaultPlace, login: VaultLogin, phrase: Option<String>) -> OpenedVault =
        drydock.backups.join_vault(&place, login, phrase.as_deref(), Vec::new(), job);
    leave_vault(id: String) -> () = drydock.backups.leave_vault(&drydock.backups.vault_at(Some(&id))?);
    recovery_phrase(id: String) -> String =
        drydock.backups.recovery_phrase(&drydock.backups.vault_at(Some(&id))?);
    take_snapshots(id: Option<String>) -> Vec<SnapshotReport> =
        drydock.backups.take_snapshots(&drydock.backups.vaults_at(id.as_deref())?, job);
    check_vault(id: String) -> VaultCheck =
        drydock.backups.check_vault(&drydock.backups.vault_at(Some(&id))?, job);
    snapshots(id: String) -> Vec<VaultSnapshot> = {
        let (snapshots, skipped) = drydock.backups.list_snapshots(&drydock.backups.vaults_at(Some(&id))?, job)?;
        match skipped.into_iter().next().filter(|_| snapshots.is_empty()) {
            Some(first) => Err(first.failure.error),
            None => Ok(snapshots),
        }
    };

    sync_status() -> SyncStatus = drydock.backups.sync_status();
    change_sync(change: SyncChange) -> SyncStatus = drydock.backups.change_sync(change);
    find_computers(id: String) -> SyncStatus =
        drydock.find_computers(&drydock.backups.vault_at(Some(&id))?, job);
    sync(deletes: ManyDeletes) -> SyncReport = drydock.sync(&drydock.sync_vaults()?, deletes, job);
}
