//! A moment in UTC, to the millisecond.

use std::fmt;
use std::str::FromStr;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;
use time::macros::format_description;

/// The end of the year 9999, the last that RFC 3339 can spell.
const LAST: i64 = 253_402_300_799_999;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

super::as_text!(Timestamp);

impl Timestamp {
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, LAST))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn plus_millis(self, millis: u64) -> Self {
        Self::from_millis(self.0.saturating_add_unsigned(millis))
    }

    pub fn plus_seconds(self, seconds: u64) -> Self {
        self.plus_millis(seconds.saturating_mul(1000))
    }

    /// The minute by which it has come, such as `13:41 UTC`, with the date unless that is the date of `now`.
    pub fn spoken(self, now: Self) -> String {
        let (minute, now) = (self.plus_millis(59_999).to_string(), now.to_string());
        let (date, time) = (&minute[..10], &minute[11..16]);
        if now.starts_with(date) { format!("{time} UTC") } else { format!("{time} UTC on {date}") }
    }

    /// Zero if `earlier` is in fact later, as it can be by another machine's clock.
    pub fn seconds_since(self, earlier: Self) -> u64 {
        u64::try_from((self.0 - earlier.0) / 1000).unwrap_or(0)
    }
}

impl From<OffsetDateTime> for Timestamp {
    fn from(time: OffsetDateTime) -> Self {
        Self::from_millis(time.unix_timestamp() * 1000 + i64::from(time.millisecond()))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let layout = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second].[subsecond digits:3]Z");
        let time = OffsetDateTime::UNIX_EPOCH + time::Duration::milliseconds(self.0);
        formatter.pad(&time.format(layout).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Timestamp {
    type Err = time::error::Parse;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        OffsetDateTime::parse(text, &Rfc3339).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use super::Timestamp;

    #[test]
    fn a_spoken_time_is_rounded_up_and_names_another_day() {
        let at = |text: &str| text.parse::<Timestamp>().unwrap();
        let now = at("2027-01-08T13:00:00Z");
        assert_eq!(at("2027-01-08T13:40:01Z").spoken(now), "13:41 UTC");
        assert_eq!(at("2027-01-08T23:59:30Z").spoken(now), "00:00 UTC on 2027-01-09");
    }
}
