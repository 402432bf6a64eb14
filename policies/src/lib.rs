//! Delegant's Cedar schema, built-in policies and authorizer.
