//! What a server has objected to. A request is changed only for a server that needs it, because each change has a cost:
//! a lower cap, or words in the model's mouth.

use super::ModelError;

const CAP_FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// Mistral's wording, and that of chat templates which demand turns.
const ORDER_SIGNS: [&str; 3] = ["after role 'tool'", "roles must alternate", "message order"];
/// A complaint that has one of these is about the images.
const IMAGE_SIGNS: [&str; 5] = [
    "image",
    "multimodal",
    "multi-modal",
    " vision",
    "content must be a string",
];
/// With one of these too, it is about the ones that were sent.
const ONE_IMAGE_SIGNS: [&str; 5] = ["format", "size", "dimension", "animat", "mime"];
/// Failing that, with one of these it is about any image.
const NEVER_SIGNS: [&str; 7] = [
    "not support",
    "only supported",
    "no endpoints found",
    "not a multi",
    "unknown variant",
    "must be a string",
    "missing data required",
];

/// Below this, a reply has too little room to be of use.
const LEAST_CAP: u64 = 1024;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Habits {
    /// It takes a user's message only after one of the assistant's.
    pub needs_turns: bool,
    /// It takes the output cap only as `max_completion_tokens`.
    pub renames_cap: bool,
    /// It lets a model call any tool that is listed, whatever `tool_choice` says.
    pub ignores_tool_choice: bool,
    /// It is sent a note in place of each image.
    pub takes_no_images: bool,
    /// The largest output cap that it accepts.
    pub output_cap: Option<u64>,
}

/// How to send a call again that was rejected.
pub enum Cure {
    /// From now on.
    Habit(Habits),
    /// With a lower cap this once: the server counts the cap against the window.
    LowerCap(u64),
    /// Without its images this once: the server found fault with one of them.
    NoImages,
}

impl Habits {
    pub fn cure_for(self, error: &ModelError, cap: Option<u64>, has_images: bool) -> Option<Cure> {
        let said = error.said();
        let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        if has_images && !self.takes_no_images && says(&IMAGE_SIGNS) {
            // llama.cpp and Ollama say this with a 500.
            if says(&NEVER_SIGNS) && !says(&ONE_IMAGE_SIGNS) {
                return Some(Cure::Habit(Self {
                    takes_no_images: true,
                    ..self
                }));
            } else if error.is_rejection() {
                return Some(Cure::NoImages);
            }
        }
        if !self.needs_turns && says(&ORDER_SIGNS) {
            return Some(Cure::Habit(Self {
                needs_turns: true,
                ..self
            }));
        }
        let cap = cap.filter(|_| !error.is_transient())?;
        let numbers = || {
            said.split(|c: char| !c.is_ascii_digit())
                .filter_map(|digits| digits.parse::<u64>().ok())
        };
        let quarter = (cap > LEAST_CAP).then(|| LEAST_CAP.max(cap / 4));
        if error.is_overflow() {
            return quarter
                .filter(|_| numbers().any(|number| number == cap))
                .map(Cure::LowerCap);
        }
        if !self.renames_cap
            && said.contains("not supported")
            && said.contains("max_completion_tokens")
        {
            return Some(Cure::Habit(Self {
                renames_cap: true,
                ..self
            }));
        }
        if !says(&CAP_FIELDS) {
            return None;
        }
        let named = numbers()
            .filter(|number| (LEAST_CAP..cap).contains(number))
            .max();
        Some(Cure::Habit(Self {
            output_cap: Some(named?),
            ..self
        }))
    }
}
