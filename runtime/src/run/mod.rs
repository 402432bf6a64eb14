//! The agent loop. What a run does next follows from its transcript, so resuming it is the same code as running it.

mod attachments;
mod calls;
mod children;
mod circles;
mod compaction;
mod deadline;
mod driver;
mod finishing;
mod messages;
mod next;
mod notices;
mod starting;
mod thinking;
mod waiting;

use std::sync::Arc;

use delegant_platform::Result;
use delegant_platform::work::runs::Journal;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
pub use starting::start_early;

use self::children::FromParent;
use self::driver::Driver;
use self::next::Move;
use crate::engine::Engine;
use crate::instructions::Instructions;

/// Drives a run until it ends or is parked, and gives its journal back. Dropping the future abandons the run and its
/// children. A run that was started early comes with its instructions.
pub fn drive(
    engine: Arc<Engine>,
    journal: Journal,
    instructions: Option<Arc<Instructions>>,
) -> BoxFuture<'static, Result<Journal>> {
    drive_under(None, engine, journal.into(), instructions)
}

fn drive_under(
    parent: Option<FromParent>,
    engine: Arc<Engine>,
    journal: Box<Journal>,
    instructions: Option<Arc<Instructions>>,
) -> BoxFuture<'static, Result<Journal>> {
    Box::pin(async {
        if journal.has_ended() {
            return Ok(*journal);
        }
        let mut driver = Box::pin(Driver::resume(engine, *journal, instructions, parent)).await?;
        while !driver.journal.has_ended() {
            if driver.is_parked {
                return Ok(driver.journal);
            }
            driver.take_in_ended_children()?;
            Box::pin(deadline::discount_waiting(&mut driver)).await?;
            make(driver.situation().next_move(), &mut driver).await?;
        }
        driver.directory.remove(driver.journal.id()).await;
        if let Some(tracer) = &driver.engine.tracer {
            tracer.record(&driver.journal, &driver.snapshot);
        }
        Ok(driver.journal)
    })
}

/// A future is as large as the largest thing that it may await. Each move has its own box, so that the thousands of runs
/// which only wait hold no more than waiting takes.
fn make(next: Move, driver: &mut Driver) -> BoxFuture<'_, Result<()>> {
    match next {
        Move::Start => starting::start(driver).boxed(),
        Move::WorkOnCalls => calls::work_on_calls(driver).boxed(),
        Move::ReadNews => notices::read_news(driver).boxed(),
        Move::AwaitTasks => waiting::for_tasks(driver).boxed(),
        Move::AwaitRetry(due) => waiting::for_retry(driver, due).boxed(),
        Move::Think if driver.journal.should_give_way() => waiting::for_memory(driver).boxed(),
        Move::Think => thinking::think(driver).boxed(),
        Move::End(ending) => finishing::end(driver, ending).boxed(),
    }
}
