//! `drydock search`.

use clap::{Args, ValueEnum};
use drydock_core::Environment;
use drydock_core::api::{Hit, Inclusion, Result, SearchQuery, Span, TextKind, When};

use crate::CommandContext;
use crate::filters::MarkArgs;
use crate::language::{badge, say, title, variant};
use crate::output::{hides_secrets, padding, time};

#[derive(Args)]
pub struct SearchArgs {
    /// Words that a session must all hold, in either case. Double quotes make a phrase
    #[arg(value_name = "QUERY", allow_hyphen_values = true)]
    query: String,
    #[arg(value_name = "WORD", hide = true)]
    more_words: Vec<String>,
    /// The most sessions to print
    #[arg(long, value_name = "N", default_value_t = SearchQuery::DEFAULT_LIMIT)]
    limit: u32,
    /// Only these kinds of text [default: all but context]
    #[arg(long, value_enum, value_delimiter = ',')]
    kind: Vec<TextKindArg>,
    /// Only the sessions of this workspace
    #[arg(long, value_name = "DIR")]
    workspace: Option<String>,
    /// Only what was said on this day or later, such as 2026-03-01, or within a period such as 30d
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only what was said on this day or earlier, or at least this period ago
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    #[command(flatten)]
    marks: MarkArgs,
    /// Search the trash too
    #[arg(long, conflicts_with = "only_trash")]
    trash: bool,
    /// Search nothing but the trash
    #[arg(long)]
    only_trash: bool,
}

/// In the order of [`TextKind::ALL`].
#[derive(Clone, Copy, ValueEnum)]
enum TextKindArg {
    Title,
    Prompt,
    Reply,
    Reasoning,
    ToolInput,
    ToolOutput,
    Context,
}

impl SearchArgs {
    fn into_query(self, env: &Environment) -> SearchQuery {
        SearchQuery {
            text: [vec![self.query], self.more_words].concat().join(" "),
            kinds: self.kind.into_iter().map(|kind| TextKind::ALL[kind as usize]).collect(),
            since: self.since.map(|when| when.start(env)),
            before: self.until.map(|when| when.end(env)),
            workspace: self.workspace,
            archived: self.marks.archived(),
            trash: (self.only_trash.then_some(Inclusion::Only))
                .or(self.trash.then_some(Inclusion::With)),
            limit: Some(self.limit),
            tag: self.marks.tag,
            ..SearchQuery::default()
        }
    }
}

impl CommandContext {
    pub fn search(&self, options: SearchArgs) -> Result<()> {
        let found = self.drydock.search.search(&options.into_query(&self.env), &self.job)?;
        self.out.answer(&found, || found.hits.iter().flat_map(describe));
        if found.more && !self.out.is_json {
            self.out.message(&say!("cli.search.more"));
        } else if found.hits.is_empty() && !self.out.is_json {
            self.out.message(&say!("cli.search.none"));
        }
        Ok(())
    }
}

fn describe(hit: &Hit) -> Vec<String> {
    let place = badge(hit.trash_entry.is_some(), "search.inTrash");
    let heading =
        format!("{}  {}  {}{place}", hit.session_id, time(hit.updated_at), title(&hit.title));
    let excerpts = hit.excerpts.iter().map(|excerpt| {
        let text: String = excerpt.spans.iter().map(emphasised).collect();
        let kind = variant("cli.textKind", &excerpt.kind);
        format!("  {}{kind}  {text}", padding(&kind, 11))
    });
    std::iter::once(heading).chain(excerpts).collect()
}

fn emphasised(Span { text, marked, secret }: &Span) -> String {
    let text = if *secret && hides_secrets() { "••••••" } else { text };
    if *marked { format!("«{text}»") } else { text.to_owned() }
}
