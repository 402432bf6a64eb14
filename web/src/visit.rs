//! One request from a browser: its query, its form, which is checked against forgery here, and its cookies.

use std::rc::Rc;

use actix_web::cookie::{Cookie, SameSite, time};
use actix_web::http::header::{self, ContentType};
use actix_web::http::{Method, StatusCode};
use actix_web::web::{Data, Payload};
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use askama::Template;
use delegant_platform::kernel::share::{Holding, Share};
use delegant_platform::model::addresses::SUBAGENT_MARKER;
use delegant_platform::model::page::Paging;
use delegant_platform::people::logins::{self, Login};
use delegant_platform::people::senders::Sender;
use delegant_platform::{Error, ErrorKind, Platform, Result, random_text};
use delegant_runtime::Runtime;
use delegant_templates::forms::{Inquiry, Posted, SEALED};
use delegant_templates::{Fields, Frame};
use secrecy::ExposeSecret;

use crate::ConsoleSettings;
use crate::dispatch::Answer;
use crate::posted::{Received, Uploads};
use crate::refusals::status;

const LOGIN: &str = "delegant_login";
/// What the forms of someone who is not signed in are bound to.
const GUEST: &str = "delegant_guest";
/// Carries "Saved." over the redirect that follows a form.
const NOTICE: &str = "delegant_notice";
/// Holds a single sign-on that is under way.
const FLOW: &str = "delegant_flow";
const FLOW_SECONDS: i64 = 600;
/// Shows to which accounts this browser has signed in before. It outlasts signing out, and opens nothing.
const PASSES: &str = "delegant_browser";
const MAX_PASSES: usize = 5;
const PASS_SECONDS: i64 = 365 * 24 * 60 * 60;

#[derive(Clone)]
pub struct Visit {
    pub runtime: Data<Runtime>,
    pub settings: Data<ConsoleSettings>,
    pub query: Fields,
    /// Empty unless the request is a post.
    pub form: Fields,
    /// The files of a form that has some, with their names.
    pub uploads: Uploads,
    request: HttpRequest,
    /// The cookie that this browser's forms are bound to, and whether it has yet to be set.
    binding: (String, bool),
    /// The form as it is to be shown again. `None` unless the request is a post.
    posted: Option<Posted>,
    inquiry: Option<Rc<Inquiry>>,
    /// Counts the form against its sender's share of memory.
    holding: Option<Rc<Holding>>,
}

impl Visit {
    pub async fn read(request: HttpRequest, body: Payload) -> Result<Self> {
        if request.headers().contains_key(SUBAGENT_MARKER) {
            return Err(Error::new(
                ErrorKind::Forbidden,
                "subagent",
                "A subagent's calls can't reach this server.",
            ));
        }
        let unwired = || Error::internal("the app lacks the runtime or the console's settings");
        let held = cookie(&request, LOGIN).or_else(|| cookie(&request, GUEST));
        let mut visit = Self {
            runtime: request.app_data().cloned().ok_or_else(unwired)?,
            settings: request.app_data().cloned().ok_or_else(unwired)?,
            query: Fields::decode(request.query_string().as_bytes())?,
            form: Fields::default(),
            uploads: Vec::new(),
            binding: held.map_or_else(
                || random_text().map(|fresh| (fresh, true)),
                |held| Ok((held, false)),
            )?,
            posted: None,
            inquiry: None,
            holding: None,
            request,
        };
        match *visit.request.method() {
            Method::GET | Method::HEAD => {}
            Method::POST => visit.read_form(body).await?,
            _ => {
                return Err(Error::malformed(
                    "The console takes GET and POST. The API is under /api/v1.",
                ));
            }
        }
        Ok(visit)
    }

    async fn read_form(&mut self, body: Payload) -> Result<()> {
        // A neighbouring host or port can plant a cookie, and then knows its token too.
        let site = self.request.headers().get("sec-fetch-site");
        if site.is_some_and(|site| site != "same-origin" && site != "none") {
            return Err(not_genuine());
        }
        let Received {
            fields: mut form,
            uploads,
            holding,
        } = crate::posted::read(
            self.platform(),
            self.team_share().await,
            &self.request,
            body,
        )
        .await?;
        self.holding = Some(Rc::new(holding));
        for (name, sealed) in form.clone().starting_with(SEALED) {
            let kept = self.platform().open_from_form(sealed, &self.form_token());
            if let Some(secret) = kept.filter(|_| !form.has(name)) {
                form.replace(name, vec![secret.expose_secret().to_owned()]);
            }
        }
        self.posted = Some(Posted::new(self.action(), self.subject(), form.clone()));
        self.form = form;
        self.uploads = uploads;
        Ok(())
    }

