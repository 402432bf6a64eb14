//! The pages for schedules, inbox and webhooks.
