//! A client that times the tools of our MCP servers.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// An MCP server that has answered the handshake.
pub struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
    requests: u64,
}

impl Server {
    pub fn start(mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().context("no stdout")?);
        let mut server = Self { child, answers, requests: 0 };
        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        server.ask("initialize", hello)?;
        server.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(server)
    }

    /// Times a call, which must succeed and say `expected`.
    pub fn time(&mut self, tool: &str, arguments: &Value, expected: &str) -> Result<Vec<Duration>> {
        let started = Instant::now();
        let answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}))?;
        let took = started.elapsed();
        let result = &answer.parse::<Value>()?["result"];
        ensure!(result.is_object() && result["isError"] != true, "{tool} answered {answer}");
        ensure!(answer.contains(expected), "expected {expected:?} from {tool}: {answer}");
        Ok(vec![took])
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<String> {
        self.requests += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        )?;
        let mut answer = String::new();
        ensure!(self.answers.read_line(&mut answer)? > 0, "the server has ended");
        Ok(answer)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let input = self.child.stdin.as_mut().context("no stdin")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
