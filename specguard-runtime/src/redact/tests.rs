use serde_json::json;

use super::*;

fn knowing(variables: &[(&str, &str)]) -> Redactor {
    let owned = |(name, value): &(&str, &str)| (name.to_string(), value.to_string());
    Redactor::from_variables(variables.iter().map(owned))
}

#[test]
fn a_secret_is_masked_in_every_spelling() {
    let mut random = fastrand::Rng::with_seed(7);
    let alphabet: Vec<char> = "abcXYZ019 /+=&\"\\'%é".chars().collect();
    for _ in 0..500 {
        let tail: String = (0..10).filter_map(|_| random.choice(&alphabet)).collect();
        let secret = format!("q{tail}");
        let redactor = knowing(&[("SPECGUARD_USERNAME", "u"), ("SPECGUARD_PASSWORD", &secret)]);
        let form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let basic = STANDARD.encode(format!("u:{secret}"));
        for spelling in [&secret, &form, &basic] {
            assert_eq!(redactor.text(&format!("<{spelling}>")), "<[REDACTED]>");
        }
        let quoted = json!(secret).to_string();
        assert_eq!(redactor.text(&quoted), "\"[REDACTED]\"");
    }
}

#[test]
fn a_short_secret_is_masked_only_as_a_word() {
    let redactor = knowing(&[("SPECGUARD_AUTH_TOKEN_BILLING", "at")]);
    assert_eq!(redactor.text("status at last"), "status [REDACTED] last");
}

#[test]
fn unknown_secrets_are_found_by_their_place() {
    for (text, expected) in [
        ("/a?api_key=k1&page=2", "/a?api_key=[REDACTED]&page=2"),
        ("http://me:pw@host/a@b", "http://me:[REDACTED]@host/a@b"),
        (r#"{"password": "a\"b"}"#, r#"{"password": "[REDACTED]"}"#),
        (r#"{"token":"cut sho"#, r#"{"token":"[REDACTED]"#),
        (
            "Authorization: Basic dTpw",
            "Authorization: Basic [REDACTED]",
        ),
        ("saw eyJhbGc.eyJzdWI.c2ln here", "saw [REDACTED] here"),
    ] {
        assert_eq!(Redactor::new().text(text), expected);
        assert_eq!(Redactor::new().text(expected), expected);
    }
    for prose in ["invalid token: expired", "Bearer token", "?page_token=3"] {
        assert_eq!(Redactor::new().text(prose), prose);
    }
}

#[test]
fn a_pointer_is_masked_from_its_parent_and_in_its_children() {
    let mut redactor = Redactor::new();
    redactor.add_pointer("/users/*/card".parse().unwrap());
    let users = json!([{"card": {"last": 4}, "name": "a", "accessToken": "t", "secret": null}]);
    assert_eq!(
        redactor.json_at("/users", &users),
        json!([{"card": MASK, "name": "a", "accessToken": MASK, "secret": null}])
    );
    assert_eq!(redactor.json_at("/users/0/card/last", &json!(4)), MASK);
    assert_eq!(redactor.json_at("/credentials/user", &json!("u")), MASK);
    assert_eq!(redactor.json_at("/users/0/cards", &json!(4)), 4);
}

#[test]
fn shell_words_name_the_variable() {
    let redactor = knowing(&[
        ("SPECGUARD_AUTH_TOKEN", "tok-12345"),
        ("SPECGUARD_HEADERS", "X-Tenant: acme\nX-Api-Key: key-12345"),
    ]);
    assert_eq!(
        redactor.shell_header("Authorization", "Bearer tok-12345"),
        r#"'Authorization: Bearer '"$SPECGUARD_AUTH_TOKEN""#
    );
    assert_eq!(redactor.shell_word("key-12345"), r#""$X_API_KEY""#);
    assert_eq!(redactor.shell_header("Cookie", "a"), "'Cookie: [REDACTED]'");
    assert_eq!(redactor.shell_word("acme's $x"), r"'acme'\''s $x'");
}

#[test]
fn patterns_take_wildcards() {
    let pattern = |text: &str| text.parse::<PointerPattern>().unwrap();
    assert!(pattern("/**/id").matches("/id"));
    assert!(pattern("/**/id").matches("/a/0/id"));
    assert!(!pattern("/*/id").matches("/a/0/id"));
    assert!(!pattern("/a").matches("/a/b") && pattern("/a").covers("/a/b"));
    assert!(!pattern("/a").covers("/ab"));
    assert!("a".parse::<PointerPattern>().is_err() && "/~2".parse::<PointerPattern>().is_err());
}
