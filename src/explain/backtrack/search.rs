//! Finding the minimal sets of items that each suffice for an effect, with few and noisy probes.
//!
//! One sufficient set is found by Bayesian bisection over prefixes, and certified on fresh probes.
//! Then each smallest way of breaking all known sets is tried. Where the effect stays, what is left
//! holds another set. Where it goes every time, the list is complete and each set in it is minimal.

use super::statistics::{Noise, Tally};
use crate::engine::{Pending, Result};

/// Bisection only has to guess well, since certification catches a wrong guess. After one, it tries harder.
const CONFIDENCES: [f64; 6] = [0.85, 0.97, 0.99, 0.999, 0.999, 0.999];
const DOUBT: f64 = 0.5;
const MAX_BISECTION_PROBES: usize = 120;
const MAX_TEST_PROBES: usize = 60;
const MAX_CAUSES: usize = 16;
const MAX_BREAKERS: usize = 256;
/// Before a context that gives no evidence is given up on.
const MAX_BLANKS: usize = 3;

/// Item numbers, in ascending order.
pub type Set = Vec<usize>;

pub trait Experiment {
    /// Whether the effect shows with only these items, or `None` if the probe is no evidence; and the probe's number.
    fn probe<'a>(&'a self, items: &'a [usize]) -> Pending<'a, (Option<bool>, usize)>;

    /// The items that the search has narrowed down to for now.
    fn suspect(&self, _items: &[usize]) {}
}

/// A claim that was tested: that these items show the effect, or that they do not.
pub struct Test {
    pub items: Set,
    pub shows: Option<bool>,
    pub tally: Tally,
    pub probes: Vec<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Finding {
    /// `causes` is complete, and breaking each of them ends the effect.
    Causes,
    /// All the items together do not show it.
    Absent,
    /// It shows with no item at all.
    Regardless,
    /// What could not be settled.
    Unknown(&'static str),
}

pub struct Search<'a> {
    experiment: &'a dyn Experiment,
    size: usize,
    declared_noise: Option<f64>,
    /// Every context that was probed.
    seen: Vec<Seen>,
    /// Each is certified as sufficient.
    pub causes: Vec<Set>,
    pub tests: Vec<Test>,
}

#[derive(Default)]
struct Seen {
    items: Set,
    tally: Tally,
    /// Probes that were no evidence.
    blanks: u32,
    last: Option<(Option<bool>, usize)>,
}

impl<'a> Search<'a> {
    pub fn new(experiment: &'a dyn Experiment, size: usize, declared_noise: Option<f64>) -> Self {
        Self { experiment, size, declared_noise, seen: Vec::new(), causes: Vec::new(), tests: Vec::new() }
    }

    pub fn noise(&self) -> Noise {
        Noise::given(self.declared_noise, &mut self.seen.iter().map(|seen| seen.tally))
    }

    /// For an effect that is unlikely to be there at all, which one test settles.
    pub async fn run_if_present(&mut self) -> Result<Finding> {
        match self.test(&self.without(&[])).await? {
            Some(true) => self.run().await,
            Some(false) => Ok(Finding::Absent),
            None => Ok(Finding::Unknown(UNDECIDED)),
        }
    }

    pub async fn run(&mut self) -> Result<Finding> {
        let mut pool = self.without(&[]);
        for _ in 0..2 * MAX_CAUSES {
            match self.find_sufficient(&pool).await? {
                Ok(cause) if cause.is_empty() => return Ok(Finding::Regardless),
                Ok(cause) => {
                    self.causes.retain(|known| !cause.iter().all(|item| known.contains(item)));
                    self.causes.push(cause);
                }
                // The test that pointed to this pool erred, and is now overruled.
                Err(Finding::Absent) if !self.causes.is_empty() => {}
                Err(finding) => return Ok(finding),
            }
            let breakers = breakers(&self.causes);
            if self.causes.len() > MAX_CAUSES || breakers.len() > MAX_BREAKERS {
                break;
            }
            match self.find_unbroken(&breakers).await? {
                Ok(rest) => pool = rest,
                Err(finding) => return Ok(finding),
            }
        }
        Ok(Finding::Unknown("there are too many separate causes to list"))
    }

