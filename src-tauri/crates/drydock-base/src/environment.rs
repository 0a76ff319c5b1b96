//! What Drydock knows of the machine.

use std::path::{Path, PathBuf};

use dsh_home::{running, wsl};
use importers::{Machine, share};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// On Windows the programs are installed in the `Drydock` that lies beside it.
const CACHE_NAME: &str = if cfg!(windows) { "drydock-cache" } else { "drydock" };

/// The folders and the clock. The rest of the core reads neither the environment nor the time.
#[derive(Debug, Clone)]
pub struct Environment {
    pub user_home: PathBuf,
    /// The home that `DSH_HOME` names.
    pub dsh_home: Option<PathBuf>,
    /// The sessions folder that `DSH_TUI_SESSION_ROOT` names.
    pub tui_sessions: Option<PathBuf>,
    /// Inside WSL, these tell which folders are those of Windows.
    pub mounts: wsl::Mounts,
    /// On Windows, finds the roots of the WSL distributions that run.
    pub wsl_distributions: fn() -> Vec<PathBuf>,
    pub config_dir: PathBuf,
    pub data_dir: PathBuf,
    pub cache_dir: PathBuf,
    /// Where earlier releases kept the cache, which erasing must reach too.
    pub former_cache_dir: Option<PathBuf>,
    /// The folder that stands in for those three, if one does.
    pub own_dir: Option<PathBuf>,
    /// Where the `drydock` command should be: beside the running program.
    pub command: PathBuf,
    /// Where other tools keep their chats.
    pub machine: Machine,
    /// The server that DeepSeek shares are fetched from.
    pub share_origin: String,
    /// The OS's temporary folder, where DSH keeps long tool output.
    pub temp_dir: PathBuf,
    /// Finding it reads many folders, which most commands need not wait for.
    pub time_zone: fn() -> TimeZone,
    pub clock: fn() -> Timestamp,
}

impl Environment {
    /// For a program's `main`: from `DSH_HOME`, `DRYDOCK_DIR` and the folders of the OS.
    pub fn from_process() -> Self {
        // As DSH finds it: on Windows, `USERPROFILE` comes first.
        let user_home = std::env::home_dir().unwrap_or_default();
        let dsh_home = std::env::var("DSH_HOME").ok().filter(|value| !value.trim().is_empty());
        let dsh_home = dsh_home.map(|value| running::home_folder(Some(&value), &user_home));
        let own = |folder: Option<PathBuf>| {
            folder.unwrap_or_else(|| user_home.join(".local")).join("drydock")
        };
        let program = std::env::current_exe().unwrap_or_default();
        let command = program.with_file_name(format!("drydock{}", std::env::consts::EXE_SUFFIX));
        let machine = Machine::new(user_home.clone(), std::env::var_os);
        let (temp_dir, time_zone) = (std::env::temp_dir(), TimeZone::system);
        let tui_sessions = std::env::var_os("DSH_TUI_SESSION_ROOT").filter(|it| !it.is_empty());
        let (tui_sessions, mounts) =
            (tui_sessions.map(PathBuf::from), wsl::Mounts::of_this_system());
        let wsl_distributions = wsl::running_distributions;
        match std::env::var_os("DRYDOCK_DIR").filter(|value| !value.is_empty()) {
            Some(folder) => Self {
                dsh_home,
                tui_sessions,
                mounts,
                wsl_distributions,
                user_home,
                command,
                machine,
                temp_dir,
                time_zone,
                ..Self::under(Path::new(&folder))
            },
            None => Self {
                config_dir: own(dirs::config_dir()),
                data_dir: own(dirs::data_dir()),
                cache_dir: own(dirs::cache_dir()).with_file_name(CACHE_NAME),
                former_cache_dir: cfg!(windows).then(|| own(dirs::cache_dir())),
                own_dir: None,
                command,
                machine,
                temp_dir,
                time_zone,
                share_origin: share::ORIGIN.to_owned(),
                clock: Timestamp::now,
                dsh_home,
                tui_sessions,
                mounts,
                wsl_distributions,
                user_home,
            },
        }
    }

    /// Keeps all of Drydock's own files in `folder`, which also stands for the user's home.
    pub fn under(folder: &Path) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        Self {
            dsh_home: None,
            tui_sessions: None,
            mounts: wsl::Mounts::default(),
            wsl_distributions: Vec::new,
            config_dir: folder.clone(),
            data_dir: folder.clone(),
            cache_dir: folder.join("cache"),
            former_cache_dir: None,
            own_dir: Some(folder.clone()),
            command: PathBuf::new(),
            temp_dir: folder.join("tmp"),
            time_zone: || TimeZone::UTC,
            machine: Machine::new(folder.clone(), |_| None),
            share_origin: share::ORIGIN.to_owned(),
            clock: Timestamp::now,
            user_home: folder,
        }
    }

    /// Where the window's program should be: beside the command.
    pub fn app(&self) -> PathBuf {
        self.command.with_file_name(format!("drydock-app{}", std::env::consts::EXE_SUFFIX))
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    /// In milliseconds since the Unix epoch.
    pub fn days_ago(&self, days: u32) -> i64 {
        const MILLIS_PER_DAY: i64 = 86_400_000;
        self.now().as_millisecond() - i64::from(days) * MILLIS_PER_DAY
    }

    /// A name that is unique, and sorts by time.
    pub fn new_folder_name(&self) -> String {
        let random = uuid::Uuid::new_v4().simple().to_string();
        format!("{}-{}", self.now().strftime("%Y%m%d-%H%M%S"), &random[..10])
    }

    /// `flag`, else `DSH_HOME`, else `~/.dsh`.
    pub fn home_folder(&self, flag: Option<&Path>) -> PathBuf {
        match flag {
            Some(flag) => flag
                .strip_prefix("~")
                .map_or_else(|_| flag.to_owned(), |rest| self.user_home.join(rest)),
            None => {
                self.dsh_home.clone().unwrap_or_else(|| running::home_folder(None, &self.user_home))
            }
        }
    }

    /// Each file that an agent exports has a folder of its own in here.
    pub fn agent_exports_dir(&self) -> PathBuf {
        self.data_dir.join("exports")
    }

    /// The parent of each [`dsh_home::files::ScratchFolder`].
    pub fn scratch_dir(&self) -> PathBuf {
        self.cache_dir.join("unpacked")
    }
}
