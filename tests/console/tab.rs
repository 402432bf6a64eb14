//! A browser without scripts: it keeps cookies, follows redirects and fills in the forms that a page really has.

use std::collections::BTreeMap;
use std::sync::Mutex;

use reqwest::header::{CONTENT_TYPE, COOKIE, LOCATION, SET_COOKIE};
use reqwest::{Method, RequestBuilder};

use super::Page;
use crate::harness::{Client, Response, Team, TestApp};

pub const LOGIN_COOKIE: &str = "delegant_login";

pub struct Tab {
    site: Client,
    /// Put before a path that does not begin with a slash.
    team: String,
    cookies: Mutex<BTreeMap<String, String>>,
}

impl Tab {
    pub fn of_guest(app: &TestApp) -> Self {
        Self {
            site: app.nobody.under(""),
            team: String::new(),
            cookies: Mutex::default(),
        }
    }

    /// Signed in with this caller's login.
    pub fn holding(app: &TestApp, caller: &Client) -> Self {
        let login = [(LOGIN_COOKIE.to_owned(), caller.token.clone().unwrap())];
        Self {
            cookies: Mutex::new(login.into()),
            ..Self::of_guest(app)
        }
    }

    /// Signed in as the team's caller. It opens the team's pages by paths such as `agents/dba`.
    pub fn of(app: &TestApp, team: &Team) -> Self {
        Self {
            team: format!("/t/{}/", team.name),
            ..Self::holding(app, team)
        }
    }

    pub fn cookie(&self, name: &str) -> Option<String> {
        self.cookies.lock().unwrap().get(name).cloned()
    }

    pub fn set_cookie(&self, name: &str, value: &str) {
        self.cookies
            .lock()
            .unwrap()
            .insert(name.to_owned(), value.to_owned());
    }

    pub async fn open(&self, path: &str) -> Page {
        self.follow(self.send(self.request(Method::GET, path)).await)
            .await
    }

    /// Opens a page, and sends one of its forms.
    pub async fn submit(&self, path: &str, action: &str, typed: &[(&str, &str)]) -> Page {
        self.fill(&self.open(path).await, action, typed).await
    }

    /// Sends a form of a page that is already open. Fields that are not typed keep what the page had.
    pub async fn fill(&self, page: &Page, action: &str, typed: &[(&str, &str)]) -> Page {
        self.follow(self.send(self.filled(page, action, typed)).await)
            .await
    }

    pub fn filled(&self, page: &Page, action: &str, typed: &[(&str, &str)]) -> RequestBuilder {
        let ((address, tags), untouched) = (page.form(action), page.values(action));
        for (name, _) in typed {
            assert!(
                tags.iter().any(|tag| tag.is("name", name)),
                "{address} has no field {name}"
            );
        }
        let untouched = untouched
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let kept = untouched.filter(|(name, _)| typed.iter().all(|(other, _)| other != name));
        self.post(
            &address,
            &kept.chain(typed.iter().copied()).collect::<Vec<_>>(),
        )
    }

    /// Exactly these fields, whatever form the page has.
    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        let fields = fields
            .iter()
            .map(|(name, value)| (name, value.replace('\n', "\r\n")));
        let body = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(fields)
            .finish();
        self.request(Method::POST, path)
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(body)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let path = if path.starts_with('/') {
            path.to_owned()
        } else {
            format!("{}{path}", self.team)
        };
        let cookies = self.cookies.lock().unwrap();
        let cookies: Vec<_> = cookies
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        self.site
            .request(method, &path)
            .header(COOKIE, cookies.join("; "))
    }

    /// One answer, which may be a redirect.
    pub async fn send(&self, request: RequestBuilder) -> Page {
        let url = request.try_clone().unwrap().build().unwrap().url().clone();
        let Response {
            status,
            headers,
            text,
            ..
        } = Response::to(request).await;
        for line in headers.get_all(SET_COOKIE) {
            let (name, value) = line
                .to_str()
                .unwrap()
                .split(';')
                .next()
                .unwrap()
                .split_once('=')
                .unwrap();
            self.cookies
                .lock()
                .unwrap()
                .insert(name.to_owned(), value.to_owned());
        }
        Page {
            status,
            path: url[url::Position::BeforePath..].to_owned(),
            headers,
            html: text,
        }
    }

    pub async fn follow(&self, mut page: Page) -> Page {
        while let Some(next) = page.headers.get(LOCATION) {
            page = self
                .send(self.request(Method::GET, next.to_str().unwrap()))
                .await;
        }
        page
    }
}
