//! How Drydock reaches a server: with the system's certificates, and the proxy that the user has set.

use std::process::Command;

use ureq::Proxy;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};
use ureq::typestate::AgentScope;

/// It follows no redirect, and takes no status for an error.
pub fn config() -> ConfigBuilder<AgentScope> {
    // A company's proxy is known only by the system's certificates.
    let tls = TlsConfig::builder()
        .provider(TlsProvider::NativeTls)
        .root_certs(RootCerts::PlatformVerifier);
    let config = ureq::Agent::config_builder().tls_config(tls.build()).proxy(find_proxy());
    config.max_redirects(0).http_status_as_error(false)
}

/// `ureq` knows the environment's variables and Windows' settings, but not those of macOS, whose
/// apps start without the shell's variables.
fn find_proxy() -> Option<Proxy> {
    let known = Proxy::try_from_env();
    if known.is_some() || !cfg!(target_os = "macos") {
        return known;
    }
    let settings = Command::new("/usr/sbin/scutil").arg("--proxy").output().ok()?;
    Proxy::new(&address_in(&String::from_utf8_lossy(&settings.stdout))?).ok()
}

/// `settings` is what `scutil --proxy` prints.
fn address_in(settings: &str) -> Option<String> {
    let value = |key: String| {
        let mut pairs = settings.lines().filter_map(|line| line.trim().split_once(" : "));
        pairs.find(|(name, _)| *name == key).map(|(_, value)| value)
    };
    for (kind, scheme) in [("HTTPS", "http"), ("SOCKS", "socks5h")] {
        if value(format!("{kind}Enable")) == Some("1") {
            let (host, port) = (value(format!("{kind}Proxy"))?, value(format!("{kind}Port"))?);
            return Some(format!("{scheme}://{host}:{port}"));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_of_macos_give_the_proxy_that_is_switched_on() {
        let settings = |https: u8, socks: u8| {
            address_in(&format!(
                "<dictionary> {{\n  HTTPSEnable : {https}\n  HTTPSPort : 7890\n  HTTPSProxy : 127.0.0.1\n  \
                 SOCKSEnable : {socks}\n  SOCKSPort : 7891\n  SOCKSProxy : localhost\n}}\n"
            ))
        };
        assert_eq!(settings(1, 1).as_deref(), Some("http://127.0.0.1:7890"));
        assert_eq!(settings(0, 1).as_deref(), Some("socks5h://localhost:7891"));
        assert_eq!((settings(0, 0), address_in("")), (None, None));
    }
}
