//! Reading a page of the console. Its markup is our own and always quoted, so splitting at `<` is enough.

use reqwest::header::HeaderMap;

pub struct Page {
    pub status: u16,
    /// Where the redirects ended.
    pub path: String,
    pub headers: HeaderMap,
    pub html: String,
}

/// An opening or closing tag, and the text up to the next one.
#[derive(Clone, Copy)]
pub struct Tag<'a> {
    pub name: &'a str,
    attributes: &'a str,
    text: &'a str,
}

impl Tag<'_> {
    pub fn get(&self, attribute: &str) -> Option<String> {
        Some(unescaped(
            self.attributes
                .split_once(&format!(" {attribute}=\""))?
                .1
                .split_once('"')?
                .0,
        ))
    }

    pub fn is(&self, attribute: &str, value: &str) -> bool {
        self.get(attribute).as_deref() == Some(value)
    }

    /// Where a form posts to. A browser keeps the fragment to itself.
    fn action(&self) -> Option<String> {
        Some(self.get("action")?.split('#').next()?.to_owned())
    }

    /// The names of its attributes, with or without values.
    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.attributes
            .split('"')
            .step_by(2)
            .flat_map(str::split_whitespace)
            .map(|name| name.trim_end_matches('='))
    }

    fn has(&self, attribute: &str) -> bool {
        self.attribute_names().any(|name| name == attribute)
    }

    pub fn text(&self) -> String {
        unescaped(self.text)
    }
}

fn unescaped(html: &str) -> String {
    let entities = [
        ("&#34;", "\""),
        ("&#39;", "'"),
        ("&#60;", "<"),
        ("&#62;", ">"),
        ("&lt;", "<"),
        ("&gt;", ">"),
    ];
    let text = entities
        .iter()
        .fold(html.to_owned(), |text, (entity, character)| {
            text.replace(entity, character)
        });
    text.replace("&amp;", "&#38;").replace("&#38;", "&")
}

impl Page {
    pub fn tags(&self) -> impl Iterator<Item = Tag<'_>> {
        self.html
            .split('<')
            .filter_map(|piece| piece.split_once('>'))
            .map(|(inside, text)| {
                let (name, attributes) =
                    inside.split_at(inside.find(char::is_whitespace).unwrap_or(inside.len()));
                Tag {
                    name,
                    attributes,
                    text,
                }
            })
    }

    /// What a person reads, with its spaces collapsed.
    pub fn text(&self) -> String {
        self.tags()
            .map(|tag| tag.text())
            .collect::<String>()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            self.text().contains(words),
            "{} ({}) does not say {words:?}: {}",
            self.path,
            self.status,
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn lacks(&self, words: &str) -> &Self {
        assert!(
            !self.text().contains(words),
            "{} says {words:?}: {}",
            self.path,
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn with_status(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{}: {}", self.path, self.text());
        self
    }

    /// The addresses that its links lead to, on this site.
    pub fn links(&self) -> Vec<String> {
        let links = self
            .tags()
            .filter(|tag| tag.name == "a")
            .filter_map(|tag| tag.get("href"));
        links
            .filter(|href| href.starts_with(['/', '?']))
            .map(|href| self.resolved(href))
            .collect()
    }

    /// Where the first link with this text leads.
    #[track_caller]
    pub fn link(&self, text: &str) -> String {
        let link = self
            .tags()
            .find(|tag| tag.name == "a" && tag.text() == text)
            .and_then(|tag| tag.get("href"));
        self.resolved(link.unwrap_or_else(|| panic!("{} has no link {text:?}", self.path)))
    }

    fn resolved(&self, href: String) -> String {
        if href.starts_with('?') {
            format!("{}{href}", self.path.split('?').next().unwrap())
        } else {
            href
        }
    }

    /// The addresses that its forms post to.
    pub fn forms(&self) -> Vec<String> {
        self.tags()
            .filter(|tag| tag.is("method", "post"))
            .filter_map(|tag| tag.action())
            .collect()
    }

    /// The address of the first form whose action is or begins with `action`, such as `unlink&of=dba`, and its tags.
    #[track_caller]
    pub fn form(&self, action: &str) -> (String, Vec<Tag<'_>>) {
        let wanted = |address: &String| format!("{address}&").contains(&format!("do={action}&"));
        let address = self.forms().into_iter().find(wanted);
        let address = address.unwrap_or_else(|| {
            panic!("{} has no form {action:?} in {:?}", self.path, self.forms())
        });
        let tags = self
            .tags()
            .skip_while(|tag| tag.action().as_ref() != Some(&address))
            .take_while(|tag| tag.name != "/form");
        let tags = tags.collect();
        (address, tags)
    }

    /// The names of a form's controls that take text, other than secrets.
    pub fn text_fields(&self, action: &str) -> Vec<String> {
        let takes_none = ["hidden", "password", "checkbox", "radio", "file"];
        let takes_text = |tag: &&Tag<'_>| {
            tag.name == "textarea"
                || (tag.name == "input" && takes_none.iter().all(|kind| !tag.is("type", kind)))
        };
        let mut names = Vec::from_iter(
            self.form(action)
                .1
                .iter()
                .filter(takes_text)
                .filter_map(|tag| tag.get("name")),
        );
        names.dedup();
        names
    }

    /// What a browser would send for a form that was not touched.
    #[track_caller]
    pub fn values(&self, action: &str) -> Vec<(String, String)> {
        let (mut values, mut select) = (Vec::new(), None);
        for tag in self.form(action).1 {
            let is_choice = tag.is("type", "checkbox") || tag.is("type", "radio");
            match tag.name {
                "input" if !is_choice || tag.has("checked") => {
                    values.extend(tag.get("name").zip(tag.get("value")))
                }
                "textarea" => values.push((tag.get("name").unwrap(), tag.text()[1..].to_owned())),
                "select" => select = tag.get("name"),
                "option" if select.is_some() => values.extend(select.take().zip(tag.get("value"))),
                "option" if tag.has("selected") => {
                    values.last_mut().unwrap().1 = tag.get("value").unwrap()
                }
                _ => {}
            }
        }
        values
    }

    #[track_caller]
    pub fn value(&self, action: &str, field: &str) -> String {
        self.values(action)
            .into_iter()
            .find(|(name, _)| name == field)
            .expect(field)
            .1
    }

    /// Checks that the error is tied to this field, and so stands beside it, and that it names the cause.
    #[track_caller]
    pub fn blames(&self, field: &str, cause: &str) -> &Self {
        let invalid = self.tags().find(|tag| tag.is("aria-invalid", "true"));
        let invalid = invalid.unwrap_or_else(|| panic!("no field is marked: {}", self.text()));
        assert_eq!(invalid.get("name").unwrap(), field);
        let notes = invalid.get("aria-describedby").unwrap();
        let error = self
            .tags()
            .skip_while(|tag| !tag.is("id", &notes))
            .nth(1)
            .unwrap()
            .text();
        assert!(error.contains(cause), "{error:?} does not say {cause:?}");
        self
    }

    /// The token, key or link that it shows once.
    pub fn secret(&self) -> Option<String> {
        self.tags()
            .find(|tag| tag.has("data-secret"))
            .map(|tag| tag.text())
    }
}
