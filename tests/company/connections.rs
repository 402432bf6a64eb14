//! A connection's headers, its private CA, and who lists its tools.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;

use super::*;
use crate::harness::wire::Listening;
use crate::tools::{grant, mcp};

#[tokio::test]
async fn headers_go_with_each_call_and_with_the_listing_and_are_kept_as_secrets() {
    let (app, team) = TestApp::with_team().await;
    let server = Service::start(|request| {
        mcp::answer(request, "Searches.", |request| {
            mcp::found(request, &format!("{:?}", request.headers))
        })
    });
    let terms = json!({"kind": "mcp", "address": server.url, "sends_identity": true});
    team.put(
        "/connections/ops",
        merged(
            terms.clone(),
            json!({"headers": {"X-Tenant": "tenant-of-our-own-42"}}),
        ),
    )
    .await
    .ok();
    let connection = team.put("/connections/ops", terms).await.ok();
    grant(&team, "dba", json!({"ops": ["logs.search"]})).await;
    let script = app.model.script([mcp::search("headers")]);

    team.run("dba", &script).await;

    assert_eq!(connection["value_names"], json!(["X-Tenant"]));
    assert!(
        server
            .received()
            .iter()
            .all(
                |request| request.headers["x-tenant"] == "tenant-of-our-own-42"
                    && request.headers.contains_key("delegant-identity")
            )
    );
    assert!(
        script.last_request().mentions("x-tenant")
            && !app.database.holds("tenant-of-our-own").await
    );
    let moved = json!({"kind": "mcp", "address": app.model.url});
    team.put("/connections/ops", moved.clone())
        .await
        .refused(422, "another host");
    team.put(
        "/connections/new",
        merged(moved, json!({"environment": {"A": "b"}})),
    )
    .await
    .refused(422, "takes headers");
}

#[tokio::test]
async fn a_private_authority_is_trusted_by_the_connection_that_names_it_and_no_other() {
    let (app, team) = TestApp::with_team().await;
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(rcgen::DnType::CommonName, "An authority");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = Arc::new(
        rustls::ServerConfig::builder_with_provider(Arc::new(
            rustls::crypto::aws_lc_rs::default_provider(),
        ))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key.into())
        .unwrap(),
    );
    let server = Listening::start(move |connection| {
        let mut stream = rustls::StreamOwned::new(
            rustls::ServerConnection::new(config.clone()).unwrap(),
            connection,
        );
        BufReader::new(&mut stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .for_each(drop);
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 6\r\nconnection: close\r\n\r\nInside")
            .ok();
    });
    let der = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, authority.der());
    let pem = format!("-----BEGIN CERTIFICATE-----\r\n{der}\r\n-----END CERTIFICATE-----");
    for (name, pem) in [("trusting", Some(pem)), ("other", None)] {
        let terms = json!({"kind": "http", "address": format!("https://{}", server.address), "ca_certificate": pem});
        team.put(&format!("/connections/{name}"), terms).await.ok();
    }
    grant(&team, "dba", json!({"trusting": ["get"], "other": ["get"]})).await;
    let script = delegating(
        &app,
        ["trusting__get", "other__get"].map(|tool| call(tool, json!({"path": "/"}))),
    );

    team.run("dba", &script).await;

    assert_told(&script.last_request().results(), &["Inside", "certificate"]);
}
