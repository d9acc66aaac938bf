//! Judging a model that does not always answer the same.

/// The odds that a claim needs. At 10% noise, four more probes for it than against it give these.
const REQUIRED_ODDS: f64 = 1000.0;
const NOISE_LEVELS: [f64; 11] = [0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5];

/// How often probes of one context showed the effect that is looked for.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub shown: u32,
    pub not_shown: u32,
}

impl Tally {
    /// The chance of these outcomes if the context has the effect, and if it has not.
    pub fn likelihoods(self, noise: f64) -> (f64, f64) {
        let chance = |agreeing: u32, flipped: u32| (1.0 - noise).powi(agreeing as i32) * noise.powi(flipped as i32);
        (chance(self.shown, self.not_shown), chance(self.not_shown, self.shown))
    }
}

/// How often the model's answer flips by chance: a weight for each possible rate.
pub struct Noise(Vec<(f64, f64)>);

impl Noise {
    /// The declared rate, or else what the disagreement among repeated probes shows.
    pub fn given(declared: Option<f64>, tallies: &mut dyn Iterator<Item = Tally>) -> Self {
        if let Some(rate) = declared {
            return Self(vec![(rate, 1.0)]);
        }
        let mut levels = NOISE_LEVELS.map(|rate| (rate, 1.0 / NOISE_LEVELS.len() as f64)).to_vec();
        for tally in tallies {
            for (rate, weight) in &mut levels {
                let (with, without) = tally.likelihoods(*rate);
                *weight *= with + without;
            }
            let total: f64 = levels.iter().map(|(_, weight)| weight).sum();
            levels.iter_mut().for_each(|(_, weight)| *weight /= total);
        }
        Self(levels)
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().map(|(rate, weight)| rate * weight).sum()
    }

    /// A sequential probability ratio test: whether the context has the effect, once `fresh` decides it.
    pub fn decide(&self, fresh: Tally) -> Option<bool> {
        let (with, without) = self.0.iter().fold((0.0, 0.0), |sums, (rate, weight)| {
            let (with, without) = fresh.likelihoods(*rate);
            (sums.0 + weight * with, sums.1 + weight * without)
        });
        (with > without * REQUIRED_ODDS || without > with * REQUIRED_ODDS).then_some(with > without)
    }
}

/// The one-sided 95% Clopper-Pearson upper bound on the rate behind a tally.
pub fn upper_bound(tally: Tally) -> f64 {
    let total = tally.shown + tally.not_shown;
    let chance_of_so_few = |rate: f64| {
        let mut term = (1.0 - rate).powi(total as i32);
        (0..tally.shown).fold(term, |sum, count| {
            term *= f64::from(total - count) / f64::from(count + 1) * rate / (1.0 - rate);
            sum + term
        })
    };
    let halve = |(low, high): (f64, f64), _| {
        let middle = (low + high) / 2.0;
        if chance_of_so_few(middle) > 0.05 { (middle, high) } else { (low, middle) }
    };
    ((0..20).fold((0.0, 1.0), halve).1 * 1000.0).ceil() / 1000.0
}
