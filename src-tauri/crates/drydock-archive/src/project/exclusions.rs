//! What is left out whatever a project's `.gitignore` says. No rule here matches source by its name.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::LazyLock;

use drydock_base::api::{Error, LeftOutReason, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

const DEPENDENCIES: &str = "node_modules/ bower_components/ .pnpm-store/ **/.yarn/cache/ .venv/ \
    __pycache__/ .mypy_cache/ .pytest_cache/ .ruff_cache/ .tox/ .gradle/ .next/ .nuxt/ .terraform/";

const CREDENTIALS: &str = ".env .env.* .env-* *.env .envrc .envrc.* .flaskenv .dev.vars .dev.vars.* \
    *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx *.ovpn \
    id_rsa id_dsa id_ecdsa id_ed25519 id_ecdsa_sk id_ed25519_sk \
    .npmrc .netrc _netrc .pypirc .pgpass pgpass.conf .my.cnf .mylogin.cnf .git-credentials \
    .htpasswd .s3cfg .boto .ossutilconfig .cos.conf .cos.yaml .dockercfg .databrickscfg rclone.conf \
    .vault-token .vault_pass .vault_pass.txt .vault-password .sentryclirc .secrets \
    kubeconfig kubeconfig.yaml kubeconfig.yml kubeconfig-*.yaml *.kubeconfig *-kubeconfig \
    *-kubeconfig.yaml k3s.yaml \
    *.tfstate *.tfstate.* *.tfvars *.tfvars.json *.tfplan *.pkrvars.hcl .terraformrc terraform.rc \
    credentials credentials.json credentials.yaml credentials.yml credentials.toml credentials.csv \
    *_credentials.json *-credentials.json credentials.tfrc.json *accesskeys.csv accesskey.csv \
    service-account*.json service_account*.json serviceaccount*.json *-service-account.json \
    *-firebase-adminsdk-*.json *.publishsettings keystore.properties key.properties \
    secrets.json secrets.yaml secrets.yml secrets.toml client_secret*.json \
    !*.example !*.sample !*.template !*.dist !example.env !sample.env !.env.example.* !.env.d.ts \
    !example.tfvars !*.example.tfvars !*/ \
    .ssh/ .aws/ .gnupg/ .kube/ .azure/ .aliyun/ .tccli/ .oci/ .secrets/ terraform.tfstate.d/ \
    **/.config/gcloud/ **/.config/gh/ **/.docker/config.json";

/// In bytes: a key of 1,024 bits makes about the least, and one of 4,096 half the most.
const SERVICE_ACCOUNT_SIZES: RangeInclusive<u64> = 1000..=8000;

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
        let is_named = IS_CREDENTIAL.matched(relative, is_folder).is_ignore();
        (is_named || is_service_account_key(path)).then_some(LeftOutReason::Credentials)
    }
}

/// Google names such a file after its project, so only what it holds tells.
fn is_service_account_key(path: &Path) -> bool {
    let may_be = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
        && path
            .symlink_metadata()
            .is_ok_and(|file| file.is_file() && SERVICE_ACCOUNT_SIZES.contains(&file.len()));
    may_be
        && std::fs::read_to_string(path)
            .is_ok_and(|text| text.contains("\"private_key\"") && text.contains("PRIVATE KEY-----"))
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
        let keys = ".env api/.ENV.local prod.env tls/site.key .ssh/ a/.config/gcloud/ .envrc \
            ops/kubeconfig terraform.tfstate terraform.tfstate.backup prod.auto.tfvars \
            serviceAccountKey.json AuthKey_1.p8";
        for name in keys.split_whitespace() {
            assert_eq!(reason(name), Some(LeftOutReason::Credentials), "{name}");
        }
        let source = "src/secrets.rs src/build/ .env.example src/credentials/ credentials.py \
            src/target/ dist/ venv/ id_rsa.pub main.tf terraform.tfvars.example .envrc.example \
            kubeconfig.go serviceaccount.yaml";
        for name in source.split_whitespace() {
            assert_eq!(reason(name), None, "{name}");
        }
    }

    #[test]
    fn a_service_account_key_is_known_under_any_name() {
        let project = tempfile::tempdir().unwrap();
        let reason = |field: &str| {
            let (name, key) = (Path::new("tides-4f2a.json"), "A".repeat(1600));
            let text = format!(
                r#"{{"{field}": "-----BEGIN {} KEY-----{key}"}}"#,
                field.replace("_key", "").to_uppercase()
            );
            std::fs::write(project.path().join(name), text).unwrap();
            by_default(&project.path().join(name), name, false)
        };
        assert_eq!(reason("private_key"), Some(LeftOutReason::Credentials));
        assert_eq!(reason("public_key"), None);
    }
}
