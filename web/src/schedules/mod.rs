//! The pages for schedules, inbox and webhooks.

use actix_web::Resource;

pub fn of_agent() -> Vec<Resource> {
    Vec::new()
}

pub fn of_team() -> Vec<Resource> {
    Vec::new()
}
