//! A server under a private authority that demands a client certificate.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use serde_json::json;
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::support::{Rig, signing_in};

struct TlsListener(TcpListener, TlsAcceptor);

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

/// A rig that is given the files of all variables but `withheld`.
fn rig(withheld: &str) -> (Rig, tempfile::TempDir) {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters
        .distinguished_name
        .push(DnType::CommonName, "Private authority");
    let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
    let issue = |name: &str| {
        let key = KeyPair::generate().unwrap();
        (
            CertificateParams::new([name.to_owned()])
                .unwrap()
                .signed_by(&key, &authority)
                .unwrap(),
            key,
        )
    };
    let ((server_certificate, server_key), (certificate, key)) =
        (issue("127.0.0.1"), issue("client"));
    // Setting up a client installs the provider.
    drop(specguard_runtime::http::client_builder());
    let mut roots = RootCertStore::empty();
    roots.add(authority.der().clone()).unwrap();
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap();
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone());
    let tls = ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_client_cert_verifier(verifier.build().unwrap())
        .with_single_cert(
            vec![server_certificate.into()],
            server_key.serialize_der().try_into().unwrap(),
        )
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let rig = Rig::with(&signing_in(json!({"kind": "mtls"})), |config| {
        let files = [
            ("CA_BUNDLE", authority.pem()),
            ("CLIENT_CERT", certificate.pem()),
            ("CLIENT_KEY", key.serialize_pem()),
        ];
        for (name, pem) in files.into_iter().filter(|(name, _)| *name != withheld) {
            let path = folder.path().join(name);
            // As Notepad saves it.
            std::fs::write(&path, format!("\u{feff}{}", pem.replace('\n', "\r\n"))).unwrap();
            config.set(&format!("SPECGUARD_{name}"), path.display());
        }
        let router = axum::Router::new().fallback(async || "hello");
        config.serve(|listener| axum::serve(TlsListener(listener, Arc::new(tls).into()), router));
        config.base_url(
            config
                .get("SPECGUARD_BASE_URL")
                .unwrap()
                .replace("http", "https"),
        );
    });
    (rig, folder)
}

#[test]
fn the_certificate_is_presented_except_by_tests_of_credentials() {
    let (rig, _files) = rig("");
    rig.passes(|| {
        assert_eq!(call("GET /x").send().expect(200).text(), "hello");
        call("GET /x").no_credentials().send().expect(401);
        call("POST /x").wrong_credentials().send().expect(403);
    });
}

#[test]
fn a_missing_file_is_a_configuration_error() {
    for (withheld, words) in [
        ("CA_BUNDLE", "TLS with"),
        ("CLIENT_KEY", "unencrypted key"),
        ("CLIENT_CERT", "TLS with"),
    ] {
        let (rig, _files) = rig(withheld);
        rig.fails(Class::Configuration, words, || drop(call("GET /x").send()));
    }
}
