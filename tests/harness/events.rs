//! Reading server-sent events as they come.

use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;

pub struct Events {
    response: reqwest::Response,
    unread: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub id: Option<String>,
    pub name: String,
    pub data: String,
}

impl Events {
    pub async fn open(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap().error_for_status().unwrap();
        assert_eq!(response.headers()[CONTENT_TYPE], "text/event-stream");
        Self {
            response,
            unread: Vec::new(),
        }
    }

    /// `None` once the stream has ended. Comments are skipped.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            let Some(end) = self.unread.windows(2).position(|pair| pair == b"\n\n") else {
                self.unread.extend(self.response.chunk().await.unwrap()?);
                continue;
            };
            let frame = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
            let field = |name| {
                let values: Vec<_> = frame
                    .lines()
                    .filter_map(|line| line.strip_prefix(name))
                    .collect();
                (!values.is_empty()).then(|| values.join("\n"))
            };
            if let Some(data) = field("data: ") {
                return Some(Event {
                    id: field("id: "),
                    name: field("event: ").unwrap_or_default(),
                    data,
                });
            }
        }
    }

    /// Skips to the next event of this name.
    pub async fn next_named(&mut self, name: &str) -> Event {
        loop {
            let event = self
                .next()
                .await
                .unwrap_or_else(|| panic!("the stream ended before a {name} event"));
            if event.name == name {
                return event;
            }
        }
    }

    /// All that are left, to the end of the stream.
    pub async fn rest(mut self) -> Vec<Event> {
        let mut events = Vec::new();
        while let Some(event) = self.next().await {
            events.push(event);
        }
        events
    }
}
