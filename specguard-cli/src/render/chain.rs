//! Breaks a chain of calls into lines where rustfmt, at its defaults, would.
//!
//! Where no way to break it fits the page, rustfmt leaves a statement as it is, so any will do.

const MAX_WIDTH: usize = 100;
/// rustfmt's `chain_width` and `fn_call_width`.
const SHORT: usize = 60;
const TAB: usize = 4;

/// An argument, or the start of a chain.
pub enum Expression {
    /// A literal or a name, which cannot be broken.
    Word(String),
    Call(Call),
    Chain(Box<Chain>),
}

/// `name(arguments)`
pub struct Call {
    pub name: String,
    pub arguments: Vec<Expression>,
}

/// `root.call().call()`
pub struct Chain {
    pub root: Expression,
    pub calls: Vec<Call>,
}

/// Where on the page something starts.
#[derive(Clone, Copy)]
struct Spot {
    /// The indentation of its line.
    indent: usize,
    /// How wide its first line may be.
    width: usize,
}

impl Spot {
    fn line(indent: usize, end: usize) -> Self {
        Self {
            indent,
            width: MAX_WIDTH.saturating_sub(indent + end),
        }
    }

    fn after(self, taken: usize) -> Self {
        Self {
            width: self.width.saturating_sub(taken),
            ..self
        }
    }
}

#[derive(Clone, Copy)]
struct Page {
    measure: fn(&str) -> usize,
}

impl Chain {
    /// The whole statement: `binding`, the chain, `end` and a line break.
    pub fn lay_out(
        &self,
        indent: usize,
        binding: &str,
        end: &str,
        measure: fn(&str) -> usize,
    ) -> String {
        let page = Page { measure };
        let here = page.chain(
            self,
            Spot::line(indent, end.len()).after(binding.len()),
            binding.len(),
        );
        // A value goes below its `let` if that saves breaking it, or saves two lines.
        let below = Some(binding)
            .filter(|binding| !binding.is_empty() && here.contains('\n'))
            .map(|_| page.chain(self, Spot::line(indent + TAB, end.len()), 0));
        let breaks = |text: &str| text.matches('\n').count();
        let opens = |text: &str| text.lines().next().is_some_and(|line| line.ends_with('('));
        match below.filter(|below| {
            breaks(below) == 0
                || breaks(&here) > breaks(below) + 1
                || (opens(&here) && !opens(below))
        }) {
            Some(below) => format!(
                "{:indent$}{}\n{:inner$}{below}{end}\n",
                "",
                binding.trim_end(),
                "",
                inner = indent + TAB
            ),
            None => format!("{:indent$}{binding}{here}{end}\n", ""),
        }
    }
}

impl Page {
    fn expression(self, expression: &Expression, spot: Spot) -> String {
        match expression {
            Expression::Word(word) => word.clone(),
            Expression::Call(call) => self.call(call, "", spot),
            Expression::Chain(chain) => self.chain(chain, spot, 0),
        }
    }

    fn fits(self, text: &str, width: usize) -> bool {
        !text.contains('\n') && (self.measure)(text) <= width
    }

    fn call(self, call: &Call, dot: &str, spot: Spot) -> String {
        let inner = Spot::line(spot.indent + TAB, 1);
        let arguments: Vec<String> = call
            .arguments
            .iter()
            .map(|argument| self.expression(argument, inner))
            .collect();
        let (name, line) = (&call.name, arguments.join(", "));
        let room = spot.width.saturating_sub(dot.len() + name.len() + 2);
        if arguments.is_empty()
            || self.fits(
                &line,
                if arguments.len() == 1 {
                    room
                } else {
                    room.min(SHORT)
                },
            )
        {
            return format!("{dot}{name}({line})");
        }
        let is_tiny =
            |argument: &Expression| matches!(argument, Expression::Word(word) if word.len() <= 10);
        let lines = if call.arguments.iter().all(is_tiny) {
            vec![line]
        } else {
            arguments
        };
        let lines: String = lines
            .iter()
            .map(|argument| format!("{:inner$}{argument},\n", "", inner = inner.indent))
            .collect();
        format!("{dot}{name}(\n{lines}{:indent$})", "", indent = spot.indent)
    }

    /// `offset` is how far into its line the chain starts.
    fn chain(self, chain: &Chain, spot: Spot, offset: usize) -> String {
        let mut root = self.expression(&chain.root, spot);
        let mut calls = &chain.calls[..];
        // A root that is no wider than the indentation below it keeps its first call.
        while let Some((first, rest)) = calls
            .split_first()
            .filter(|_| self.fits(&root, TAB.saturating_sub(offset)))
        {
            root += &self.call(first, ".", spot.after(root.len()));
            calls = rest;
        }
        let Some((last, others)) = calls.split_last() else {
            return root;
        };
        // After a root that ends in a bracket on its own line, calls are not indented further.
        let indent = if root.contains('\n') {
            spot.indent
        } else {
            spot.indent + TAB
        };
        let below = Spot::line(indent, 0);
        let mut parts: Vec<String> = others
            .iter()
            .map(|call| self.call(call, ".", below))
            .collect();
        let end = MAX_WIDTH
            .saturating_sub(spot.indent + offset + spot.width)
            .min(1);
        let last_below = self.call(last, ".", Spot::line(indent, end));

        let start = root.clone() + &parts.concat();
        let budget = if chain.calls.len() == 1 {
            spot.width
        } else {
            spot.width.min(SHORT)
        };
        if self.fits(&start, budget.saturating_sub(1)) {
            let taken = (self.measure)(&start);
            let beside = self.call(last, ".", spot.after(taken));
            let (lines, first_line) = (
                beside.lines().count(),
                beside.lines().next().unwrap_or_default(),
            );
            if self.fits(first_line, budget - taken)
                && (lines >= 5 || last_below.lines().count() >= lines)
            {
                return start + &beside;
            }
        }
        parts.push(last_below);
        parts
            .iter()
            .fold(root, |text, part| format!("{text}\n{:indent$}{part}", ""))
    }
}
