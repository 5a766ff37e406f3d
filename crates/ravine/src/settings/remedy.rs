//! Spelling a diagnosis's remedies as settings.

use serde_json::Value;

use super::grammar::{self, Argument, Term, is_same_name};
use super::svm::{Family, Gamma};
use super::{ModelSpec, Settings, chosen};
use crate::data::Source;
use crate::diagnose::Fix;
use crate::diagnose::inquiry::Remedy;

impl Settings {
    /// The settings that these remedies change, unless one of them has nothing to change.
    pub(crate) fn spell(&self, remedies: &[Remedy], source: &Source) -> Option<Fix> {
        let (mut now, mut fix) = (self.clone(), Fix::new());
        for &remedy in remedies {
            let changes = now.changes(remedy, source)?;
            let before = now.clone();
            for (name, value) in changes {
                now.set(name, value).ok()?;
            }
            // The present rate is a point like any other in the search for a better one.
            if now.differences(&before).next().is_none() && !matches!(remedy, Remedy::Rate(_)) {
                return None;
            }
        }
        for name in now.differences(self) {
            fix.insert(name.into(), now.get(name).ok()?);
        }
        // Another optimiser would otherwise get its own default, which the replay did not have.
        if fix.contains_key("optimizer") && !remedies.contains(&Remedy::QuasiNewton) {
            fix.insert("lr".into(), now.lr?.into());
        }
        Some(fix)
    }

    fn changes(&self, remedy: Remedy, source: &Source) -> Option<Vec<(&'static str, Value)>> {
        let one = |name, value: &str| vec![(name, value.into())];
        let rename = |from: &[&str], to: &str| {
            self.edited(|term| {
                if from.iter().any(|name| is_same_name(name, &term.word)) {
                    term.word = to.into();
                }
            })
        };
        Some(match remedy {
            Remedy::Rate(rate) => vec![("lr", rate.into())],
            Remedy::Anneal => one("schedule", "linear(final=0.01)"),
            Remedy::Clip(norm) => one("clip", &format!("norm({norm})")),
            Remedy::Decay(decay) => vec![("weight_decay", decay.into())],
            // A run never starts from weights that are not finite.
            Remedy::Repair => return None,
            Remedy::Adapt if self.dynamics()?.is_adaptive => return None,
            Remedy::Adapt => vec![("optimizer", "adam".into()), ("lr", 0.01.into())],
            Remedy::QuasiNewton => vec![
                ("optimizer", "lbfgs".into()),
                ("batch_size", "full".into()),
                ("epochs", (*chosen(&self.epochs)).max(200).into()),
            ],
            Remedy::StopEarly(epochs) => {
                vec![("patience", epochs.into()), ("metric", "loss".into())]
            }
            Remedy::Standardise if matches!(source, Source::Sparse(_)) => return None,
            // To the table recipe `auto` means this, and the replay must be the run that is advised.
            Remedy::Standardise if self.layers().kinds().any(|kind| kind == "ramps") => {
                one("scale", "robust")
            }
            Remedy::Standardise => one("scale", "auto"),
            Remedy::Reinitialise => one("init", self.layers().suited_init()),
            Remedy::Restart(later) => vec![("seed", chosen(&self.seed).wrapping_add(later).into())],
            Remedy::Rectify => {
                vec![("model", rename(&["tanh", "sigmoid"], "relu")?.into()), ("init", "he".into())]
            }
            Remedy::Leak => one("model", &rename(&["relu"], "leaky-relu")?),
            Remedy::Gate => {
                vec![("model", rename(&["rnn"], "gru")?.into()), ("init", "lecun".into())]
            }
            Remedy::Widen(units) => one("model", &self.edited(|term| widen(term, units))?),
            Remedy::Gamma(gamma) => {
                self.given_gamma()?;
                one("model", &self.edited(|term| set_argument(term, "gamma", Some(gamma)))?)
            }
            Remedy::Cost(c) => one("model", &self.edited(|term| set_argument(term, "c", Some(c)))?),
            Remedy::Search => {
                let unset =
                    |term: &mut Term| ["c", "gamma"].map(|key| set_argument(term, key, None));
                one("model", &self.edited(|term| _ = unset(term))?)
            }
        })
    }

    /// The model's text with each of its terms edited, if that changes any.
    fn edited(&self, edit: impl Fn(&mut Term)) -> Option<String> {
        let terms = grammar::parse(&self.model.as_ref()?.to_string()).ok()?;
        let mut edited = terms.clone();
        edited.iter_mut().for_each(edit);
        (edited != terms).then(|| grammar::spell(&edited))
    }

    /// An SVM's C if it is given and finite, and whether its kernel is linear.
    pub(crate) fn given_c(&self) -> Option<(f64, bool)> {
        let ModelSpec::Svm(spec) = self.model.as_deref()? else { return None };
        let is_linear = !matches!(spec.family, Family::Kernel(kernel) if !kernel.is_linear());
        Some((spec.c.filter(|c| c.is_finite())?, is_linear))
    }

    /// The gamma of an SVM's RBF kernel, if it is given as a number.
    pub(crate) fn given_gamma(&self) -> Option<f64> {
        let ModelSpec::Svm(spec) = self.model.as_deref()? else { return None };
        match (spec.family, spec.gamma?) {
            (Family::Kernel(kernel), Gamma::Of(gamma)) if kernel.is_rbf() => Some(gamma),
            _ => None,
        }
    }
}

fn number(value: impl ToString) -> Vec<Term> {
    vec![Term { word: value.to_string(), arguments: Vec::new() }]
}

fn widen(term: &mut Term, units: usize) {
    if let (true, [only]) = (is_same_name(&term.word, "dense"), &mut term.arguments[..])
        && grammar::spell(&only.value).parse().is_ok_and(|own: usize| own < units)
    {
        only.value = number(units);
    }
}

/// Sets or removes an argument of an SVM.
fn set_argument(term: &mut Term, key: &str, value: Option<f64>) {
    let keys: &[&str] = match &term.word {
        word if is_same_name(word, "svm") => &["kernel", "c", "gamma", "degree", "coef0", "nu"],
        word if is_same_name(word, "linear-svm") => &["c", "loss", "penalty", "epsilon", "tol"],
        _ => return,
    };
    let unnamed = term.arguments.iter_mut().filter(|argument| argument.key.is_none());
    unnamed.zip(keys).for_each(|(argument, &key)| argument.key = Some(key.into()));
    term.arguments.retain(|it| !it.key.as_ref().is_some_and(|own| is_same_name(own, key)));
    term.arguments.extend(value.map(|it| Argument { key: Some(key.into()), value: number(it) }));
}
