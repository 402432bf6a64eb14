//! Getting the embedding model, from a mirror on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::harness::{calls, say, task, text};

struct Mirrored {
    app: TestApp,
    team: Team,
    folder: TempDir,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Mirrored {
    /// `answer` gives the status with any headers, and the body, for a path.
    async fn start(answer: fn(&str) -> (String, Vec<u8>)) -> Self {
        let (listener, folder) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            TempDir::new().unwrap(),
        );
        let (url, asked) = (
            format!("http://{}/model/", listener.local_addr().unwrap()),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let log = asked.clone();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let lines = BufReader::new(&connection).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                log.lock().unwrap().push(path.to_owned());
                let (status, body) = answer(path);
                let head = format!(
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len()
                );
                connection
                    .write_all(&[head.into_bytes(), body].concat())
                    .ok();
            }
        });
        let path = folder.path().to_owned();
        let app = TestApp::with(move |settings| {
            (settings.platform.model_dir, settings.platform.model_url) =
                (Some(path.clone()), url.parse().ok());
        });
        let app = app.await;
        let team = with_lead(&app).await;
        link(&team, "dba", "Databases", &[]).await;
        Self {
            app,
            team,
            folder,
            asked,
        }
    }

    async fn failure(&self) -> String {
        let error = async || {
            rank(&self.team, "databases").await["note"]
                .as_str()
                .map(str::to_owned)
        };
        until("the download to fail", async || {
            error().await.filter(|note| note.contains("failed"))
        })
        .await
    }

    fn requests(&self) -> usize {
        self.asked.lock().unwrap().len()
    }
}

fn unavailable(_: &str) -> (String, Vec<u8>) {
    ("503 Service Unavailable".to_owned(), Vec::new())
}

#[tokio::test]
async fn a_server_that_only_delegates_never_asks_for_the_model() {
    let mirrored = Mirrored::start(unavailable).await;
    let Mirrored { app, team, .. } = &mirrored;

    team.run(
        "lead",
        app.model
            .script([calls([task("dba", "Look.")]), say("Done.")]),
    )
    .await;
    team.get("/agents/dba/memory?q=anything").await.ok();

    assert_eq!(team.get("/embedding-model").await.ok()["state"], "idle");
    assert_eq!(mirrored.requests(), 0);
}

#[tokio::test]
async fn a_failed_download_leaves_keywords_working_and_is_tried_again_only_after_a_rest() {
    let mirrored = Mirrored::start(unavailable).await;

    assert!(mirrored.failure().await.contains("503"));
    let ranking = rank(&mirrored.team, "databases").await;
    assert_eq!(
        (text(&ranking["method"]), &ranking["items"][0]["plausible"]),
        ("keywords", &json!(true))
    );
    assert_eq!(
        mirrored.team.get("/embedding-model").await.ok()["state"],
        "failed"
    );
    assert_eq!(*mirrored.asked.lock().unwrap(), ["/model/vocab.txt"]);

    mirrored.app.clock.advance(Duration::from_secs(61));
    until("a second try", async || {
        rank(&mirrored.team, "databases").await;
        (mirrored.requests() == 2).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_file_with_another_checksum_or_size_is_not_kept() {
    let altered = Mirrored::start(|_| ("200 OK".to_owned(), b"[PAD]\n".to_vec())).await;
    let oversized = Mirrored::start(|_| ("200 OK".to_owned(), vec![b'x'; 1 << 20])).await;

    assert!(altered.failure().await.contains("wrong checksum"));
    assert!(
        oversized
            .failure()
            .await
            .contains("larger than it should be")
    );
    assert_eq!(altered.folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn redirects_are_followed_but_not_for_ever() {
    let mirrored =
        Mirrored::start(|_| ("302 Found\r\nlocation: /elsewhere".to_owned(), Vec::new())).await;

    assert!(
        mirrored
            .failure()
            .await
            .contains("redirected too many times")
    );
    assert_eq!(mirrored.asked.lock().unwrap()[1], "/elsewhere");
}

#[tokio::test]
#[ignore = "needs a download"]
async fn a_damaged_file_in_the_folder_is_downloaded_again() {
    with_model().await;
    let mirrored = Mirrored::start(|path| {
        let file = model_dir().join(path.replace("/model/", "all-MiniLM-L6-v2/"));
        ("200 OK".to_owned(), std::fs::read(file).unwrap())
    });
    let Mirrored {
        team,
        folder,
        app: _app,
        ..
    } = mirrored.await;
    std::fs::create_dir(folder.path().join("all-MiniLM-L6-v2")).unwrap();
    std::fs::write(
        folder.path().join("all-MiniLM-L6-v2/vocab.txt"),
        "cut short",
    )
    .unwrap();

    assert_eq!(rank(&team, "SQL").await["improving"], true);
    until("the model", async || {
        (rank(&team, "SQL").await["method"] == "semantic").then_some(())
    })
    .await;
    assert_eq!(team.get("/embedding-model").await.ok()["state"], "ready");
}
