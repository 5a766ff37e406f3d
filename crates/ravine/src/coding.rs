//! Dividing the training data, and fitting how its columns turn into numbers.

use serde::{Deserialize, Serialize};

use crate::data::{self, Column, EncodeOptions, Encoder, Kind, Table, Target, Targets, Task};
use crate::examples::{counted_rows, weigh};
use crate::holdout::split;
use crate::sequences::{Owners, Reading};
use crate::settings::{ClassWeight, Loss, Scale, Split, chosen};
use crate::sparse::narrowed;
use crate::{Data, Error, Result, Settings};

/// How a model's inputs and targets turn into numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coding {
    pub encoder: Encoder,
    pub target: Target,
    #[serde(default)]
    pub reading: Reading,
}

/// The training data's rows by their use, and what was fitted on them.
pub(crate) struct Division {
    pub coding: Coding,
    pub train: Vec<u32>,
    pub valid: Vec<u32>,
    pub unlabelled: Vec<u32>,
    /// How much each class counts, if they differ.
    pub class_weights: Option<Vec<f64>>,
    pub notes: Vec<String>,
}

impl Division {
    /// Divides `data`, and fills in the settings that decide how. Weights that are taken over from
    /// another model make sense only with its coding, so that is kept as far as it fits.
    pub fn new(data: &Data, settings: &mut Settings, inherited: Option<&Coding>) -> Result<Self> {
        let labels = data.label_table()?;
        let only_labels = data.labels.is_some() || data.table().is_none();
        settings.target = target_names(labels, only_labels, &settings.target, inherited)?;
        let names = settings.target.clone();
        let reading = Reading::choose(data, settings)?;
        let owners = Owners::of(data, reading)?;
        // Until the split, these count labels, of which a row has one or one for each step.
        let weights = owners.spread(data.row_weights(settings.weight.as_deref())?);

        if data.table().is_some() {
            settings.complete_table_scale()?;
        }
        settings.default_to("scale", "auto")?;
        settings.default_to("seed", 0)?;
        let (scale, robust) =
            (**chosen(&settings.scale) != Scale::None, **chosen(&settings.scale) == Scale::Robust);
        let standardise = scale && settings.loss.as_deref() != Some(&Loss::Poisson);
        let asked = settings.task.as_deref().copied();
        let asked = asked.or(settings.loss.as_ref().map(|loss| loss.task()));
        let kept = inherited.map(|coding| &coding.target).filter(|target| {
            target.names() == names
                && is_standardised(target).is_none_or(|it| it == standardise)
                && asked.is_none_or(|task| task == target.task())
                && target.encode(labels).is_ok()
        });
        let task = Target::task_of(labels, &names, asked.or(kept.map(Target::task)))?;
        settings.set("task", if task == Task::Classify { "classify" } else { "regress" })?;
        let is_literal = |name: &&String| {
            let is_it = |it: &str| labels.column(it).is_ok_and(|it| it.name() == *name);
            settings.kind.iter().any(|kind| kind.1 == Kind::Category && is_it(&kind.0))
        };
        let class_column = names.first().filter(|_| task == Task::Classify && names.len() == 1);
        let known = match (kept, class_column.filter(is_literal)) {
            (None, Some(name)) => Some(Target::literal(labels, name)?),
            _ => kept.cloned(),
        };
        let labelled = match &known {
            Some(target) => target.labelled_rows(labels)?,
            None => data::labelled_rows(labels, &names)?,
        };
        let (rows, unlabelled) = counted_rows(labels, labelled, weights.as_deref())?;
        let fit_target = |rows: &[u32]| match &known {
            Some(target) => Ok(target.clone()),
            None => Target::fit(labels, &names, Some(task), rows, standardise, weights.as_deref()),
        };

        // Classes do not depend on the split, and the split needs them.
        let classes = match class_column {
            Some(_) => match fit_target(&rows)?.encode(labels)? {
                Targets::Classes(classes) => Some(classes),
                Targets::Values(_) => None,
            },
            _ => None,
        };
        let mut notes = Vec::new();
        let strata = classes.as_deref().filter(|_| !owners.are_steps());
        let (train, valid) = split(data, settings, &owners.rows(&rows), strata, &mut notes)?;
        let learnt = owners.labels(&rows, &train);
        let target = fit_target(&learnt)?;
        let class_weights =
            class_weights(settings, &target, classes.as_deref(), &learnt, weights.as_deref())?;
        let weights = weigh(weights, class_weights.as_deref().zip(classes.as_deref()));
        let weights = weights.filter(|_| !owners.are_steps());

        let (encoder, on_columns) = match inherited {
            Some(coding) => (inherit(&coding.encoder, data, &train, settings)?, Vec::new()),
            None if let Some(encoder) = narrowed(data, &train, settings) => (encoder, Vec::new()),
            None => {
                let kinds = input_kinds(data, settings);
                let (exclude, weights) = (not_inputs(data, settings), weights.as_deref());
                Encoder::fit(
                    &data.inputs,
                    &train,
                    &EncodeOptions { exclude, kinds, scale, robust, weights },
                )?
            }
        };
        notes.extend(on_columns);
        let unlabelled = if owners.are_steps() { Vec::new() } else { unlabelled };
        if !unlabelled.is_empty() {
            let (count, first) = (unlabelled.len(), labels.place(unlabelled[0] as usize));
            let doubt =
                class_column.filter(|_| known.is_none()).and_then(|it| Target::doubt(labels, it));
            let doubt = doubt.map_or(String::new(), |doubt| format!(". {doubt}"));
            notes.push(format!("rows without a target: {count}, from {first}{doubt}"));
        }
        let coding = Coding { encoder, target, reading };
        notes.extend(crate::layout_notes::notes(data, settings, &coding)?);
        Ok(Self { coding, train, valid, unlabelled, class_weights, notes })
    }
}

