//! Turns the marked functions of a module into tests.
//!
//! Bodies pass through as single tokens, unparsed. Cargo builds macros without optimisation, so
//! parsing thousands of them would cost more than compiling them, and rustc explains their errors
//! better.

use std::collections::BTreeMap;
use std::iter::Peekable;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree, token_stream};
use quote::{ToTokens, quote};
use syn::Error;

const KINDS: [&str; 8] = [
    "happy",
    "validation",
    "boundary",
    "robustness",
    "auth",
    "lifecycle",
    "llm_extra",
    "recorded",
];

type Tokens = Peekable<token_stream::IntoIter>;

/// `module` with `request()` added and its cases moved into a module for each kind.
pub fn expand(operation: &str, module: TokenStream) -> syn::Result<TokenStream> {
    let head: Vec<TokenTree> = module.clone().into_iter().collect();
    let [head @ .., keyword, name, TokenTree::Group(body)] = head.as_slice() else {
        return Err(not_a_module(module));
    };
    if !is_word(keyword, "mod") {
        return Err(not_a_module(module));
    }
    let mut items = Vec::new();
    let mut tests: BTreeMap<String, Vec<TokenStream>> = BTreeMap::new();
    let mut tokens = body.stream().into_iter().peekable();
    while tokens.peek().is_some() {
        let Attributes { kind, others } = Attributes::take(&mut tokens)?;
        match kind {
            Some(kind) => {
                let test = test(&kind, &others, &mut tokens)?;
                tests.entry(kind.to_string()).or_default().push(test);
            }
            None => items.extend(others.into_iter().chain(tokens.next())),
        }
    }
    let items = allow_unused_requests(items);
    let kinds = tests.keys().map(|kind| Ident::new(kind, Span::call_site()));
    let tests = tests.values();
    Ok(quote! {
        #(#head)* #keyword #name {
            #items

            #[allow(dead_code)]
            #[track_caller]
            fn request() -> ::specguard_runtime::Request {
                ::specguard_runtime::call(#operation)
            }

            #[allow(dead_code)]
            fn __has_run(name: &str, case: fn()) -> bool {
                crate::SUITE.case(::core::module_path!(), name, case)
            }

            #(mod #kinds {
                use super::*;

                #(#tests)*
            })*
        }
    })
}

fn not_a_module(item: TokenStream) -> Error {
    let message = "`#[endpoint]` goes on a module with a body: `mod name { … }`";
    Error::new_spanned(item, message)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(found) if found == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(found) if found.as_char() == mark)
}

fn as_group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// The attributes in front of one item.
#[derive(Default)]
struct Attributes {
    kind: Option<Ident>,
    others: Vec<TokenTree>,
}

impl Attributes {
    fn take(tokens: &mut Tokens) -> syn::Result<Self> {
        let mut attributes = Self::default();
        while let Some(hash) = tokens.next_if(|token| is_mark(token, '#')) {
            match tokens.next_if(|token| as_group(token, Delimiter::Bracket).is_some()) {
                Some(TokenTree::Group(brackets)) => attributes.add(hash, brackets)?,
                _ => attributes.others.push(hash),
            }
        }
        Ok(attributes)
    }

    fn add(&mut self, hash: TokenTree, brackets: Group) -> syn::Result<()> {
        let mut inside = brackets.stream().into_iter();
        let (Some(TokenTree::Ident(name)), argument) = (inside.next(), inside.next()) else {
            self.others.extend([hash, brackets.into()]);
            return Ok(());
        };
        let (span, message) = match (name.to_string().as_str(), argument, &self.kind) {
            ("locked", ..) => return Ok(()),
            ("test", ..) => {
                let kinds = KINDS.map(|kind| format!("#[{kind}]")).join(", ");
                let message = format!("mark a case with its kind, not with #[test]: {kinds}");
                (name.span(), message)
            }
            (other, ..) if !KINDS.contains(&other) => {
                self.others.extend([hash, brackets.into()]);
                return Ok(());
            }
            (kind, Some(argument), _) => (argument.span(), format!("#[{kind}] takes no arguments")),
            (_, _, Some(first)) => {
                let message = format!("a case has one kind, and this one is #[{first}] already");
                (name.span(), message)
            }
            _ => {
                self.kind = Some(name);
                return Ok(());
            }
        };
        Err(Error::new(span, message))
    }
}

/// The test for the function that comes next in `tokens`.
fn test(kind: &Ident, attributes: &[TokenTree], tokens: &mut Tokens) -> syn::Result<TokenStream> {
    let ends_item =
        |token: &TokenTree| is_mark(token, ';') || as_group(token, Delimiter::Brace).is_some();
    let signature: Vec<_> =
        std::iter::from_fn(|| tokens.next_if(|next| !ends_item(next))).collect();
    let start = signature.iter().position(|token| is_word(token, "fn"));
    let (Some((qualifiers, [_, name, parameters, returns @ ..])), Some(body)) =
        (start.map(|start| signature.split_at(start)), tokens.next())
    else {
        let message = format!("#[{kind}] goes on a function");
        return Err(Error::new(kind.span(), message));
    };
    if let Some(word) = qualifiers.iter().find(|token| is_word(token, "async")) {
        let message = "a case is not async: `send` waits for the reply by itself";
        return Err(Error::new(word.span(), message));
    }
    if !as_group(parameters, Delimiter::Parenthesis).is_some_and(|list| list.stream().is_empty()) {
        let message = "a case takes no parameters: call a setup function for what it needs";
        return Err(Error::new(parameters.span(), message));
    }
    let text = format!("{kind}::{name}");
    let body = match returns {
        [] => body.into(),
        _ => quote!({ fn __case() #(#returns)* #body __case().unwrap() }),
    };
    // The runtime calls the test once more, and then lets it through. One function for each case
    // compiles faster than two, or than a closure.
    Ok(quote!(#(#attributes)* #[test] fn #name() { if __has_run(#text, #name) {} else #body }))
}

/// A module keeps `valid` and `full` even when none of its cases calls them.
fn allow_unused_requests(items: Vec<TokenTree>) -> TokenStream {
    let mut result = TokenStream::new();
    for (index, token) in items.iter().enumerate() {
        let is_request = |name| is_word(name, "valid") || is_word(name, "full");
        let is_private = !items[..index]
            .iter()
            .rev()
            .take(2)
            .any(|before| is_word(before, "pub"));
        if is_word(token, "fn") && is_private && items.get(index + 1).is_some_and(is_request) {
            result.extend(quote!(#[allow(dead_code)]));
        }
        token.to_tokens(&mut result);
    }
    result
}
