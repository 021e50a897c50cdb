//! HTTP and SOCKS5 proxies. Whatever name they are asked for, they lead to the test's own server.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::support::*;

struct Tunnel {
    address: SocketAddr,
    /// What each client said before the tunnel opened.
    greetings: Arc<Mutex<Vec<String>>>,
}

impl Tunnel {
    fn to(server: SocketAddr, greet: fn(&mut TcpStream) -> io::Result<String>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tunnel = Self { address: listener.local_addr().unwrap(), greetings: Arc::default() };
        let greetings = tunnel.greetings.clone();
        let relay = move |mut client: TcpStream| {
            let greeting = greet(&mut client)?;
            greetings.lock().unwrap().push(greeting);
            let server = TcpStream::connect(server)?;
            for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)]
            {
                thread::spawn(move || {
                    io::copy(&mut from, &mut to).and(to.shutdown(std::net::Shutdown::Write))
                });
            }
            io::Result::Ok(())
        };
        thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(relay(client))));
        tunnel
    }

    fn heard(&self) -> String {
        std::mem::take(&mut *self.greetings.lock().unwrap()).concat()
    }
}

fn take(client: &mut TcpStream, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    client.read_exact(&mut bytes).map(|()| bytes)
}

fn http(client: &mut TcpStream) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(take(client, 1)?);
    }
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    Ok(String::from_utf8_lossy(&head).into())
}

/// Asks for a password if the client offers one, and expects a host by name.
fn socks5(client: &mut TcpStream) -> io::Result<String> {
    let field = |client: &mut TcpStream, skipped: usize| {
        let length = take(client, skipped + 1)?[skipped];
        take(client, length.into())
    };
    let mut said = Vec::new();
    if field(client, 1)?.contains(&2) {
        client.write_all(&[5, 2])?;
        said.extend([field(client, 1)?, field(client, 0)?]);
        client.write_all(&[1, 0])?;
    } else {
        client.write_all(&[5, 0])?;
    }
    said.push(field(client, 4)?);
    take(client, 2)?;
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(String::from_utf8_lossy(&said.join(&b' ')).into())
}

fn by_name(stub: &Stub) -> Value {
    stub.kubeconfig().with("/clusters/0/cluster/server", "https://karmada.invalid:6443")
}

#[test]
fn the_environments_proxy_is_used_with_its_password() {
    let stub = Stub::start();
    let proxy = Tunnel::to(stub.address(), http);
    let cli = Cli::with_kubeconfig(&by_name(&stub)).env("NO_PROXY", "other.invalid,");
    cli.env("https_proxy", format!("me:p%40ss@{}", proxy.address)).run("snapshot out").success();
    let heard = proxy.heard();
    assert!(
        heard.starts_with("CONNECT karmada.invalid:6443 ") && heard.contains(&base64("me:p@ss")),
        "{heard}"
    );
}

#[test]
fn a_socks_proxy_resolves_the_name_and_may_take_a_password() {
    let stub = Stub::start();
    let proxy = Tunnel::to(stub.address(), socks5);
    for (login, heard) in [("", "karmada.invalid"), ("me:p%40ss@", "me p@ss karmada.invalid")] {
        let config = by_name(&stub)
            .with("/clusters/0/cluster/proxy-url", format!("socks5://{login}{}", proxy.address));
        Cli::with_kubeconfig(&config).run("snapshot out").success();
        assert!(proxy.heard().starts_with(heard));
    }
}

#[test]
fn loopback_is_direct_unless_the_kubeconfig_names_a_proxy() {
    let stub = Stub::start();
    let proxy = Tunnel::to(stub.address(), http);
    let url = format!("http://{}", proxy.address);
    stub.cli().env("HTTPS_PROXY", &url).run("snapshot out").success();
    assert_eq!(proxy.heard(), "");
    let config = stub.kubeconfig().with("/clusters/0/cluster/proxy-url", url);
    Cli::with_kubeconfig(&config).env("NO_PROXY", "*").run("snapshot out").success();
    assert!(proxy.heard().starts_with("CONNECT 127.0.0.1:"));
}

#[test]
fn a_proxy_that_refuses_is_named_without_its_password() {
    let (stub, proxy) = (Stub::start(), HttpServer::plain(|_| Reply::bytes(407, "")));
    let config = stub
        .kubeconfig()
        .with("/clusters/0/cluster/proxy-url", format!("http://me:hunter2@{}", proxy.address()));
    let run = Cli::with_kubeconfig(&config).run("snapshot out").code(2);
    run.stderr_has(&format!("through {}", proxy.url())).stderr_lacks("hunter2");
}
