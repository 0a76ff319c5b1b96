//! `drydock usage` and `drydock prices`.

use clap::{Args, Subcommand, ValueEnum};
use console::{Alignment, measure_text_width, pad_str};
use drydock_core::api::{
    Currency, Error, Price, PriceChange, Result, UsageGrouping, UsageReport, UsageRow, When,
};
use jiff::civil::Date;

use crate::CommandContext;
use crate::language::{badge, say, title, variant};

#[derive(Args)]
pub struct UsageArgs {
    /// What a row is. A session's has that of its subagents
    #[arg(long, value_enum, default_value_t = GroupingArg::Day)]
    by: GroupingArg,
    /// Only on this day or later, such as 2026-03-01, or within a period such as 30d
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Print CSV, for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum GroupingArg {
    Day,
    Month,
    Model,
    Workspace,
    Session,
}

#[derive(Subcommand)]
pub enum PricesCommand {
    /// Give a model a price for a million tokens, in the chosen currency
    Set {
        model: String,
        /// Of input that was not cached
        #[arg(long, value_name = "PRICE")]
        input: f64,
        /// Of input that was cached
        #[arg(long, value_name = "PRICE")]
        cache_read: f64,
        /// Of output
        #[arg(long, value_name = "PRICE")]
        output: f64,
        /// The first day on which it holds [default: every day]
        #[arg(long, value_name = "DATE")]
        since: Option<Date>,
        /// Halve it outside DeepSeek's peak hours
        #[arg(long)]
        off_peak: bool,
    },
    /// Remove your own prices of a model, in the chosen currency
    Remove { model: String },
    /// Choose the currency of prices and estimates
    Currency {
        #[arg(ignore_case = true)]
        currency: CurrencyArg,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CurrencyArg {
    Cny,
    Usd,
}

impl CommandContext {
    pub fn usage(&self, options: &UsageArgs) -> Result<()> {
        let by = match options.by {
            GroupingArg::Day => UsageGrouping::Day,
            GroupingArg::Month => UsageGrouping::Month,
            GroupingArg::Model => UsageGrouping::Model,
            GroupingArg::Workspace => UsageGrouping::Workspace,
            GroupingArg::Session => UsageGrouping::Session,
        };
        let report = self.drydock.catalogue.usage(by, options.since, &self.job)?;
        if let Some(store) = self.drydock.sqlite_store(&self.job)? {
            self.out.message(&crate::language::messages().sqlite_store(&store));
        }
        if options.csv {
            let csv = drydock_core::usage_as_csv(&report)
                .map_err(|error| Error::io("stdout".as_ref(), &error))?;
            self.out.write(&String::from_utf8_lossy(&csv));
            return Ok(());
        }
        self.out.answer(&report, || describe(&report));
        Ok(())
    }

    pub fn prices(&self, command: Option<PricesCommand>) -> Result<()> {
        let mut prices = self.env.prices()?;
        if let Some(command) = command {
            prices = self.env.change_prices(command.into_change(prices.currency))?;
        }
        let all = prices
            .own
            .iter()
            .map(|it| (it, true))
            .chain(prices.built_in.iter().map(|it| (it, false)));
        let row = |(price, is_own): (&Price, bool)| {
            let [input, cached, output] = [price.input, price.cache_read, price.output]
                .map(|it| format!("{}{it}", sign(price.currency)));
            let since = price.since.map(|day| day.to_string()).unwrap_or_default();
            let marks =
                badge(price.has_off_peak, "usage.halfOffPeak") + &badge(is_own, "usage.ownPrice");
            [input, cached, output, since, format!("{}{marks}", price.model)]
        };
        self.out.answer(&prices, || {
            let headings =
                ["usage.input", "usage.cached", "usage.output", "usage.since", "usage.by.model"]
                    .map(|key| say!(key));
            table(
                [headings]
                    .into_iter()
                    .chain(all.filter(|(it, _)| it.currency == prices.currency).map(row))
                    .collect(),
            )
        });
        Ok(())
    }
}

impl PricesCommand {
    fn into_change(self, currency: Currency) -> PriceChange {
        match self {
            Self::Set { model, input, cache_read, output, since, off_peak } => PriceChange::Set {
                price: Price {
                    model,
                    currency,
                    since,
                    input,
                    cache_read,
                    output,
                    has_off_peak: off_peak,
                },
            },
            Self::Remove { model } => PriceChange::Remove { model },
            Self::Currency { currency: CurrencyArg::Cny } => {
                PriceChange::Currency { currency: Currency::Cny }
            }
            Self::Currency { currency: CurrencyArg::Usd } => {
                PriceChange::Currency { currency: Currency::Usd }
            }
        }
    }
}

pub fn sign(currency: Currency) -> char {
    if currency == Currency::Cny { '¥' } else { '$' }
}

fn describe(UsageReport { by, currency, rows, total }: &UsageReport) -> Vec<String> {
    if rows.is_empty() {
        return vec![say!("usage.none")];
    }
    let cells = |row: &UsageRow, name: String| {
        let cost =
            row.cost.map_or_else(|| "-".to_owned(), |cost| format!("{}{cost:.2}", sign(*currency)));
        let input = row.input_tokens.saturating_add(row.cache_write_tokens);
        [
            input.to_string(),
            row.cache_read_tokens.to_string(),
            row.output_tokens.to_string(),
            cost,
            name,
        ]
    };
    let name = |row: &UsageRow| match by {
        UsageGrouping::Session => format!("{}  {}", row.key, title(&row.title)),
        UsageGrouping::Workspace if row.key.is_empty() => say!("sidebar.ungrouped"),
        _ if row.key.is_empty() => say!("usage.unknownModel"),
        _ => row.key.clone(),
    };
    let [input, cached, output, cost] =
        ["usage.input", "usage.cached", "usage.output", "usage.cost"].map(|key| say!(key));
    let mut all = vec![[input, cached, output, cost, variant("usage.by", by)]];
    all.extend(rows.iter().map(|row| cells(row, name(row))));
    all.push(cells(total, say!("usage.total")));
    let mut lines = table(all);
    if total.unpriced_tokens > 0 {
        lines.push(say!("usage.unpriced", amount = total.unpriced_tokens));
    }
    if total.web_searches > 0 {
        lines.push(say!("usage.webSearches", count = total.web_searches));
    }
    lines
}

/// Four columns at the right, and then a name.
fn table(rows: Vec<[String; 5]>) -> Vec<String> {
    let widths: [usize; 4] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or_default()
    });
    let line = |row: &[String; 5]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| pad_str(cell, width, Alignment::Right, None));
        format!("{}  {}", Vec::from_iter(cells).join("  "), row[4])
    };
    rows.iter().map(line).collect()
}
