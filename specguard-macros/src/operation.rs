//! Reads the arguments of the macro.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{Error, LitStr};

const USAGE: &str = r#"write a method and a path, as in `#[endpoint(GET "/pets/{petId}")]`"#;
const USUAL_METHODS: [&str; 8] = [
    "GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "QUERY",
];

/// The key of the operation, such as `GET /pets`.
pub fn key(arguments: TokenStream) -> syn::Result<String> {
    let mut tokens: Vec<TokenTree> = arguments.into_iter().collect();
    let last = tokens.pop();
    let last = last.ok_or_else(|| Error::new(Span::call_site(), USAGE))?;
    let span = last.span();
    let path = syn::parse2::<LitStr>(last.into()).map_err(|_| Error::new(span, USAGE))?;
    let path = path.value();
    if !path.starts_with(['/', '{']) {
        let message = "a path starts with `/`, or with `{service}` in a suite of several services";
        return Err(Error::new(span, message));
    }
    Ok(format!("{} {path}", method(&tokens, span)?))
}

fn method(tokens: &[TokenTree], path: Span) -> syn::Result<String> {
    let first = tokens.first().ok_or_else(|| Error::new(path, USAGE))?;
    let mut method = String::new();
    for token in tokens {
        match token {
            TokenTree::Ident(word) => method += &word.to_string(),
            // As in M-SEARCH.
            TokenTree::Punct(mark) if mark.as_char() == '-' => method.push('-'),
            other => return Err(Error::new(other.span(), USAGE)),
        }
    }
    let capitals = method.to_ascii_uppercase();
    if capitals != method && USUAL_METHODS.contains(&capitals.as_str()) {
        let message = format!("write the method in capitals: `{capitals}`");
        return Err(Error::new(first.span(), message));
    }
    Ok(method)
}
