//! What the API server accepts as a name or a label.

/// Letters, digits and `inner` characters, with a letter or digit at each end.
fn is_word(text: &str, is_letter: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let is_edge = |byte: &u8| is_letter(byte) || byte.is_ascii_digit();
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_edge)
        && bytes.last().is_some_and(is_edge)
        && bytes.iter().all(|byte| is_edge(byte) || inner.contains(byte))
}

/// A namespace, a hostname or a subdomain.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_lowercase, b"-")
}

/// The name of most objects, policies included.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|part| is_word(part, u8::is_ascii_lowercase, b"-"))
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= 63 && is_word(text, u8::is_ascii_alphabetic, b"-_."))
}

pub fn is_label_key(text: &str) -> bool {
    let (prefix, name) = text.split_once('/').map_or((None, text), |(p, name)| (Some(p), name));
    prefix.is_none_or(is_dns_subdomain) && !name.is_empty() && is_label_value(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_servers_rules() {
        assert!(is_dns_subdomain("web.v2-1") && !is_dns_label("web.v2"));
        assert!(!is_dns_subdomain("Web") && !is_dns_subdomain("a..b") && !is_dns_subdomain("a-"));
        assert!(
            is_label_key("example.com/Tier_1") && !is_label_key("a/b/c") && !is_label_key("/a")
        );
        assert!(is_label_value("") && !is_label_value(&"a".repeat(64)));
    }
}
