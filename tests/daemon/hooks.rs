//! `[hooks]`.

use serde_json::{Value, json};

use super::*;

fn with_hook(more_config: &str, script: &str) -> Workdir {
    let hooks = "[hooks]\nsolved = ['./hook']\nrefused = ['./hook', '$HOME; x']";
    let workdir = configured(&format!("watch.settle = '20ms'\n{hooks}\n{more_config}"));
    workdir.script("hook", script);
    workdir
}

#[test]
fn a_hook_hears_of_each_file_once_its_result_is_on_disk() {
    let workdir = with_hook(
        "",
        r#"cat >>"$HERE/events"; echo "$* $TOKEN" >>"$HERE/arguments"
        cd "$HERE/spool"; find archive outbox quarantine -type f ! -name '.*' | sort >"$HERE/seen""#,
    );
    for (name, text) in [("$(id)\".in", CLUBS), ("clubs-bad.in", BROKEN)] {
        workdir.write(format!("spool/inbox/{name}"), text);
        finish(workdir.command(&["watch", "--once"]).env("TOKEN", "secret"), b"");
        assert_contains(&workdir.read("seen"), &format!("/{name}\n"));
    }
    let events: Vec<Value> =
        workdir.read("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let fields =
        |event: &Value| json!(["version", "event", "name", "result"].map(|field| &event[field]));
    assert_eq!(
        events.iter().map(fields).collect::<Vec<_>>(),
        [
            json!([1, "solved", "$(id)\".in", "solved"]),
            json!([1, "refused", "clubs-bad.in", "refused"])
        ]
    );
    assert_eq!(workdir.read(events[0]["answer"].as_str().unwrap()), CLUBS_ANSWER);
    assert_contains(events[1]["reason"].as_str().unwrap(), "club 9");
    assert_eq!(workdir.read("arguments"), " secret\n$HOME; x secret\n");
}

#[test]
fn a_hook_that_fails_or_hangs_is_logged_and_counted() {
    for (script, time, message) in [
        (
            "echo no luck >&2; exit 7",
            "1m",
            "x.in: the `solved` hook failed with exit code 7: no luck",
        ),
        ("sleep 600", "50ms", "x.in: the `solved` hook went over the time limit of 50ms"),
    ] {
        let workdir = with_hook(&format!("time = '{time}'"), script);
        workdir.write("spool/inbox/x.in", CLUBS);
        once(&workdir).fails(0, message);
        assert_contains(
            &workdir.read("spool/state/solverd.prom"),
            "\nsolverd_hook_failures_total 1\n",
        );
    }
}

#[test]
fn a_slow_hook_holds_up_no_file_and_a_stop_lets_it_end() {
    let workdir = with_hook(
        "time = '1h'",
        r#"until [ -e "$HERE/go" ]; do sleep 0.01; done; cat >>"$HERE/events""#,
    );
    let mut daemon = Daemon::start(&workdir);
    for name in ["1.in", "2.in", "3.in"] {
        daemon.drop_file(name, CLUBS);
        daemon.archived(name);
    }
    daemon.signal(Signal::TERM);
    daemon.wait_for_log("stopping");
    workdir.write("go", "");
    assert_eq!(daemon.wait(), Some(0));
    assert_eq!(workdir.read("events").lines().count(), 3);
}

#[test]
fn a_stop_does_not_wait_for_a_long_line_of_events() {
    let workdir = with_hook("time = '1s'", "sleep 600");
    (0..200).for_each(|i| drop(workdir.write(format!("spool/inbox/{i}.in"), CLUBS)));
    let mut daemon = Daemon::start(&workdir);
    daemon.wait_until("all are archived", || workdir.files("spool/archive").len() == 200);
    daemon.stop();
    assert_contains(&daemon.log(), "the hooks are too slow, and miss their last");
}

#[test]
fn a_kill_repeats_no_event() {
    for step in super::crashes::STEPS {
        let workdir = with_hook("", r#"cat >>"$HERE/events""#);
        workdir.write("events", "");
        workdir.write("spool/inbox/x.in", CLUBS);
        super::crashes::kill_at(&workdir, step);
        once(&workdir).exits(0);
        assert_eq!(
            workdir.read("events").lines().count(),
            usize::from(step != "retired"),
            "{step}"
        );
    }
}

#[test]
fn a_hook_that_is_not_there_is_a_config_error() {
    for hook in ["['./missing']", "[]"] {
        let workdir = configured(&format!("hooks.solved = {hook}"));
        once(&workdir).fails(2, "config.toml:1");
        workdir.run(&["status"]).exits(2);
    }
}
