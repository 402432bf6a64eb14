//! Files, libraries, skills and branches. The documents in `samples` were made with LibreOffice, qpdf and Pillow.

mod branches;
mod console;
mod embeddings;
mod given;
mod hosts;
mod images;
mod keeping;
mod libraries;
mod shared;
mod skills;

use std::io::Write;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;
use crate::runs::{assert_says, claim, delegate, delegating, only_child};
use crate::tools::shell::{sandboxed, shell};

pub const SKILL: &str =
    "---\nname: restoring\ndescription: How to restore a database\n---\nStop the writers first.\n";
const RUNBOOK: &str = "To restore the orders database, fetch last night's snapshot.";

/// Makes a library with one document, and a skill, and grants both.
pub async fn equip(team: &Team, agent: &str) {
    team.put(
        "/libraries/runbooks",
        json!({"description": "How we run things"}),
    )
    .await
    .ok();
    put_document(team, "restore.md", RUNBOOK).await.ok();
    team.send(Method::PUT, "/skills/restoring", SKILL)
        .await
        .ok();
    let grants = json!({"libraries": ["runbooks"], "skills": ["restoring"]});
    team.patch(&format!("/agents/{agent}"), grants).await.ok();
}

pub async fn put_document(team: &Team, name: &str, bytes: impl Into<Vec<u8>>) -> Response {
    team.send(
        Method::PUT,
        &format!("/libraries/runbooks/documents/{name}"),
        bytes,
    )
    .await
}

async fn search(team: &Team, query: &str) -> Value {
    team.get(&format!("/libraries/runbooks/search?q={query}"))
        .await
        .ok()
}

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("tests/files/samples/{name}")).unwrap()
}

fn zipped<Bytes: AsRef<[u8]>>(files: impl IntoIterator<Item = (&'static str, Bytes)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A finished run of `lead` that was given these files.
async fn run_with(team: &Team, script: &Script, files: &[&Value]) -> Value {
    let ids = Vec::from_iter(files.iter().map(|file| &file["id"]));
    team.start_with("lead", script, json!({"wait": true, "files": ids}))
        .await
}

fn content_of(file: &Value) -> String {
    format!("/files/{}/content", text(&file["id"]))
}

async fn stored_bytes(team: &Team) -> u64 {
    team.get("/storage").await.ok()["bytes"].as_u64().unwrap()
}
