//! Senders and workers against a real nats-server on loopback.

#[path = "../common/mod.rs"]
mod common;

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_the_feature_says_so() {
    let workdir = common::Workdir::new();
    workdir.write("config.toml", "cluster.url = 'nats://127.0.0.1:1'");
    for command in [&["watch"][..], &["worker"], &["batch", ".", "--config", "config.toml"]] {
        workdir.run(command).fails(2, "--features cluster");
    }
}

#[cfg(feature = "cluster")]
mod judging;
#[cfg(feature = "cluster")]
mod judging_faults;
#[cfg(feature = "cluster")]
mod school;
#[cfg(feature = "cluster")]
mod server;
#[cfg(feature = "cluster")]
mod setups;
#[cfg(feature = "cluster")]
mod versions;
#[cfg(feature = "cluster")]
mod with_server;
