//! Runs the steps of any operation, forwards or back, from wherever it stopped.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::history::{new_id, user};
use super::lock::{Lock, Progress};
use super::revisions::{Outcome, Revisions};
use super::server::{is_passing, persist, why_retried};
use super::steps::{self, Steps, pauses};
use super::unfinished::{Unfinished, with_ways_out};
use super::{Event, Operator};
use crate::age;
use crate::api::ObjectKey;
use crate::error::{self, ErrorKind, Problem};
use crate::karmada::operation::readiness::Standing;
use crate::karmada::operation::{Kind, OnFailure, Operation, Pause, Step};

use crate::karmada::status::report::{self, Blocker};
use crate::ops::ControlPlane;
use crate::ops::look::wait::{Timers, WaitOptions};
use crate::source::Source;

#[derive(Debug, Clone)]
pub struct Options {
    /// For each step.
    pub timeout: Duration,
    /// How long a failure may last before it ends a stage.
    pub grace: Duration,
    /// In place of what the operation was started with.
    pub on_failure: Option<OnFailure>,
    pub allow_unverified: bool,
    /// Passes over the step at which the operation stopped.
    pub skip: bool,
}

#[derive(Debug)]
pub enum Ending {
    Done,
    /// With the failure that made it, unless it was asked to.
    TurnedBack(Option<(Problem, Vec<Blocker>)>),
    /// Everything still serves. The problem's hints say how to go on.
    Stopped(Problem, Vec<Blocker>),
}

pub fn start(
    control_plane: &ControlPlane,
    mut operation: Operation,
    options: &Options,
    operator: &mut dyn Operator,
) -> Result<Ending> {
    (operation.id, operation.by) = (new_id(), user());
    operation.on_failure = options.on_failure.unwrap_or_default();
    let subjects = operation.subjects.clone();
    let lock = acquire(control_plane, &subjects, operator)?;
    lock.keep(|| {
        for subject in &subjects {
            if let Some(other) = Unfinished::of(control_plane, subject)? {
                bail!(Unfinished { holder: None, ..other }.in_the_way());
            }
        }

        if let Some(why) = persist(|| pauses::changed(control_plane, &operation.pauses))? {
            bail!(
                Problem::new(why)
                    .of_kind(ErrorKind::Conflict)
                    .hint("nothing was written: run this again")
            );
        }
        steps::objects::settle_edits(control_plane, &mut operation)?;
        for subject in &subjects {
            Revisions::of(control_plane, subject)?.add(&operation, None)?;
        }
        let progress = Progress { id: operation.id.clone(), step: 0, turned_at: None };
        lock.record(&progress)?;
        Run::new(control_plane, &operation, &lock, options, operator, progress).run(false)
    })
}

/// Goes on with an operation, or turns it back. `unfinished` may have been given its Secrets again.
pub fn resume(
    control_plane: &ControlPlane,
    unfinished: &Unfinished,
    turn_back: bool,
    options: &Options,
    operator: &mut dyn Operator,
) -> Result<Ending> {
    let operation = &unfinished.operation;
    let lock = acquire(control_plane, &operation.subjects, operator)?;
    lock.keep(|| {
        let Some(first) = operation.subjects.first() else {
            bail!("the operation names no policy and no cluster")
        };
        let latest = Unfinished::of(control_plane, first)?;
        let is_as_shown = |latest: &Unfinished| {
            latest.operation.id == operation.id && latest.progress == unfinished.progress
        };
        let Some(latest) = latest.filter(is_as_shown) else {
            let problem = Problem::new(format!(
                "someone else has gone on with {} meanwhile",
                operation.title()
            ));
            bail!(problem.of_kind(ErrorKind::Conflict).hint("run this again"));
        };
        // It stopped at no step of a way back that only begins now.
        let skip = options.skip && (!turn_back || latest.is_turning_back());
        let options = &Options { skip, ..options.clone() };
        let progress = latest.progress.turned(turn_back);
        lock.record(&progress)?;
        Run::new(control_plane, operation, &lock, options, operator, progress).run(true)
    })
}

fn acquire<'a>(
    source: &'a Source,
    subjects: &'a [ObjectKey],
    operator: &mut dyn Operator,
) -> Result<Lock<'a>> {
    Lock::acquire(source, subjects, &user(), |holder| {
        operator.event(Event::Note {
            message: format!("{holder} was running this; seeing whether they still are"),
        });
    })
}

struct Run<'a> {
    steps: Steps<'a>,
    operator: &'a mut dyn Operator,
    progress: Progress,
    /// The notes that have been given, since each round finds them again.
    said: BTreeSet<String>,
}

/// Why a step did not end.
struct Halt {
    why: String,
    blockers: Vec<Blocker>,
    /// Whether the change itself is at fault, and not the connection or the user's rights.
    is_failure: bool,
}

impl Halt {
    fn new(why: impl Into<String>, is_failure: bool) -> Self {
        Self { why: why.into(), blockers: Vec::new(), is_failure }
    }
}

