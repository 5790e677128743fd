//! Days and times, as people and other trackers write them.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{Span, ZonedDateTime};

use super::{Timestamp, dates};

const TIME_LAYOUTS: &[&str] = &["%H:%M", "%H:%M:%S", "%H:%M:%S%.f", "%I:%M %p", "%I:%M:%S %p"];
/// The end of a deferral that has no day.
const SOMEDAY: &str = "someday";
const WEEKDAYS: [(&str, Weekday); 7] = [
    ("monday", Weekday::Monday),
    ("tuesday", Weekday::Tuesday),
    ("wednesday", Weekday::Wednesday),
    ("thursday", Weekday::Thursday),
    ("friday", Weekday::Friday),
    ("saturday", Weekday::Saturday),
    ("sunday", Weekday::Sunday),
];

/// A date, which is the same in every time zone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(Date);

super::as_text!(Day);

impl Day {
    /// The date in a text such as `2027-01-05`, `Jan 5, 2027` or `05/Jan/27 3:00 PM`.
    pub fn written(text: &str) -> Option<Self> {
        written(text).map(|it| Self(it.date()))
    }

    /// A number that sorts as days do.
    pub fn number(self) -> i64 {
        i64::from(self.0.year()) * 10_000 + i64::from(self.0.month()) * 100 + i64::from(self.0.day())
    }
}

impl fmt::Display for Day {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0.to_string())
    }
}

impl FromStr for Day {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}

/// The present moment where the user is.
pub struct Calendar(ZonedDateTime);

impl Calendar {
    pub fn new(now: Timestamp, zone: TimeZone) -> Self {
        Self(zoned(now, zone))
    }

    pub fn today(&self) -> Day {
        Day(self.0.date())
    }

    /// `3d` and `friday` lie ahead.
    pub fn day(&self, text: &str) -> Result<Day, String> {
        Day::written(text).map_or_else(|| self.read(text, 1).map(|it| Day(it.date())), Ok)
    }

    /// `3d` and `friday` lie ahead. A day stands for its start.
    pub fn until(&self, text: &str) -> Result<Timestamp, String> {
        if text.trim().eq_ignore_ascii_case(SOMEDAY) {
            return Ok(Timestamp::from_millis(i64::MAX));
        }
        self.read(text, 1).map(|it| moment(&it))
    }

    /// `3d` and `friday` lie behind. A day stands for its start.
    pub fn since(&self, text: &str) -> Result<Timestamp, String> {
        self.read(text, -1).map(|it| moment(&it))
    }

