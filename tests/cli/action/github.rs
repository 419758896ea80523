//! As much of GitHub as the comment and the download need, on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

use super::runner::TOKEN;
use crate::support::text;

pub const REPOSITORY: &str = "shop/fleet";
pub const PULL_REQUEST: u32 = 7;

#[derive(Default)]
pub struct State {
    /// The id of each is its index.
    pub comments: Vec<Value>,
    pub is_read_only: bool,
    /// The assets of releases, by the path of their URL.
    pub assets: BTreeMap<String, Vec<u8>>,
}

pub struct GitHub {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl GitHub {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let github = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = Arc::clone(&github.state);
        thread::spawn(move || {
            listener.incoming().flatten().for_each(|stream| serve(&stream, &mut state.lock().unwrap()))
        });
        github
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The bodies of the job's own comments.
    pub fn posted(&self) -> Vec<String> {
        self.state()
            .comments
            .iter()
            .filter(|it| it["user"]["type"] == "Bot")
            .map(|it| text(&it["body"]).to_owned())
            .collect()
    }
}

impl State {
    pub fn add(&mut self, author_type: &str, body: &str) {
        let id = self.comments.len();
        self.comments.push(json!({"id": id, "user": {"type": author_type, "login": "someone"}, "body": body}));
    }

    fn answer(&mut self, method: &str, target: &str, request: &Value) -> (u32, Value) {
        let issues = format!("/repos/{REPOSITORY}/issues/");
        let Some(rest) = target.strip_prefix(&issues) else { return (403, json!({})) };
        let body = request["body"].as_str().unwrap_or_default();
        match (method, rest.split_once('/').unwrap()) {
            ("GET", (_, query)) => {
                let page: usize = query.strip_prefix("comments?per_page=100&page=").unwrap().parse().unwrap();
                return (200, self.comments.iter().skip(100 * (page - 1)).take(100).cloned().collect());
            }
            _ if self.is_read_only => return (403, json!({"message": "Resource not accessible by integration"})),
            _ if body.chars().count() > 65_536 => return (422, json!({})),
            ("POST", (number, "comments")) if number == PULL_REQUEST.to_string() => self.add("Bot", body),
            ("PATCH", ("comments", id)) => self.comments[id.parse::<usize>().unwrap()]["body"] = body.into(),
            _ => return (404, json!({})),
        }
        (200, json!({}))
    }
}

fn serve(mut stream: &TcpStream, state: &mut State) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("Content-Length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let words: Vec<_> = head[0].split(' ').collect();
    if words[1].contains("/releases/download/") {
        return serve_asset(stream, words[1], state);
    }
    let (status, answer) = if header("Authorization: Bearer ") == Some(TOKEN) {
        state.answer(words[0], words[1], &serde_json::from_slice(&body).unwrap_or_default())
    } else {
        (401, json!({}))
    };
    write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{answer}").unwrap();
}

/// GitHub needs no token for a public asset, and redirects to where it is stored.
fn serve_asset(mut stream: &TcpStream, target: &str, state: &State) {
    let (head, body) = match target.strip_prefix("/stored") {
        Some(path) => ("200 -".to_owned(), state.assets[path].as_slice()),
        None if state.assets.contains_key(target) => (format!("302 -\r\nLocation: /stored{target}"), &b""[..]),
        None => ("404 -".to_owned(), &b"Not Found"[..]),
    };
    write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").unwrap();
    stream.write_all(body).unwrap();
}
