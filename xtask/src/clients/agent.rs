//! The five real CLIs: their pinned versions, their settings, and how their models speak to them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::model::{Refusal, Step, Usage};
use crate::home::{Home, read};
use crate::process::{Checked, command, find};
use crate::workspace::cache;

const KEY: &str = "made-up-key";

/// Dollars per million tokens: the list price of Claude Sonnet 4.5, which pi is given as well.
const PRICES: [(&str, f64); 4] =
    [("input", 3.0), ("output", 15.0), ("cacheRead", 0.3), ("cacheWrite", 3.75)];

#[derive(Clone, Copy, PartialEq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Pi,
}

impl Agent {
    pub const ALL: [Self; 5] = [Self::Codex, Self::Opencode, Self::Gemini, Self::Pi, Self::Claude];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Pi => "pi",
        }
    }

    fn package(self) -> (&'static str, &'static str) {
        match self {
            Self::Claude => ("@anthropic-ai/claude-code", "2.1.358"),
            Self::Codex => ("@openai/codex", "0.177.4"),
            Self::Gemini => ("@google/gemini-cli", "0.72.0"),
            Self::Opencode => ("opencode-ai", "1.19.5"),
            Self::Pi => ("@earendil-works/pi-coding-agent", "0.74.2"),
        }
    }

    pub fn install_dir(self) -> Result<PathBuf> {
        Ok(cache("bee-clients")?.join(self.name()))
    }

    /// Its path in the install. No install script runs, so native programs are named directly.
    pub fn executable(self) -> String {
        let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        match self {
            Self::Claude => format!("node_modules/@anthropic-ai/claude-code-{os}-{arch}/claude"),
            Self::Opencode => format!("node_modules/opencode-{os}-{arch}/bin/opencode"),
            _ => format!("node_modules/.bin/{}", self.name()),
        }
    }

    /// Installs the pinned version, unless it is there.
    pub fn install(self) -> Result<()> {
        let (dir, (package, version)) = (self.install_dir()?, self.package());
        // npm writes this file last, so an interrupted install is not taken for a whole one.
        let installed = read(&dir.join("node_modules/.package-lock.json")).unwrap_or_default();
        let installed: Value = serde_json::from_str(&installed).unwrap_or_default();
        if installed["packages"][format!("node_modules/{package}")]["version"] == version {
            return Ok(());
        }
        println!("installing {package}@{version}");
        command(find("npm")?)
            .args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix"])
            .arg(dir)
            .arg(format!("{package}@{version}"))
            .run()
    }

    /// The model to ask for.
    pub fn model(self) -> &'static str {
        match self {
            Self::Claude => "claude-sonnet-4-5",
            Self::Codex => "gpt-5.5",
            Self::Gemini => "gemini-2.5-pro",
            Self::Opencode => "anthropic/claude-sonnet-4-5",
            Self::Pi => "scripted/model",
        }
    }

    /// What the CLI should report `usage` to cost, if it reports costs.
    pub fn cost(self, usage: Usage) -> Option<f64> {
        let counts = [usage.fresh, usage.output, usage.cache_read, usage.cache_write];
        let dollars =
            counts.iter().zip(PRICES).map(|(&count, (_, price))| count as f64 * price / 1e6);
        (!matches!(self, Self::Codex | Self::Gemini)).then(|| dollars.sum())
    }

    /// Points the CLI at the model at `url` and turns its other traffic off. Grants no permission.
    pub fn configure(self, home: &mut Home, url: &str) -> Result<()> {
        let switches: &[&str] = match self {
            Self::Claude => {
                home.set("ANTHROPIC_BASE_URL", url);
                home.set("ANTHROPIC_API_KEY", KEY);
                &[
                    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                    "DISABLE_TELEMETRY",
                    "DISABLE_AUTOUPDATER",
                ]
            }
            Self::Codex => {
                home.set("SCRIPTED_KEY", KEY);
                let config = format!(
                    "model_provider = 'scripted'\n\
                     check_for_update_on_startup = false\n\
                     analytics.enabled = false\n\
                     feedback.enabled = false\n\
                     features.plugins = false\n\
                     [model_providers.scripted]\n\
                     name = 'scripted'\n\
                     base_url = '{url}/v1'\n\
                     env_key = 'SCRIPTED_KEY'\n\
                     wire_api = 'responses'\n"
                );
                home.write(".codex/config.toml", config)?;
                &[]
            }
            Self::Gemini => {
                home.set("GOOGLE_GEMINI_BASE_URL", url);
                home.set("GEMINI_API_KEY", KEY);
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                    "privacy": {"usageStatisticsEnabled": false},
                    "telemetry": {"enabled": false},
                });
                home.write(".gemini/settings.json", settings)?;
                &[]
            }
            Self::Opencode => {
                let options = json!({"baseURL": format!("{url}/v1"), "apiKey": KEY});
                let config =
                    json!({"share": "disabled", "provider": {"anthropic": {"options": options}}});
                home.write(".config/opencode/opencode.json", config)?;
                &[
                    "OPENCODE_DISABLE_AUTOUPDATE",
                    "OPENCODE_DISABLE_MODELS_FETCH",
                    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
                    "OPENCODE_DISABLE_LSP_DOWNLOAD",
                ]
            }
            Self::Pi => {
                home.set("PI_TELEMETRY", "0");
                let provider = json!({
                    "baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": KEY,
                    "models": [{"id": "model", "cost": Value::from_iter(PRICES)}],
                });
                home.write(".pi/agent/models.json", json!({"providers": {"scripted": provider}}))?;
                &["PI_OFFLINE", "PI_SKIP_VERSION_CHECK"]
            }
        };
        switches.iter().for_each(|name| home.set(name, "1"));
        Ok(())
    }

    /// Adds the user's own rule against the command `words`.
    pub fn deny(self, home: &Home, words: &[&str]) -> Result<()> {
        let line = words.join(" ");
        match self {
            Self::Claude => {
                let settings = json!({"permissions": {"deny": [format!("Bash({line})")]}});
                home.write(".claude/settings.json", settings)
            }
            Self::Codex => home.write(
                ".codex/rules/default.rules",
                format!("prefix_rule(pattern={words:?}, decision=\"forbidden\")\n"),
            ),
            Self::Gemini => home.write(
                ".gemini/policies/user.toml",
                format!(
                    "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = {line:?}\n\
                     decision = 'deny'\npriority = 100\n"
                ),
            ),
            Self::Opencode => home.write(
                ".config/opencode/opencode.jsonc",
                json!({"permission": {"bash": {line: "deny"}}}),
            ),
            Self::Pi => bail!("pi has no permission rules"),
        }
    }

    /// The model runs `line` with the CLI's shell tool.
    pub fn shell(self, line: &str) -> Step {
        let described = json!({"command": line, "description": "A scripted step"});
        match self {
            Self::Claude => Step::Call("Bash", described),
            Self::Codex => Step::Call("exec_command", json!({"cmd": line})),
            Self::Gemini => Step::Call("run_shell_command", described),
            Self::Opencode => Step::Call("bash", described),
            Self::Pi => Step::Call("bash", json!({"command": line})),
        }
    }

    /// The model calls a tool of an MCP server.
    pub fn mcp(self, server: &str, tool: &str, arguments: Value) -> Step {
        let name = match self {
            Self::Claude => format!("mcp__{server}__{tool}"),
            Self::Codex => format!("mcp__{server}.{tool}"),
            Self::Gemini => format!("mcp_{server}_{tool}"),
            Self::Opencode | Self::Pi => format!("{server}_{tool}"),
        };
        Step::Call(name.leak(), arguments)
    }

    /// The model creates a file of one `line` with the CLI's editing tool.
    pub fn create(self, path: &std::path::Path, line: &str) -> Step {
        let (path, content) = (path.display().to_string(), format!("{line}\n"));
        match self {
            Self::Claude => Step::Call("Write", json!({"file_path": path, "content": content})),
            Self::Codex => {
                let patch =
                    format!("*** Begin Patch\n*** Add File: {path}\n+{content}*** End Patch\n");
                Step::Call("apply_patch", patch.into())
            }
            Self::Gemini => {
                Step::Call("write_file", json!({"file_path": path, "content": content}))
            }
            Self::Opencode => Step::Call("write", json!({"filePath": path, "content": content})),
            Self::Pi => Step::Call("write", json!({"path": path, "content": content})),
        }
    }

    /// Steps in which the account reaches a usage limit for `lasts`, and the CLI gives up and
    /// exits instead of waiting by itself.
    pub fn usage_limit(self, home: &mut Home, lasts: Duration) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        let refusal: fn(u64, u64) -> Refusal = match self {
            Self::Claude => {
                // Only a subscription is told when its limit resets.
                home.set("ANTHROPIC_API_KEY", "");
                home.set("CLAUDE_CODE_OAUTH_TOKEN", KEY);
                |reset, _| {
                    Refusal::new(429, "The usage limit has been reached.")
                        .header("anthropic-ratelimit-unified-status", "rejected")
                        .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
                        .header("anthropic-ratelimit-unified-reset", reset)
                }
            }
            Self::Codex => |reset, _| {
                Refusal::new(429, "The usage limit has been reached.")
                    .field("type", "usage_limit_reached")
                    .field("plan_type", "plus")
                    .field("resets_at", reset)
            },
            Self::Gemini => |_, left| {
                let message = "You have exhausted your capacity on this model.";
                Refusal::new(429, &format!("{message} Your quota will reset after {left}s."))
            },
            Self::Opencode => {
                // Uses up its five retries.
                let busy = |_, _| Refusal::new(429, "Rate limit reached.").header("retry-after", 0);
                steps.extend((0..5).map(|_| Step::Refuse(Duration::ZERO, busy)));
                |_, left| Refusal::new(429, "Rate limit reached.").header("retry-after", left)
            }
            Self::Pi => {
                let retry = json!({"enabled": false, "provider": {"maxRetries": 0}});
                home.write(".pi/agent/settings.json", json!({"retry": retry}))?;
                |_, left| {
                    Refusal::new(429, &format!("Rate limit reached. Please try again in {left}s."))
                }
            }
        };
        steps.push(Step::Refuse(lasts, refusal));
        Ok(steps)
    }
}
