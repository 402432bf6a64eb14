//! Keeping a conversation inside the model's window. A summary is appended to the transcript, which loses nothing, and
//! the model is sent that in place of what came before it.

use delegant_platform::Result;

use super::driver::Driver;
use super::thinking::Purpose;
use crate::ending::Ending;
use crate::run::thinking;

/// The rest of the window is for the reply, and for the error of estimating what was added since the last count.
const FULL_PERCENT: u64 = 80;
/// Each attempt reads half as much as the one before.
const MAX_ATTEMPTS: u32 = 3;
const CUT: &str = " […] ";

/// How many tokens the model can be sent.
pub(super) fn window(driver: &Driver) -> u64 {
    let told = thinking::provider(driver)
        .and_then(|(endpoint, model)| driver.engine.models.limits(endpoint, model).context_tokens);
    driver
        .snapshot
        .agent
        .limits
        .context_tokens
        .min(told.unwrap_or(u64::MAX))
}

/// Compacts the conversation if it is about to fill the window, or has. `true` means that no step can be made yet.
pub(super) async fn make_room(driver: &mut Driver) -> Result<bool> {
    let state = driver.journal.state();
    let messages = thinking::messages(driver, Purpose::Step);
    let full = window(driver) * FULL_PERCENT / 100;
    let seems_full = state.failed_compactions == 0 && messages.tokens_by_last_count() >= full;
    if state.overflow.is_none() && !seems_full {
        return Ok(false);
    }
    let mut passages = messages.passages();
    let bytes: usize = passages.iter().map(String::len).sum();
    let Some(latest_reply) = messages
        .latest_reply()
        .filter(|_| state.failed_compactions < MAX_ATTEMPTS)
    else {
        driver.halt = state
            .overflow
            .as_ref()
            .map(|error| Ending::Failed(format!("The model call failed: {error}")));
        return Ok(driver.halt.is_some());
    };
    // Nothing is gained where it is the system prompt that fills the window.
    if state.overflow.is_none() && (bytes as u64) < full {
        return Ok(false);
    }

    // The model has yet to act on its latest results, so it gets those as they are.
    let room = bytes >> (u32::from(state.overflow.is_some()) + state.failed_compactions);
    let is_mid_run = state.reply.is_some();
    let latest = if is_mid_run {
        passages.split_off(latest_reply)
    } else {
        Vec::new()
    };
    let Some((summary, meter)) =
        thinking::summary(driver, include_str!("compaction.md"), &fit(&passages, room)).await?
    else {
        return Ok(true);
    };
    let text = summary.map(|summary| {
        let heading =
            "The conversation so far was too long to send. This is your own summary of it:";
        let mut text = format!("{heading}\n<summary>\n{summary}\n</summary>");
        if is_mid_run {
            let latest = fit(&latest, room / 2);
            text += &format!(
                "\n\nYour latest step, from which you go on:\n<latest>\n{latest}\n</latest>"
            );
        }
        text
    });
    driver.journal.compacted(text, meter);
    Ok(true)
}

/// Joins passages within about `room` bytes. Short ones stay whole, and the others lose their middles alike.
fn fit(passages: &[String], mut room: usize) -> String {
    let mut lengths: Vec<_> = passages.iter().map(String::len).collect();
    lengths.sort_unstable();
    let too_long = lengths
        .iter()
        .zip((1..=lengths.len()).rev())
        .find_map(|(&length, left)| {
            let share = room / left;
            room = room.saturating_sub(length);
            (length > share).then_some(share)
        });
    let shorten = |text: &String| match too_long.filter(|share| text.len() > *share) {
        None => text.clone(),
        Some(share) => {
            let start = text.floor_char_boundary(share * 2 / 3);
            let end = text.ceil_char_boundary(text.len() - share / 3);
            [&text[..start], CUT, &text[end..]].concat()
        }
    };
    passages
        .iter()
        .map(shorten)
        .collect::<Vec<_>>()
        .join("\n\n")
}
