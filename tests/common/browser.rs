//! Drives a real Chromium, through the DevTools protocol on a pair of pipes.
//!
//! Any exception that a page throws fails the test.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use crossbeam_channel::Receiver;
use serde_json::{Value, json};

use super::{Workdir, wait_until};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// What the expressions of [`Browser::eval`] may call.
const PROBES: &str = r#"
    const all = (css) => [...document.querySelectorAll(css)].filter((it) => it.checkVisibility());
    const textsOf = (css) => all(css).map((it) => it.textContent);
    const names = () => textsOf("td.name");

    // The contrast of an element's text with its background, as WCAG 2 defines it.
    const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3)
        .map((c) => (c / 255 <= 0.04045 ? c / 255 / 12.92 : ((c / 255 + 0.055) / 1.055) ** 2.4))
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0);
    const background = (it) => getComputedStyle(it).backgroundColor.startsWith("rgba")
        ? background(it.parentElement) : getComputedStyle(it).backgroundColor;
    const contrast = (it) => {
        const [a, b] = [getComputedStyle(it).color, background(it)].map(luminance);
        return (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
    };
"#;

pub(crate) struct Browser<'a> {
    workdir: &'a Workdir,
    chromium: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    last_id: u64,
}

impl<'a> Browser<'a> {
    /// Starts Chromium on `page`, which is a file of the sandbox or an address on loopback.
    pub(crate) fn open(workdir: &'a Workdir, page: &str) -> Self {
        let mut command = workdir.program("sh");
        // Chromium reads commands from descriptor 3, and answers on 4.
        command.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >chromium.log 2>&1"#, "sh"]);
        command.args(["--headless", "--remote-debugging-pipe", "--user-data-dir=profile"]);
        command.args([
            "--disable-gpu",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
        ]);
        command.args([
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]);
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut chromium = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let messages = messages_from(chromium.stdout.take().unwrap());
        let mut browser = Self { workdir, chromium, messages, session: None, last_id: 0 };

        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.resize(1200);
        browser.visit(page);
        browser
    }

    /// Loads `page` afresh. It may end in a fragment.
    pub(crate) fn visit(&mut self, page: &str) {
        let file = format!("file://{}", self.workdir.path(page).display());
        let target = if page.starts_with("http:") { (page, "http:") } else { (&*file, "file:") };
        for (url, protocol) in [("about:blank", "about:"), target] {
            self.call("Page.navigate", json!({"url": url}));
            self.wait_for(&format!(
                "location.protocol === '{protocol}' && document.readyState === 'complete'"
            ));
        }
    }