    pub fn without(&self, removed: &[usize]) -> Set {
        (0..self.size).filter(|item| !removed.contains(item)).collect()
    }

    /// What is left by the first of `breakers` that fails to end the effect.
    async fn find_unbroken(&mut self, breakers: &[Set]) -> Result<std::result::Result<Set, Finding>> {
        for breaker in breakers {
            let rest = self.without(breaker);
            let known = self.tests.iter().rfind(|test| test.items == rest).and_then(|test| test.shows);
            match if known.is_some() { known } else { self.test(&rest).await? } {
                Some(true) => return Ok(Ok(rest)),
                Some(false) => {}
                None => return Ok(Err(Finding::Unknown("without the suspects, the model gave no clear answer"))),
            }
        }
        Ok(Err(Finding::Causes))
    }

    async fn find_sufficient(&mut self, pool: &[usize]) -> Result<std::result::Result<Set, Finding>> {
        // A cause that a wrong guess made too large still suffices without the innocent item.
        let shrunk =
            self.causes.iter().map(|cause| cause.iter().copied().filter(|item| pool.contains(item)).collect::<Set>());
        for rest in shrunk.filter(|rest| !rest.is_empty()).collect::<Vec<_>>() {
            if self.test(&rest).await? == Some(true) {
                return Ok(Ok(rest));
            }
        }
        for confidence in CONFIDENCES {
            let (mut chosen, mut candidates) = (Set::new(), pool);
            loop {
                let needed = self.bisect(&chosen, candidates, confidence).await?;
                if needed > candidates.len() {
                    match if chosen.is_empty() { self.test(pool).await? } else { Some(true) } {
                        Some(true) => break,
                        Some(false) => return Ok(Err(Finding::Absent)),
                        None => return Ok(Err(Finding::Unknown(UNDECIDED))),
                    }
                }
                if let Some((last, earlier)) = candidates.get(..needed).and_then(<[usize]>::split_last) {
                    chosen.insert(0, *last);
                    candidates = earlier;
                }
                self.experiment.suspect(&chosen);
                if self.test(&chosen).await? == Some(true) {
                    return Ok(Ok(chosen));
                }
                // If an earlier guess fell short, nothing that is left can make up for it.
                if needed == 0 || (chosen.len() > 1 && self.test(&[candidates, &chosen].concat()).await? != Some(true))
                {
                    break;
                }
            }
        }
        Ok(Err(Finding::Unknown("the model's answers contradict each other")))
    }

    /// How many of the first `candidates` are needed beside `chosen`; one more than there are if all do not suffice.
    async fn bisect(&mut self, chosen: &[usize], candidates: &[usize], confidence: f64) -> Result<usize> {
        let mut likeliest = 0;
        for _ in 0..MAX_BISECTION_PROBES {
            let beliefs = self.beliefs(chosen, candidates);
            let best = beliefs
                .iter()
                .copied()
                .enumerate()
                .fold((0, 0.0), |best, next| if next.1 > best.1 { next } else { best });
            likeliest = best.0;
            if best.1 >= if self.declared_noise == Some(0.0) { 1.0 } else { confidence } || best.1 == 0.0 {
                break;
            }
            let suspects = candidates.iter().zip(beliefs.iter().skip(1)).filter(|(_, belief)| **belief > best.1 / 10.0);
            self.experiment.suspect(&suspects.map(|(item, _)| *item).chain(chosen.iter().copied()).collect::<Set>());
            // The most telling prefix is the one that is as likely to suffice as not.
            let (mut suffices, mut length, mut closest) = (0.0, 0, 1.0);
            for (at, belief) in beliefs.iter().take(candidates.len() + 1).enumerate() {
                suffices += belief;
                if f64::abs(suffices - 0.5) < closest {
                    (length, closest) = (at, f64::abs(suffices - 0.5));
                }
            }
            self.probe(&[candidates.get(..length).unwrap_or_default(), chosen].concat()).await?;
        }
        Ok(likeliest)
    }