/// Whether a target's numbers are standardised, if it has numbers.
fn is_standardised(target: &Target) -> Option<bool> {
    let Target::Numbers { centre, scale, .. } = target else { return None };
    Some(centre.iter().zip(scale).any(|pair| pair != (&0.0, &1.0)))
}

/// The target columns, as the table spells them. It may hold `only_labels`.
pub(crate) fn target_names(
    table: &Table,
    only_labels: bool,
    asked: &[String],
    inherited: Option<&Coding>,
) -> Result<Vec<String>> {
    let name = |column: &Column| column.name().to_owned();
    let mut all: Vec<String> = table.columns().iter().map(name).collect();
    match inherited {
        _ if !asked.is_empty() => asked.iter().map(|it| Ok(name(table.column(it)?))).collect(),
        _ if only_labels => Ok(all),
        Some(coding) => target_names(table, false, coding.target.names(), None),
        None if !table.has_header() => Ok(all.split_off(all.len() - 1)),
        None => {
            let more = if all.len() > 20 { ", ..." } else { "" };
            all.truncate(20);
            let cause = format!("name the column to predict, one of {}{more}", all.join(", "));
            Err(Error::setting("target", cause))
        }
    }
}

/// The kinds that the settings give, but for those of labels that are apart from the inputs.
pub(crate) fn input_kinds(data: &Data, settings: &Settings) -> Vec<(String, Kind)> {
    let is_in = |table: Option<&Table>, name: &str| table.is_some_and(|it| it.column(name).is_ok());
    let kinds = settings.kind.iter().map(|kind| (kind.0.clone(), kind.1));
    kinds
        .filter(|(name, _)| is_in(data.table(), name) || !is_in(data.labels.as_ref(), name))
        .collect()
}

/// The columns that are not inputs, the targets first.
pub(crate) fn not_inputs(data: &Data, settings: &Settings) -> Vec<String> {
    let targets = settings.target.iter().filter(|_| data.labels.is_none());
    let group = match settings.split.as_deref() {
        // Validation meets only new groups, so their names can teach it nothing.
        Some(Split::Group(column)) if settings.kind.iter().all(|kind| kind.0 != *column) => {
            Some(column)
        }
        _ => None,
    };
    targets.chain(&settings.weight).chain(&settings.drop).chain(group).cloned().collect()
}

/// Another model's encoder, unless it reads a column that this run must not.
fn inherit(encoder: &Encoder, data: &Data, train: &[u32], settings: &Settings) -> Result<Encoder> {
    if let Some(table) = data.table() {
        let found = |name: &str| table.column(name).map(Column::name);
        let inputs: Vec<&str> = encoder.columns().into_iter().flat_map(found).collect();
        let targets = settings.target.iter().filter(|_| data.labels.is_none());
        for name in targets.chain(&settings.drop).chain(&settings.weight) {
            if inputs.contains(&found(name)?) {
                let cause = format!("{name:?} is an input of the model that this run starts from");
                return Err(Error::input(table.source(), cause));
            }
        }
    }
    Ok(match &data.inputs {
        data::Source::Sparse(rows) => encoder.with_used_columns(rows, train),
        _ => encoder.clone(),
    })
}

fn class_weights(
    settings: &Settings,
    target: &Target,
    classes: Option<&[u32]>,
    rows: &[u32],
    row_weights: Option<&[f64]>,
) -> Result<Option<Vec<f64>>> {
    if settings.class_weight.iter().all(|weight| matches!(**weight, ClassWeight::None)) {
        return Ok(None);
    }
    let (Target::Classes { classes: names, .. }, Some(classes)) = (target, classes) else {
        return Err(Error::setting("class_weight", "it needs one target column of classes"));
    };
    let mut totals = vec![0.0; names.len()];
    for &row in rows {
        totals[classes[row as usize] as usize] += row_weights.map_or(1.0, |w| w[row as usize]);
    }
    weights_of_classes(settings, target, &totals).map(Some)
}

/// How much each class counts, given the `totals` of its rows' weights.
pub(crate) fn weights_of_classes(
    settings: &Settings,
    target: &Target,
    totals: &[f64],
) -> Result<Vec<f64>> {
    let name = &target.names()[0];
    let even = totals.iter().sum::<f64>() / totals.iter().filter(|&&t| t > 0.0).count() as f64;
    let mut weights = vec![1.0; totals.len()];
    for weight in &settings.class_weight {
        match &**weight {
            ClassWeight::None => {}
            ClassWeight::Balanced => {
                let present = weights.iter_mut().zip(totals).filter(|(_, total)| **total > 0.0);
                present.for_each(|(weight, total)| *weight *= even / total);
            }
            ClassWeight::Of(class, factor) => {
                // Encoding the name matches it by the same rules as a cell of the data.
                let cell = Table::new("class_weight", vec![Column::text(name, [Some(class)])])?;
                let found = target.encode(&cell);
                let found = found.map_err(|error| Error::setting("class_weight", error.cause()))?;
                if let Targets::Classes(found) = found {
                    weights[found[0] as usize] *= factor;
                }
            }
        }
    }
    if weights.iter().zip(totals).all(|(weight, total)| weight * total == 0.0) {
        return Err(Error::setting("class_weight", "it gives every row a weight of 0"));
    }
    Ok(weights)
}