    /// A form is read even if its login has ended, so that its text can be given back.
    async fn team_share(&self) -> Option<Share> {
        let team = Some(self.part("team")).filter(|team| !team.is_empty())?;
        Some(
            self.platform()
                .admit(&self.login_token()?, team)
                .await
                .ok()?
                .share(),
        )
    }

    /// Says whose memory the answer takes.
    pub fn answer_from(&self, share: Share) {
        self.request.extensions_mut().insert(share);
    }

    /// Where an attempt to sign in comes from.
    pub fn sender(&self) -> Sender {
        let forwarded = self
            .request
            .headers()
            .get_all(header::X_FORWARDED_FOR)
            .map(header::HeaderValue::as_bytes);
        Sender::of(self.platform(), self.request.peer_addr(), forwarded).showing(self.passes())
    }

    fn passes(&self) -> Vec<String> {
        let all = cookie(&self.request, PASSES).unwrap_or_default();
        all.split_terminator('.')
            .take(MAX_PASSES)
            .map(str::to_owned)
            .collect()
    }

    pub fn must_be_genuine(&self) -> Result<()> {
        let is_genuine = self
            .platform()
            .is_form_token(&self.binding.0, self.form.get("csrf"));
        is_genuine.then_some(()).ok_or_else(not_genuine)
    }

    pub fn form_token(&self) -> String {
        self.platform().form_token(&self.binding.0)
    }

    pub fn is_post(&self) -> bool {
        self.posted.is_some()
    }

    /// Until the inquiry ends, pages are rendered as if nothing had been posted, and tell it of the posted form.
    pub fn begin_inquiry(&mut self) -> Rc<Inquiry> {
        let inquiry = Inquiry::about(self.posted.get_or_insert_default());
        self.inquiry.insert(Rc::new(inquiry)).clone()
    }

    /// Brings the form up to date, or says why it must not be acted on.
    pub fn end_inquiry(&mut self, inquiry: &Inquiry) -> Result<()> {
        self.inquiry = None;
        let posted = self.posted.get_or_insert_default();
        let settled = inquiry.settle(posted);
        self.form = posted.fields.clone();
        settled
    }

    pub fn platform(&self) -> &Platform {
        self.runtime.platform()
    }

    /// A part of the path, or nothing if the route has none of that name.
    pub fn part(&self, name: &str) -> &str {
        self.request.match_info().get(name).unwrap_or_default()
    }

    /// Which of the page's forms was posted.
    pub fn action(&self) -> &str {
        self.query.get("do")
    }

    /// The row of a list that the posted form belongs to.
    pub fn subject(&self) -> &str {
        self.query.get("of")
    }

    pub fn newest(&self, limit: u64) -> Paging {
        Paging {
            cursor: self.query.given("cursor"),
            ..Paging::newest(limit)
        }
    }

    pub fn oldest(&self, limit: u64) -> Paging {
        Paging {
            order: None,
            ..self.newest(limit)
        }
    }

    /// For links that people copy.
    pub fn origin(&self) -> String {
        let connection = self.request.connection_info();
        let as_asked = || format!("{}://{}", connection.scheme(), connection.host());
        self.settings
            .public_url
            .as_ref()
            .map_or_else(as_asked, |url| url.origin().ascii_serialization())
    }

    pub fn login_token(&self) -> Option<String> {
        cookie(&self.request, LOGIN)
    }

    /// Keeps why the form was refused, for the page that is rendered next.
    pub fn refuse(&mut self, error: Error) {
        self.posted.get_or_insert_default().error = Some(error);
    }

    pub fn guest_frame(&self) -> Frame {
        Frame {
            path: self.request.path().to_owned(),
            query: self.page_query(),
            form_token: self.form_token(),
            notice: self.notice(),
            posted: self.posted.clone().filter(|_| self.inquiry.is_none()),
            inquiry: self.inquiry.clone(),
            ..Frame::default()
        }
    }

    fn page_query(&self) -> Fields {
        self.query.clone().with("do", "").with("of", "")
    }

