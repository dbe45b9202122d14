//! The order of a run: reads go together, and a case that writes or saves goes alone.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join;
use futures_util::stream::FuturesOrdered;
use serde_json::Value;
use specguard_runtime::exchange::{HttpRequest, HttpResponse};
use specguard_runtime::redact::Redactor;

use super::aliases::{Alias, Aliases};
use super::config::Positive;
use super::cookies::Jar;
use super::corpus::{Case, Source};
use super::json::Json;
use super::judge::{Round, judge};
use super::report::CaseReport;
use super::request::{self, Filling, plain};
use super::rules::{self, Rules};
use super::target::Kind;
use super::transport::{Answer, Fault, Transport};
use super::{Config, Corpus, ParityError, Report, Role, Safety, Targets, changes};

/// One target during a run.
pub(super) struct Side {
    pub role: Role,
    pub transport: Transport,
    /// This side's names for the baseline's values.
    pub aliases: Aliases,
    timeout: Duration,
    cookies: Jar,
    /// `None` for a value that its case did not find.
    saved: HashMap<String, Option<Value>>,
}

struct Run<'a> {
    corpus: &'a Corpus,
    rules: Rules,
    redactor: Redactor,
    /// The baseline, the candidate, and the copy if there is one.
    sides: Vec<Side>,
}

/// [`compare`](super::compare), which also shows each case to `observer`, in the corpus's order.
pub async fn compare_observed(
    corpus: &Corpus,
    config: &Config,
    targets: &Targets,
    observer: &mut (dyn FnMut(&CaseReport) + Send),
) -> Result<Report, ParityError> {
    let safety = Safety::of(corpus, config, &targets.by_role());
    safety.permit()?;
    let started = jiff::Timestamp::now();
    let mut run = Run::open(corpus, config, targets).await?;
    let mut cases = Vec::with_capacity(corpus.cases().len());
    run.all(&mut |case| {
        observer(&case);
        cases.push(case);
    })
    .await;
    let described = targets.by_role().into_iter();
    let described =
        described.map(|(role, it)| (role, format!("{role}: {}", it.describe(&run.redactor))));
    Ok(Report::new(
        started,
        described.collect(),
        corpus,
        &run.rules,
        &safety,
        cases,
    ))
}

impl<'a> Run<'a> {
    async fn open(
        corpus: &'a Corpus,
        config: &Config,
        targets: &Targets,
    ) -> Result<Self, ParityError> {
        let mut run = Self {
            corpus,
            rules: Rules::new(corpus, config),
            redactor: rules::redactor(corpus, config),
            sides: Vec::new(),
        };
        for (role, target) in targets.by_role() {
            if let Kind::Command(launch) = &target.kind {
                run.redactor.learn_json(&serde_json::json!(launch.env));
            }
            let opened = Transport::open(target, &run.rules, config.safety.allow_remote_targets);
            let transport = opened.await.map_err(|reason| ParityError::Start {
                role,
                reason: run.redactor.text(&reason).into_owned(),
            })?;
            let mut aliases = Aliases::default();
            if let Some(baseline) = run.sides.first() {
                aliases.add(Alias {
                    reason: "each target's own address".to_owned(),
                    field: String::new(),
                    old: baseline.transport.base.origin().ascii_serialization(),
                    new: transport.base.origin().ascii_serialization(),
                });
            }
            run.sides.push(Side {
                role,
                transport,
                aliases,
                timeout: target.timeout.unwrap_or(run.rules.timeout),
                cookies: Jar::default(),
                saved: HashMap::new(),
            });
        }
        Ok(run)
    }

    async fn all(&mut self, record: &mut (dyn FnMut(CaseReport) + Send)) {
        let mut rest = self.corpus.cases();
        // A target that has just set a cookie may well set another.
        let mut cookies_settled = false;
        while !rest.is_empty() {
            let together = if cookies_settled { usize::MAX } else { 1 };
            let reads = rest
                .iter()
                .take(together)
                .take_while(|case| !goes_alone(case));
            let group = &rest[..reads.count().max(1)];
            let (done, round) = self.ask_together(group, record).await;
            rest = &rest[done..];
            cookies_settled = !round.as_ref().is_some_and(|it| self.changes_cookies(it));
            if let (Some(round), [case, after @ ..]) = (round, rest) {
                self.absorb(case, &round);
                record(self.judge(case, Some(&round)));
                rest = after;
            }
        }
    }

