//! A warm `guard` of the fault lab's shop, beside a default run of Schemathesis.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Result, ensure};
use specguard_tests::Sandbox;

use crate::harness::{Peer, Report, Target, race, time};

const TOKEN: &str = "lab-token";

pub fn measure(report: &mut Report) -> Result<()> {
    let (lab, schemathesis) = (Peer::FAULT_LAB.find()?, Peer::SCHEMATHESIS.find()?);
    let sandbox = Sandbox::new();
    sandbox.write("shop.json", time(&mut shop(&lab, "spec"), &[0])?.output);
    let suite = sandbox.generate("shop.json", &[]);
    // Each run gets a new server, since Schemathesis changes the data that it finds.
    let specguard = |verb| {
        let server = Shop::start(&lab)?;
        let arguments = [
            verb,
            "--suite",
            &suite,
            "--base-url",
            &server.url,
            "--auth-token",
            TOKEN,
        ];
        time(&mut sandbox.command(&arguments), &[0])
    };
    let peer = || {
        let (server, header) = (Shop::start(&lab)?, format!("Authorization: Bearer {TOKEN}"));
        let arguments = ["run", "shop.json", "--url", &server.url, "-H", &header];
        time(&mut sandbox.program(&schemathesis, &arguments), &[0, 1])
    };
    specguard("baseline")?;
    let [ours, theirs] = race(3, [&|| specguard("guard"), &peer])?;
    report.usage("specguard guard", &ours);
    report.usage("schemathesis run", &theirs);
    report.figure(
        "times faster",
        theirs.seconds / ours.seconds,
        Target::AtLeast(20.0),
    );
    report.figure(
        "times less CPU",
        theirs.cpu_seconds / ours.cpu_seconds,
        Target::None,
    );
    Ok(())
}

fn shop(lab: &Path, verb: &str) -> Command {
    let mut command = Command::new(lab.join("lab"));
    command.arg(verb).arg(lab.join("apis/shop.py"));
    command
}

struct Shop {
    child: Child,
    url: String,
}

impl Shop {
    fn start(lab: &Path) -> Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let child = shop(lab, "serve")
            .args(["--port", &address.port().to_string()])
            .spawn()?;
        let url = format!("http://{address}");
        let mut server = Self { child, url };
        while TcpStream::connect(address).is_err() {
            ensure!(server.child.try_wait()?.is_none(), "the lab did not start");
            std::thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        // Both fail only when it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
