//! A webhook over TLS, from the real binary, which trusts the system's certificates.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::harness::binary::{Serving, add_operator, delegant, outcome};
use crate::harness::{Database, Model, OPERATOR, PASSWORD, Team, text, until};

/// A server for one request under a certificate of its own. Gives its URL, the certificate, and the head that it reads.
fn receiver() -> (String, String, mpsc::Receiver<Vec<String>>) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key);
    let mut config = config.unwrap();
    // It would take HTTP/2, over which Slack's socket can't be opened, and can read only HTTP/1.1.
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let session = ServerConnection::new(Arc::new(config)).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}/hook", listener.local_addr().unwrap());
    let (heard, head) = mpsc::channel();
    std::thread::spawn(move || {
        let mut stream = BufReader::new(StreamOwned::new(session, listener.accept().unwrap().0));
        let lines = (&mut stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        heard.send(lines.collect()).ok();
        stream
            .get_mut()
            .write_all(b"HTTP/1.1 204 No Content\r\n\r\n")
            .ok();
        // Closing with the body unread would reset the connection.
        std::io::copy(&mut stream, &mut std::io::sink()).ok();
    });
    (url, made.cert.pem(), head)
}

#[tokio::test]
#[cfg_attr(
    not(target_os = "linux"),
    ignore = "needs a system that reads SSL_CERT_FILE"
)]
async fn a_message_reaches_a_trusted_certificate_and_no_other() {
    let database = Database::empty().await;
    let (trusted_url, certificate, trusted_head) = receiver();
    let (strange_url, _, strange_head) = receiver();
    let roots = database.folder().join("roots.pem");
    std::fs::write(&roots, certificate).unwrap();
    outcome(&mut add_operator(&database), PASSWORD).unwrap();
    let server = Serving::start(
        delegant(&database, "serve --allow-hosts 127.0.0.1").env("SSL_CERT_FILE", roots),
    );
    let team = Team::found(
        &server.api.sign_in(OPERATOR, PASSWORD).await,
        "ops",
        &Model::start(),
    )
    .await;
    let deliver = async |name: &str, url: String| {
        team.put(&format!("/webhooks/{name}"), json!({"url": url}))
            .await
            .ok();
        team.post(&format!("/webhooks/{name}/test"), json!({}))
            .await
            .ok();
        until("an outcome", async || {
            let delivery = team
                .items(&format!("/webhooks/{name}/deliveries"))
                .await
                .pop()?;
            (delivery["status"] != "pending" || delivery["error"].is_string()).then_some(delivery)
        })
        .await
    };

    assert_eq!(deliver("trusted", trusted_url).await["status"], "delivered");
    let head = trusted_head.recv().unwrap();
    assert!(
        head[0].starts_with("POST /hook")
            && head
                .iter()
                .any(|line| line.starts_with("webhook-signature"))
    );
    assert!(text(&deliver("strange", strange_url).await["error"]).contains("certificate"));
    assert!(strange_head.recv().unwrap().is_empty());
}
