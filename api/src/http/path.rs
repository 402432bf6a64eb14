//! An extractor for each `{parameter}` that a path can have. Text that can't name anything is "not found".

use std::convert::Infallible;
use std::future::{Ready, ready};

use actix_web::dev::Payload;
use actix_web::{FromRequest, HttpRequest};
use delegant_platform::model::files::FileName;
use delegant_platform::model::ids::{
    ApprovalId, ConversationId, CredentialId, FileId, InvitationId, MemoryId, NoticeId, ProposalId,
    RunId, TrialId, WarningId,
};
use delegant_platform::{Error, Result};

use super::description::Described;
use super::problem::Problem;

macro_rules! parameters {
    ($($extractor:ident($value:ty) = $name:ident by $parse:expr;)*) => {$(
        pub struct $extractor(pub $value);

        impl FromRequest for $extractor {
            type Error = Problem;
            type Future = Ready<Result<Self, Problem>>;

            fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
                // Loading through serde is what decodes `%2F` and `%2B`.
                #[derive(serde::Deserialize)]
                struct Segment {
                    $name: String,
                }
                let segment = request.match_info().load::<Segment>().map_err(Error::internal);
                ready(segment.and_then(|segment| $parse(&segment.$name)).map(Self).map_err(Problem::from))
            }
        }

        impl Described for $extractor {}
    )*};
}

parameters! {
    AgentName(String) = agent by text;
    ApiKey(CredentialId) = key by str::parse;
    Approval(ApprovalId) = approval by str::parse;
    Check(String) = check by text;
    CheckRun(TrialId) = check_run by str::parse;
    Connection(String) = connection by text;
    Conversation(ConversationId) = conversation by str::parse;
    Delivery(uuid::Uuid) = delivery by delivery;
    Document(String) = document by text;
    Email(String) = email by text;
    File(FileName) = file by FileName::named;
    Hook(String) = hook by text;
    SlackApp(String) = app by text;
    Channel(String) = channel by text;
    Invitation(InvitationId) = invitation by str::parse;
    Library(String) = library by text;
    Memory(MemoryId) = memory by str::parse;
    Model(String) = model by text;
    Notice(NoticeId) = notice by str::parse;
    Policy(String) = policy by text;
    Proposal(ProposalId) = proposal by str::parse;
    ProviderName(String) = provider by text;
    Replay(TrialId) = replay by str::parse;
    Repository(String) = repository by text;
    Run(RunId) = run by str::parse;
    Schedule(String) = schedule by text;
    Seq(i64) = seq by seq;
    Skill(String) = skill by text;
    SkillPath(String) = path by text;
    StoredFile(FileId) = file_id by str::parse;
    SubagentName(String) = subagent by text;
    TeamName(String) = team by text;
    Token(String) = token by text;
    Tool(String) = tool by text;
    Version(i64) = version by version;
    Warning(WarningId) = warning by str::parse;
    Webhook(String) = webhook by text;
}

fn text(segment: &str) -> Result<String> {
    Ok(segment.to_owned())
}

fn delivery(segment: &str) -> Result<uuid::Uuid> {
    segment
        .parse()
        .map_err(|_| Error::not_found("delivery", segment))
}

fn seq(segment: &str) -> Result<i64> {
    segment
        .parse()
        .map_err(|_| Error::not_found("audit entry", segment))
}

fn version(segment: &str) -> Result<i64> {
    segment
        .parse()
        .map_err(|_| Error::not_found("version", segment))
}

/// For handlers that serve both an agent and, on a path without `{agent}`, the team itself.
pub struct AgentOrTeam(Option<String>);

impl AgentOrTeam {
    pub fn agent(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

impl FromRequest for AgentOrTeam {
    type Error = Infallible;
    type Future = Ready<Result<Self, Infallible>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Ok(Self(
            request.match_info().get("agent").map(str::to_owned),
        )))
    }
}

impl Described for AgentOrTeam {}
