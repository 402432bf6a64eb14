//! The files that `delegant run` gives to a run, and those that it gets back.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use delegant_platform::kernel::upload;
use delegant_platform::model::attachments::file_name;
use reqwest::Method;
use serde_json::Value;

use super::client::{self, Client};
use super::{aside, each, text};

/// Gives their ids.
pub async fn upload_all(client: &Client, files: &[PathBuf]) -> Result<Vec<Value>> {
    let mut ids = Vec::new();
    for file in files {
        let uploading = async {
            upload::must_fit(std::fs::metadata(file)?.len() as usize)?;
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            client::json(
                client
                    .request(Method::POST, &["files"], &[("name", &name)])
                    .body(std::fs::read(file)?),
            )
            .await
        };
        let stored = uploading
            .await
            .with_context(|| format!("Can't give it {}", file.display()))?;
        if let Some(problem) = stored["problem"].as_str() {
            aside(format!("! {}: {problem}", file.display()));
        }
        ids.push(stored["id"].clone());
    }
    Ok(ids)
}

/// Names the files that the run and its tasks have shared, and saves them if there is a folder for that.
pub async fn fetch_shared(client: &Client, run: &Value, folder: Option<&Path>) -> Result<()> {
    let tasks = client
        .items(&["runs"], &[("parent_run_id", text(&run["id"]))])
        .await?;
    for file in tasks
        .iter()
        .chain([run])
        .flat_map(|run| each(&run["files"]))
    {
        let (id, name) = (text(&file["id"]), file_name(text(&file["name"]))?);
        match folder {
            Some(folder) => aside(format!(
                "Saved {}",
                save(client, id, &name, folder).await?.display()
            )),
            None => aside(format!("Shared {name}, as the file {id}")),
        }
    }
    Ok(())
}

/// A model chose the name, so no file is overwritten. If the name is taken, the file's id goes before it.
async fn save(client: &Client, id: &str, name: &str, folder: &Path) -> Result<PathBuf> {
    let bytes = client::send(client.request(Method::GET, &["files", id, "content"], &[]))
        .await?
        .bytes()
        .await?;
    let path = Some(folder.join(name)).filter(|path| !path.exists());
    let path = path.map_or_else(
        || file_name(&format!("{id}-{name}")).map(|name| folder.join(name)),
        Ok,
    )?;
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::File::create_new(&path)?.write_all(&bytes));
    written.with_context(|| format!("Can't write {}", path.display()))?;
    Ok(path)
}
