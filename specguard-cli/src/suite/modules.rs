//! Keeps the `mod` lines of `main.rs` in step with the files.

use super::source::{Document, Item, Kind};

/// Declares the module `name`, where rustfmt would put it.
pub fn declare(main: &mut Document, name: &str) {
    if main
        .block
        .items
        .iter()
        .any(|item| item.name == name && item.kind == Kind::Declaration)
    {
        return;
    }
    // Setups outlive the tests that the user deletes.
    let allowance = if name == "setup" {
        "#[allow(dead_code)]\n"
    } else {
        ""
    };
    let line_end = main.line_end();
    let text = format!("{allowance}mod {name};").replace('\n', line_end);
    let items = &mut main.block.items;
    let declared = || {
        items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.kind == Kind::Declaration)
    };
    let after = declared()
        .rfind(|(_, item)| *item.name < *name)
        .map(|(index, _)| index + 1);
    let index = after
        .or(declared().next().map(|(index, _)| index))
        .unwrap_or(items.len());
    items.insert(
        index,
        Item {
            lead: String::new(),
            text,
            name: name.to_owned(),
            kind: Kind::Declaration,
            hash: String::new(),
            body: None,
        },
    );
    main.block.space(index, line_end);
    main.block.space(index + 1, line_end);
}

/// Takes out the declaration of `name`.
pub fn retract(main: &mut Document, name: &str) {
    if let Some(index) = main
        .block
        .items
        .iter()
        .position(|item| item.name == name && item.kind == Kind::Declaration)
    {
        let line_end = main.line_end();
        main.block.items.remove(index);
        main.block.space(index, line_end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn declarations_are_in_an_order_that_every_rustfmt_keeps() {
        let mut main = Document::parse(
            "main.rs",
            "//! Tests.\n\nmod support; // mine\n\nuse a::B;\n",
        )
        .unwrap();
        ["v2", "pets", "v10", "setup", "pets", "zoo"]
            .iter()
            .for_each(|name| declare(&mut main, name));
        retract(&mut main, "zoo");
        let expected = "//! Tests.\n\nmod pets;\n#[allow(dead_code)]\nmod setup;\nmod support; // mine\nmod v10;\n\nmod v2;\n\nuse a::B;\n";
        assert_eq!(main.print(), expected);
    }
}
