//! Why providers refuse calls, in words for a person.

/// What happened, and what to do next.
pub type Cause = (&'static str, &'static str);

pub const OVERFLOW: Cause = (
    "the conversation overflows the model's context window",
    "Send less, or begin a new conversation.",
);
pub const NO_CREDIT: Cause = (
    "the account with the provider has run out of credit or quota",
    "Add credit there, or give the agent another provider.",
);
pub const REDIRECT: Cause = (
    "the provider redirects elsewhere, so check the base URL",
    "An admin can correct it under Providers.",
);
pub const WRONG_KEY: Cause = (
    "the provider rejected the API key",
    "An admin can enter a new one under Providers.",
);
pub const NO_ACCESS: Cause = (
    "the provider denied access with this API key",
    "Check there that the key may use this model.",
);
pub const UNKNOWN_MODEL: Cause = (
    "the provider does not know this model",
    "An admin can correct its name under Providers, or in the agent's Tools and limits.",
);
pub const NO_ROUTE: Cause = (
    "the provider has no such route, so check the base URL and the API format",
    "An admin can correct them under Providers.",
);
pub const THROTTLED: Cause = (
    "the provider is limiting the rate of calls",
    "Try again later, or run fewer tasks at once.",
);
pub const OVERLOADED: Cause = (
    "the provider is overloaded or unavailable",
    "Try again later.",
);
pub const FAILED: Cause = ("the provider failed", "Try again later.");
pub const REJECTED: Cause = (
    "the provider rejected the request",
    "If it names a setting, an admin can change that in the agent's Tools and limits.",
);
