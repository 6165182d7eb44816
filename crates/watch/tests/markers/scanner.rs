//! What the labelled cases cannot express: moved markers, notes, other bytes and settings.

use serde_json::json;
use watch::{Marker, Placement, ScanConfig, Scanner};

fn scan(file: &str, content: &[u8]) -> Vec<Marker> {
    Scanner::default().scan_with_bare(file.as_ref(), content)
}

fn clear(content: &str, marker: &Marker) -> Option<String> {
    Scanner::default()
        .clear(content.as_bytes(), marker)
        .map(|bytes| String::from_utf8_lossy(&bytes).into())
}

fn configured(config: serde_json::Value) -> Result<Scanner, String> {
    let config: ScanConfig = serde_json::from_value(config).map_err(|error| error.to_string())?;
    Scanner::new(&config).map_err(|error| error.to_string())
}

fn texts(scanner: &Scanner, file: &str, content: &str) -> Vec<String> {
    scanner.scan(file.as_ref(), content.as_bytes()).into_iter().map(|marker| marker.text).collect()
}

#[test]
fn a_marker_knows_its_code_and_where_its_token_stands() {
    let markers = scan("src/a.c", b"  f(1, /* ai! a */ 2);\n// b AI?\ng(); // ai!\n");
    let seen: Vec<_> =
        markers.iter().map(|m| (m.provenance(), m.code.as_str(), m.placement)).collect();
    let expected = [
        ("src/a.c:1 (ai!)".into(), "f(1, 2);", Placement::Opening),
        ("src/a.c:2 (ai?)".into(), "", Placement::Closing),
        ("src/a.c:3 (ai!)".into(), "g();", Placement::Bare),
    ];
    assert_eq!(seen, expected);
}

#[test]
fn a_minified_line_gives_a_short_excerpt() {
    let content = "f(a/2);".repeat(50_000) + "/* ai! unminify */" + &"g();".repeat(50_000);
    let markers = scan("a.js", content.as_bytes());
    assert!((1..1000).contains(&markers[0].code.len()));
}

#[test]
fn clearing_follows_the_marker_and_spares_an_edited_one() {
    let marker = &scan("a.py", b"a = 1  # ai! fix\n")[0];
    assert_eq!(clear("import b\nc = 2  # ai! fix\n", marker).unwrap(), "import b\nc = 2\n");
    assert_eq!(
        clear("b = 0  # ai! fix\na = 1  # ai! fix\n", marker).unwrap(),
        "b = 0  # ai! fix\na = 1\n"
    );
    for edited in ["a = 1\n", "a = 1  # ai! fix more\n", "a = 1  # ai? fix\n", "a = '# ai! fix'\n"]
    {
        assert_eq!(clear(edited, marker), None, "{edited}");
    }
}

#[test]
fn clearing_never_turns_another_comment_into_a_value() {
    let content = "a: |\n  b\n# ai! fix\n  # a remark\n";
    assert_eq!(clear(content, &scan("a.yml", content.as_bytes())[0]), None);
}

#[test]
fn latin_1_survives_and_binaries_have_no_markers() {
    let content = b"s = 'caf\xe9'  # ai! d\xe9j\xe0 vu\n";
    let cleared = Scanner::default().clear(content, &scan("a.py", content)[0]);
    assert_eq!(cleared.unwrap(), b"s = 'caf\xe9'\n");
    assert_eq!(scan("a.py", b"\0\n# ai! fix\n"), []);
}

#[test]
fn notes_begin_with_the_word() {
    let scanner = Scanner::default();
    let content = b"# AI: keep the order\na = 1  # ai use this\n# aim high\n# AI-made\n# AI fix it ai!\ns = '# AI: no'\n";
    let notes = scanner.notes("a.py".as_ref(), content);
    let seen: Vec<_> =
        notes.iter().map(|note| (note.line, note.text.as_str(), note.code.as_str())).collect();
    assert_eq!(seen, [(1, "keep the order", ""), (2, "use this", "a = 1")]);
    assert_eq!(
        scanner.clear_note(content, &notes[0]).unwrap(),
        content["# AI: keep the order\n".len()..]
    );
}

#[test]
fn only_files_that_may_have_comments_are_worth_reading() {
    let scanner = Scanner::default();
    for file in
        ["a.RS", "bin/tool", "Dockerfile.dev", ".env.local", "CMakeLists.txt", "Makefile.am"]
    {
        assert!(scanner.may_scan(file.as_ref()), "{file}");
    }
    for file in
        ["a.txt", "a.json", "a.png", "a.rs.orig", "Makefile.orig", "Dockerfile.dev~", ".a.rs.swp"]
    {
        assert!(!scanner.may_scan(file.as_ref()), "{file}");
    }
}

#[test]
fn the_token_can_change() {
    let scanner = configured(json!({"token": "Bee"})).unwrap();
    assert_eq!(texts(&scanner, "a.rs", "// ai! no\n// bee! one\n// two BEE?\n"), ["one", "two"]);
    assert!(!scanner.has_token(b"ai!"));
}

#[test]
fn languages_can_be_added_and_extended() {
    let scanner = configured(json!({"languages": {
        "python": {"extensions": [".Sage"]},
        "hive": {"like": "shell", "filenames": ["Hivefile.*"], "shebangs": ["hive"]},
        "wax": {"extensions": ["wax"], "line_comments": ["~"], "block_comments": [["~(", ")~"]], "strings": [["<", ">"]]},
    }}))
    .unwrap();
    assert_eq!(texts(&scanner, "a.sage", "'# ai! no' # ai! yes"), ["yes"]);
    assert_eq!(texts(&scanner, "a.py", "# ai! yes"), ["yes"]);
    assert_eq!(texts(&scanner, "Hivefile.dev", "# ai! yes"), ["yes"]);
    assert_eq!(texts(&scanner, "tool", "#!/bin/hive\n# ai! yes"), ["yes"]);
    assert_eq!(
        texts(&scanner, "a.wax", "<\\> ~ ai! no> ~( ai! one )~ a ~ ai! two"),
        ["one", "two"]
    );
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    let language = |fields| json!({"languages": {"wax": fields}});
    let refused = [
        (json!({"token": "ai!"}), "one word"),
        (json!({"token": ""}), "one word"),
        (language(json!({"like": "rusty", "extensions": ["w"]})), "\"rusty\""),
        (language(json!({"extensions": ["w"]})), "needs `like`"),
        (language(json!({"like": "c"})), "needs `extensions`"),
        (language(json!({"extensions": ["w"], "line_comments": [""]})), "blank"),
        (language(json!({"like": "c", "extensions": ["w, x"]})), "one name in each"),
        (language(json!({"like": "html", "extensions": ["w"], "line_comments": ["~"]})), "markup"),
        (language(json!({"extension": ["w"]})), "unknown field `extension`"),
    ];
    for (config, message) in refused {
        let error = configured(config).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}
