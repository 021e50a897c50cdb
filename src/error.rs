//! Errors that say what to try next.

use std::fmt::Display;

/// A failure worded for the user, with the way out.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub hints: Vec<String>,
}

impl Problem {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), hints: Vec::new() }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hints.push(hint.to_string());
        self
    }

    /// Adds "did you mean" if one of `known` is close to what was typed.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = S>) -> Self {
        match closest(typed, known) {
            Some(near) => self.hint(format!("did you mean \"{near}\"?")),
            None => self,
        }
    }
}

/// The candidate that `typed` is most likely a misspelling of.
pub fn closest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let typed = typed.to_lowercase();
    let allowed = (typed.chars().count() / 3).clamp(1, 3);
    known
        .into_iter()
        .map(|name| name.as_ref().to_owned())
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// Every hint in an error's chain of causes.
pub fn hints(error: &anyhow::Error) -> impl Iterator<Item = &str> {
    let problems = error.chain().filter_map(|cause| cause.downcast_ref::<Problem>());
    problems.flat_map(|problem| &problem.hints).map(String::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_near_spellings() {
        let known = ["seoul", "tokyo", "web"];
        assert_eq!(closest("soeul", known).as_deref(), Some("seoul"));
        assert_eq!(closest("wbe", known).as_deref(), Some("web"));
        assert_eq!(closest("TOKYO", known).as_deref(), Some("tokyo"));
        assert_eq!(closest("dublin", known), None);
    }

    #[test]
    fn hints_survive_added_context() {
        let error = anyhow::Error::from(Problem::new("no").hint("try this")).context("outer");
        assert_eq!(hints(&error).collect::<Vec<_>>(), ["try this"]);
    }
}
