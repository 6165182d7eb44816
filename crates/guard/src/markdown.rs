//! Tells the prose of a Markdown text from its code.

/// The lines that are not in a fenced block.
pub fn outside_fences(text: &str) -> impl Iterator<Item = &str> {
    let mut open: Option<&str> = None;
    text.lines().filter(move |line| {
        let line = line.trim();
        let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let fence = &line[..line.len() - rest.len()];
        match open {
            Some(opener) if fence.starts_with(opener) && rest.is_empty() => open = None,
            Some(_) => {}
            None if fence.len() >= 3 && !rest.contains('`') => open = Some(fence),
            None => return true,
        }
        false
    })
}

/// A line without its code spans.
pub fn without_code(mut line: &str) -> String {
    let mut text = String::new();
    while let Some(at) = line.find('`') {
        let inside = line[at..].trim_start_matches('`');
        let ticks = &line[at..line.len() - inside.len()];
        let Some((_, after)) = inside.split_once(ticks) else { break };
        text.extend([&line[..at], " "]);
        line = after;
    }
    text + line
}
