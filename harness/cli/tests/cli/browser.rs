//! Chromium, driven through its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    _profile: TempDir,
}

impl Browser {
    pub fn new(width: u32, height: u32) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        command
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 >/dev/null 2>&1"#])
            .arg(which::which("chromium").unwrap());
        command.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
        ]);
        command.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]);
        command.args((profile.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            answers,
            session: Value::Null,
            calls: 0,
            _profile: profile,
        };
        browser.call(
            "Browser.grantPermissions",
            json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
        );
        let target =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target, "flatten": true}),
        )["sessionId"]
            .take();
        browser.call("Page.enable", json!({}));
        browser.call(
            "Emulation.setFocusEmulationEnabled",
            json!({"enabled": true}),
        );
        browser.call(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}),
        );
        browser
    }

    fn send(&mut self, method: &str, params: Value) {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{call}\0").unwrap();
    }

    fn wait_for(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            let message: Value =
                serde_json::from_slice(bytes.strip_suffix(b"\0").expect("Chromium answers"))
                    .unwrap();
            assert!(message["error"].is_null(), "{message}");
            if is_awaited(&message) {
                return message;
            }
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let id = self.calls;
        self.wait_for(|it| it["id"] == id)["result"].take()
    }

    /// Loads the page anew, as for an address that someone has sent.
    pub fn open(&mut self, page: &Path, fragment: &str) {
        for url in [
            "about:blank".to_owned(),
            format!("file://{}{fragment}", page.display()),
        ] {
            self.send("Page.navigate", json!({"url": url}));
            self.wait_for(|it| it["method"] == "Page.loadEventFired");
        }
    }

    /// The value of a script's expression, once the page has been drawn. `$` and `$$` select.
    pub fn ask(&mut self, expression: &str) -> Value {
        let script = format!(
            "(async () => {{ const $ = (it) => document.querySelector(it), $$ = (it) => [...document.querySelectorAll(it)]; \
             for (const _ of [1, 2]) await new Promise(requestAnimationFrame); return {expression}; }})()"
        );
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({"expression": script, "awaitPromise": true, "returnByValue": true}),
        );
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].take()
    }

    #[track_caller]
    pub fn assert(&mut self, expression: &str) {
        assert_eq!(self.ask(expression), true, "{expression}");
    }

    pub fn click(&mut self, selector: &str) {
        self.ask(&format!(
            "$({selector:?}).scrollIntoView({{block: 'center'}})"
        ));
        let place = self.ask(&format!("$({selector:?}).getBoundingClientRect().toJSON()"));
        let [x, y] = ["x", "y"].map(|it| place[it].as_f64().unwrap() + 8.0);
        for kind in ["mousePressed", "mouseReleased"] {
            self.call(
                "Input.dispatchMouseEvent",
                json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}),
            );
        }
    }

    /// `key` is as the DOM names it, after an optional `Shift+`.
    pub fn press(&mut self, key: &str) {
        let (modifiers, key) = key.strip_prefix("Shift+").map_or((0, key), |it| (8, it));
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            "ArrowDown" => (40, ""),
            _ => panic!("no code for {key}"),
        };
        for (kind, text) in [("keyDown", text), ("keyUp", "")] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text, "modifiers": modifiers}));
        }
    }

    /// Presses Tab until an element that matches has the focus.
    pub fn tab_to(&mut self, selector: &str) {
        let is_there = (0..300).any(|_| {
            self.press("Tab");
            self.ask(&format!("document.activeElement.matches({selector:?})")) == true
        });
        assert!(is_there, "Tab does not reach {selector}");
    }

    /// Replaces the text of the filter.
    pub fn filter(&mut self, text: &str) {
        self.ask("($('#filter').focus(), $('#filter').select())");
        self.call("Input.insertText", json!({"text": text}));
    }

    pub fn back(&mut self) {
        self.ask("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends with its pipe.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
