//! The console's handlers. Each page has a `show`, and an `act` for its forms, which post to the page's own address
//! with `?do=` and the action's name. Both parse, call the platform's operations and render.

mod account;
mod agents;
mod assets;
mod attachments;
mod audit;
mod changes;
mod chat;
mod checks;
mod connections;
mod consent;
mod dispatch;
mod entrance;
mod files;
mod find;
mod home;
mod import;
mod inbox;
mod libraries;
mod links;
mod members;
mod memory;
mod money;
mod operator;
mod policies;
mod posted;
mod providers;
mod refusals;
mod retention;
mod runs;
mod schedules;
mod settings;
mod sign_ins;
mod skills;
mod slack;
mod trials;
mod turns;
mod visit;
mod visitors;
mod webhooks;

use actix_web::middleware::NormalizePath;
use actix_web::web::{self, Data, ServiceConfig};
use delegant_runtime::single_sign_on::OpenIdSettings;
use delegant_templates::reference::Reference;
use secrecy::SecretString;

use crate::dispatch::{forms, page};
use crate::visit::Visit;

#[derive(Clone, Default)]
pub struct ConsoleSettings {
    /// For links that people copy, and `https` makes cookies Secure. Without it, the request's host is used.
    pub public_url: Option<url::Url>,
    /// Provider keys found in the server's environment, by variable name. Operators are offered them.
    pub offered_keys: Vec<(&'static str, SecretString)>,
    pub openid: Option<OpenIdSettings>,
}

/// Registers every path that is not taken yet, so it comes last. The app must hold a `Data<Runtime>`.
pub fn configure(
    config: &mut ServiceConfig,
    settings: &ConsoleSettings,
    api_description: fn() -> &'static serde_json::Value,
) {
    let scope = |prefix| web::scope(prefix).default_service(web::to(dispatch::no_such_page));
    let agent = scope("/agents/{agent}").service(vec![
        forms("", agents::overview, agents::change_state),
        forms("/links", links::show, links::act),
        forms("/files/{file}", files::editor, files::edit),
        forms("/files/{file}/history", files::history, files::restore),
        forms("/files/{file}/{draft:draft}", files::editor, files::edit),
        forms("/memory", memory::show, memory::act),
        forms("/schedules", schedules::show, schedules::act),
        forms("/settings", settings::show, settings::act),
        forms("/settings/{draft:draft}", settings::show, settings::act),
        forms("/changes", changes::draft, changes::act_on_draft),
        forms("/changes/checks", checks::show, checks::act),
        page("/changes/versions", changes::versions),
        forms(
            "/changes/versions/{version}",
            changes::version,
            changes::restore,
        ),
        forms("/identity", agents::identity, agents::change_identity),
        page("/runs", runs::list),
        forms("/audit", audit::show, audit::act),
    ]);
    let team = scope("/t/{team}").service(agent).service(vec![
        page("", home::show),
        page("/find", find::show),
        page("/agents", agents::list),
        forms("/new-agent", agents::new, agents::create),
        forms("/import", import::show, import::act),
        forms("/inbox", inbox::show, inbox::act),
        forms("/inbox/{proposal}", inbox::proposal, inbox::review),
        forms(
            "/connections",
            connections::list,
            connections::change_repositories,
        ),
        forms("/new-connection", connections::new, connections::create),
        forms(
            "/connections/{connection}",
            connections::show,
            connections::act,
        ),
        page("/connections/{connection}/sign-in", sign_ins::begin),
        forms("/slack", slack::show, slack::act),
        forms("/libraries", libraries::list, libraries::create),
        forms("/libraries/{library}", libraries::show, libraries::act),
        page("/libraries/{library}/read", libraries::read),
        page("/libraries/{library}/download", libraries::download),
        forms("/skills", skills::list, skills::upload),
        forms("/skills/{skill}", skills::show, skills::act),
        page("/skills/{skill}/download", skills::download),
        page("/files/{file}", attachments::download),
        page("/files/{file}/picture", attachments::picture),
        forms("/policies", policies::list, policies::act),
        forms("/policies/{policy}", policies::show, policies::edit),
        forms("/webhooks", webhooks::show, webhooks::act),
        forms("/webhooks/{webhook}", webhooks::messages, webhooks::resend),
        forms("/chat", chat::start, chat::begin),
        forms("/chat/{conversation}", chat::show, chat::act),
        page("/runs", runs::list),
        forms("/runs/{run}", runs::show, runs::act),
        page("/runs/{run}/events", turns::follow),
        page("/runs/{run}/instructions", runs::instructions),
        page("/runs/{run}/patch", runs::download_patch),
        forms("/audit", audit::show, audit::act),
        forms("/trials/{trial}", trials::show, trials::stop),
        page("/usage", money::usage),
        forms("/settings", money::settings, money::act),
        forms("/settings/retention", retention::show, retention::act),
        forms("/providers", providers::list, providers::act),
        forms("/new-provider", providers::new, providers::create),
        forms("/providers/{provider}", providers::edit, providers::save),
        forms("/members", members::show, members::act),
        forms("/keys", account::keys, account::change_keys),
    ]);
    let console = scope("")
        .app_data(Data::new(settings.clone()))
        .service(team)
        .service(vec![
            page("/", home::choose_team),
            forms("/setup", entrance::setup, entrance::complete_setup),
            forms("/sign-in", entrance::sign_in, entrance::check_password),
            page("/sign-in/oidc", entrance::begin_sign_on),
            page("/sign-in/oidc/callback", entrance::finish_sign_on),
            page("/reference", async move |visit: &Visit| {
                visit.render(Reference::of(api_description()))
            }),
            forms("/join/{token}", entrance::invitation, entrance::join),
            page(delegant_runtime::CALLBACK, sign_ins::end),
            forms("/oauth/authorize", consent::show, consent::act),
            forms("/account", account::show, account::act),
            forms("/operator/teams", operator::teams, operator::change_teams),
            page("/operator/erasures", operator::erasures),
            forms("/operator/users", operator::users, operator::change_users),
            forms(
                "/operator/audit",
                audit::of_installation,
                audit::act_on_installation,
            ),
            page("/form-token", account::form_token),
            page("/assets/{version}/{name}", assets::show),
        ]);
    config.service(
        console
            .wrap(dispatch::protective_headers())
            .wrap(NormalizePath::trim()),
    );
}
