
"use strict";
// Users' text only ever becomes a text node. Tables and lists show a page at a time, and the plot
// is a canvas, so the number of elements does not grow with the number of tests.
const report = JSON.parse(document.getElementById("report").textContent);
const { summary, tests } = report;
const PAGE = 100;
const PASSING = ["solved", "match", "equivalent"];
const VERDICTS = ["failed", "refused", "mismatch", "expected-wrong", ...PASSING];
const COLOURS = ["#2b6fd6", "#d98400", "#1b9e77", "#9b59b6", "#8c6d31"];

const byId = (id) => document.getElementById(id);
const isFailure = (verdict) => !PASSING.includes(verdict);
const tone = (verdict) => (isFailure(verdict) ? "bad" : "good");
const count = (number) => number.toLocaleString("en");
const short = (number) => String(Number(number.toPrecision(3)));
const time = (s) => (s < 1e-3 ? `${short(s * 1e6)} µs` : s < 1 ? `${short(s * 1e3)} ms` : `${short(s)} s`);
const size = (b) => (b < 1e3 ? `${b} B` : b < 1e6 ? `${short(b / 1e3)} kB` : `${short(b / 1e6)} MB`);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// The tests come in natural order, so that is the order of their positions.
tests.forEach((test, position) => {
  test.position = position;
  test.words = [test.name, test.problem, test.verdict, test.reason].join(" ").toLowerCase();
});

const numeric = (title, field, format) =>
  ({ title, key: (t) => t[field] ?? -1, text: (t) => (t[field] == null ? "" : format(t[field])), style: () => "number" });
const optional = (field, column) => (tests.some((test) => test[field] != null) ? [column] : []);
const columns = [
  { title: "Test", key: (t) => t.position, text: (t) => t.name },
  { title: "Problem", key: (t) => t.problem ?? "", text: (t) => t.problem ?? "" },
  { title: "Verdict", key: (t) => VERDICTS.indexOf(t.verdict), text: (t) => t.verdict, style: (t) => tone(t.verdict) },
  numeric("Size", "bytes", size),
  numeric("Time", "seconds", time),
  ...optional("cpu_seconds", numeric("CPU time", "cpu_seconds", time)),
  ...optional("peak_memory_bytes", numeric("Peak memory", "peak_memory_bytes", size)),
  ...optional("worker", { title: "Worker", key: (t) => t.worker ?? "", text: (t) => t.worker ?? "" }),
];
const failures = tests.filter((test) => isFailure(test.verdict)).length;
const view = { column: columns[failures ? 2 : 0], direction: 1, verdict: null, start: 0, tests };

function select() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const isWanted = (t) => (view.verdict ?? t.verdict) === t.verdict && words.every((word) => t.words.includes(word));
  const { key } = view.column;
  view.tests = tests.filter(isWanted).sort((a, b) => view.direction * ((key(a) > key(b)) - (key(a) < key(b))));
  for (const button of byId("verdicts").children) button.setAttribute("aria-pressed", button.value === view.verdict);
  columns.forEach((column, index) => {
    const order = column !== view.column ? "none" : view.direction > 0 ? "ascending" : "descending";
    byId("columns").children[index].setAttribute("aria-sort", order);
  });
  showPage(0);
}

function rowsOf(test) {
  const cell = (column) => make("td", { className: column.style?.(test) ?? "" }, column.text(test));
  const row = make("tr", { className: "test", title: (test.notes ?? []).join("\n") }, ...columns.map(cell));
  const why = test.excerpt ?? test.reason;
  if (!why) return [row];
  return [row, make("tr", { className: "why" }, make("td", { colSpan: columns.length }, make("pre", {}, why)))];
}

function showPage(start) {
  const [total, shown] = [view.tests.length, view.tests.slice(start, start + PAGE)];
  view.start = start;
  byId("rows").replaceChildren(...shown.flatMap(rowsOf));
  byId("range").textContent = total ? `${count(start + 1)}–${count(start + shown.length)} of ${count(total)}` : "no tests";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= total;
}

