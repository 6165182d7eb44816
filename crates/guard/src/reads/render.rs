//! Fits the instructions into the budget, and names what does not fit.

use std::path::Path;

use super::gather::Instructions;
use super::tree::Content;

/// The bytes that are kept to name what was left out.
const RESERVE: usize = 500;
/// A smaller start of a file is not worth giving.
const SMALLEST_PART: usize = 200;
const LEFT_OUT: &str = "\nNot shown in full, so read them yourself before you go on: ";
const MORE: &str = "and more";

pub fn render(root: &Path, instructions: &Instructions, budget: usize) -> Option<String> {
    instructions.files.first()?;
    let mut text = format!(
        "You are writing in {}, which is not this session's project. These are that repository's \
         instructions. Follow them for your work there, and correct this change if it breaks them.\n",
        root.display()
    );
    let room = budget.saturating_sub(RESERVE);
    let mut left_out = Vec::new();
    for file in &instructions.files {
        let (name, body) = match &file.content {
            Content::Text(body) => (file.path.to_string_lossy(), body.trim()),
            Content::Withheld => {
                left_out.push(file.path.to_string_lossy());
                continue;
            }
        };
        let heading = format!("\n## {name}\n\n");
        let free = room.saturating_sub(text.len() + heading.len() + 1);
        if body.len() <= free {
            text.extend([&heading, body, "\n"]);
            continue;
        }
        if free >= SMALLEST_PART {
            let start = &body[..body.floor_char_boundary(free)];
            let whole_lines = start.rfind('\n').filter(|end| *end >= free / 2);
            text.extend([&heading, &start[..whole_lines.unwrap_or(start.len())], "\n"]);
        }
        left_out.push(name);
    }
    if !left_out.is_empty() || instructions.is_partial {
        text += LEFT_OUT;
        let mut is_partial = instructions.is_partial;
        for name in left_out {
            match text.len() + name.len() + ", ".len() + MORE.len() <= budget {
                true => text.extend([&name, ", "]),
                false => is_partial = true,
            }
        }
        if is_partial {
            text += MORE;
        }
        text.truncate(text.trim_end_matches(", ").len());
    }
    text.truncate(text.floor_char_boundary(budget));
    (!text.is_empty()).then_some(text)
}