    /// Signed, so that nobody else can put words on a page. A script's refresh leaves it for the next page.
    fn notice(&self) -> Option<String> {
        let is_script = self
            .request
            .headers()
            .get("sec-fetch-dest")
            .is_some_and(|destination| destination == "empty");
        let signed = cookie(&self.request, NOTICE).filter(|_| !is_script)?;
        let (signature, notice) = signed.split_once(' ')?;
        self.platform()
            .is_form_token(&format!("notice {notice}"), signature)
            .then(|| notice.to_owned())
    }

    pub fn render(&self, page: impl Template) -> Answer {
        let refusal = self
            .posted
            .as_ref()
            .and_then(|posted| posted.error.as_ref());
        let mut answer = HttpResponse::build(refusal.map_or(StatusCode::OK, status));
        if let (fresh, true) = &self.binding {
            answer.append_header(self.set_cookie(GUEST, fresh, None));
        }
        if self.notice().is_some() {
            answer.append_header(self.set_cookie(NOTICE, "", Some(0)));
        }
        Ok(answer
            .content_type(ContentType::html())
            .body(page.render().map_err(Error::internal)?))
    }

    /// Back to the page that the form was on.
    pub fn done(&self, notice: &str) -> Answer {
        self.go(
            format!("{}?{}", self.request.path(), self.page_query().encode()).trim_end_matches('?'),
            notice,
        )
    }

    pub fn go(&self, address: &str, notice: &str) -> Answer {
        let signed = format!(
            "{} {notice}",
            self.platform().form_token(&format!("notice {notice}"))
        );
        Ok(see_other(address)
            .append_header(self.set_cookie(NOTICE, &signed, Some(60)))
            .finish())
    }

    pub fn signed_in(&self, login: &Login, address: &str) -> Answer {
        let seconds = logins::LIFETIME.as_secs().cast_signed();
        let answer = see_other(address)
            .append_header(self.set_cookie(LOGIN, &login.token, Some(seconds)))
            .finish();
        self.giving_pass(login.pass.clone(), answer)
    }

    pub fn giving_pass(&self, pass: String, mut answer: HttpResponse) -> Answer {
        let mut passes = self.passes();
        passes.retain(|other| *other != pass);
        passes.insert(0, pass);
        passes.truncate(MAX_PASSES);
        let (name, cookie) = self.set_cookie(PASSES, &passes.join("."), Some(PASS_SECONDS));
        answer
            .headers_mut()
            .append(name, cookie.try_into().map_err(Error::internal)?);
        Ok(answer)
    }

    /// Sends the browser to another site, and keeps something for its return.
    pub fn leave_for(&self, address: &str, kept: &str) -> Answer {
        Ok(see_other(address)
            .append_header(self.set_cookie(FLOW, kept, Some(FLOW_SECONDS)))
            .finish())
    }

    pub fn kept_while_away(&self) -> Option<String> {
        cookie(&self.request, FLOW)
    }

    pub fn signed_out(&self) -> Answer {
        Ok(see_other("/sign-in")
            .append_header(self.set_cookie(LOGIN, "", Some(0)))
            .finish())
    }

    fn set_cookie(
        &self,
        name: &str,
        value: &str,
        seconds: Option<i64>,
    ) -> (header::HeaderName, String) {
        let is_https = self.origin().starts_with("https:");
        let mut cookie = Cookie::build(name, value)
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(is_https)
            .finish();
        cookie.set_max_age(seconds.map(time::Duration::seconds));
        (header::SET_COOKIE, cookie.encoded().to_string())
    }
}

fn not_genuine() -> Error {
    Error::forbidden(
        "This form comes from another site or an earlier sign-in, so nothing was changed. Go back, reload the page and send it again.",
    )
}

/// Other programs on the same host set cookies too, and one that is malformed must not hide ours.
fn cookie(request: &HttpRequest, name: &str) -> Option<String> {
    let lines = request
        .headers()
        .get_all(header::COOKIE)
        .map(|line| String::from_utf8_lossy(line.as_bytes()));
    let all = lines.collect::<Vec<_>>().join(";");
    let found = all
        .split(';')
        .filter_map(|pair| Cookie::parse_encoded(pair.trim()).ok())
        .find(|cookie| cookie.name() == name);
    found
        .map(|cookie| cookie.value().to_owned())
        .filter(|value| !value.is_empty())
}

fn see_other(address: &str) -> actix_web::HttpResponseBuilder {
    let mut answer = HttpResponse::SeeOther();
    answer.insert_header((header::LOCATION, address));
    answer
}

pub fn redirect(address: &str) -> HttpResponse {
    see_other(address).finish()
}
