//! Turns `ai!` and `ai?` comments in source files into requests.
//!
//! A [`Scanner`] finds each [`Marker`] in a file's bytes, and clears it again. It lexes the file's
//! language, so what only looks like a comment is left alone.
//!
//! ```
//! let scanner = watch::Scanner::default();
//! let source = b"let tip = \"// ai! not this\"; // ai! translate it\n";
//!
//! let markers = scanner.scan("tip.rs".as_ref(), source);
//! assert_eq!(markers[0].text, "translate it");
//! assert_eq!(markers[0].provenance(), "tip.rs:1 (ai!)");
//! assert_eq!(scanner.clear(source, &markers[0]).unwrap(), b"let tip = \"// ai! not this\";\n");
//! ```

mod scan;

pub use scan::{
    Kind, LanguageConfig, Marker, Note, Placement, ScanConfig, ScanConfigError, Scanner,
};
