//! Trees with things in them that are not source files.

use super::{Hive, SETTLE, wait_for};
use crate::support::assert_mentions;

const ODDITIES: &str = r#"
echo '# outside ai!' > ../outside.py; mkdir -p ../away odd; cp ../outside.py ../away/b.py; cd odd
ln -s nowhere broken.py; ln -s self.py self.py; ln -s .. up
ln -s ../../outside.py out.py; ln -s ../../away away
mkdir folder.py; mkfifo pipe.py pipe folder.py/.gitignore
printf '\377\376\0\1*\0[' > .gitignore
printf '\0\1\2\n# binary ai!\n' > binary.py
{ yes 'f("// no ai!");' | head -n 70000 | tr -d '\n'; echo ' // minified ai!'; } > min.js
"#;

#[test]
fn links_pipes_binaries_and_long_lines_do_no_harm() {
    for is_there_first in [true, false] {
        let hive = Hive::new("");
        assert!(hive.sandbox.admit("mkfifo"));
        if is_there_first {
            hive.sh(ODDITIES);
            assert_eq!(hive.scan(), ["odd/min.js minified waiting"]);
        }
        let mut watcher = hive.watch(SETTLE);
        if !is_there_first {
            hive.sh(ODDITIES);
        }
        wait_for(&mut watcher, "finished", "minified", 1);
        assert!(hive.sandbox.out("prompt").unwrap().len() < 10_000);
        hive.fence(&mut watcher);
        assert_eq!(hive.ran(), ["odd/min.js minified"]);
        assert_eq!(hive.read("../outside.py"), "# outside ai!\n");
    }
}

#[test]
fn a_file_over_the_size_limit_is_reported() {
    let hive = Hive::new("");
    let mut watcher = hive.watch("");
    hive.write("big.py", "# big ai!\n".to_owned() + &"x = 1\n".repeat(40_000));
    wait_for(&mut watcher, "finished", "big", 1);
    let file = std::fs::File::options().write(true).open(hive.repo().path("big.py")).unwrap();
    file.set_len(1 << 30).unwrap();
    drop(file);
    watcher.wait_until("it warns", |it| it.stdout().contains(r#""event":"warning""#));
    assert_mentions(&watcher.stderr(), &["big.py", "32 MiB"]);
    hive.beewatch("scan").run().exits(0).says(&["big.py", "32 MiB", "--max-file-size"]);
}

#[test]
fn a_token_across_two_chunks_is_found() {
    let hive = Hive::new("");
    for shift in 0..4 {
        hive.write(&format!("s{shift}.py"), "\n".repeat((128 << 10) - 5 - shift) + "# x ai!\n");
    }
    assert_eq!(hive.scan().len(), 4);
}

#[test]
fn odd_names_and_texts_stay_data() {
    let hive = Hive::new(r"printf 'the answer\033[2J\n'");
    let name = r#"$(printf -- '-a "b\n\303\251:1.py')"#;
    hive.repo().commit(&format!(r#"echo '# theirs ai!' > "./{name}""#));
    hive.sh(&format!(r#"printf '# $(touch x) \033]0;t\007 `touch y` ai?\n' >> "./{name}""#));
    let output = hive.once().run().exits(0).says(&["$(touch x)", "the answer", "held"]);
    assert!(!format!("{output}").contains(['\x1b', '\x07']));
    assert_eq!(hive.sh("git status --porcelain"), "");
}

#[test]
fn it_ends_when_its_folder_is_deleted() {
    let hive = Hive::new("");
    hive.sh("mkdir src");
    let watcher = hive.watch("src");
    hive.sh("rm -r src");
    watcher.finish().exits(2).says(&["deleted or moved"]);
}
