//! The pages for routing bench and import.
