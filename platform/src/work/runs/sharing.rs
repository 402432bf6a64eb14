//! What the other members see of a shared conversation. Its owner shares what was said and done, and not what the agent
//! keeps: its files, memories and schedules may be about the owner alone.

use std::sync::Arc;

use crate::Access;
use crate::kernel::access::Action;
use crate::model::reply::Part;
use crate::model::tables::runs;
use crate::model::tools::Tool;
use crate::model::transcript::{Item, Recorded};

const WITHHELD: &str = "[This is the agent's own, and is not shared.]";

/// How much of a run's transcript a caller may read.
#[derive(Clone, Copy)]
pub(super) enum View {
    Whole,
    Shared,
}

impl View {
    pub fn of(access: &Access, run: &runs::Model) -> Self {
        let is_other_member = access.role().is_some() && run.owner_id != access.caller().id();
        if is_other_member && !access.can(Action::InspectTeam) {
            Self::Shared
        } else {
            Self::Whole
        }
    }

    pub fn show(self, mut recorded: Recorded) -> Recorded {
        if let Self::Shared = self {
            withhold(&mut recorded.item);
        }
        recorded
    }
}

fn withhold(item: &mut Item) {
    match item {
        Item::Returned(result) if may_be_private(&result.tool) => {
            Arc::make_mut(result).content = WITHHELD.to_owned()
        }
        // It sums up every result before it.
        Item::Compacted {
            text: Some(text), ..
        } => *text = WITHHELD.to_owned(),
        Item::Replied { reply, .. } => {
            let parts = &mut Arc::make_mut(reply).parts;
            parts.retain(|part| matches!(part, Part::Text { .. } | Part::Call(_)));
            for part in parts {
                if let Part::Call(call) = part
                    && may_be_private(&call.name)
                {
                    call.arguments = "{}".to_owned();
                    call.native = None;
                }
            }
        }
        _ => {}
    }
}

/// `ResultRead` may read on in a private result.
fn may_be_private(tool: &str) -> bool {
    tool.parse()
        .is_ok_and(|tool: Tool| tool.is_private() || tool == Tool::ResultRead)
}
