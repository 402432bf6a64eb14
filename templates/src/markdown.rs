//! Markdown from people and models, as HTML that can run nothing and load nothing.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use ammonia::{Builder, UrlRelative};
use delegant_platform::model::text::{clip, headline};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::Html;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);
const TAGS: &str = "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr li ol p pre strong table tbody td th thead tr ul";
/// Deeper quotes and lists are flattened, because sanitizing takes time quadratic in the depth.
const MAX_DEPTH: usize = 32;

static SANITIZER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let mut sanitizer = Builder::empty();
    sanitizer
        .tags(TAGS.split(' ').collect())
        .tag_attributes(HashMap::from([
            ("a", HashSet::from(["href"])),
            ("ol", HashSet::from(["start"])),
        ]))
        .url_schemes(HashSet::from(["http", "https", "mailto"]))
        .url_relative(UrlRelative::Deny)
        .link_rel(Some("noopener noreferrer nofollow"))
        // They scroll sideways, which a keyboard can do only to what it can focus.
        .set_tag_attribute_value("pre", "tabindex", "0")
        .set_tag_attribute_value("table", "tabindex", "0");
    sanitizer
});

pub fn render(markdown: &str) -> Html {
    let mut depth = 0;
    let shallow = |event: &Event<'_>| {
        depth += usize::from(matches!(event, Event::Start(_)));
        let keep = depth <= MAX_DEPTH || !matches!(event, Event::Start(_) | Event::End(_));
        depth -= usize::from(matches!(event, Event::End(_)));
        keep
    };
    let mut html = String::new();
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(markdown, OPTIONS)
            .filter(shallow)
            .map(inert),
    );
    Html(SANITIZER.clean(&html).to_string())
}

/// The words of its first lines, without their marks.
pub(crate) fn opening(markdown: &str, max_chars: usize) -> String {
    let words = Parser::new_ext(clip(markdown, max_chars * 10), OPTIONS).map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => text,
        Event::Start(_) | Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Link) => "".into(),
        _ => " ".into(),
    });
    headline(
        &words.map(|word| word.to_string()).collect::<String>(),
        max_chars,
    )
}

/// Markup is shown as the text that it is, and an image becomes a link, since loading it would tell its host.
fn inert(event: Event<'_>) -> Event<'_> {
    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Image {
            link_type,
            dest_url,
            title,
            id,
        }) => Event::Start(Tag::Link {
            link_type,
            dest_url,
            title,
            id,
        }),
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        Event::SoftBreak => Event::HardBreak,
        other => other,
    }
}
