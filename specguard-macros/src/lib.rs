//! The per-endpoint macro of SpecGuard suites. Use it through `specguard_runtime::prelude`.

mod cases;
mod operation;

use proc_macro::TokenStream;

/// Binds a module to one operation, and turns its cases into tests.
///
/// ```text
/// #[endpoint(GET "/pets/{petId}")]
/// mod get_pet {
///     use super::*;
///
///     #[happy]
///     fn finds_a_pet() {
///         request().path("petId", setup::pet().get("/id")).send().expect(200);
///     }
/// }
/// ```
///
/// The module gets `request()`, an empty request for the operation. A function marked `#[happy]`,
/// `#[validation]`, `#[boundary]`, `#[robustness]`, `#[auth]`, `#[lifecycle]`, `#[llm_extra]` or
/// `#[recorded]` becomes a test of `crate::SUITE` with its kind in its path, here
/// `get_pet::happy::finds_a_pet`. Other attributes carry over. `#[locked]` is for
/// `specguard update`, and does nothing here.
#[proc_macro_attribute]
pub fn endpoint(arguments: TokenStream, module: TokenStream) -> TokenStream {
    operation::key(arguments.into())
        .and_then(|key| cases::expand(&key, module.into()))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// The files of this crate as `[(path, text)]`. A macro is all that this kind of crate can export.
#[cfg(feature = "sources")]
#[doc(hidden)]
#[proc_macro]
pub fn sources(_: TokenStream) -> TokenStream {
    let (paths, texts): (Vec<_>, Vec<_>) = [
        ("Cargo.toml", include_str!("../standalone.toml")),
        ("src/cases.rs", include_str!("cases.rs")),
        ("src/lib.rs", include_str!("lib.rs")),
        ("src/operation.rs", include_str!("operation.rs")),
    ]
    .into_iter()
    .map(|(path, text)| (format!("specguard-macros/{path}"), text))
    .unzip();
    quote::quote!([#((#paths, #texts)),*]).into()
}
