//! Requests as values, so that they can be sent again.

use bytes::Bytes;
use http::Method;
use http::header::{ACCEPT, CONTENT_TYPE};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::api::ServedKind;
use crate::error::Problem;

pub const JSON: &str = "application/json";

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    path: String,
    query: Vec<(&'static str, String)>,
    accept: &'static str,
    body: Option<(&'static str, Bytes)>,
}

impl Request {
    pub fn get(path: String) -> Self {
        Self { method: Method::GET, path, query: Vec::new(), accept: JSON, body: None }
    }

    pub fn sending(method: Method, path: String, content_type: &'static str, body: String) -> Self {
        Self { method, body: Some((content_type, body.into())), ..Self::get(path) }
    }

    pub fn accepting(self, accept: &'static str) -> Self {
        Self { accept, ..self }
    }

    /// Adds a query parameter, unless its value is empty.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.extend(Some((name, value.to_string())).filter(|(_, value)| !value.is_empty()));
        self
    }

    pub fn is_read(&self) -> bool {
        self.method == Method::GET
    }

    pub fn changes_nothing(&self) -> bool {
        self.is_read() || self.query.iter().any(|(name, _)| *name == "dryRun")
    }

    /// The path and the query.
    pub fn target(&self) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        match query.extend_pairs(&self.query).finish().as_str() {
            "" => self.path.clone(),
            query => format!("{}?{query}", self.path),
        }
    }

    pub fn build(&self, prefix: &str) -> Result<http::Request<kube::client::Body>, Problem> {
        /// Leaves room for the server's own path: kube panics when the two exceed 64 KiB.
        const LONGEST: usize = 60_000;
        let target = format!("{prefix}{}", self.target());
        if target.len() > LONGEST {
            return Err(Problem::new("the request is too long").hint("use a shorter selector"));
        }
        let head = http::Request::builder().method(&self.method).uri(target);
        let head = head.header(ACCEPT, self.accept);
        let built = match &self.body {
            Some((format, body)) => head.header(CONTENT_TYPE, *format).body(body.clone().into()),
            None => head.body(kube::client::Body::empty()),
        };
        built.map_err(Problem::new)
    }
}

/// Whether a server would read `name` as one step of a path. No object has another sort of name.
pub fn is_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

pub fn api_root(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", escape(group), escape(version)),
        None => format!("/api/{}", escape(api_version)),
    }
}

/// The path of a kind's objects, or of one of them.
pub fn path(served: &ServedKind, namespace: Option<&str>, name: Option<&str>) -> String {
    let scope = namespace.filter(|_| served.namespaced).map(|name| ["namespaces", name]);
    let steps = scope.into_iter().flatten().chain([served.plural.as_str()]).chain(name);
    steps.fold(api_root(&served.api_version), |path, step| format!("{path}/{}", escape(step)))
}

fn escape(step: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');
    utf8_percent_encode(step, RESERVED)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Catalog;

    #[test]
    fn a_name_stays_inside_its_step_of_the_path() {
        let catalog = Catalog::built_in();
        let of = |kind, name| path(catalog.resolve(kind).unwrap(), Some("shop"), Some(name));
        assert_eq!(of("deploy", "a b?c"), "/apis/apps/v1/namespaces/shop/deployments/a%20b%3Fc");
        assert_eq!(of("node", "n1"), "/api/v1/nodes/n1");
    }
}