    /// Records cases up to the first whose answers matter to later requests. Returns how many it
    /// recorded, and those answers.
    async fn ask_together(
        &self,
        cases: &[Case],
        record: &mut (dyn FnMut(CaseReport) + Send),
    ) -> (usize, Option<Round>) {
        let mut unsent = cases.iter();
        let mut in_flight = FuturesOrdered::new();
        for (done, case) in cases.iter().enumerate() {
            for case in unsent.by_ref().take(self.rules.jobs - in_flight.len()) {
                in_flight.push_back(self.ask(case));
            }
            match in_flight.next().await.flatten() {
                Some(round) if !case.save.is_empty() || self.changes_cookies(&round) => {
                    // The reads behind it went out with old cookies, and will be asked again.
                    while in_flight.next().await.is_some() {}
                    return (done, Some(round));
                }
                round => record(self.judge(case, round.as_ref())),
            }
        }
        (cases.len(), None)
    }

    /// `None` for a case that is disabled.
    async fn ask(&self, case: &Case) -> Option<Round> {
        if !case.is_enabled() {
            return None;
        }
        let built = self.sides.iter().map(|side| self.request(case, side));
        let requests = match built.collect::<Result<Vec<_>, _>>() {
            Ok(requests) => requests,
            Err(reason) => return Some(self.unsent(&reason)),
        };
        let send = |index: usize| {
            let side = &self.sides[index];
            let timeout = case.timeout_seconds.map_or(side.timeout, Positive::seconds);
            (side.transport).send(
                &requests[index],
                side.cookies.clone(),
                timeout,
                &self.redactor,
            )
        };
        let answers = if self.sides.len() == 2 {
            <[Answer; 2]>::from(join(send(0), send(1)).await).into()
        } else {
            // With the candidate between the two, a clock that ticks before it answers has
            // ticked for the copy too, and so is always seen as noise.
            vec![send(0).await, send(1).await, send(2).await]
        };
        Some(Round { requests, answers })
    }

    fn request(&self, case: &Case, side: &Side) -> Result<HttpRequest, String> {
        let mut lookup = |name: &str| match side.saved.get(name) {
            Some(saved) => saved.clone().map(Filling::Saved),
            None => (self.corpus.variables.get(name).cloned()).map(Filling::Variable),
        };
        let built = request::build(case, &self.corpus.uploads, &mut lookup);
        built.map_err(|problem| match problem.variable {
            Some(name) => format!("the {} gave no value to save as {name}", side.role),
            None => problem.message,
        })
    }

    /// A request that one side cannot get goes to none, so that their data stays alike.
    fn unsent(&self, reason: &str) -> Round {
        let answer = |side: &Side| Answer {
            response: Err(Fault::Transport(format!("not sent, because {reason}"))),
            took: Duration::ZERO,
            cookies: side.cookies.clone(),
        };
        Round {
            requests: Vec::new(),
            answers: self.sides.iter().map(answer).collect(),
        }
    }

    fn changes_cookies(&self, round: &Round) -> bool {
        (self.sides.iter().zip(&round.answers)).any(|(side, it)| side.cookies != it.cookies)
    }

    fn absorb(&mut self, case: &Case, round: &Round) {
        for (side, answer) in self.sides.iter_mut().zip(&round.answers) {
            side.cookies.clone_from(&answer.cookies);
        }
        for (name, source) in &case.save {
            let take = |answer: &Answer| extract(source, answer.response.as_ref().ok()?);
            let values: Vec<Option<Value>> = round.answers.iter().map(take).collect();
            let place = String::from(source.clone());
            let field = place.rsplit(['/', ':']).next().unwrap_or_default();
            let is_secret = [name, field]
                .iter()
                .any(|it| self.redactor.hides_header(it))
                || self.redactor.hides_pointer(&place);
            for (side, value) in self.sides.iter_mut().zip(&values) {
                side.saved.insert(name.clone(), value.clone());
                let Some(own) = value.as_ref().map(plain) else {
                    continue;
                };
                if is_secret {
                    self.redactor.add_secret(name, &own);
                }
                side.aliases.add(Alias {
                    reason: format!("saved from {place}"),
                    field: field.to_owned(),
                    old: values[0].as_ref().map(plain).unwrap_or_default(),
                    new: own,
                });
            }
        }
    }

    fn judge(&self, case: &Case, round: Option<&Round>) -> CaseReport {
        match round {
            Some(round) => judge(case, round, &self.sides, &self.rules, &self.redactor),
            None => CaseReport::skipped(&case.id, "disabled in the corpus"),
        }
    }
}

fn goes_alone(case: &Case) -> bool {
    case.mutates() || !case.save.is_empty()
}

fn extract(source: &Source, response: &HttpResponse) -> Option<Value> {
    match source {
        Source::Body(pointer) => {
            let body = Json::parse(&changes::text(response)?)?.to_value();
            body.pointer(pointer).filter(|it| !it.is_null()).cloned()
        }
        Source::Header(name) => response.headers.get(name)?.to_str().ok().map(Value::from),
        Source::Location => response.location_key().map(Value::from),
    }
}
