//! The proxy that the user has set.

use std::process::Command;

use ureq::Proxy;

/// `ureq` knows the environment's variables and Windows' settings, but not those of macOS, whose
/// apps start without the shell's variables.
pub fn find() -> Option<Proxy> {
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
