//! A small scriptable HTTP server on loopback, with one request to a connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::Identity;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let query = self.target.split_once('?')?.1;
        form_urlencoded::parse(query.as_bytes())
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn is_watch(&self) -> bool {
        matches!(self.query("watch").as_deref(), Some("true" | "1"))
    }

    fn read(stream: &mut dyn Read) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let head: Vec<_> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let (first, headers) = head.split_first().ok_or(io::ErrorKind::UnexpectedEof)?;
        let [method, target, _] = first.split(' ').collect::<Vec<_>>()[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let headers = headers.iter().filter_map(|line| line.split_once(':'));
        let headers =
            headers.map(|(name, value)| (name.to_lowercase(), value.trim().into())).collect();
        let mut request =
            Self { method: method.into(), target: target.into(), headers, body: vec![] };
        let length =
            request.header("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
        reader.take(length).read_to_end(&mut request.body)?;
        Ok(request)
    }
}

/// A connection, with or without TLS.
pub trait Duplex: Read + Write {}
impl<T: Read + Write> Duplex for T {}

type Script = Box<dyn FnOnce(&mut dyn Duplex) -> io::Result<()>>;

pub enum Reply {
    Whole {
        code: u16,
        headers: BTreeMap<String, String>,
        body: Vec<u8>,
    },
    /// The script has the connection to itself, and writes the status line too.
    Raw(Script),
}

impl Reply {
    pub fn bytes(code: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Whole { code, headers: BTreeMap::new(), body: body.into() }
    }

    pub fn json(body: &Value) -> Self {
        Self::bytes(200, body.to_string()).header("Content-Type", "application/json")
    }

    /// A Kubernetes `Status` that reports a failure.
    pub fn failure(code: u16, reason: &str, message: &str) -> Self {
        let status = json!({
            "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message,
        });
        Self::bytes(code, status.to_string()).header("Content-Type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        let Self::Whole { headers, .. } = &mut self else {
            panic!("a raw reply writes its own headers")
        };
        headers.insert(name.into(), value.into());
        self
    }

    pub fn raw(script: impl FnOnce(&mut dyn Duplex) -> io::Result<()> + 'static) -> Self {
        Self::Raw(Box::new(script))
    }

    /// Says nothing until the client gives up.
    pub fn silence() -> Self {
        Self::raw(|stream| io::copy(stream, &mut io::sink()).map(drop))
    }

    /// Closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::raw(|_| Ok(()))
    }

    /// Promises all of `body`, and hangs up half way through it.
    pub fn cut_short(body: &Value) -> Self {
        let body = body.to_string().into_bytes();
        Self::raw(move |stream| {
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len())?;
            stream.write_all(&body[..body.len() / 2])
        })
    }

    fn send(self, stream: &mut dyn Duplex) -> io::Result<()> {
        match self {
            Self::Raw(script) => script(stream)?,
            Self::Whole { code, headers, body } => {
                let mut head = format!(
                    "HTTP/1.1 {code} \r\nConnection: close\r\nContent-Length: {}\r\n",
                    body.len()
                );
                head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
                stream.write_all(&[head.as_bytes(), b"\r\n", &body].concat())?;
            }
        }
        stream.flush()
    }
}

/// Answers each request with a handler's reply, on a thread of its own, until it is dropped.
pub struct HttpServer {
    address: SocketAddr,
    state: Arc<State>,
}

struct State {
    handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    tls: Option<Arc<ServerConfig>>,
    requests: Mutex<Vec<Request>>,
    connections: Mutex<Vec<Weak<TcpStream>>>,
    stopped: AtomicBool,
}

impl HttpServer {
    pub fn plain(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, Box::new(handler))
    }

    pub fn tls(
        identity: &Identity,
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self::start(Some(identity.serving()), Box::new(handler))
    }

    fn start(
        tls: Option<Arc<ServerConfig>>,
        handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (requests, connections, stopped) = Default::default();
        let state = Arc::new(State { handler, tls, requests, connections, stopped });
        let server = Self { address: listener.local_addr().unwrap(), state: state.clone() };
        thread::spawn(move || {
            for socket in
                listener.incoming().flatten().take_while(|_| !state.stopped.load(Ordering::SeqCst))
            {
                let (socket, state) = (Arc::new(socket), state.clone());
                state.connections.lock().unwrap().push(Arc::downgrade(&socket));
                thread::spawn(move || state.serve(&socket));
            }
        });
        server
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("{}://{}", if self.state.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// Every request so far, in the order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    /// Cuts the connections that are open now, such as watches.
    pub fn drop_connections(&self) {
        for socket in
            self.state.connections.lock().unwrap().drain(..).filter_map(|socket| socket.upgrade())
        {
            socket.shutdown(Shutdown::Both).ok();
        }
    }
}

impl State {
    fn serve(&self, mut socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let Some(tls) = &self.tls else { return self.answer(&mut socket) };
        let mut stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
        self.answer(&mut stream)?;
        stream.conn.send_close_notify();
        stream.flush()
    }

    fn answer(&self, stream: &mut dyn Duplex) -> io::Result<()> {
        let request = Request::read(stream)?;
        self.requests.lock().unwrap().push(request.clone());
        (self.handler)(&request).send(stream)
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.state.stopped.store(true, Ordering::SeqCst);
        self.drop_connections();
        // The listener notices only when it next accepts.
        TcpStream::connect(self.address).ok();
    }
}
