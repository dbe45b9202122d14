//! A server that we start on a free port, wait for, and stop.

use std::io::{self, Read, Seek};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use specguard_runtime::http::client_builder_for;
use url::Url;

use super::target::Launch;

const POLL: Duration = Duration::from_millis(20);

/// How much of its output a server that did not start gets to show.
const SHOWN_BYTES: u64 = 2000;

/// A running server. Dropping it stops the server and whatever that started.
pub(super) struct Server {
    child: Child,
    output: std::fs::File,
    pub url: Url,
}

impl Server {
    /// An error says why, with the end of the server's output.
    pub async fn start(launch: &Launch) -> Result<Self, String> {
        let mut server = Self::spawn(launch)
            .map_err(|error| format!("cannot run `{}`: {error}", launch.words[0]))?;
        let ended = tokio::time::timeout(launch.patience, async {
            while !server.is_ready(launch.ready_path.as_deref()).await {
                if let Ok(Some(status)) = server.child.try_wait() {
                    return Some(status);
                }
                tokio::time::sleep(POLL).await;
            }
            None
        });
        let reason = match ended.await {
            Ok(None) => return Ok(server),
            Ok(Some(status)) => format!("it ended with {status}"),
            Err(_) => format!(
                "it was not ready after {:?}; it must listen on 127.0.0.1, at the port in {{port}} \
                 and in the variable PORT",
                launch.patience
            ),
        };
        let output = server.last_output().unwrap_or_default();
        Err(format!("{reason}\n{output}").trim_end().to_owned())
    }

    fn spawn(launch: &Launch) -> io::Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let port = address.port().to_string();
        let fill = |text: &String| text.replace("{port}", &port);
        let output = tempfile::tempfile()?;
        let mut command = Command::new(&launch.words[0]);
        command
            .args(launch.words[1..].iter().map(fill))
            .env("PORT", &port)
            .envs(launch.env.iter().map(|(name, value)| (name, fill(value))))
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        if let Some(directory) = &launch.directory {
            command.current_dir(directory);
        }
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self {
            url: Url::parse(&format!("http://{address}")).map_err(io::Error::other)?,
            child: command.spawn()?,
            output,
        })
    }

    async fn is_ready(&self, ready_path: Option<&str>) -> bool {
        let Some(path) = ready_path else {
            let address = (Ipv4Addr::LOCALHOST, self.url.port().unwrap_or_default());
            return tokio::net::TcpStream::connect(address).await.is_ok();
        };
        let Ok(client) = client_builder_for(&self.url).build() else {
            return false;
        };
        let url = format!("{}{}", self.url, path.trim_start_matches('/'));
        let answer = client.get(url).send().await;
        answer.is_ok_and(|response| !response.status().is_server_error())
    }

    fn last_output(&mut self) -> io::Result<String> {
        let start = self.output.metadata()?.len().saturating_sub(SHOWN_BYTES);
        self.output.seek(io::SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        (&self.output).take(SHOWN_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Asks the whole process group to end, since servers fork workers, and insists after a while.
    #[cfg(unix)]
    fn stop_group(&mut self) {
        use std::time::Instant;

        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(&self.child);
        let _ = kill_process_group(group, Signal::TERM);
        let deadline = Instant::now() + Duration::from_secs(3);
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.stop_group();
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