impl<'a> Run<'a> {
    fn new(
        control_plane: &'a ControlPlane<'a>,
        operation: &'a Operation,
        lock: &'a Lock<'a>,
        options: &'a Options,
        operator: &'a mut dyn Operator,
        progress: Progress,
    ) -> Self {
        Self {
            steps: Steps { control_plane, operation, lock, options },
            operator,
            progress,
            said: BTreeSet::new(),
        }
    }

    fn run(mut self, is_resumed: bool) -> Result<Ending> {
        let operation = self.steps.operation;
        self.run_steps(is_resumed).map_err(|error| {
            let problem = Problem {
                kind: error::kind(&error),
                message: format!("{error:#}"),
                hints: error::hints(&error).cloned().collect(),
            };
            // What was refused at the first step has changed nothing.
            if !is_resumed
                && self.progress.is_at_start()
                && operation.subjects.len() == 1
                && self.close(None).is_ok()
            {
                return problem.into();
            }
            with_ways_out(problem, operation).into()
        })
    }

    fn run_steps(&mut self, mut is_resumed: bool) -> Result<Ending> {
        let Steps { operation, options, .. } = self.steps;
        let mut failure = None;
        loop {
            let (steps, index, is_way_back) = (
                self.progress.steps(operation),
                self.progress.step,
                self.progress.turned_at.is_some(),
            );
            let (done, outcome) = (
                steps.get(..index).unwrap_or(&steps),
                if is_way_back { Outcome::TurnedBack } else { Outcome::Done },
            );
            let Some(step) = steps.get(index) else {
                self.close(Some(outcome))?;
                return Ok(if is_way_back { Ending::TurnedBack(failure) } else { Ending::Done });
            };
            let message = step.describe(operation);
            self.operator.event(Event::Step {
                step: index + 1,
                steps: steps.len(),
                action: step.action(),
                message: message.clone(),
            });
            let pauses = self.pauses_in_force(step);
            let halt = match std::mem::take(&mut is_resumed) {
                true if options.skip && !step.can_be_skipped() => bail!(
                    Problem::new("this step cannot be skipped").of_kind(ErrorKind::InvalidInput)
                ),
                true if options.skip => None,
                // Whoever goes on has seen why it stopped, so a pause that was lifted is set again.
                true if !pauses.is_empty() || (!is_way_back && matches!(step, Step::Pause(_))) => {
                    match self.pause_again(pauses)? {
                        None => self.take(step, pauses)?,
                        halt => halt,
                    }
                }
                _ => self.take(step, pauses)?,
            };
            let Some(Halt { why, blockers, is_failure }) = halt else {
                self.record(Progress { step: index + 1, ..self.progress.clone() })?;
                continue;
            };
            let problem =
                Problem::new(format!("{} stopped at \"{message}\": {why}", operation.title()));
            if done.contains(&Step::Unmark) {
                self.close(Some(outcome))?;
                let state = if is_way_back { "is turned back" } else { "is carried out" };
                return Ok(Ending::Stopped(
                    Problem::new(format!(
                        "{} {state}, but not all is healthy: {why}",
                        operation.title()
                    )),
                    blockers,
                ));
            }
            let undoes = is_failure
                && operation.kind == Kind::Rollout
                && options.on_failure.unwrap_or(operation.on_failure) == OnFailure::Undo;
            if is_way_back || !undoes || !operation.can_turn_back(index) {
                return Ok(Ending::Stopped(with_ways_out(problem, operation), blockers));
            }
            self.operator
                .event(Event::TurningBack { message: why.clone(), blockers: blockers.clone() });
            failure = Some((
                Problem::new(format!("{} failed at \"{message}\": {why}", operation.title())),
                blockers,
            ));
            self.record(self.progress.clone().turned(true))?;
        }
    }

