//! The agent's side of the Model Context Protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::{DEADLINE, Program, Running};

/// A connection to a server that it has started.
pub struct McpClient {
    server: Running,
    stream: BufReader<UnixStream>,
    last_id: u64,
}

impl McpClient {
    /// Connects as Claude Code and Codex do, with `server/discover` first.
    pub fn connect(server: Program) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        ours.set_read_timeout(Some(DEADLINE)).unwrap();
        let server = server.attach(|| OwnedFd::from(theirs.try_clone().unwrap()));
        let mut client = Self { server: server.spawn(), stream: BufReader::new(ours), last_id: 0 };
        let meta = json!({"_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }});
        assert_eq!(client.ask("server/discover", meta)["error"]["code"], -32601);
        let about = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about});
        assert_eq!(client.ask("initialize", hello)["result"]["protocolVersion"], "2025-06-18");
        client.write(json!({"method": "notifications/initialized"}));
        client
    }

    pub fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.stream.get_ref().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn receive(&mut self) -> Value {
        self.stream.by_ref().lines().next().unwrap().unwrap().parse().unwrap()
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let (id, reply) = (self.send(method, params), self.receive());
        assert_eq!(reply["id"], id, "{reply}");
        reply
    }

    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = reply["result"]["content"][0]["text"].as_str().unwrap().to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap()
    }

    #[track_caller]
    pub fn close(self) {
        self.stream.get_ref().shutdown(Shutdown::Write).unwrap();
        self.server.finish().exits(0);
    }
}
