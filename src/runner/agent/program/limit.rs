//! Telling a rate limit, and when it lifts, from the words of a program's error.

use std::sync::LazyLock;

use jiff::ZonedDateTime;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use regex::Regex;

/// A stated time is cut to the minute, so the limit may last this much longer.
const ROUNDING_SECONDS: i64 = 60;
/// A time of day that passed longer ago than this is tomorrow's.
const LATENESS_SECONDS: i64 = 3600;

/// For the programs that give no status with an error.
pub fn is_told_by(why: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"(?i)(status|code|error|http)\W{1,3}429\b|too many requests|(rate|usage).limit|resource.exhausted|overloaded|(exhausted|exceeded) your .*(quota|capacity)|at capacity|capacity is unavailable|high demand";
        Regex::new(words).expect("the pattern is fixed")
    });
    WORDS.is_match(why)
}

/// The seconds until the limit lifts, if `why` states them or a time.
pub fn stated_wait(why: &str) -> Option<f64> {
    duration(why).or_else(|| until_moment(why, &ZonedDateTime::now()))
}

/// As in "retry after 90s", "reset after 2h3m" and "try again in 4 days 2 hours".
fn duration(why: &str) -> Option<f64> {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let unit = |names| format!(r"(?:([\d.]+) ?(?:{names})[ ,]*)?");
        let units = ["days?|d", "hours?|h", "minutes?|mins?|m", "seconds?|secs?|s"].map(unit).concat();
        Regex::new(&format!(r"(?i)(?:retry|try again|resets?) (?:after|in) {units}(?:[^\w]|$|\b)"))
            .expect("the pattern is fixed")
    });
    let parts = WAIT.captures(why)?;
    let part = |(index, unit): (usize, f64)| Some(parts.get(index)?.as_str().parse::<f64>().ok()? * unit);
    [(1, 86_400.0), (2, 3600.0), (3, 60.0), (4, 1.0)].into_iter().filter_map(part).reduce(|sum, seconds| sum + seconds)
}

/// As in "try again at 1:40 PM", "at Jan 9th, 2027 1:40 PM" and "resets 3pm (Europe/Rome)". Codex uses local time.
fn until_moment(why: &str, now: &ZonedDateTime) -> Option<f64> {
    static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
        let day = r"(?:(?<day>\w{3} \d{1,2})(?:st|nd|rd|th)?, (?<year>\d{4}) )?";
        let time = r"(?<hour>\d{1,2})(?::(?<minute>\d\d))?\s?(?<half>[ap])m(?: \((?<zone>[\w/+-]+)\))?";
        Regex::new(&format!(r"(?i)(?:try again at|resets(?: at)?) {day}{time}")).expect("the pattern is fixed")
    });
    let parts = MOMENT.captures(why)?;
    let part = |name| parts.name(name).map(|part| part.as_str());
    let zone = part("zone").and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(|| now.time_zone().clone());
    let hour = part("hour")?.parse::<i8>().ok()? % 12 + if part("half")?.eq_ignore_ascii_case("p") { 12 } else { 0 };
    let time = Time::new(hour, part("minute").unwrap_or("0").parse().ok()?, 0, 0).ok()?;
    let seconds_until = |date: Date| {
        Some(
            date.to_datetime(time).to_zoned_datetime(zone.clone()).ok()?.timestamp().as_second()
                - now.timestamp().as_second(),
        )
    };
    let seconds = match part("day").zip(part("year")) {
        Some((day, year)) => seconds_until(Date::strptime("%b %d %Y", format!("{day} {year}")).ok()?)?,
        None => {
            let today = now.with_time_zone(zone.clone()).date();
            let is_today = |seconds: &i64| *seconds > -LATENESS_SECONDS;
            seconds_until(today).filter(is_today).or_else(|| seconds_until(today.tomorrow().ok()?))?
        }
    };
    Some((seconds.max(0) + ROUNDING_SECONDS) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stated_wait_is_read_in_any_unit() {
        assert_eq!(duration("Suggested retry after 900s."), Some(900.0));
        assert_eq!(duration("Your quota will reset after 2h3m4s."), Some(7384.0));
        assert_eq!(duration("Please try again in 1.5 seconds"), Some(1.5));
        assert_eq!(duration("Try again in 1 day 2 hours, 3 minutes or upgrade."), Some(93_780.0));
        assert_eq!(duration("Please try again in 20ms"), None);
    }

    #[test]
    fn a_stated_time_is_local_and_lasts_to_the_end_of_its_minute() {
        let now: ZonedDateTime = "2027-01-08T13:00:00-05:00[-05:00]".parse().unwrap();
        for (why, minutes) in [
            ("You've hit your usage limit. Try again at 1:40 PM.", Some(41)),
            ("Upgrade, or try again at Jan 9th, 2027 12:05 AM.", Some(11 * 60 + 6)),
            ("Try again at 12:59 PM.", Some(1)),
            ("Limit reached, resets 3am", Some(14 * 60 + 1)),
            ("Limit reached, resets 7pm (UTC)", Some(61)),
            ("Try again at Feb 31st, 2027 1:40 PM.", None),
            ("Try again at 1:75 PM.", None),
            ("Try again later.", None),
        ] {
            assert_eq!(until_moment(why, &now), minutes.map(|minutes| f64::from(minutes * 60)), "{why}");
        }
    }

    #[test]
    fn a_busy_model_is_a_limit_and_a_number_in_an_address_is_none() {
        assert!(is_told_by("exceeded retry limit, last status: 429"));
        assert!(is_told_by("Selected model is at capacity. Please try a different model."));
        assert!(is_told_by("We're currently experiencing high demand, which may cause temporary errors."));
        assert!(!is_told_by("unexpected status 401, url: http://127.0.0.1:429/v1"));
    }
}
