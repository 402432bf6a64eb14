//! Calling the API as one person or token.

use std::sync::{Arc, LazyLock, Mutex};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{PASSWORD, PATIENCE, text};

/// The server's origin, shared so that clients outlive a restart.
pub(super) type Site = Arc<Mutex<String>>;

/// It keeps no connection, so tests on different runtimes can share it.
static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let builder = reqwest::Client::builder()
        .no_proxy()
        .pool_max_idle_per_host(0)
        .timeout(PATIENCE);
    builder
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
});

#[derive(Clone)]
pub struct Client {
    site: Site,
    prefix: String,
    pub token: Option<String>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// `null` if the text is not JSON.
    pub json: Value,
}

impl Client {
    pub(super) fn new(site: &Site) -> Self {
        Self {
            site: site.clone(),
            prefix: String::new(),
            token: None,
        }
    }

    /// For a server that is not a [`TestApp`](super::TestApp).
    pub fn at(origin: &str) -> Self {
        Self::new(&Arc::new(Mutex::new(origin.to_owned())))
    }

    /// The same caller, with paths that go on from another prefix.
    pub fn under(&self, prefix: &str) -> Self {
        Self {
            prefix: prefix.to_owned(),
            ..self.clone()
        }
    }

    pub fn holding(&self, token: &str) -> Self {
        Self {
            token: Some(token.to_owned()),
            ..self.clone()
        }
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{}{path}", self.site.lock().unwrap(), self.prefix)
    }

    /// For a request that needs a header or a raw body. [`Response::to`] sends it.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.token.iter().fold(
            HTTP.request(method, self.url(path)),
            RequestBuilder::bearer_auth,
        )
    }

    pub async fn get(&self, path: &str) -> Response {
        Response::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Response {
        Response::to(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Response {
        Response::to(self.request(Method::PUT, path).json(&body)).await
    }

    /// With these bytes as its body.
    pub async fn send(&self, method: Method, path: &str, bytes: impl Into<Vec<u8>>) -> Response {
        Response::to(self.request(method, path).body(bytes.into())).await
    }

    /// The bytes of an answer that must be a success.
    pub async fn download(&self, path: &str) -> Vec<u8> {
        let response = self.request(Method::GET, path).send().await.unwrap();
        response
            .error_for_status()
            .unwrap()
            .bytes()
            .await
            .unwrap()
            .into()
    }

    pub async fn patch(&self, path: &str, body: Value) -> Response {
        Response::to(self.request(Method::PATCH, path).json(&body)).await
    }

    pub async fn delete(&self, path: &str) -> Response {
        Response::to(self.request(Method::DELETE, path)).await
    }

    /// A whole list, through all its pages.
    pub async fn items(&self, path: &str) -> Vec<Value> {
        let (mut items, mut next) = (Vec::new(), path.to_owned());
        loop {
            let page = self.get(&next).await.ok();
            items.extend(page["items"].as_array().unwrap().iter().cloned());
            let Some(cursor) = page["next_cursor"].as_str() else {
                return items;
            };
            next = format!(
                "{path}{}cursor={cursor}",
                if path.contains('?') { '&' } else { '?' }
            );
        }
    }

    pub async fn try_sign_in(&self, email: &str, password: &str) -> Response {
        self.under("/api/v1")
            .post("/auth/login", json!({"email": email, "password": password}))
            .await
    }

    pub async fn sign_in(&self, email: &str, password: &str) -> Self {
        self.holding(text(&self.try_sign_in(email, password).await.ok()["token"]))
    }

    /// As an operator, adds a user and signs in as them.
    pub async fn new_user(&self, email: &str) -> Self {
        self.post("/users", json!({"email": email, "password": PASSWORD}))
            .await
            .ok();
        self.sign_in(email, PASSWORD).await
    }
}

impl Response {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self {
            status,
            headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    /// The body of an answer that must be a success.
    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(
            (200..300).contains(&self.status),
            "{}: {}",
            self.status,
            self.text
        );
        self.json
    }

    /// The body of an answer that must be a problem document with this status, whose detail mentions `cause`.
    #[track_caller]
    pub fn refused(self, status: u16, cause: &str) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        assert_eq!(self.headers[CONTENT_TYPE], "application/problem+json");
        assert!(
            self.json["code"].is_string() && text(&self.json["detail"]).contains(cause),
            "{}",
            self.text
        );
        self.json
    }
}
