//! Dates as people, trackers and spreadsheets spell them.

use std::sync::LazyLock;

use regex::Regex;
use time::format_description::well_known::Rfc3339;
use time::macros::date;
use time::{Date, Duration, Month, OffsetDateTime, Time, UtcOffset, Weekday};

/// What `03/04/2026` means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    #[value(name = "dmy")]
    DayFirst,
    #[value(name = "mdy")]
    MonthFirst,
}

/// Spreadsheets count their days from here.
const SERIAL_ZERO: Date = date!(1899 - 12 - 30);
/// From 1982 to 2119. Any other bare number is more likely a year or a count.
const SERIALS: std::ops::Range<f64> = 30_000.0..80_000.0;

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"t?([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)?\s*(?:([ap])\.?m\.?)?";
    let zone = r"\s*(?:z|gmt|utc)?\s*(?:([+-])([0-9]{1,2}):?([0-9]{2})?)?\s*(?:\(.*\))?";
    Regex::new(&format!("{time}{zone}")).expect("the pattern is valid")
});

/// Without an offset it is UTC, so that all clones agree. `None` also where it takes an order and none is given.
pub fn parse(text: &str, order: Option<DateOrder>) -> Option<OffsetDateTime> {
    let text = text.trim();
    if text.is_empty() {
        return None;
    } else if let Ok(moment) = OffsetDateTime::parse(text, &Rfc3339) {
        return Some(moment);
    }
    if let Some(days) = text.replace(',', ".").parse::<f64>().ok().filter(|days| SERIALS.contains(days)) {
        return Some(SERIAL_ZERO.midnight().assume_utc() + Duration::seconds((days * 86_400.0).round() as i64));
    }
    let text = text.to_lowercase();
    let Some(clock) = CLOCK.captures(&text) else { return Some(day(&text, order)?.midnight().assume_utc()) };
    let number = |group| clock.get(group).and_then(|digits| digits.as_str().parse::<u8>().ok()).unwrap_or(0);
    let hour = clock.get(4).map_or(number(1), |half| number(1) % 12 + if half.as_str() == "p" { 12 } else { 0 });
    let sign = if clock.get(5).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    let offset = UtcOffset::from_hms(sign * number(6) as i8, sign * number(7) as i8, 0).ok()?;
    let time = Time::from_hms(hour, number(2), number(3)).ok()?;
    Some(day(&CLOCK.replace(&text, " "), order)?.with_time(time).assume_offset(offset))
}

/// The order that `text` must be in, if it is a date in one of them only.
pub fn order_shown(text: &str) -> Option<DateOrder> {
    match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| parse(text, Some(order))) {
        [Some(_), None] => Some(DateOrder::DayFirst),
        [None, Some(_)] => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

fn day(text: &str, order: Option<DateOrder>) -> Option<Date> {
    let months = || (1..=12u8).filter_map(|number| Month::try_from(number).ok());
    let (mut numbers, mut named) = (Vec::<&str>::new(), None);
    for word in text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        let digits = word.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let starts = |name: &str| word.len() >= 3 && name.to_lowercase().starts_with(word);
        let is_weekday = || (0..7).any(|days| starts(&Weekday::Monday.nth_next(days).to_string()));
        if !digits.is_empty() && matches!(&word[digits.len()..], "" | "st" | "nd" | "rd" | "th") {
            numbers.push(digits);
        } else if let Some(month) = months().find(|month| starts(&month.to_string())) {
            named = Some(month);
        } else if !matches!(word, "at" | "of") && !is_weekday() {
            return None;
        }
    }
    let date = |year: &str, month: Month, day: &str| {
        let century = [(2, 2000), (4, 0)].iter().find(|(digits, _)| *digits == year.len())?.1;
        Date::from_calendar_date(century + year.parse::<i32>().ok()?, month, day.parse().ok()?).ok()
    };
    let numeric = |year, month: &str, day| date(year, Month::try_from(month.parse::<u8>().ok()?).ok()?, day);
    match (named, &numbers[..]) {
        (Some(month), [year, day]) if year.len() == 4 => date(year, month, day),
        (Some(month), [day, year]) => date(year, month, day),
        (None, [all]) if all.len() == 8 => numeric(&all[..4], &all[4..6], &all[6..]),
        (None, [year, month, day]) if year.len() == 4 => numeric(year, month, day),
        // Nobody who writes dots puts the month first.
        (None, [day, month, year]) if text.matches('.').count() >= 2 => numeric(year, month, day),
        (None, [first, second, year]) => match (numeric(year, second, first), numeric(year, first, second), order) {
            (day_first, _, Some(DateOrder::DayFirst)) => day_first,
            (_, month_first, Some(DateOrder::MonthFirst)) => month_first,
            (Some(one), Some(other), None) => (one == other).then_some(one),
            (one, other, None) => one.or(other),
        },
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use time::macros::datetime;

    use super::*;

    #[test]
    fn a_day_reads_alike_in_every_spelling() {
        let spellings = [
            "2027-03-25",
            "2027/3/25",
            "20270325",
            "25.03.2027",
            "25/03/27",
            "3/25/2027",
            "25-Mar-27",
            "Thursday, March 25th, 2027",
            "2027年3月25日",
            "46471",
        ];
        for text in spellings {
            assert_eq!(parse(text, None), Some(datetime!(2027-03-25 0:00 UTC)), "{text}");
        }
    }

    #[test]
    fn a_time_keeps_its_offset() {
        let spellings = [
            "25/Mar/27 5:06 PM",
            "2027-03-25 17:06",
            "2027-03-25T18:06:00.000+0100",
            "Thu Mar 25 2027 12:06:00 GMT-0500 (Central Daylight Time)",
        ];
        for text in spellings {
            assert_eq!(parse(text, None), Some(datetime!(2027-03-25 17:06 UTC)), "{text}");
        }
    }

    #[test]
    fn nothing_is_guessed() {
        for text in ["", "soon", "1d 1h 30m", "2027", "March 2027", "2027-02-30", "03/04/2027", "2027-03-25 25:00"] {
            assert_eq!(parse(text, None), None, "{text}");
        }
        assert_eq!(parse("03/04/2027", Some(DateOrder::DayFirst)), Some(datetime!(2027-04-03 0:00 UTC)));
    }
}
