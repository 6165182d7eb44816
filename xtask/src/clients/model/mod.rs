//! A scripted model on loopback. It answers each request with the script's next step.

mod wire;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, anyhow};
use serde_json::{Map, Value, json};
use tiny_http::{Header, Response, Server};

use self::wire::{Api, Reply};

pub enum Step {
    /// A final message.
    Say(&'static str),
    /// A tool's name and input. A string is the input of a free-form tool.
    Call(&'static str, Value),
    /// Answers 400 with this message, however often the CLI tries, until a new conversation starts.
    Reject(&'static str),
    /// Refuses this request, and every other for so long. The function gets the end of that time
    /// as a Unix timestamp, and the seconds left until then.
    Refuse(Duration, fn(u64, u64) -> Refusal),
}

/// An HTTP error, which is sent in the shape of the API that was asked.
pub struct Refusal {
    status: u16,
    headers: Vec<(&'static str, String)>,
    fields: Map<String, Value>,
}

impl Refusal {
    pub fn new(status: u16, message: &str) -> Self {
        Self { status, headers: Vec::new(), fields: Map::new() }.field("message", message)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    /// Sets a member of the body's error object.
    pub fn field(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(name.to_owned(), value.into());
        self
    }
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub fresh: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Usage {
    pub fn input(self) -> u64 {
        self.fresh + self.cache_read + self.cache_write
    }
}

/// A request that the script answered.
#[derive(Clone)]
pub struct Request {
    pub body: Value,
    pub status: u16,
    /// Whether it came while an earlier refusal still held.
    pub too_early: bool,
    at: Duration,
}

impl Request {
    pub fn mentions(&self, text: &str) -> bool {
        self.body.to_string().contains(text)
    }

    pub fn to_json(&self) -> Value {
        json!({"at": self.at.as_secs_f64(), "status": self.status, "body": self.body})
    }
}

pub struct Model {
    url: String,
    state: Arc<Mutex<State>>,
}

impl Model {
    /// Serves until the process ends.
    pub fn start() -> Result<Self> {
        let server = Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
        let model = Self { url: format!("http://{}", server.server_addr()), state: Arc::default() };
        let state = Arc::clone(&model.state);
        std::thread::spawn(move || {
            server.incoming_requests().for_each(|request| serve(&state, request))
        });
        Ok(model)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Adds `steps` to the script.
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        lock(&self.state).script.extend(steps);
    }

    pub fn steps_left(&self) -> usize {
        lock(&self.state).script.len()
    }

    pub fn requests(&self) -> Vec<Request> {
        lock(&self.state).requests.clone()
    }

    /// The sum of the usage that it has reported.
    pub fn usage(&self) -> Usage {
        lock(&self.state).total
    }
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    outage: Option<Outage>,
    /// The length of the conversation that is being rejected, and the message.
    rejected: Option<(usize, &'static str)>,
    requests: Vec<Request>,
    total: Usage,
}

#[derive(Clone, Copy)]
struct Outage {
    until: u64,
    refusal: fn(u64, u64) -> Refusal,
}

/// A stream of events, or an error.
type Answer = std::result::Result<String, Refusal>;

impl State {
    fn answer(&mut self, api: Api, body: Value, now: Duration) -> Answer {
        // Titles and routing are asked for without tools; they are free and use up no step.
        if api != Api::Responses && body["tools"].as_array().is_none_or(Vec::is_empty) {
            return Ok(api.stream(&Reply::Text("ok"), 0, &body["model"], Usage::default()));
        }
        let outage = self.outage.filter(|outage| now.as_secs() < outage.until);
        let answer = match outage {
            Some(Outage { until, refusal }) => Err(refusal(until, until - now.as_secs())),
            None => self.play(api, &body, now.as_secs()),
        };
        let status = answer.as_ref().map_or_else(|refusal| refusal.status, |_| 200);
        self.requests.push(Request { body, status, too_early: outage.is_some(), at: now });
        answer
    }

    fn play(&mut self, api: Api, body: &Value, now: u64) -> Answer {
        let length = api.conversation_length(body);
        self.rejected.take_if(|(rejected, _)| length < *rejected);
        if let Some((_, message)) = self.rejected {
            return Err(Refusal::new(400, message));
        }
        let reply = match self.script.pop_front() {
            Some(Step::Say(text)) => Reply::Text(text),
            Some(Step::Call(tool, input)) => Reply::Call(tool, input),
            Some(Step::Reject(message)) => {
                self.rejected = Some((length, message));
                return Err(Refusal::new(400, message));
            }
            Some(Step::Refuse(lasts, refusal)) => {
                let until = now + lasts.as_secs();
                self.outage = Some(Outage { until, refusal });
                return Err(refusal(until, lasts.as_secs()));
            }
            None => return Err(Refusal::new(400, "The script has ended.")),
        };
        // No two requests cost the same, so one counted twice or not at all shows.
        let n = self.requests.len() as u64 + 1;
        let cache_write = if api == Api::Messages { 50 * n } else { 0 };
        let usage = Usage { fresh: 100 * n, cache_read: 1000 * n, cache_write, output: 10 * n };
        self.total.fresh += usage.fresh;
        self.total.cache_read += usage.cache_read;
        self.total.cache_write += usage.cache_write;
        self.total.output += usage.output;
        Ok(api.stream(&reply, n, &body["model"], usage))
    }
}

fn serve(state: &Mutex<State>, mut request: tiny_http::Request) {
    let (status, text, headers) = match Api::of(request.url()) {
        None => (404, "{}".to_owned(), vec![("content-type", "application/json".to_owned())]),
        Some(api) => {
            let body = serde_json::from_reader(std::io::BufReader::new(request.as_reader()));
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            let answer = body
                .map_err(|error| Refusal::new(400, &format!("The request is not JSON: {error}")))
                .and_then(|body| lock(state).answer(api, body, now));
            match answer {
                Ok(events) => (200, events, vec![("content-type", "text/event-stream".to_owned())]),
                Err(refusal) => {
                    let refusal = refusal.header("content-type", "application/json");
                    (refusal.status, api.error(&refusal).to_string(), refusal.headers)
                }
            }
        }
    };
    let headers =
        headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok());
    let response =
        Response::new(status.into(), headers.collect(), text.as_bytes(), Some(text.len()), None);
    // A CLI may be stopped in the middle of a request.
    let _ = request.respond(response);
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
