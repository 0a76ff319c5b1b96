//! Writes `shapes.tsv`, the table of issuers' shapes, from the rules of `secrets_scanner`.
//!
//! Of each rule it takes the secret's own pattern, without the words that must be near it or the
//! signs that must follow it: those are written for source files, and Chinese prose has neither.

use std::collections::BTreeSet;
use std::error::Error;

use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};
use secrets_scanner::RulesetConfig;

const HEADING: &str = "# Written by examples/update_shapes.rs from the rules of gitleaks, Kingfisher \
    and secrets_scanner. See NOTICE.\n# rule\tshortest match\tfixed texts\tpattern\n";

/// A shape with fewer fixed letters, or fewer in all, is that of many things.
const SHORTEST_FIXED: usize = 3;
const SHORTEST_SECRET: usize = 16;

/// Rules for what is public, for a whole address of which only the password is secret, for private
/// keys, which span lines, and for any path that starts with `v2/`.
const LEFT_OUT: &str = "my-internal-api-key google.6 amazonoauth.1 stripe.1 supabase.4 mapbox.1 \
    azure.2 azuresearch.url.1 azurecosmosdb.2 azuresastoken.1 azuresastoken.2 cloudant.1 \
    coinbase.2 ftp.1 jdbc.1 ldap.2 postgres.1 rabbitmq.1 redis.1 sidekiq.2 neon-connection-uri \
    snowflake-postgres-connection-string snowflake-postgres-host-snowflake-postgres-password \
    slack.4 slack-webhook-url discord.1 gcp.1 private-key privkey.1 privkey.2 shutterstock.1";

fn main() -> Result<(), Box<dyn Error>> {
    let mut ruleset: RulesetConfig = toml::from_str(secrets_scanner::rules::BUNDLED_RULES)?;
    ruleset.rules.sort_by(|ours, theirs| ours.id.cmp(&theirs.id));
    let (mut table, mut seen) = (HEADING.to_owned(), BTreeSet::new());
    for rule in &ruleset.rules {
        let id = rule.id.trim_start_matches("kingfisher.");
        let is_left_out = LEFT_OUT.split(' ').any(|left_out| left_out == id);
        let Some(pattern) = rule.regex.as_ref().filter(|_| !is_left_out) else { continue };
        let mut parser = ParserBuilder::new().unicode(false).utf8(false).build();
        let whole = parser.parse(pattern).map_err(|error| format!("{id}: {error}"))?;
        let secret = group(&whole, rule.secret_group.unwrap_or(1)).unwrap_or(&whole);
        let forms = match secret.kind() {
            HirKind::Alternation(forms) => forms,
            _ => std::slice::from_ref(secret),
        };
        for columns in forms.iter().filter_map(columns_of) {
            if seen.insert(columns.clone()) {
                table.extend([&rule.id, "\t", &columns, "\n"]);
            }
        }
    }
    Ok(std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/shapes.tsv"), table)?)
}

/// None if `secret` has no shape of its own, or is not one word.
fn columns_of(secret: &Hir) -> Option<String> {
    let (shortest, fixed) = (secret.properties().minimum_len()?, fixed_letters(secret));
    let is_one_word = !fixed.iter().any(|text| text.contains(char::is_whitespace));
    if shortest < SHORTEST_SECRET || shortest_of(&fixed) < SHORTEST_FIXED || !is_one_word {
        return None;
    }
    let pattern = secret.to_string().replace("(?-u:", "(?:");
    Some(format!("{shortest}\t{}\t{pattern}", Vec::from_iter(fixed).join(" ")))
}

fn group(pattern: &Hir, index: usize) -> Option<&Hir> {
    match pattern.kind() {
        HirKind::Capture(capture) if capture.index as usize == index => Some(&capture.sub),
        kind => kind.subs().iter().find_map(|part| group(part, index)),
    }
}

/// Texts in lower case, one of which is in every match. The longest such set is the rarest.
fn fixed_letters(pattern: &Hir) -> BTreeSet<String> {
    let HirKind::Concat(parts) = pattern.kind() else { return prefixes(pattern) };
    let tails = (0..parts.len()).rev().map(|from| Hir::concat(parts[from..].to_vec()));
    tails.map(|tail| prefixes(&tail)).max_by_key(shortest_of).unwrap_or_default()
}

fn prefixes(pattern: &Hir) -> BTreeSet<String> {
    let found = Extractor::new().limit_class(6).limit_total(1024).extract(pattern);
    let literals = found.literals().unwrap_or_default().iter();
    literals.map(|literal| String::from_utf8_lossy(literal.as_bytes()).to_lowercase()).collect()
}

fn shortest_of(texts: &BTreeSet<String>) -> usize {
    texts.iter().map(String::len).min().unwrap_or(0)
}
