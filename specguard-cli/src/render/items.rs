//! Modules and functions.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::statement::{Scope, statements};
use super::text::comments;
use crate::plan::{Case, Endpoint, Note, Script, Setup};

/// Tokens, with the comments and statements that go in once the tokens are printed.
#[derive(Default)]
struct Printer {
    inserts: Vec<String>,
}

impl Printer {
    /// An attribute that becomes `text`.
    fn above(&mut self, text: String) -> TokenStream {
        let mark = format!("@{}", self.inserts.len());
        self.inserts.push(text);
        quote!(#[doc = #mark])
    }

    /// A statement that becomes `text`.
    fn inside(&mut self, text: String) -> TokenStream {
        let mark = format_ident!("__{}", self.inserts.len());
        self.inserts.push(text);
        quote!(#mark;)
    }

    fn print(self, tokens: TokenStream) -> String {
        let file =
            syn::parse2(tokens).expect("names are identifiers, and all other text is in literals");
        let mut text = String::new();
        for line in prettyplease::unparse(&file).split_inclusive('\n') {
            let trimmed = line.trim();
            let mark = trimmed
                .strip_prefix("///@")
                .or_else(|| trimmed.strip_prefix("__")?.strip_suffix(';'));
            text.push_str(
                mark.and_then(|index| self.inserts.get(index.parse::<usize>().ok()?))
                    .map_or(line, String::as_str),
            );
        }
        text
    }

    fn request(&mut self, name: &str, script: &Script) -> TokenStream {
        let (name, gap, body) = (
            format_ident!("{name}"),
            self.above("\n".to_owned()),
            self.inside(statements(script, Scope::Request)),
        );
        quote!(#gap fn #name() -> Request { #body })
    }

    fn case(&mut self, case: &Case) -> TokenStream {
        let notes = self.above(format!("\n{}", comments(&case.notes, 4)));
        let (kind, name) = (
            format_ident!("{}", case.kind.as_str()),
            format_ident!("{}", case.name),
        );
        let ignore = case
            .ignore
            .as_deref()
            .map(Literal::string)
            .map(|reason| quote!(#[ignore = #reason]));
        let body = self.inside(statements(&case.script, Scope::Test));
        quote!(#notes #[#kind] #ignore fn #name() { #body })
    }
}

/// The top of a test file.
pub fn imports(uses_setups: bool) -> String {
    let setups = uses_setups.then(|| {
        quote!(
            use crate::setup;
        )
    });
    Printer::default().print(quote!(#setups use specguard_runtime::prelude::*;))
}

/// One module, with a blank line before it.
pub fn endpoint(endpoint: &Endpoint) -> String {
    let mut printer = Printer::default();
    let budget = (endpoint.left_out > 0).then(|| {
        Note::plain(format!(
            "The budget left out about {} tests: `budget: 0` in suite.yaml lifts it.",
            endpoint.left_out
        ))
    });
    let notes: Vec<Note> = endpoint.notes.iter().cloned().chain(budget).collect();
    let (method, path) = endpoint.operation.split_once(' ').unwrap_or_default();
    // A method such as M-SEARCH is no identifier.
    let method = if syn::parse_str::<syn::Ident>(method).is_ok() {
        method.to_owned()
    } else {
        Literal::string(method).to_string()
    };
    let head = printer.above(format!(
        "\n{}#[endpoint({method} {})]\n",
        comments(&notes, 0),
        Literal::string(path)
    ));
    let name = format_ident!("{}", endpoint.name);
    let valid = endpoint
        .valid
        .as_ref()
        .map(|script| printer.request("valid", script));
    let full = endpoint
        .full
        .as_ref()
        .map(|script| printer.request("full", script));
    let cases: Vec<TokenStream> = endpoint
        .cases
        .iter()
        .map(|case| printer.case(case))
        .collect();
    printer.print(quote!(#head mod #name { use super::*; #valid #full #(#cases)* }))
}

/// `setup.rs`
pub fn setups(setups: &[Setup]) -> String {
    let mut printer = Printer::default();
    let function = |setup: &Setup| {
        let notes = printer.above(format!("\n{}", comments(&setup.notes, 0)));
        let (name, label) = (
            format_ident!("{}", setup.name),
            Literal::string(&setup.name),
        );
        let body = printer.inside(super::statement::provided(
            &label.to_string(),
            &setup.script,
        ));
        quote!(#notes pub fn #name() -> Resource { #body })
    };
    let functions: Vec<TokenStream> = setups.iter().map(function).collect();
    printer.print(quote!(use specguard_runtime::prelude::*; #(#functions)*))
}
