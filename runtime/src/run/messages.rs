//! A transcript as the messages that a model is sent.

use std::borrow::Cow;
use std::collections::HashMap;

use delegant_platform::model::attachments::FileRef;
use delegant_platform::model::reply::{Reply, Stop, Tokens, ToolCall};
use delegant_platform::model::report::Handle;
use delegant_platform::model::runs::RunStatus;
use delegant_platform::model::tools::Tool;
use delegant_platform::model::transcript::{Item, Recorded, Source};
use delegant_platform::work::runs::History;

use super::attachments::Attachments;
use crate::model::{Image, Message};
use crate::tools::skill;

const KEPT_SKILL: &str = "You had loaded this skill:\n";

#[derive(Default)]
pub(super) struct Messages<'a>(Vec<Rendered<'a>>);

enum Rendered<'a> {
    User(Cow<'a, str>),
    Image(&'a Image),
    Assistant(&'a Reply),
    Result {
        call: &'a ToolCall,
        content: Cow<'a, str>,
        is_error: bool,
    },
}

impl<'a> Messages<'a> {
    pub fn one(text: &'a str) -> Self {
        Self(vec![Rendered::User(text.into())])
    }

    /// A task's results begin with their evidence handles.
    pub fn of(
        history: &'a History,
        items: &'a [Recorded],
        attachments: &'a Attachments,
        is_task: bool,
    ) -> Self {
        let mut messages = Self::default();
        let turns = Vec::from_iter(history.turns());
        for (&turn, number) in turns.iter().zip(1..) {
            let says = |recorded: &Recorded| {
                matches!(
                    recorded.item,
                    Item::Replied { .. } | Item::Compacted { text: Some(_), .. }
                )
            };
            if is_task || turn.iter().any(says) {
                let start = messages.add(turn, attachments, is_task, Some(number));
                // A model goes on refusing for as long as it is sent what it refused.
                if turn.iter().rev().find_map(stop_of) == Some(Stop::Refused) {
                    messages.0.truncate(start);
                }
            } else if let Some(fate) = fate_of_unanswered(turn) {
                // One that was sent again is there once.
                if input_of(turn) != input_of(turns.get(number).copied().unwrap_or(items)) {
                    messages
                        .0
                        .extend(request(turn, attachments, &format!("[{fate}]")));
                }
            }
        }
        messages.add(items, attachments, is_task, None);
        messages
    }

    /// Adds one turn, and gives where its own messages begin.
    fn add(
        &mut self,
        items: &'a [Recorded],
        attachments: &'a Attachments,
        with_handles: bool,
        earlier_task: Option<usize>,
    ) -> usize {
        let mut occasion = "";

        // A result is recorded when it is ready, and sent in the order of the calls.
        let mut results = HashMap::new();
        for Recorded { item, .. } in items {
            match item {
                Item::Started { occasion: told, .. } => occasion = told,
                Item::Returned(result) => drop(results.insert(result.call, result)),
                _ => {}
            }
        }
        let request = || request(items, attachments, occasion);
        let mut calls_made = 0;
        let mut earlier_turns = self.0.len();
        let mut has_replied = false;
        for Recorded { item, .. } in items {
            match item {
                // The request stays in its own words, before the summary of the work on it or after that of earlier turns.
                Item::Compacted {
                    text: Some(summary),
                    ..
                } if has_replied => {
                    let skill = self.latest_skill();
                    self.0 = request();
                    self.0.extend(skill);
                    self.0.push(Rendered::User(summary.into()));
                    earlier_turns = 0;
                }
                Item::Compacted {
                    text: Some(summary),
                    ..
                } => {
                    self.0.splice(
                        ..std::mem::replace(&mut earlier_turns, 1),
                        [Rendered::User(summary.into())],
                    );
                }
                Item::Message {
                    source: Source::Steering { from_parent },
                    content,
                } => {
                    let sender = if *from_parent {
                        "your parent"
                    } else {
                        "a person"
                    };
                    self.0.push(Rendered::User(
                        format!("A message from {sender}, sent while you were working:\n{content}")
                            .into(),
                    ));
                }
                Item::Message {
                    source: Source::Input | Source::Bootstrap,
                    ..
                } => self.0.extend(request()),
                Item::Message { content, .. } => self.0.push(Rendered::User(content.text())),
                Item::Replied { reply, .. } => {
                    has_replied = true;
                    self.0.push(Rendered::Assistant(reply));
                    let answered = reply.calls().filter_map(|call| {
                        calls_made += 1;
                        Some((call, *results.get(&calls_made)?))
                    });
                    for (call, result) in answered {
                        let mut content = match with_handles {
                            true => format!(
                                "[{}] {}",
                                Handle {
                                    earlier_task,
                                    call: result.call
                                },
                                result.content
                            )
                            .into(),
                            false => Cow::from(&result.content),
                        };
                        let images = &result.extras.images;
                        for unshown in images
                            .iter()
                            .filter(|file| attachments.image(file).is_none())
                        {
                            *content.to_mut() += &format!("\n{}", attachments.words(unshown));
                        }
                        self.0.push(Rendered::Result {
                            call,
                            content,
                            is_error: result.failure.is_some(),
                        });
                        self.0.extend(
                            images
                                .iter()
                                .filter_map(|file| attachments.image(file))
                                .map(Rendered::Image),
                        );
                    }
                }
                _ => {}
            }
        }
        earlier_turns
    }

    /// The skill that the run is following, which a summary would not keep word for word.
    fn latest_skill(&self) -> Option<Rendered<'a>> {
        self.0.iter().rev().find_map(|message| match message {
            Rendered::Result {
                call,
                content,
                is_error: false,
            } if call.name == Tool::Skill.as_str() && content.contains(skill::HEADING) => {
                Some(Rendered::User(format!("{KEPT_SKILL}{content}").into()))
            }
            Rendered::User(text) if text.starts_with(KEPT_SKILL) => {
                Some(Rendered::User(text.clone()))
            }
            _ => None,
        })
    }

    pub fn as_request(&self) -> Vec<Message<'_>> {
        let borrowed = self.0.iter().map(|message| match message {
            Rendered::User(text) => Message::User(text),
            Rendered::Image(image) => Message::Image(image),
            Rendered::Assistant(reply) => Message::Assistant(reply),
            Rendered::Result {
                call,
                content,
                is_error,
            } => Message::Result {
                call,
                content,
                is_error: *is_error,
            },
        });
        borrowed.collect()
    }

    /// Where the latest reply is, if there is one.
    pub fn latest_reply(&self) -> Option<usize> {
        self.0
            .iter()
            .rposition(|message| matches!(message, Rendered::Assistant(_)))
    }

    /// Each message as text for a model to read, without reasoning.
    pub fn passages(&self) -> Vec<String> {
        let passage = |message: &Rendered<'_>| match message {
            Rendered::User(text) => format!("User: {text}"),
            Rendered::Image(_) => "(An image.)".to_owned(),
            Rendered::Assistant(reply) => reply
                .calls()
                .fold(format!("You: {}", reply.text()), |said, call| {
                    format!("{said}\n(You called {} with {})", call.name, call.arguments)
                }),
            Rendered::Result {
                call,
                content,
                is_error,
            } => {
                format!(
                    "{} of {}: {content}",
                    if *is_error { "Error" } else { "Result" },
                    call.name
                )
            }
        };
        self.0.iter().map(passage).collect()
    }

    /// The provider's own count of the call before, with an estimate of what has been added since.
    pub fn tokens_by_last_count(&self) -> u64 {
        self.0.iter().fold(0, |tokens, message| match message {
            Rendered::Assistant(reply) => reply.tokens.total(),
            Rendered::Image(_) => tokens + Tokens::estimate(Image::AS_TEXT_BYTES),
            Rendered::User(text) | Rendered::Result { content: text, .. } => {
                tokens + Tokens::estimate(text.len())
            }
        })
    }
}

