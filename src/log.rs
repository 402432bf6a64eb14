//! The log on standard error: text for people, or JSON lines for programs.

use std::fmt;
use std::io::IsTerminal;

use anyhow::Result;
use clap::{Args, ValueEnum};
use delegant_platform::kernel::clock::Clock;
use serde_json::{Map, Value};
use tracing::{Event, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::registry::LookupSpan;

/// actix logs every garbled request as an error, which would let any stranger fill the log. In an outage, sqlx warns
/// for each connection of what is reported anyway.
const QUIET: &str = "warn,actix_http=off,sqlx=error";

#[derive(Args)]
#[command(next_help_heading = "Log")]
pub struct Log {
    /// What to log, as in info or warn,delegant_runtime=debug
    #[arg(
        long = "log",
        env = "DELEGANT_LOG",
        global = true,
        default_value = "warn",
        value_name = "FILTER"
    )]
    #[arg(value_parser = filter)]
    filter: String,
    /// How to write it
    #[arg(
        long,
        env = "DELEGANT_LOG_FORMAT",
        global = true,
        value_enum,
        default_value_t,
        value_name = "FORMAT"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

fn filter(typed: &str) -> Result<String> {
    let whole = format!("{QUIET},{typed}");
    EnvFilter::try_new(&whole)?;
    Ok(whole)
}

impl Log {
    pub fn start(&self) {
        let log = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::new(&self.filter))
            .with_writer(std::io::stderr);
        // Its complaint about a full disk would go to the same place, and panic there.
        let log = log.log_internal_errors(false);
        match self.log_format {
            Format::Text => log.with_ansi(std::io::stderr().is_terminal()).init(),
            Format::Json => {
                log.fmt_fields(JsonFields::new()).event_format(Flat).init();
                std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
            }
        }
    }

    /// Says why the command failed.
    pub fn last_words(&self, error: &anyhow::Error) {
        match self.log_format {
            Format::Text => eprintln!("error: {error:#}"),
            Format::Json => tracing::error!("{error:#}"),
        }
    }
}

/// One object with the fields of the event and of the spans around it, so that `run_id` is always in the same place.
struct Flat;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for Flat {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let members = |json: &str| serde_json::from_str::<Map<_, _>>(json).unwrap_or_default();
        let mut line = Map::new();
        for span in context
            .event_scope()
            .into_iter()
            .flat_map(|scope| scope.from_root())
        {
            line.extend(
                span.extensions()
                    .get::<FormattedFields<JsonFields>>()
                    .into_iter()
                    .flat_map(|own| members(own)),
            );
        }
        let mut own = String::new();
        context.format_fields(Writer::new(&mut own), event)?;
        line.extend(members(&own));
        line.insert("time".into(), Clock::default().now().to_string().into());
        line.insert("level".into(), event.metadata().level().as_str().into());
        line.insert("target".into(), event.metadata().target().into());
        writeln!(out, "{}", Value::Object(line))
    }
}
