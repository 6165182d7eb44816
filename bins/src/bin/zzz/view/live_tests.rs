use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};

const IN_TERMINAL: &str = "ZZZ_TEST_IN_TERMINAL";

/// Starts itself again on a pseudo-terminal, and panics there as the loop's thread would.
#[test]
#[expect(clippy::disallowed_methods)]
fn a_panic_gives_the_terminal_back() {
    if std::env::var_os(IN_TERMINAL).is_some() {
        let _ = super::hold_terminal(|_| {
            let _ = std::thread::spawn(|| panic!("a fault in the loop")).join();
            std::process::exit(101)
        });
        return;
    }
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap();
    let device = rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY, Mode::empty()).unwrap();
    let stream = || Stdio::from(device.try_clone().unwrap());
    let status = Command::new(std::env::current_exe().unwrap())
        .args(["--nocapture", "a_panic_gives_the_terminal_back"])
        .envs([(IN_TERMINAL, "1"), ("RUST_BACKTRACE", "0"), ("TERM", "xterm")])
        .stdin(stream())
        .stdout(stream())
        .stderr(stream())
        .status();
    assert_eq!(status.unwrap().code(), Some(101));

    let modes = tcgetattr(&device).unwrap().local_modes;
    assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON), "still raw: {modes:?}");
    drop(device);
    let mut shown = Vec::new();
    // The end of the output comes as an error.
    let _ = File::from(master).read_to_end(&mut shown);
    let shown = String::from_utf8_lossy(&shown);
    let (before_message, _) = shown.split_once("a fault in the loop").expect(&shown);
    for (mode, what) in [(1049, "the alternate screen"), (2004, "bracketed paste")] {
        let [on, off] = ['h', 'l'].map(|end| before_message.rfind(&format!("\x1b[?{mode}{end}")));
        assert!(on.is_some() && on < off, "{what} was left on: {shown:?}");
    }
}
