//! Private certificate authorities and client certificates, from the files that variables name.

use reqwest::{Certificate, ClientBuilder};

/// The variable that names a PEM file of further authorities to trust.
pub const CA_BUNDLE_VARIABLE: &str = "SPECGUARD_CA_BUNDLE";
/// The variable that names the PEM file of the client's certificate, which may hold its key too.
pub const CLIENT_CERT_VARIABLE: &str = "SPECGUARD_CLIENT_CERT";
/// The variable that names the PEM file of the client's key.
pub const CLIENT_KEY_VARIABLE: &str = "SPECGUARD_CLIENT_KEY";

/// Gives `builder` the authorities and the client certificate that `variable` names. The error is
/// a message for the user.
pub fn configure(
    mut builder: ClientBuilder,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<ClientBuilder, String> {
    let read = |name: &str| {
        let explain = |path, error| format!("cannot read {path}, which {name} names: {error}");
        let file = |path| std::fs::read(&path).map_err(|error| explain(path, error));
        variable(name).map(file).transpose()
    };
    if let Some(bundle) = read(CA_BUNDLE_VARIABLE)? {
        let authorities = Certificate::from_pem_bundle(without_bom(&bundle)).unwrap_or_default();
        if authorities.is_empty() {
            return Err(format!("{CA_BUNDLE_VARIABLE} names no PEM certificates"));
        }
        builder = builder.tls_certs_merge(authorities);
    }
    let Some(certificate) = read(CLIENT_CERT_VARIABLE)? else {
        return Ok(builder);
    };
    let key = read(CLIENT_KEY_VARIABLE)?.unwrap_or_default();
    let pem = [without_bom(&certificate), without_bom(&key)].join(&b'\n');
    present(builder, &pem)
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

#[cfg(feature = "mtls")]
fn present(builder: ClientBuilder, pem: &[u8]) -> Result<ClientBuilder, String> {
    let identity = reqwest::Identity::from_pem(pem).map_err(|_| {
        format!(
            "{CLIENT_CERT_VARIABLE} and {CLIENT_KEY_VARIABLE} must name a certificate and its \
             unencrypted key, in PEM"
        )
    })?;
    Ok(builder.identity(identity))
}

#[cfg(not(feature = "mtls"))]
fn present(_: ClientBuilder, _: &[u8]) -> Result<ClientBuilder, String> {
    Err("a client certificate needs the `mtls` feature of specguard-runtime in Cargo.toml".into())
}
