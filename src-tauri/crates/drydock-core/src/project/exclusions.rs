//! What is left out whatever a project's `.gitignore` says. No rule here matches source by its name.

use std::path::Path;
use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::api::{Error, LeftOutReason, Result};

const DEPENDENCIES: &str = "node_modules/ bower_components/ .pnpm-store/ **/.yarn/cache/ .venv/ \
    __pycache__/ .mypy_cache/ .pytest_cache/ .ruff_cache/ .tox/ .gradle/ .next/ .nuxt/ .terraform/";

const CREDENTIALS: &str = ".env .env.* *.env !*.example !*.sample !*.template !*.dist \
    !example.env !sample.env !.env.example.* !.env.d.ts \
    *.pem *.key *.p12 *.pfx *.ppk *.jks *.keystore id_rsa id_dsa id_ecdsa id_ed25519 \
    .npmrc .netrc _netrc .pypirc .pgpass .git-credentials .htpasswd \
    credentials credentials.json credentials.yaml credentials.yml credentials.toml \
    secrets.json secrets.yaml secrets.yml secrets.toml client_secret*.json !*/ \
    .ssh/ .aws/ .gnupg/ .kube/ .azure/ **/.config/gcloud/ **/.config/gh/ **/.docker/config.json";

/// No pattern of the user's brings these in.
const DSH_CREDENTIALS: [&str; 2] = [".credentials.yaml", ".anonymous-user-id"];

fn built_in(patterns: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    builder.case_insensitive(true).expect("it cannot fail");
    for pattern in patterns.split_whitespace() {
        builder.add_line(None, pattern).expect("the pattern is valid");
    }
    builder.build().expect("the patterns are valid")
}

static IS_DEPENDENCY: LazyLock<Gitignore> = LazyLock::new(|| built_in(DEPENDENCIES));
static IS_CREDENTIAL: LazyLock<Gitignore> = LazyLock::new(|| built_in(CREDENTIALS));

pub(super) fn is_dsh_credential(path: &Path) -> bool {
    DSH_CREDENTIALS.iter().any(|name| path.ends_with(name))
}

/// `relative` is `path` within its project.
pub(super) fn by_default(path: &Path, relative: &Path, is_folder: bool) -> Option<LeftOutReason> {
    let is_built = || {
        let beside = |name| path.with_file_name(name).is_file();
        ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| path.join(mark).is_file())
            || path.ends_with("target") && (beside("Cargo.toml") || beside("pom.xml"))
    };
    if IS_DEPENDENCY.matched(relative, is_folder).is_ignore() || is_folder && is_built() {
        Some(LeftOutReason::Dependencies)
    } else {
        IS_CREDENTIAL.matched(relative, is_folder).is_ignore().then_some(LeftOutReason::Credentials)
    }
}

/// Why a file from a stranger's archive is not written: Git would run its hooks, and other programs
/// would trust its keys and settings.
pub fn is_unfit_to_receive(relative: &Path, is_folder: bool) -> Option<LeftOutReason> {
    let is_credential = IS_CREDENTIAL.matched(relative, is_folder).is_ignore()
        || relative.ancestors().skip(1).any(|it| IS_CREDENTIAL.matched(it, true).is_ignore());
    if relative.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        Some(LeftOutReason::Git)
    } else {
        (is_credential || is_dsh_credential(relative)).then_some(LeftOutReason::Credentials)
    }
}

/// The user's own patterns, which are written as in a `.gitignore`.
pub fn check_patterns(patterns: &[String]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new("");
    let bad = |pattern: &str, error: ignore::Error| Error::BadPattern {
        pattern: pattern.to_owned(),
        detail: error.to_string(),
    };
    for pattern in patterns {
        builder.add_line(None, pattern).map_err(|error| bad(pattern, error))?;
    }
    builder.build().map_err(|error| bad(&patterns.join(" "), error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_left_out_and_source_with_a_like_name_is_not() {
        let reason = |name: &str| {
            let path = Path::new(name.trim_end_matches('/'));
            by_default(&Path::new("/nowhere").join(path), path, name.ends_with('/'))
        };
        for name in
            [".env", "api/.ENV.local", "prod.env", "tls/site.key", ".ssh/", "a/.config/gcloud/"]
        {
            assert_eq!(reason(name), Some(LeftOutReason::Credentials), "{name}");
        }
        let source = "src/secrets.rs src/build/ .env.example src/credentials/ credentials.py \
            src/target/ dist/ venv/ id_rsa.pub";
        for name in source.split_whitespace() {
            assert_eq!(reason(name), None, "{name}");
        }
    }
}