    /// Such as `2027-01-05 14:30`, or the date alone for the start of a day.
    pub fn spell(&self, at: Timestamp) -> String {
        let at = zoned(at, self.0.time_zone().clone());
        if at.year() == 9999 {
            return SOMEDAY.to_owned();
        }
        at.strftime(if at.time() == Time::midnight() { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M" }).to_string()
    }

    fn read(&self, text: &str, direction: i32) -> Result<ZonedDateTime, String> {
        let word = text.trim().to_lowercase();
        if let Some(count) = word.strip_suffix('m').map(|it| it.trim_start_matches("in ").trim())
            && direction > 0
            && count.parse::<i32>().is_ok()
        {
            return Err(format!("\"{text}\" may be months or minutes; write {count}mo or {count}min"));
        }
        let (word, direction) = match word.split_once(' ') {
            Some(("next", unit @ ("week" | "month" | "year"))) => (format!("1 {unit}"), 1),
            Some(("last", unit @ ("week" | "month" | "year"))) => (format!("1 {unit}"), -1),
            Some(("next", day)) => (day.to_owned(), 1),
            Some(("last", day)) => (day.to_owned(), -1),
            _ => (word.clone(), direction),
        };
        let (today, zone) = (self.0.date(), self.0.time_zone());
        let weekday = WEEKDAYS.iter().find(|(name, _)| word.len() >= 3 && name.starts_with(&word));
        let named = match (word.as_str(), weekday) {
            ("now", _) => return Ok(self.0.clone()),
            ("today", _) => Some(today),
            ("yesterday", _) => today.yesterday().ok(),
            ("tomorrow", _) => today.tomorrow().ok(),
            (_, Some((_, weekday))) => today.nth_weekday(direction, *weekday).ok(),
            _ => None,
        };
        let apart = || {
            let span: Span = word.strip_prefix("in ").unwrap_or(&word).parse().ok()?;
            let is_signed = span.is_negative() || word.starts_with(['+', 'i']);
            self.0.checked_add(if direction < 0 && !is_signed { span.negate() } else { span }).ok()
        };
        let named = named.and_then(|date| date.to_zoned_datetime(zone.clone()).ok());
        // A time of day would read as a span of hours and minutes.
        let on_today = || today.to_datetime(time_of_day(&word)?).to_zoned_datetime(zone.clone()).ok();
        let found = named.or_else(|| absolute(text, zone)).or_else(on_today).or_else(apart);
        found.filter(|it| it.year() >= 1970).ok_or_else(|| {
            format!("\"{text}\" is no day or time; write it as yesterday, friday, 12h, 3d, 2027-01-05 or a full time")
        })
    }
}

fn zoned(at: Timestamp, zone: TimeZone) -> ZonedDateTime {
    ZonedDateTime::new(jiff::Timestamp::from_millisecond(at.millis()).unwrap_or(jiff::Timestamp::MAX), zone)
}

fn moment(at: &ZonedDateTime) -> Timestamp {
    Timestamp::from_millis(at.timestamp().as_millisecond())
}

fn absolute(text: &str, zone: &TimeZone) -> Option<ZonedDateTime> {
    match text.trim().parse::<jiff::Timestamp>() {
        Ok(exact) => Some(ZonedDateTime::new(exact, zone.clone())),
        Err(_) => written(text)?.to_zoned_datetime(zone.clone()).ok(),
    }
}

/// The date and time that the text spells, whatever its offset.
fn written(text: &str) -> Option<DateTime> {
    let at = dates::parse(text, None).filter(|at| at.year() >= 1970)?;
    let date = Date::new(at.year() as i16, at.month() as i8, at.day() as i8).ok()?;
    Some(date.to_datetime(Time::new(at.hour() as i8, at.minute() as i8, at.second() as i8, 0).ok()?))
}

fn time_of_day(text: &str) -> Option<Time> {
    TIME_LAYOUTS.iter().find_map(|layout| Time::strptime(layout, text).ok())
}

#[cfg(test)]
mod tests {
    use jiff::tz::offset;

    use super::*;

    /// A Friday, at one in the morning in Tokyo.
    fn calendar() -> Calendar {
        Calendar::new("2027-01-07T16:00:00Z".parse().unwrap(), TimeZone::fixed(offset(9)))
    }

    #[test]
    fn a_date_reads_alike_however_it_is_spelled() {
        for text in [
            "2027-01-25",
            " 2027/1/25 ",
            "25.01.2027",
            "25 January 2027",
            "Jan 25, 2027",
            "25/Jan/27 3:00 PM",
            "1/25/2027",
            "25/1/2027 23:59",
            "2027-01-25 09:30",
            "2027-01-25T23:30:00-08:00",
            "2027-01-25T23:30:00.000Z",
            "Mon Jan 25 2027 10:00:00 GMT+0000 (GMT)",
        ] {
            assert_eq!(Day::written(text).map(|it| it.to_string()).as_deref(), Some("2027-01-25"), "{text}");
        }
        for text in ["", "soon", "1/2/2027", "2027-02-30", "12h"] {
            assert_eq!(Day::written(text), None, "{text}");
        }
    }

    #[test]
    fn words_and_spans_go_by_the_users_own_zone() {
        let calendar = calendar();
        for (text, since, until) in [
            ("Yesterday", "2027-01-07", "2027-01-07"),
            ("friday", "2027-01-01", "2027-01-15"),
            ("12h", "2027-01-07 13:00", "2027-01-08 13:00"),
            ("2 weeks ago", "2026-12-25 01:00", "2026-12-25 01:00"),
            ("09:30", "2027-01-08 09:30", "2027-01-08 09:30"),
            ("2027-01-05", "2027-01-05", "2027-01-05"),
            ("2027-01-05T00:00:00Z", "2027-01-05 09:00", "2027-01-05 09:00"),
        ] {
            assert_eq!(calendar.spell(calendar.since(text).unwrap()), since, "{text}");
            assert_eq!(calendar.spell(calendar.until(text).unwrap()), until, "{text}");
        }
        assert_eq!(calendar.day("tomorrow").unwrap().to_string(), "2027-01-09");
        assert!(calendar.day("99999y").unwrap_err().contains("no day or time"));
    }
}