    /// The pauses that the step relies on, if it relies on any.
    fn pauses_in_force(&self, step: &Step) -> &'a [Pause] {
        let operation = self.steps.operation;
        let last = operation.pauses_after(self.progress.step);
        // A way back may begin at a pause that is half written, and must not be stopped by one that is lost.
        let relies =
            self.progress.turned_at.is_none() && !matches!(step, Step::Pause(_) | Step::Unmark);
        // A paused cluster is not judged, so a pause would let the last stage pass unseen.
        let is_stage =
            operation.kind == Kind::Rollout && matches!(step, Step::Verify { .. } | Step::Check(_));
        if relies && (is_stage || last != operation.pauses) { last } else { &[] }
    }

    fn take(&mut self, step: &Step, pauses: &[Pause]) -> Result<Option<Halt>> {
        match step {
            Step::Check(clusters) => {
                let failure = self.operator.check(clusters, self.steps.options.timeout)?;
                Ok(failure.map(|why| Halt::new(why, true)).or(self.lifted_pause(pauses)?))
            }
            Step::Approve(clusters) if !self.operator.approves(clusters)? => {
                Ok(Some(Halt::new("it is not approved", false)))
            }
            Step::Approve(_) => self.lifted_pause(pauses),
            _ => self.wait(step, pauses),
        }
    }

    /// A pause that someone has added is theirs to lift.
    fn pause_again(&mut self, pauses: &[Pause]) -> Result<Option<Halt>> {
        let ours = self.steps.operation.pauses_during(self.progress.step);
        match persist(|| pauses::added(self.steps.control_plane, &ours))? {
            Some(why) => Ok(Some(Halt::new(format!("{why}; resume that first"), false))),
            None => self.wait(&Step::Pause(pauses.into()), &[]),
        }
    }

    fn lifted_pause(&self, pauses: &[Pause]) -> Result<Option<Halt>> {
        Ok(persist(|| pauses::changed(self.steps.control_plane, pauses))?
            .map(|why| Halt::new(why, false)))
    }

    /// Attempts the step until nothing blocks it.
    fn wait(&mut self, step: &Step, pauses: &[Pause]) -> Result<Option<Halt>> {
        const LONGEST_PAUSE: Duration = Duration::from_secs(1);
        let (options, started, is_way_back) =
            (self.steps.options, Instant::now(), self.progress.turned_at.is_some());
        let (is_judging, soak) = match step {
            Step::Verify { soak, .. } => (true, *soak),
            _ => (false, Duration::ZERO),
        };
        let mut limits = WaitOptions { grace: options.grace, ..WaitOptions::default() };
        let (settle, mut timers, mut shown, mut pause) =
            (limits.settle, Timers::default(), None, LONGEST_PAUSE / 16);
        loop {
            let (round, mut events) = (Instant::now(), Vec::new());
            let attempt =
                pauses::changed(self.steps.control_plane, pauses).and_then(
                    |changed| match changed {
                        Some(why) => Ok(Err(why)),
                        None => self.steps.attempt(step, is_way_back, &mut events).map(Ok),
                    },
                );
            events.into_iter().for_each(|event| self.operator.event(event));
            let (Standing { mut status, clusters }, is_outage) = match attempt {
                Ok(Ok(standing)) => (standing, false),
                Ok(Err(why)) => return Ok(Some(Halt::new(why, false))),
                Err(error) if is_passing(&error) => {
                    let mut standing = Standing::default();
                    standing.status.blockers.push(Blocker::general(&why_retried(&error)));
                    (standing, true)
                }
                Err(error)
                    if *step == Step::Apply && error::kind(&error) == ErrorKind::InvalidInput =>
                {
                    return Ok(Some(Halt::new(format!("{error:#}"), true)));
                }
                Err(error) => return Err(error),
            };
            for message in status.warnings.iter().chain(&status.not_checked) {
                if self.said.insert(message.clone()) {
                    self.operator.event(Event::Note { message: message.clone() });
                }
            }
            status.blockers = status
                .blockers
                .into_iter()
                .unique()
                .sorted_by_key(|blocker| blocker.kind)
                .collect();
            limits.settle = if status.rests_on_works { settle.max(soak) } else { soak };
            status.rests_on_works = true;
            timers.record(&status.blockers);
            // Of many resources that move, one that fails must not hold up the others.
            let gives_up = is_judging || matches!(step, Step::Apply | Step::Restore);
            let halt = match timers.ending(&status, &limits, Duration::MAX) {
                Some(report::Ending::Met) => return Ok(None),
                Some(report::Ending::Unverifiable) => {
                    Some(Halt::new("it cannot be checked", false))
                }
                Some(_) if gives_up && !is_judging => Some(Halt::new("it cannot be done", false)),
                Some(_) if gives_up => Some(Halt::new("it does not become healthy", true)),
                _ if !status.blockers.is_empty()
                    && started.elapsed() >= options.timeout.saturating_add(soak)
                    && pause > LONGEST_PAUSE / 4 =>
                {
                    let waited =
                        age::of_seconds(options.timeout.as_secs().try_into().unwrap_or(i64::MAX));
                    Some(Halt::new(format!("timed out after {waited}"), is_judging && !is_outage))
                }
                _ => None,
            };
            if let Some(halt) = halt {
                return Ok(Some(Halt { blockers: status.blockers, ..halt }));
            }
            // The first moments of a step are always blocked, and not worth a line.
            let state = Some((status.blockers, clusters));
            if state != shown && started.elapsed() >= LONGEST_PAUSE {
                shown = state.clone();
                state.into_iter().for_each(|(blockers, clusters)| {
                    self.operator.event(Event::Waiting { blockers, clusters })
                });
            }
            std::thread::sleep(pause.max(round.elapsed().min(2 * LONGEST_PAUSE)));
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    fn record(&mut self, progress: Progress) -> Result<()> {
        self.steps.lock.record(&progress)?;
        self.progress = progress;
        Ok(())
    }

    /// Only a policy has a history, and what has edited nothing and lifted no pause has no place in it.
    fn close(&self, outcome: Option<Outcome>) -> Result<()> {
        let Steps { control_plane, operation, lock, .. } = self.steps;
        let is_release = operation.kind == Kind::Rollout && !operation.steps.contains(&Step::Apply);
        let outcome = outcome.filter(|_| is_release || !operation.edits.is_empty());
        for subject in operation.subjects.iter().rev() {
            Revisions::of(control_plane, subject)?.close(&operation.id, outcome)?;
        }
        lock.delete()
    }
}
