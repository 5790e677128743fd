//! Markdown from the map. Its HTML shows as text, it loads nothing, and its links lead only to the web.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

use super::parts::is_web_address;
use crate::ops::view::clip;

const MAX_BYTES: usize = 200_000;

pub fn block(text: &str) -> Markup {
    html! { div.prose { (render(text, false)) } }
}

/// For one line, which keeps its code and emphasis.
pub fn inline(text: &str) -> Markup {
    render(text, true)
}

fn render(text: &str, is_inline: bool) -> Markup {
    let text = clip(text, MAX_BYTES);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // For each link or image that is open, whether it is kept as a link.
    let mut open = Vec::new();
    let events = Parser::new_ext(&text, options).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            Event::Start(Tag::Link { dest_url, title, id, .. } | Tag::Image { dest_url, title, id, .. }) => {
                let is_kept = is_web_address(&dest_url) && !open.contains(&true);
                open.push(is_kept);
                is_kept.then_some(Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, title, id }))?
            }
            Event::End(TagEnd::Link | TagEnd::Image) => open.pop()?.then_some(Event::End(TagEnd::Link))?,
            Event::Start(Tag::Heading { level, id, classes, attrs }) => {
                Event::Start(Tag::Heading { level: below_the_pages(level), id, classes, attrs })
            }
            Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_the_pages(level))),
            // An alignment would be an inline style, which the page's policy refuses.
            Event::Start(Tag::Table(columns)) => Event::Start(Tag::Table(vec![Alignment::None; columns.len()])),
            Event::Start(Tag::Paragraph) if is_inline => return None,
            Event::End(TagEnd::Paragraph) if is_inline => Event::SoftBreak,
            other => other,
        })
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    PreEscaped(html)
}

fn below_the_pages(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from((level as usize + 1).max(3)).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn keeps_formatting_and_web_links() {
        let html = block("# Why\n\n**Bold** `code` [site](https://example.com/a) ![cat](https://example.com/c.png)").0;
        for part in ["<h3>Why</h3>", "<strong>Bold</strong>", r#"<a href="https://example.com/c.png">cat</a>"#] {
            assert!(html.contains(part), "{html}");
        }
        assert_eq!(inline("[a](javascript:b) [c](//d) <e>").0, "a c &lt;e&gt;\n");
    }

    const PIECES: &[&str] = &[
        "<script>",
        "</script>",
        "<img src=x onerror=y>",
        "<!--",
        "-->",
        "[",
        "![",
        "](",
        ")",
        "]",
        "javascript:x",
        "https://example.com",
        "<",
        ">",
        "\"",
        "\n",
        "\n\n",
        "```",
        "`",
        "|a|\n|:-:|\n",
        "# ",
        "- [x] ",
        " ",
        "a",
        "]: ",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn makes_only_harmless_tags(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
            static HARMLESS: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
                let plain = "/?(p|h[3-6]|pre|code|ul|ol|li|em|strong|blockquote|table|thead|tbody|tr|th|td)|/a|[bh]r /";
                let link = r#"a href="https?://[^"]*"( title="[^"]*")?"#;
                let tick = r#"input disabled="" type="checkbox"( checked="")?/"#;
                regex::Regex::new(&format!("<({plain}|{link}|{tick})>")).unwrap()
            });
            let html = render(&pieces.concat(), false).0;
            prop_assert!(!HARMLESS.replace_all(&html, "").contains('<'), "{}", html);
        }
    }
}
