//! Reading kubeconfigs. Each expectation is what kubectl's `config view` gives for the same text.

use guard::policy::Kubeconfig;

const PLAIN: &str = "current-context: a\ncontexts:\n- name: a\n  context:\n    cluster: b\n";

fn read(text: &str) -> std::io::Result<Kubeconfig> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Kubeconfig::read(file.path()).map(Option::unwrap)
}

#[test]
fn every_spelling_gives_the_same_target() {
    for text in [
        PLAIN.into(),
        format!("users:\n- user:\n    client-key-data: {0}==\n    x-data: '{0}'\n{PLAIN}", "Q0+/".repeat(99)),
        format!("{{\"key-data\": \"{}\", \"current-context\": a, contexts: [{{name: a, context: {{cluster: b}}}}]}}", "Q".repeat(128)),
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n\r\n")),
        format!("# current-context: c\n---\n{PLAIN}---\ncurrent-context: c\n"),
        format!("{PLAIN}clusters: null\nusers:\n- name: u\n  user: {{token: 'current-context: c'}}\n"),
        PLAIN.replace(": a\nc", ": >-\n  a\nc").replace(": b", ": \"\\x62\" # c"),
        format!("x: &x {{cluster: b}}\n{}", PLAIN.replace("cluster: b", "<<: *x")),
        "{\n\t\"current-context\": \"a\",\n\t\"contexts\": [{\"name\": \"a\", \"context\": {\"cluster\": \"b\"}}]\n}".into(),
    ] {
        let config = read(&text).unwrap();
        assert_eq!((config.current_context.as_deref(), config.cluster("a")), (Some("a"), Some("b")), "{text}");
    }
}

#[test]
fn an_empty_file_selects_nothing_and_a_broken_one_is_an_error() {
    for text in ["", "# nothing\n", "current-context:\n", "current-context: ''\n"] {
        assert_eq!(read(text).unwrap(), Kubeconfig::default(), "{text}");
    }
    for text in ["contexts: [", "just words", "- a"] {
        assert!(read(text).is_err(), "{text}");
    }
}
