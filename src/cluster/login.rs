//! Turns the `[cluster]` table into the servers' addresses and a way to log in.

use std::path::Path;

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::config::{Cluster, Config, Secret};
use crate::text::printable_path;

/// No error here or below shows a secret.
pub(super) fn addresses(cluster: &Cluster) -> Result<Vec<ServerAddr>, String> {
    let parsed: Result<_, _> = cluster.url.iter().map(|Secret(url)| url.parse()).collect();
    // The parser's own message may quote the URL.
    parsed.map_err(|_| r#"`cluster.url` is no URL like "nats://127.0.0.1:4222""#.to_owned())
}

/// The servers of one NATS cluster share a login, so the first URL that has one gives it.
pub(super) async fn options(
    config: &Config,
    cluster: &Cluster,
    addresses: &[ServerAddr],
) -> Result<ConnectOptions, String> {
    let file = |path: &Path| {
        let path = config.base().join(path);
        let opened = std::fs::File::open(&path);
        opened
            .map(|_| path.clone())
            .map_err(|error| format!("cannot read {}: {error}", printable_path(&path)))
    };
    let url = addresses.iter().find(|url| url.username().or(url.password()).is_some());
    let user = cluster.user.clone().or_else(|| url?.username().map(percent_decoded));
    let password = cluster.password.clone().map(|Secret(password)| password);
    let password = password.or_else(|| url?.password().map(percent_decoded));
    let mut options = ConnectOptions::new();
    options = match (user, password, &cluster.token) {
        (Some(user), Some(password), None) => options.user_and_password(user, password),
        (None, None, Some(Secret(token))) => options.token(token.clone()),
        (Some(token), None, None) if cluster.user.is_none() => options.token(token),
        (None, None, None) => options,
        _ => return Err("`[cluster]` takes `user` with `password`, or else `token`".into()),
    };
    if let Some(path) = &cluster.credentials {
        let loaded = options.credentials_file(file(path)?).await;
        options =
            loaded.map_err(|_| format!("{} is no NATS credentials file", printable_path(path)))?;
    }
    if let Some(path) = &cluster.ca_file {
        options = options.add_root_certificates(file(path)?).require_tls(true);
    }
    match (&cluster.cert_file, &cluster.key_file) {
        (Some(cert), Some(key)) => {
            Ok(options.add_client_certificate(file(cert)?, file(key)?).require_tls(true))
        }
        (None, None) => Ok(options),
        _ => Err("`cluster.cert_file` and `cluster.key_file` go together".into()),
    }
}

/// A part of a URL as it is meant. A `%` that no two hexadecimal digits follow stands for itself.
fn percent_decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), String::from)
}
