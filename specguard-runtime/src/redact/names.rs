//! Which names of headers, parameters and fields hold a secret.

/// A name that ends in one of these, separators and case aside, holds a secret.
const ENDINGS: &[&str] = &[
    "accesskey",
    "apikey",
    "authkey",
    "authorization",
    "cardnumber",
    "cookie",
    "credential",
    "credentials",
    "csrf",
    "cvc",
    "cvv",
    "jwt",
    "passphrase",
    "passwd",
    "password",
    "passwordconfirmation",
    "passwordhash",
    "privatekey",
    "pwd",
    "secret",
    "secretkey",
    "sessid",
    "sessionid",
    "sessionkey",
    "signature",
    "subscriptionkey",
    "token",
    "xsrf",
];

/// Names that hold a secret only when they stand alone: `oauth` and `design` do not.
const WHOLE: &[&str] = &["auth", "xauth", "otp", "sid", "sig"];

/// A token that only marks a place in a list is no secret.
const CURSORS: &[&str] = &["pagetoken", "nexttoken", "continuationtoken", "synctoken"];

/// Whether a header, parameter or field called `name` usually holds a secret. The end of the name
/// decides, so `access_token` does and `token_type` does not.
pub fn is_secret_name(name: &str) -> bool {
    let letters: String = (name.chars())
        .filter(char::is_ascii_alphabetic)
        .map(|letter| letter.to_ascii_lowercase())
        .collect();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
    WHOLE.contains(&letters.as_str()) || (ends_in(ENDINGS) && !ends_in(CURSORS))
}

/// Whether a variable is a credential with a service's name after it, as in
/// `SPECGUARD_AUTH_TOKEN_BILLING`.
pub(super) fn has_secret_word(variable: &str) -> bool {
    ["AUTH_TOKEN_", "PASSWORD_", "CLIENT_SECRET_"]
        .iter()
        .any(|word| variable.contains(word))
}
