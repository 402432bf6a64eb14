//! Why an operation was refused or failed, in words for whoever asked.

use std::fmt::Display;

use sea_orm::{DbErr, RuntimeErr};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Malformed,
    Unauthenticated,
    Forbidden,
    NotFound,
    Conflict,
    /// What the request's `If-Match` or `If-None-Match` asks for is not so.
    Precondition,
    TooLarge,
    TooSlow,
    Invalid,
    TooFast,
    /// Our fault. The detail is for the log, not for the caller.
    Internal,
    /// The database can't be reached, or its disk is full. The detail is for the log, not for the caller.
    Unavailable,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub kind: ErrorKind,
    /// Stable, for programs.
    pub code: &'static str,
    /// The input that is at fault, so that a form can show the message beside it.
    pub field: Option<&'static str>,
    pub detail: String,
}

impl Error {
    pub fn new(kind: ErrorKind, code: &'static str, detail: impl Display) -> Self {
        Self {
            kind,
            code,
            field: None,
            detail: detail.to_string(),
        }
    }

    pub fn on(self, field: &'static str) -> Self {
        Self {
            field: Some(field),
            ..self
        }
    }

    pub fn malformed(detail: impl Display) -> Self {
        Self::new(ErrorKind::Malformed, "malformed", detail)
    }

    pub fn unauthenticated(detail: impl Display) -> Self {
        Self::new(ErrorKind::Unauthenticated, "unauthenticated", detail)
    }

    pub fn forbidden(detail: impl Display) -> Self {
        Self::new(ErrorKind::Forbidden, "forbidden", detail)
    }

    pub fn not_found(what: &str, name: impl Display) -> Self {
        let name: String = name.to_string().chars().take(80).collect();
        Self::new(
            ErrorKind::NotFound,
            "not_found",
            format!("There is no {what} {name:?}."),
        )
    }

    pub fn conflict(code: &'static str, detail: impl Display) -> Self {
        Self::new(ErrorKind::Conflict, code, detail)
    }

    pub fn invalid(field: &'static str, detail: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, "invalid", detail).on(field)
    }

    pub fn internal(detail: impl Display) -> Self {
        Self::new(ErrorKind::Internal, "internal", detail)
    }

    pub fn is_ours(&self) -> bool {
        matches!(self.kind, ErrorKind::Internal | ErrorKind::Unavailable)
    }

    pub fn http_status(&self) -> u16 {
        match self.kind {
            ErrorKind::Malformed => 400,
            ErrorKind::Unauthenticated => 401,
            ErrorKind::Forbidden => 403,
            ErrorKind::NotFound => 404,
            ErrorKind::TooSlow => 408,
            ErrorKind::Conflict => 409,
            ErrorKind::Precondition => 412,
            ErrorKind::TooLarge => 413,
            ErrorKind::Invalid => 422,
            ErrorKind::TooFast => 429,
            ErrorKind::Internal => 500,
            ErrorKind::Unavailable => 503,
        }
    }

    /// The detail, unless it describes the server's insides.
    pub fn public_detail(&self) -> &str {
        match self.kind {
            ErrorKind::Internal => "The server failed. Its log has the cause.",
            ErrorKind::Unavailable => {
                "The database can't be reached, or is full. Try again shortly."
            }
            _ => &self.detail,
        }
    }
}

impl From<DbErr> for Error {
    fn from(error: DbErr) -> Self {
        let unreachable = match &error {
            DbErr::Conn(_) | DbErr::ConnectionAcquire(_) => true,
            DbErr::Exec(RuntimeErr::SqlxError(cause))
            | DbErr::Query(RuntimeErr::SqlxError(cause)) => {
                // PostgreSQL's codes for a failed connection and for a server that is shutting down or starting, and then
                // its code and SQLite's for a full disk.
                let is_outage = |code: &str| {
                    code.starts_with("08")
                        || code.starts_with("57P")
                        || ["53100", "13"].contains(&code)
                };
                let code = cause.as_database_error().and_then(|refusal| refusal.code());
                matches!(**cause, sqlx::Error::Io(_)) || code.is_some_and(|code| is_outage(&code))
            }
            _ => false,
        };
        if unreachable {
            Self::new(ErrorKind::Unavailable, "unavailable", error)
        } else {
            Self::internal(error)
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}