function showTotals() {
  const total = `${count(summary.tests)} test${summary.tests === 1 ? "" : "s"}`;
  document.title = byId("headline").textContent = `${total}, ${failures ? count(failures) : "none"} failing`;
  byId("facts").textContent = [
    report.shard && `shard ${report.shard.index} of ${report.shard.count}`,
    summary.unfinished && `stopped with ${count(summary.unfinished)} to go`,
    `solverd took ${time(summary.seconds)}`,
    summary.reused && `${count(summary.reused)} reused from an earlier run`,
  ].filter(Boolean).join(" · ");
  for (const verdict of VERDICTS.filter((verdict) => summary[verdict])) {
    const onclick = () => {
      view.verdict = view.verdict === verdict ? null : verdict;
      select();
    };
    const label = `${count(summary[verdict])} ${verdict}`;
    byId("verdicts").append(make("button", { className: tone(verdict), value: verdict, onclick }, label));
  }
}

function showColumns() {
  for (const column of columns) {
    const onclick = () => {
      view.direction = view.column === column ? -view.direction : 1;
      view.column = column;
      select();
    };
    const className = column.style?.({}) === "number" ? "number" : "";
    byId("columns").append(make("th", { className }, make("button", { onclick }, column.title)));
  }
}

// A logarithmic axis, over whole powers of ten, from pixel `from` to pixel `to`.
function axis(values, from, to) {
  const low = Math.floor(Math.log10(values.reduce((a, b) => Math.min(a, b))));
  const high = Math.floor(Math.log10(values.reduce((a, b) => Math.max(a, b)))) + 1;
  const ticks = Array.from({ length: high - low + 1 }, (_, step) => 10 ** (low + step));
  return { ticks, at: (value) => from + ((to - from) * (Math.log10(value) - low)) / (high - low) };
}

function showPlot() {
  const points = tests.filter((test) => test.bytes > 0 && test.seconds > 0);
  const canvas = byId("plot");
  canvas.hidden = points.length === 0;
  if (canvas.hidden) return;
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const [left, right, top, bottom] = [70, width - 30, 10, height - 24];
  const x = axis(points.map((test) => test.bytes), left, right);
  const y = axis(points.map((test) => test.seconds), bottom, top);
  const paint = (colour) => Object.assign(pen, { fillStyle: colour, font: "12px system-ui" });
  for (const tick of x.ticks) {
    paint("#8884").fillRect(x.at(tick), top, 1, bottom - top);
    Object.assign(paint("#888"), { textAlign: "center" }).fillText(size(tick), x.at(tick), height - 6);
  }
  for (const tick of y.ticks) {
    paint("#8884").fillRect(left, y.at(tick), right - left, 1);
    Object.assign(paint("#888"), { textAlign: "right" }).fillText(time(tick), left - 8, y.at(tick) + 4);
  }
  const side = points.length > 2000 ? 2 : 6;
  const keys = report.problems.map(({ name }, index) => {
    paint(COLOURS[index % COLOURS.length]);
    for (const test of points.filter((test) => test.problem === name)) {
      pen.fillRect(x.at(test.bytes) - side / 2, y.at(test.seconds) - side / 2, side, side);
    }
    return make("span", { style: `color: ${pen.fillStyle}` }, `■ ${name}`);
  });
  byId("legend").replaceChildren(...keys);
}

function showList(title, items) {
  if (items.length === 0) return;
  const list = make("ul", {});
  const more = make("button", {}, "More");
  more.onclick = () => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + PAGE).map((item) => make("li", {}, item)));
    more.hidden = list.children.length === items.length;
  };
  more.onclick();
  byId("lists").append(make("h2", {}, title), list, more);
}

const sameness = (names) => names.slice(0, 10).join(" = ") + (names.length > 10 ? ` and ${count(names.length - 10)} more` : "");
const coverage = ({ name, unreached_bounds }) => `${name}: ${unreached_bounds.join("; ") || "none, all are reached"}`;

showTotals();
showColumns();
select();
showPlot();
showList("Bounds of the statement that no test reaches", report.problems.filter((p) => p.bounds.length).map(coverage));
showList("Duplicate tests", report.duplicates.map(sameness));
showList("Answers with no input", report.answers_without_input);
showList("Skipped files", report.skipped.map(({ name, reason }) => `${name}: ${reason}`));
byId("filter").oninput = select;
byId("previous").onclick = () => showPage(view.start - PAGE);
byId("next").onclick = () => showPage(view.start + PAGE);
window.onresize = showPlot;
