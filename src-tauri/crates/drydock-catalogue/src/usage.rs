//! Adds up the tokens of a home's sessions, and estimates their cost.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use drydock_base::api::{
    Job, Phase, Result, SessionCost, UsageGrouping, UsageReport, UsageRow, When,
};
use jiff::Timestamp;

use crate::scanner::BilledRequest;
use crate::{Catalogue, HomeView, SessionEntry};

impl Catalogue {
    /// A reply that forks, imports or restored copies repeat counts once, for the oldest session.
    pub fn usage(&self, by: UsageGrouping, since: Option<When>, job: &Job) -> Result<UsageReport> {
        let (view, prices, zone) =
            (self.view_to_read(None, job)?, self.env.prices()?, (self.env.time_zone)());
        let since = since.map_or(i64::MIN, |when| when.start(&self.env));
        let mut oldest_first: Vec<_> = view.indexes().collect();
        oldest_first.sort_by_cached_key(|index| {
            let entry = view.contents.entries.at(*index);
            (entry.created_at(), !entry.summary.imports.is_empty())
        });
        let (mut rows, mut total) = (BTreeMap::<String, UsageRow>::new(), UsageRow::default());
        let mut counted = HashSet::new();
        for (done, index) in oldest_first.iter().enumerate() {
            job.report(Phase::Reading, done, oldest_first.len())?;
            let entry = view.contents.entries.at(*index);
            // A log holds nothing from after it was last written, but for a clock that was wrong.
            if entry.updated_at().max(entry.log.modified_millis()) < since {
                continue;
            }
            let activity = self.scanner.lock().activity(&entry);
            let (own_key, title) = group_of(&view, &entry, by);
            for request in
                activity.requests.iter().filter(|it| it.time >= since && counted.insert(it.key))
            {
                let model = activity.model_of(request);
                let local = || {
                    zone.to_datetime(Timestamp::from_millisecond(request.time).unwrap_or_default())
                };
                let key = match by {
                    UsageGrouping::Day => local().date().to_string(),
                    UsageGrouping::Month => local().strftime("%Y-%m").to_string(),
                    UsageGrouping::Model => model.to_owned(),
                    UsageGrouping::Workspace | UsageGrouping::Session => own_key.clone(),
                };
                let row = rows.entry(key).or_insert_with_key(|key| UsageRow {
                    key: key.clone(),
                    title: title.clone(),
                    ..UsageRow::default()
                });
                let cost =
                    request.tokens.and_then(|tokens| prices.cost(model, request.time, tokens));
                add(row, request, cost);
                add(&mut total, request, cost);
            }
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        if !matches!(by, UsageGrouping::Day | UsageGrouping::Month) {
            let cost = |row: &UsageRow| row.cost.unwrap_or_default();
            rows.sort_by(|one, other| {
                cost(other).total_cmp(&cost(one)).then(other.tokens().cmp(&one.tokens()))
            });
        }
        Ok(UsageReport { by, currency: prices.currency, rows, total })
    }

    pub fn session_cost(&self, id: &str) -> Result<SessionCost> {
        let ((view, session), prices) = (self.find(id)?, self.env.prices()?);
        let mut counted = HashSet::new();
        let parent =
            session.header().filter(|it| it.seeded).and_then(|it| view.get(it.parent.as_ref()?));
        if let Some(parent) = parent {
            counted.extend(self.scanner.lock().activity(&parent).requests.iter().map(|it| it.key));
        }
        let mut total = UsageRow::default();
        for entry in view.family(&session) {
            let activity = self.scanner.lock().activity(&entry);
            for request in activity.requests.iter().filter(|it| counted.insert(it.key)) {
                let model = activity.model_of(request);
                add(
                    &mut total,
                    request,
                    request.tokens.and_then(|it| prices.cost(model, request.time, it)),
                );
            }
        }
        Ok(SessionCost { cost: total.cost, currency: prices.currency })
    }
}

/// The key and the title of its workspace, or of the session that started it, if `by` asks for one.
fn group_of(
    view: &HomeView,
    entry: &Arc<SessionEntry>,
    by: UsageGrouping,
) -> (String, Option<String>) {
    match by {
        UsageGrouping::Workspace => {
            let path = view.workspace_of(entry);
            let title = path.as_deref().map(|path| view.workspace_title(path).to_owned());
            (path.unwrap_or_default(), title)
        }
        UsageGrouping::Session => {
            let root = view.root_of(entry);
            (root.id(), root.summary.masked_title.clone().or(root.summary.title.clone()))
        }
        _ => (String::new(), None),
    }
}

fn add(row: &mut UsageRow, request: &BilledRequest, cost: Option<f64>) {
    let Some(tokens) = request.tokens else {
        row.web_searches += 1;
        return;
    };
    row.replies += 1;
    for (sum, count) in [
        (&mut row.input_tokens, tokens.input),
        (&mut row.cache_read_tokens, tokens.cache_read),
        (&mut row.cache_write_tokens, tokens.cache_write),
        (&mut row.output_tokens, tokens.output),
    ] {
        *sum = sum.saturating_add(count);
        if cost.is_none() {
            row.unpriced_tokens = row.unpriced_tokens.saturating_add(count);
        }
    }
    if let Some(cost) = cost {
        *row.cost.get_or_insert_default() += cost;
    }
}
