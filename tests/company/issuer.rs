//! An MCP server that is its own OAuth issuer. It replaces each refresh token, and ends a grant whose old one comes again.

use std::sync::{Arc, Mutex, MutexGuard};

use super::*;
use crate::tools::mcp;

#[derive(Default)]
pub struct Accounts {
    /// How often each account's tokens have been replaced, while its grant lasts.
    pub grants: HashMap<String, u32>,
    /// The access tokens that the server takes.
    pub valid: Vec<String>,
    pub is_down: bool,
    /// The server looks at the token only when a tool is called.
    pub lists_to_anybody: bool,
}

pub struct Issuer {
    pub service: Service,
    accounts: Arc<Mutex<Accounts>>,
}

impl Issuer {
    pub fn start() -> Self {
        let accounts = Arc::<Mutex<Accounts>>::default();
        let serving = accounts.clone();
        Self {
            service: Service::start(move |request| serve(&mut serving.lock().unwrap(), request)),
            accounts,
        }
    }

    pub fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.accounts.lock().unwrap()
    }

    pub fn refreshes(&self) -> usize {
        self.service
            .received()
            .iter()
            .filter(|request| fields_of(&request.bytes).contains_key("refresh_token"))
            .count()
    }
}

fn serve(accounts: &mut Accounts, request: &Received) -> Answer {
    let origin = format!("http://{}", request.headers["host"]);
    let bearer = request
        .headers
        .get("authorization")
        .and_then(|value| value.strip_prefix("Bearer "));
    match request.path.as_str() {
        "/about" => Answer::json(
            200,
            json!({"resource": format!("{origin}/mcp"), "authorization_servers": [origin]}),
        ),
        "/.well-known/oauth-authorization-server" => Answer::json(
            200,
            json!({
                "issuer": origin, "authorization_endpoint": format!("{origin}/authorize"), "token_endpoint": format!("{origin}/token"),
                "registration_endpoint": format!("{origin}/register"), "code_challenge_methods_supported": ["S256"],
            }),
        ),
        "/register" => Answer::json(
            201,
            json!({"client_id": "registered", "redirect_uris": request.body["redirect_uris"]}),
        ),
        // As Okta does.
        "/token"
            if request.headers.contains_key("authorization")
                && fields_of(&request.bytes).contains_key("client_id") =>
        {
            Answer::json(400, json!({"error": "invalid_request"}))
        }
        "/token" if accounts.is_down => Answer::error(503, "Down."),
        "/token" => token(accounts, &fields_of(&request.bytes), &origin),
        "/mcp" if bearer.is_some_and(|token| accounts.valid.iter().any(|valid| valid == token)) => {
            let token = bearer.unwrap();
            mcp::answer(request, "Searches.", |request| {
                mcp::found(
                    request,
                    &format!("Seen by {}, with {token}", token.split('.').next().unwrap()),
                )
            })
        }
        "/mcp" if accounts.lists_to_anybody && request.body["method"] != "tools/call" => {
            mcp::answer(request, "Searches.", |_| unreachable!())
        }
        "/mcp" => Answer::error(401, "Sign in.").header(
            "www-authenticate",
            format!("Bearer resource_metadata=\"{origin}/about\""),
        ),
        _ => Answer::error(404, "no such route"),
    }
}

/// A code is the name of an account.
fn token(accounts: &mut Accounts, fields: &HashMap<String, String>, origin: &str) -> Answer {
    assert_eq!(fields["resource"], format!("{origin}/mcp"));
    let (account, turn) = match fields
        .get("refresh_token")
        .and_then(|token| token.split_once(".refresh-token-"))
    {
        None => (fields["code"].as_str(), 0),
        Some((account, turn)) => match accounts
            .grants
            .remove(account)
            .filter(|last| last.to_string() == turn)
        {
            Some(last) => (account, last + 1),
            None => return Answer::json(400, json!({"error": "invalid_grant"})),
        },
    };
    accounts.grants.insert(account.to_owned(), turn);
    accounts
        .valid
        .push(format!("{account}.access-token-{turn}"));
    let refresh_token = format!("{account}.refresh-token-{turn}");
    Answer::json(
        200,
        json!({"access_token": accounts.valid.last(), "refresh_token": refresh_token, "token_type": "Bearer", "expires_in": 3600}),
    )
}