    /// The probability of each answer of [`Search::bisect`].
    fn beliefs(&self, chosen: &[usize], candidates: &[usize]) -> Vec<f64> {
        let noise = self.noise().mean().min(0.4);
        let mut beliefs = vec![1.0 / (candidates.len() + 2) as f64; candidates.len() + 2];
        if let Some((none_suffices, others)) = beliefs.split_last_mut().filter(|_| !chosen.is_empty()) {
            // The guess that chose the last item may have fallen short.
            *none_suffices = DOUBT;
            others.fill((1.0 - DOUBT) / others.len() as f64);
        }
        for seen in &self.seen {
            let Some(prefix) = seen.items.strip_suffix(chosen).filter(|prefix| candidates.starts_with(prefix)) else {
                continue;
            };
            // To find what suffices, a context that keeps giving no evidence is as good as one without the effect.
            let is_mute = seen.tally.shown + seen.tally.not_shown == 0 && seen.blanks > 1;
            let (with, without) =
                if is_mute { Tally { shown: 0, not_shown: seen.blanks - 1 } } else { seen.tally }.likelihoods(noise);
            beliefs
                .iter_mut()
                .enumerate()
                .for_each(|(needed, belief)| *belief *= if needed <= prefix.len() { with } else { without });
            let total: f64 = beliefs.iter().sum();
            beliefs.iter_mut().for_each(|belief| *belief /= total.max(f64::MIN_POSITIVE));
        }
        beliefs
    }

    /// Decides on fresh probes whether `items` show the effect. `None` if that stays open.
    async fn test(&mut self, items: &[usize]) -> Result<Option<bool>> {
        let noise = self.noise();
        let mut test = Test { items: items.to_vec(), shows: None, tally: Tally::default(), probes: Vec::new() };
        let mut blanks_in_a_row = 0;
        while test.shows.is_none() && test.probes.len() < MAX_TEST_PROBES && blanks_in_a_row < MAX_BLANKS {
            let (shows, probe) = self.probe(items).await?;
            test.probes.push(probe);
            blanks_in_a_row = if shows.is_none() { blanks_in_a_row + 1 } else { 0 };
            test.tally.shown += u32::from(shows == Some(true));
            test.tally.not_shown += u32::from(shows == Some(false));
            test.shows = noise.decide(test.tally);
        }
        let shows = test.shows;
        self.tests.push(test);
        Ok(shows)
    }

    async fn probe(&mut self, items: &[usize]) -> Result<(Option<bool>, usize)> {
        let at = self.seen.iter().position(|seen| seen.items == items).unwrap_or(self.seen.len());
        if at == self.seen.len() {
            self.seen.push(Seen { items: items.to_vec(), ..Seen::default() });
        }
        let is_deterministic = self.declared_noise == Some(0.0);
        let Some(seen) = self.seen.get_mut(at) else { return Ok((None, 0)) };
        if let Some(known @ (Some(_), _)) = seen.last.filter(|_| is_deterministic) {
            return Ok(known);
        }
        let (shows, _) = *seen.last.insert(self.experiment.probe(items).await?);
        *match shows {
            Some(true) => &mut seen.tally.shown,
            Some(false) => &mut seen.tally.not_shown,
            None => &mut seen.blanks,
        } += 1;
        Ok(seen.last.unwrap_or_default())
    }
}

const UNDECIDED: &str = "even with its whole context, the model gave no steady answer";

/// The minimal sets that have an item of every cause.
pub fn breakers(causes: &[Set]) -> Vec<Set> {
    let mut breakers = vec![Set::new()];
    for cause in causes {
        let (mut next, missing): (Vec<Set>, Vec<Set>) =
            breakers.into_iter().partition(|set| set.iter().any(|item| cause.contains(item)));
        for grown in missing.iter().flat_map(|set| cause.iter().map(move |item| [set, &[*item][..]].concat())) {
            if next.len() <= MAX_BREAKERS && !next.iter().any(|smaller| smaller.iter().all(|item| grown.contains(item)))
            {
                next.push(grown);
            }
        }
        breakers = next;
    }
    breakers
}
