//! `report.html`, in a real browser.

use super::*;

/// Opens the report with `script` added to it, and returns what that gives.
fn browse(sandbox: &Sandbox, script: &str) -> Value {
    let probe = format!(
        "<script>const all = (css) => [...document.querySelectorAll(css)];
         const names = () => all('tr.test').map((row) => row.cells[0].textContent);
         const press = (text) => all('button').find((b) => b.textContent.includes(text)).click();
         const type = (text) =>
             Object.assign(all('input')[0], {{value: text}}).dispatchEvent(new Event('input'));
         const seen = JSON.stringify((() => {{ {script} }})());
         document.documentElement.textContent = `@${{new TextEncoder().encode(seen)}}@`;
         </script>"
    );
    let page = sandbox.write("probe.html", sandbox.read("solverd-out/report.html") + &probe);
    let mut chromium = sandbox.program("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--user-data-dir=profile",
    ]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    let ran = finish(chromium.arg("--dump-dom").arg(page), b"");
    let codes = ran.exits(0).split('@').nth(1).unwrap().split(',');
    serde_json::from_slice(&codes.map(|code| code.parse().unwrap()).collect::<Vec<u8>>()).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_sorts_and_filters_and_shows_markup_as_text() {
    let markup = "<img src=x onerror=document.title=1><!--<script>&amp;.in";
    let sandbox = with_files(&[("t/10.in", CLUBS), ("t/2.in", BINCOIN), ("t/3.in", CLUBS)]);
    sandbox.write(format!("t/clubs/{markup}"), "1\n</script><b>\n");
    batch(&sandbox, &["t"], 1);
    let seen = browse(
        &sandbox,
        "
        const [excerpt, twins] = [all('pre')[0].textContent, all('li')[2].textContent];
        const first = [document.title, names(), all('img, b').length, excerpt, twins];
        const { data } = all('canvas')[0].getContext('2d').getImageData(0, 0, 2000, 300);
        const ink = new Uint32Array(data.buffer).includes(0xffd66f2b);
        press('Size'); press('Size'); const largest = names()[0];
        type('CLUBS solved');
        return [...first, ink, largest, names()];",
    );
    assert_eq!(seen[0], "4 tests, 1 failing");
    assert_eq!(seen[1], json!([format!("t/clubs/{markup}"), "t/2.in", "t/3.in", "t/10.in"]));
    assert_eq!(seen[2], 0);
    assert_contains(seen[3].as_str().unwrap(), "2 | </script><b>");
    assert_eq!(
        seen.as_array().unwrap()[4..],
        [json!("t/3.in = t/10.in"), json!(true), json!("t/2.in"), json!(["t/3.in", "t/10.in"])]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_stays_small_at_a_hundred_thousand_tests() {
    let sandbox = with_files(&[("t/0.in", CLUBS)]);
    (1..100_000).for_each(|i| drop(sandbox.write(format!("t/{i}.in"), free_clubs(1 + i % 50).0)));
    batch(&sandbox, &["t"], 0);
    let seen = browse(
        &sandbox,
        "
        press('Next'); const second = names()[0];
        type('99999');
        return [second, names(), all('*').length < 2000];",
    );
    assert_eq!(seen, json!(["t/100.in", ["t/99999.in"], true]));
}
