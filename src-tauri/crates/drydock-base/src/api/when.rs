//! A time as people type it in a filter.

use std::str::FromStr;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;
use ts_rs::TS;

use crate::Environment;

const HOUR: i64 = 3_600_000;
const DAY: i64 = 24 * HOUR;
const UNITS: [(char, i64); 5] =
    [('h', HOUR), ('d', DAY), ('w', 7 * DAY), ('m', 30 * DAY), ('y', 365 * DAY)];

/// A day such as 2026-03-01, or a period up to now such as 12h, 30d, 2w, 6m or 1y.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema, TS)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
#[ts(type = "string")]
pub enum When {
    Day(Date),
    MillisAgo(i64),
}

impl When {
    pub fn start(self, env: &Environment) -> i64 {
        match self {
            Self::MillisAgo(millis) => env.now().as_millisecond().saturating_sub(millis),
            Self::Day(day) => match day.to_zoned_datetime((env.time_zone)()) {
                Ok(start) => start.timestamp().as_millisecond(),
                // Only the first and last days of the calendar have no start.
                Err(_) => i64::MAX * i64::from(day.year().signum()),
            },
        }
    }

    /// The first moment after it.
    pub fn end(self, env: &Environment) -> i64 {
        match self {
            Self::Day(day) => day.tomorrow().map_or(i64::MAX, |next| Self::Day(next).start(env)),
            Self::MillisAgo(_) => self.start(env),
        }
    }
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        for (unit, millis) in UNITS {
            if let Some(number) = text.to_ascii_lowercase().strip_suffix(unit)
                && let Ok(number) = number.parse::<u32>()
            {
                return Ok(Self::MillisAgo(millis.saturating_mul(number.into())));
            }
        }
        text.parse()
            .map(Self::Day)
            .or(Err("give a day such as 2026-03-01, or a period such as 12h, 30d, 2w, 6m or 1y"))
    }
}

impl TryFrom<String> for When {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_runs_from_midnight_to_midnight_and_a_period_counts_back() {
        let env = Environment::under("own".as_ref());
        let day: When = "1970-01-03".parse().unwrap();
        assert_eq!((day.start(&env), day.end(&env)), (2 * DAY, 3 * DAY));
        assert_eq!(" 2W".parse(), Ok(When::MillisAgo(14 * DAY)));
        assert_eq!("4000000000y".parse(), Ok(When::MillisAgo(i64::MAX)));
        for bad in ["", "d", "-3d", "30", "2026-02-30", "三天"] {
            assert!(bad.parse::<When>().is_err(), "{bad}");
        }
    }
}
