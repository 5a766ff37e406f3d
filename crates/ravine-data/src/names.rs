//! Matching names as people type them.

use unicode_normalization::UnicodeNormalization;

use crate::error::quoted;

/// The known name that `name` is most likely a misspelling of, if any is close.
///
/// ```
/// assert_eq!(ravine_data::nearest("Speceis", ["island", "species"]), Some("species"));
/// assert_eq!(ravine_data::nearest("year", ["island", "species"]), None);
/// ```
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic in length.
    let start = |name: &str| loose(name).take(64).collect::<String>();
    let name = start(name);
    let scored = known.into_iter().filter_map(|known| {
        let other = start(known);
        let similarity = strsim::normalized_damerau_levenshtein(&name, &other);
        let shortened = name.len() >= 3 && other.starts_with(&name);
        (similarity >= 0.5 || shortened).then_some((similarity, known))
    });
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, known)| known)
}

/// The letters of a name, without case, or spaces and the marks that programs put in their place.
pub(crate) fn loose(name: &str) -> impl Iterator<Item = char> {
    folded(name).filter(|&c| !c.is_whitespace() && !"_-.#".contains(c))
}

/// The characters of a text in lower case, and in one form however their accents were typed.
pub(crate) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.nfkd().flat_map(char::to_lowercase)
}

/// Says that there is no `what` called `name`, and what there is instead.
pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.collect();
    let absent = format!("there is no {what} {}", quoted(name));
    if let Some(near) = nearest(name, known.iter().copied()) {
        return format!("{absent}; did you mean {}?", quoted(near));
    }
    let shown: Vec<_> = known.iter().take(10).map(|name| quoted(name)).collect();
    match known.len() - shown.len() {
        _ if known.is_empty() => absent,
        0 => format!("{absent}, only {}", shown.join(", ")),
        more => format!("{absent}, only {} and {more} more", shown.join(", ")),
    }
}
