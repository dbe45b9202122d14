//! A path template, taken apart into what it says about resources.

use crate::plan::words::{is_one_of, singular, snake};
use crate::spec::{Api, Operation};

/// Endings that name a representation and not a resource, as in `/calls/{sid}.json`.
const EXTENSIONS: [&str; 3] = [".json", ".xml", ".yaml"];

/// Last segments that only spell out what the method does, as in `POST /pages/new`.
const METHOD_WORDS: &str = "new create add delete remove update edit";

/// One segment of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// Fixed words, in snake_case.
    Literal(String),
    /// A parameter that names a record.
    Hole(String),
}

/// An operation's path. Parameters with a fixed set of values count as literals.
#[derive(Clone, Debug)]
pub struct Route {
    pub segments: Vec<Segment>,
    /// `shapes[n]` stands for the first `n` segments, whatever their holes are called.
    shapes: Vec<String>,
}

impl Route {
    pub fn of(api: &Api, operation: &Operation) -> Self {
        let is_choice = |name: &str| {
            let parameter = operation.path_parameter(name);
            parameter.is_some_and(|found| api.flatten(&(&found.schema).into()).choices.is_some())
        };
        let path = operation.path.split(['?', '#']).next().unwrap_or_default();
        let mut segments = Vec::new();
        for text in path.split('/') {
            let mut rest = EXTENSIONS
                .iter()
                .find_map(|ending| text.strip_suffix(ending))
                .unwrap_or(text);
            while !rest.is_empty() {
                let (literal, tail) = rest.split_once('{').unwrap_or((rest, ""));
                let (hole, tail) = tail.split_once('}').unwrap_or((tail, ""));
                let words = Some(snake(literal)).filter(|words| !words.is_empty());
                segments.extend(words.map(Segment::Literal));
                match hole {
                    "" => {}
                    choice if is_choice(choice) => segments.push(Segment::Literal(snake(choice))),
                    name => segments.push(Segment::Hole(name.to_owned())),
                }
                rest = tail;
            }
        }
        let mut shapes = vec![operation.service.clone()];
        for segment in &segments {
            let word = match segment {
                Segment::Literal(words) => singular(words),
                Segment::Hole(_) => "{}".to_owned(),
            };
            shapes.push(format!("{}/{word}", shapes[shapes.len() - 1]));
        }
        Self { segments, shapes }
    }

    pub fn len(&self) -> usize {
        self.segments.len()
    }

    /// The length without a last segment that only repeats the method.
    pub fn resource_len(&self) -> usize {
        let spelled_out = self
            .last_literal()
            .is_some_and(|word| is_one_of(word, METHOD_WORDS));
        self.len() - usize::from(spelled_out && self.len() > 1)
    }

    /// The collection that a path such as `/files/upload` puts a record into.
    pub fn uploads_to(&self) -> Option<&str> {
        match &self.segments[..] {
            [.., Segment::Literal(plural), Segment::Literal(verb)] if verb == "upload" => {
                (singular(plural) != *plural).then_some(plural)
            }
            _ => None,
        }
    }

    /// What the first `length` segments have in common with those of any other such path.
    pub fn shape(&self, length: usize) -> &str {
        &self.shapes[length]
    }

    pub fn whole_shape(&self) -> &str {
        self.shape(self.len())
    }

    /// The last segment, if that is a literal.
    pub fn last_literal(&self) -> Option<&str> {
        match self.segments.last()? {
            Segment::Literal(words) => Some(words),
            Segment::Hole(_) => None,
        }
    }

    /// The literals among the first `length` segments.
    pub fn literals(&self, length: usize) -> impl DoubleEndedIterator<Item = &str> {
        self.segments[..length]
            .iter()
            .filter_map(|segment| match segment {
                Segment::Literal(words) => Some(words.as_str()),
                Segment::Hole(_) => None,
            })
    }

    /// Each hole with its position.
    pub fn holes(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        (0..self.len()).filter_map(|position| Some((position, self.hole(position)?)))
    }

    pub fn hole(&self, position: usize) -> Option<&str> {
        match self.segments.get(position)? {
            Segment::Hole(name) => Some(name),
            Segment::Literal(_) => None,
        }
    }

    /// How many segments there are up to and including the last hole.
    pub fn scope_len(&self) -> usize {
        self.holes()
            .next_back()
            .map_or(0, |(position, _)| position + 1)
    }

    /// How many leading segments the two routes share.
    pub fn common_len(&self, other: &Self) -> usize {
        let shared = self
            .shapes
            .iter()
            .zip(&other.shapes)
            .take_while(|(one, two)| one == two);
        shared.count().saturating_sub(1)
    }
}
