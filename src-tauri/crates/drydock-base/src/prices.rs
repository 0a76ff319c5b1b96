//! What tokens cost: DeepSeek's published prices, and those that the user gives.

use std::path::PathBuf;

use dsh_home::files::FileLock;
use jiff::civil::{Date, date};
use serde::{Deserialize, Serialize};

use crate::api::{Currency, Error, Price, PriceChange, Prices, Result, Tokens};
use crate::versioned::UnknownFields;
use crate::{Environment, versioned};

/// Input, cache read and output, in yuan and then in dollars. Those with a first day are for peak hours.
type PublishedPrice = (&'static str, Option<Date>, [[f64; 3]; 2]);

const PEAK_HOURS_BEGAN: Date = date(2026, 8, 17);
const FLASH: [[f64; 3]; 2] = [[2.0, 0.04, 8.0], [0.3, 0.006, 1.2]];
const OLDER_FLASH: [[f64; 3]; 2] = [[3.0, 0.1, 9.0], [0.44, 0.014, 1.32]];
const PUBLISHED: [PublishedPrice; 8] = [
    ("deepseek-flash", Some(PEAK_HOURS_BEGAN), FLASH),
    ("deepseek-v4-flash", None, [[1.0, 0.02, 2.0], [0.14, 0.0028, 0.28]]),
    ("deepseek-v4-flash", Some(PEAK_HOURS_BEGAN), OLDER_FLASH),
    ("deepseek-v4-flash", Some(date(2026, 9, 10)), FLASH),
    ("deepseek-v4-flash-vision-exp", Some(PEAK_HOURS_BEGAN), OLDER_FLASH),
    ("deepseek-v4-flash-vision-exp", Some(date(2026, 9, 10)), FLASH),
    ("deepseek-v4-pro", None, [[3.0, 0.025, 6.0], [0.435, 0.003625, 0.87]]),
    ("deepseek-v4-pro", Some(PEAK_HOURS_BEGAN), [[9.0, 0.3, 27.0], [1.32, 0.044, 3.96]]),
];
const HIGHEST_PRICE: f64 = 1e6;

#[derive(Default, Serialize, Deserialize)]
struct PricesFile {
    #[serde(default)]
    currency: Currency,
    #[serde(default)]
    prices: Vec<Price>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

impl versioned::FileFormat for PricesFile {
    const VERSION: u32 = 1;
}

impl Environment {
    fn prices_path(&self) -> PathBuf {
        self.config_dir.join("prices.json")
    }

    pub fn prices(&self) -> Result<Prices> {
        let file: PricesFile = versioned::read(&self.prices_path())?.unwrap_or_default();
        if let Some(price) = file.prices.iter().find(|price| check(price).is_err()) {
            let (path, detail) = (
                self.prices_path().display().to_string(),
                format!("the price of {} is out of range", price.model),
            );
            return Err(Error::BadRecord { path, detail });
        }
        Ok(Prices { currency: file.currency, own: file.prices, built_in: built_in() })
    }

    pub fn change_prices(&self, change: PriceChange) -> Result<Prices> {
        let path = self.prices_path();
        let _lock = FileLock::wait(&path.with_extension("lock"))?;
        let mut file: PricesFile = versioned::read(&path)?.unwrap_or_default();
        match change {
            PriceChange::Currency { currency } => file.currency = currency,
            PriceChange::Set { price } => {
                let price = Price { model: price.model.trim().to_lowercase(), ..price };
                check(&price)?;
                let key = (&price.model, price.currency, price.since);
                file.prices.retain(|it| (&it.model, it.currency, it.since) != key);
                file.prices.push(price);
            }
            PriceChange::Remove { model } => {
                let (name, currency) = (model.trim().to_lowercase(), file.currency);
                let removed =
                    file.prices.extract_if(.., |it| it.model == name && it.currency == currency);
                if removed.count() == 0 {
                    return Err(Error::NoOwnPrice { model });
                }
            }
        }
        versioned::write(&path, &file)?;
        self.prices()
    }
}

fn check(price: &Price) -> Result<()> {
    let amounts = [price.input, price.cache_read, price.output];
    if price.model.is_empty() || !amounts.iter().all(|it| (0.0..=HIGHEST_PRICE).contains(it)) {
        return Err(Error::BadPrice);
    }
    Ok(())
}

fn built_in() -> Vec<Price> {
    let mut prices = Vec::new();
    for (model, since, amounts) in PUBLISHED {
        for (currency, [input, cache_read, output]) in
            [Currency::Cny, Currency::Usd].into_iter().zip(amounts)
        {
            let (model, has_off_peak) = (model.to_owned(), since.is_some());
            prices.push(Price { model, currency, since, input, cache_read, output, has_off_peak });
        }
    }
    prices
}

impl Prices {
    /// None if `model` had no price at `time`. A gateway's `provider/` before its name is passed over.
    pub fn cost(&self, model: &str, time: i64, tokens: Tokens) -> Option<f64> {
        let time = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::from_millisecond(time).ok()?);
        let holds = |name: &str, price: &Price| {
            price.currency == self.currency
                && price.model.eq_ignore_ascii_case(name)
                && price.since.is_none_or(|since| since <= time.date())
        };
        let short_name = model.rsplit('/').next().unwrap_or(model);
        let sources = [(&self.own, model), (&self.own, short_name), (&self.built_in, short_name)];
        let price = sources.into_iter().find_map(|(prices, name)| {
            prices.iter().filter(|it| holds(name, it)).max_by_key(|it| it.since)
        })?;
        // Beijing's 9 to 12 and 14 to 18, on weekdays.
        let is_peak =
            matches!(time.hour(), 1..4 | 6..10) && time.weekday().to_monday_one_offset() <= 5;
        let share = if price.has_off_peak && !is_peak { 0.5 } else { 1.0 };
        let cost = (tokens.input as f64 + tokens.cache_write as f64) * price.input
            + tokens.cache_read as f64 * price.cache_read
            + tokens.output as f64 * price.output;
        Some(cost * share / 1e6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_follows_the_day_the_hour_and_the_user() {
        let mut prices = Prices { currency: Currency::Cny, own: Vec::new(), built_in: built_in() };
        let cost = |prices: &Prices, model, time: &str| {
            let time = time.parse::<jiff::Timestamp>().unwrap().as_millisecond();
            prices.cost(model, time, Tokens { output: 1_000_000, ..Tokens::default() })
        };
        for (model, time, expected) in [
            ("deepseek-v4-flash", "2026-07-01T02:00Z", Some(2.0)),
            ("deepseek-v4-flash", "2026-09-01T02:00Z", Some(9.0)),
            ("gateway/DeepSeek-V4-Flash", "2026-12-01T09:59Z", Some(8.0)),
            ("deepseek-flash", "2026-12-01T10:00Z", Some(4.0)),
            ("deepseek-flash", "2026-12-05T02:00Z", Some(4.0)),
            ("other", "2026-12-01T02:00Z", None),
        ] {
            assert_eq!(cost(&prices, model, time), expected, "{model} {time}");
        }
        let built_in = prices.built_in[0].clone();
        prices.own.push(Price { since: None, output: 5.0, has_off_peak: false, ..built_in });
        assert_eq!(cost(&prices, "deepseek-flash", "2026-12-05T02:00Z"), Some(5.0));
        prices.currency = Currency::Usd;
        assert_eq!(cost(&prices, "deepseek-flash", "2026-12-01T02:00Z"), Some(1.2));
    }
}