fn input_of(turn: &[Recorded]) -> (Cow<'_, str>, Vec<&FileRef>) {
    match turn.first().map(|first| &first.item) {
        Some(Item::Message { content, .. }) => (content.text(), content.files().collect()),
        _ => Default::default(),
    }
}

/// A turn's first message with its files, and then `last_words`.
fn request<'a>(
    turn: &'a [Recorded],
    attachments: &'a Attachments,
    last_words: &str,
) -> Vec<Rendered<'a>> {
    let (mut text, files) = input_of(turn);
    let more = files
        .iter()
        .map(|file| attachments.words(file))
        .chain([last_words.to_owned()]);
    for paragraph in more.filter(|paragraph| !paragraph.is_empty()) {
        text = format!("{text}\n\n{paragraph}").into();
    }
    let images = files.into_iter().filter_map(|file| attachments.image(file));
    [Rendered::User(text)]
        .into_iter()
        .chain(images.map(Rendered::Image))
        .collect()
}

/// What the model is told of an earlier message to which it gave no whole reply. It is not shown one that its sender
/// took back before any reply, nor one that the provider would reject again.
fn fate_of_unanswered(turn: &[Recorded]) -> Option<String> {
    let mut begun = "";
    let mut has_failed = false;
    for Recorded { item, .. } in turn {
        match item {
            Item::Unanswered {
                overflow, rejected, ..
            } if *overflow || *rejected => return None,
            Item::Unanswered {
                written,
                retry_at: None,
                ..
            } => begun = written,
            Item::Ended { status, .. } => has_failed = *status == RunStatus::Failed,
            _ => {}
        }
    }
    match (has_failed, begun) {
        (true, _) => Some("This message got no answer, because its run failed.".to_owned()),
        (false, "") => None,
        (false, _) => Some(format!(
            "You were stopped when you had answered only this: {begun}"
        )),
    }
}

fn stop_of(recorded: &Recorded) -> Option<Stop> {
    match &recorded.item {
        Item::Replied { reply, .. } => Some(reply.stop),
        _ => None,
    }
}