    /// The value of a JavaScript expression, which may call the [`PROBES`].
    #[track_caller]
    pub(crate) fn eval(&mut self, expression: &str) -> Value {
        let mut reply = self.request("Runtime.evaluate", evaluation(expression));
        assert!(reply["error"].is_null(), "{expression}: {reply}");
        assert!(reply["result"]["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["result"]["value"].take()
    }

    /// The text that a reader sees in the first element that `css` selects.
    #[track_caller]
    pub(crate) fn text(&mut self, css: &str) -> String {
        self.eval(&format!("all({css:?})[0].innerText")).as_str().unwrap().to_owned()
    }

    /// Waits until `condition` is true, which may be in a page that is still to load.
    #[track_caller]
    pub(crate) fn wait_for(&mut self, condition: &str) {
        wait_until(condition, || {
            let reply = self.request("Runtime.evaluate", evaluation(condition));
            reply["result"]["result"]["value"] == true
        });
    }

    /// Moves to the control whose name holds `label`, with nothing but the Tab key.
    #[track_caller]
    pub(crate) fn tab_to(&mut self, label: &str) {
        let is_there = format!(
            "document.activeElement.matches('a, button, input, select, summary, textarea') &&
             (document.activeElement.ariaLabel ?? document.activeElement.textContent).includes({label:?})"
        );
        let is_reached = (0..500).any(|_| {
            self.eval(&is_there) == true || {
                self.key("Tab");
                false
            }
        });
        assert!(is_reached, "the Tab key does not reach {label:?}");
    }

    /// Works a button or a link by keyboard.
    #[track_caller]
    pub(crate) fn press(&mut self, label: &str) {
        self.tab_to(label);
        self.key("Enter");
    }

    pub(crate) fn key(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "ArrowLeft" => (37, ""),
            "ArrowRight" => (39, ""),
            "ArrowDown" => (40, ""),
            other => panic!("no code is known for the key {other}"),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Types into the table's filter, a character at a time.
    pub(crate) fn search(&mut self, text: &str) {
        self.tab_to("Filter by");
        self.type_text(text);
    }

    pub(crate) fn type_text(&mut self, text: &str) {
        for character in text.chars() {
            self.call("Input.insertText", json!({"text": character}));
        }
    }

    /// Chooses `value` in the list whose name holds `label`, by keyboard.
    #[track_caller]
    pub(crate) fn choose(&mut self, label: &str, value: &str) {
        self.tab_to(label);
        let is_chosen = (0..100).any(|_| {
            self.key("ArrowDown");
            self.eval("document.activeElement.value") == value
        });
        assert!(is_chosen, "{label:?} has no choice {value:?}");
    }

    /// Drags files and folders onto the page.
    pub(crate) fn drop_files(&mut self, paths: &[&Path]) {
        let data = json!({"items": [], "files": paths, "dragOperationsMask": 1});
        for kind in ["dragEnter", "dragOver", "drop"] {
            self.call(
                "Input.dispatchDragEvent",
                json!({"type": kind, "x": 50, "y": 50, "data": data}),
            );
        }
    }

    /// Presses Back, and waits until the URL has changed.
    pub(crate) fn back(&mut self) {
        let url = self.eval("location.href");
        // The page may be gone before it can reply, so the reply says nothing.
        self.request("Runtime.evaluate", evaluation("history.back()"));
        self.wait_for(&format!("location.href !== {url} && document.readyState === 'complete'"));
    }

    /// Prints the page, and gives the value that `expression` had as it went to paper.
    pub(crate) fn on_paper(&mut self, expression: &str) -> Value {
        self.eval(&format!("addEventListener('beforeprint', () => window.printed = {expression})"));
        self.call("Page.printToPDF", json!({}));
        self.eval("window.printed")
    }

    /// Holds the page to what all pages promise: users' markup makes no element, all text has
    /// enough contrast in light and in dark, and nothing reaches beyond a screen of 390 pixels.
    #[track_caller]
    pub(crate) fn assert_readable(&mut self) {
        assert_eq!(self.eval("document.querySelectorAll('img, b').length"), 0);
        for scheme in ["dark", "light"] {
            let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
            self.call("Emulation.setEmulatedMedia", json!({"features": features}));
            let faint =
                "all('main *').filter((it) => contrast(it) < 4.5).map((it) => it.outerHTML)";
            assert_eq!(self.eval(faint), json!([]), "in {scheme}");
        }
        self.resize(390);
        let beyond = "all('main *').filter((it) => it.getBoundingClientRect().right > 390)";
        assert_eq!(self.eval(&format!("{beyond}.map((it) => it.outerHTML)")), json!([]));
        assert_eq!(self.eval("document.documentElement.scrollWidth <= 390"), true);
        self.resize(1200);
    }

    /// Lays the page out for `media`, such as `print`.
    pub(crate) fn emulate(&mut self, media: &str) {
        self.call("Emulation.setEmulatedMedia", json!({"media": media}));
    }

    pub(crate) fn resize(&mut self, width: u32) {
        let screen =
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.request(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        let pipe = self.chromium.stdin.as_mut().unwrap();
        // If Chromium is gone, the missing reply says so, along with its log.
        pipe.write_all(format!("{request}\0").as_bytes()).ok();
        loop {
            let Ok(message) = self.messages.recv_timeout(PATIENCE) else {
                panic!("no reply to {method}:\n{}", self.workdir.read("chromium.log"));
            };
            assert_ne!(message["method"], "Runtime.exceptionThrown", "{message}");
            if message["id"] == self.last_id {
                return message;
            }
        }
    }
}

impl Drop for Browser<'_> {
    fn drop(&mut self) {
        // Chromium ends, with all its processes, when the pipe closes, which `wait` does first.
        self.chromium.wait().ok();
    }
}

fn evaluation(expression: &str) -> Value {
    json!({"expression": format!("{{ {PROBES}; {expression} }}"), "returnByValue": true})
}

/// Each message is JSON that ends in a zero byte.
fn messages_from(pipe: ChildStdout) -> Receiver<Value> {
    let (sender, messages) = crossbeam_channel::unbounded();
    std::thread::spawn(move || {
        for message in BufReader::new(pipe).split(0).map_while(Result::ok) {
            sender.send(serde_json::from_slice(&message).unwrap()).ok();
        }
    });
    messages
}
