// The console. It uses only the public API, and puts data on the page only as text nodes.

const SNAPSHOTS_SHOWN = 12;
const PLOT = { width: 480, height: 150, left: 42, bottom: 128, top: 8, right: 468 };

// ---- Talking to the server ----

async function fetchText(path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  if (response.ok) return text;
  const failure = JSON.parse(text);
  throw new Error((failure.error ?? failure).message);
}

// A 64-bit id does not fit a double, so it keeps its digits.
function keepDigits(_, value, context) {
  const isCut = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isCut && context ? context.source : value;
}

const call = async (path, body) => JSON.parse(await fetchText(path, body), keepDigits);

// ---- Building the page ----

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = (text) => h("p", {}, text);
const count = (number) => number?.toLocaleString("en");

function cell(value) {
  if (value instanceof Node) return value;
  if (value === null || value === undefined) return "";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function grid(rows, whenEmpty = "None.") {
  if (!rows.length) return note(whenEmpty);
  const names = [...new Set(rows.flatMap(Object.keys))];
  const head = h("tr", {}, names.map((name) => h("th", {}, name)));
  const body = rows.map((row) => h("tr", {}, names.map((name) => h("td", {}, cell(row[name])))));
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

// A place that shows what `load` gives, or why it failed.
function pending(load) {
  const place = h("div", {}, note("Loading…"));
  load()
    .catch((error) => h("p", { class: "bad", role: "alert" }, error.message))
    .then((content) => place.replaceChildren(...[content].flat()));
  return place;
}

const card = (title, load, size = "") =>
  h("section", { class: size, "aria-label": title }, h("h3", {}, title), pending(load));

// ---- Plots ----

// `ticks` are [share of the height, label], and `labels` [x, label].
function plot(title, ticks, labels, marks) {
  const lines = ticks.flatMap(([share, label]) => [
    svg("line", { x1: PLOT.left, x2: PLOT.right, y1: plotY(share), y2: plotY(share) }),
    svg("text", { x: PLOT.left - 6, y: plotY(share) + 4, "text-anchor": "end" }, label),
  ]);
  const texts = labels.map(([x, label]) =>
    svg("text", { x, y: PLOT.height - 6, "text-anchor": "middle" }, label));
  const viewBox = `0 0 ${PLOT.width} ${PLOT.height}`;
  return svg("svg", { viewBox, role: "img", "aria-label": title }, lines, texts, marks);
}

const plotY = (share) => PLOT.bottom - share * (PLOT.bottom - PLOT.top);
const plotX = (index, total) => PLOT.left + ((index + 0.5) / total) * (PLOT.right - PLOT.left);

function recallPlot(checks) {
  const lowest = Math.min(0.9, ...checks.map((check) => check.groups[0].recall));
  const floor = Math.floor(lowest * 10) / 10;
  const points = checks.map((check, i) =>
    [plotX(i, checks.length), plotY((check.groups[0].recall - floor) / (1 - floor))]);
  const dots = checks.map((check, i) => {
    const mood = check.groups.every((group) => group.passed) ? "" : "bad";
    const tip = svg("title", {}, check.groups[0].recall.toFixed(3));
    return svg("circle", { cx: points[i][0], cy: points[i][1], r: 3, class: mood }, tip);
  });
  const ticks = [0, 0.5, 1].map((share) => [share, (floor + share * (1 - floor)).toFixed(2)]);
  const labels = [...new Set([0, checks.length - 1])].map((i) => [
    Math.min(points[i][0], PLOT.right - 20),
    new Date(checks[i].timestamp_ms).toISOString().slice(11, 19),
  ]);
  return plot("Recall", ticks, labels, [svg("polyline", { points: points.join(" ") }), ...dots]);
}

async function showRecall(path, column) {
  const checks = (await call(`${path}/recall`)).filter((check) => check.groups[0].column === column);
  if (!checks.length) return note("Too few queries have been sampled yet.");
  const { groups, queries } = checks.at(-1);
  const failing = groups.filter((group) => !group.passed);
  const rows = failing.map(({ group, recall }) =>
    ({ "failing group": group ?? "all rows", recall: recall.toFixed(3) }));
  return [
    recallPlot(checks),
    note(`Latest: ${groups[0].recall.toFixed(3)} on ${queries} real queries. Times are UTC.`),
    ...(rows.length ? [grid(rows)] : []),
  ];
}

// [upper bound in seconds, searches up to it], over all modes.
function latencyBuckets(metrics, table) {
  const totals = new Map();
  const pattern = /^vecberg_search_seconds_bucket\{table=(".*"),mode=".*",le="(.*)"\} (\S+)$/gm;
  for (const [, name, bound, searches] of metrics.matchAll(pattern)) {
    const seconds = bound === "+Inf" ? Infinity : Number(bound);
    if (name === JSON.stringify(table)) totals.set(seconds, (totals.get(seconds) ?? 0) + +searches);
  }
  return [...totals].sort((a, b) => a[0] - b[0]);
}

function duration(seconds) {
  if (seconds === Infinity) return "∞";
  const [scale, unit] = seconds < 1e-3 ? [1e6, "µs"] : seconds < 1 ? [1e3, "ms"] : [1, "s"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

async function showLatency(table) {
  const buckets = latencyBuckets(await fetchText("/metrics"), table);
  const total = buckets.at(-1)?.[1];
  if (!total) return note("This server has not searched the table yet.");
  const all = buckets.map(([bound, upTo], i) => [bound, upTo - (buckets[i - 1]?.[1] ?? 0)]);
  const isUsed = ([, searches]) => searches > 0;
  const bars = all.slice(Math.max(all.findIndex(isUsed) - 1, 0), all.findLastIndex(isUsed) + 2);
  const most = Math.max(...bars.map(([, searches]) => searches));
  const width = (0.8 * (PLOT.right - PLOT.left)) / bars.length;
  const marks = bars.map(([bound, searches], i) => {
    const [x, y] = [plotX(i, bars.length) - width / 2, plotY(searches / most)];
    const tip = svg("title", {}, `${count(searches)} up to ${duration(bound)}`);
    return svg("rect", { x, y, width, height: PLOT.bottom - y }, tip);
  });
  const labels = bars
    .map(([bound], i) => [plotX(i, bars.length), duration(bound)])
    .filter((_, i) => i % Math.ceil(bars.length / 8) === 0);
  const quantiles = [50, 95, 99].map((percent) =>
    `p${percent} ≤ ${duration(buckets.find(([, upTo]) => upTo >= (total * percent) / 100)[0])}`);
  return [
    plot("Latency", [[0, "0"], [1, count(most)]], labels, marks),
    note(`${count(total)} searches: ${quantiles.join(", ")}.`),
  ];
}

// ---- A table ----

function coverage(indexes) {
  return h("div", {}, indexes.map(({ column, covered_rows: covered, rows, reasons }) => {
    const share = rows ? covered / rows : 1;
    const meter = h("meter", { value: share, low: 0.9, optimum: 1, "aria-label": column });
    const text = `${Math.floor(share * 100)}% of ${column}`;
    return h("div", { title: reasons.join("\n") }, meter, text);
  }));
}

async function showTimeline(path) {
  const history = await call(`${path}/history`);
  const rows = [];
  for (const snapshot of history.slice(-SNAPSHOTS_SHOWN).reverse()) {
    const status = `${path}/indexes?snapshot_id=${snapshot.snapshot_id}`;
    rows.push({
      committed: snapshot.committed_at,
      snapshot: snapshot.snapshot_id,
      operation: snapshot.operation,
      rows: count(snapshot.total_rows),
      refs: snapshot.refs.join(", "),
      "index coverage": await call(status).then(coverage, () => "not available"),
    });
  }
  const more = note(`The latest ${rows.length} of ${count(history.length)}.`);
  return [grid(rows, "Nothing has been committed."), ...(history.length > rows.length ? [more] : [])];
}

async function showHits(path, form) {
  const { like, filter, column, k } = Object.fromEntries(new FormData(form));
  const hits = await call(`${path}/search`, { like, column, k: +k, row_filter: filter || null });
  const index = hits.index_version ? `index version ${hits.index_version}` : "no index";
  const origin = [`Snapshot ${hits.snapshot_id}, ${index}, mode ${hits.mode}`, ...hits.reasons];
  return [note(origin.join("; ")), grid(hits.rows, "No row matches.")];
}

function searchForm(path, table) {
  const lists = table.columns.filter((column) => /^list<(float|double)>$/.test(column.type));
  if (!lists.length) return note("The table has no vectors.");
  const field = (label, attributes) => h("label", {}, label, h("input", attributes));
  const options = lists.map((column) => h("option", { value: column.name }, column.name));
  const form = h("form", {},
    field("Row", { name: "like", required: "", placeholder: `${table.key[0] ?? "id"} = 7` }),
    field("Filter", { name: "filter", placeholder: "any SQL condition" }),
    h("label", {}, "Column", h("select", { name: "column" }, options)),
    field("k", { name: "k", type: "number", min: 1, value: 5 }),
    h("button", {}, "Search"));
  const result = h("div", {});
  form.onsubmit = (event) => {
    event.preventDefault();
    result.replaceChildren(pending(() => showHits(path, form)));
  };
  return [form, result];
}

async function tablePage(name) {
  const path = `/v1/tables/${encodeURIComponent(name)}`;
  const table = await call(path);
  const columns = table.columns.map(({ name, type, dimension, metric }) =>
    `${name} ${type}${dimension ? ` (${dimension}, ${metric})` : ""}`);
  const size = table.rows === null ? "" : `${count(table.rows)} rows in ${count(table.files)} files. `;
  const indexed = table.columns.filter((column) => column.indexed);
  return [
    h("header", {}, h("h2", {}, name), note(`${size}Columns: ${columns.join(", ")}.`)),
    ...indexed.map(({ name }) => card(`Recall of ${name}`, () => showRecall(path, name), "half")),
    card("Search latency", () => showLatency(name), "half"),
    card("Rows like this one", async () => searchForm(path, table)),
    card("Snapshots", () => showTimeline(path)),
  ];
}

// ---- A subject ----

const linesOf = (entry) => JSON.stringify(JSON.parse(entry.schema), null, 2).split("\n");

// By the longest common subsequence. Past a size, the old lines are all shown as replaced.
function difference(before, after) {
  const width = after.length + 1;
  const fits = before.length * width < 16e6;
  const common = new Uint32Array(fits ? (before.length + 1) * width : 0);
  const at = (i, j) => common[i * width + j] ?? 0;
  for (let i = fits ? before.length - 1 : -1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      common[i * width + j] =
        before[i] === after[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const lines = h("div", { class: "scroll" });
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    if (before[i] === after[j]) {
      lines.append(h("pre", {}, `  ${before[i++]}`));
      j++;
    } else if (i < before.length && (j === after.length || at(i + 1, j) >= at(i, j + 1))) {
      lines.append(h("pre", { class: "removed" }, `- ${before[i++]}`));
    } else {
      lines.append(h("pre", { class: "added" }, `+ ${after[j++]}`));
    }
  }
  return lines;
}

function gateReport(report) {
  if (!report) return note("No report was stored.");
  const against = report.compared_with ? `, compared with version ${report.compared_with}` : "";
  const findings = [report.changes, report.breaks, report.broken_consumers]
    .filter((items) => items?.length)
    .map((items) => grid(items.map((item) => (typeof item === "object" ? item : { consumer: item }))));
  return [note(`Verdict: ${report.verdict}, under ${report.level}${against}.`), ...findings];
}

async function subjectPage(name) {
  const path = `/subjects/${encodeURIComponent(name)}/versions`;
  const versions = await call(path);
  const choice = (label, chosen) => {
    const select = h("select", {}, versions.map((version) => h("option", {}, version)));
    select.value = chosen;
    return [select, h("label", {}, label, select)];
  };
  const [from, fromLabel] = choice("From version", versions.at(-2) ?? versions[0]);
  const [to, toLabel] = choice("To version", versions.at(-1));
  const [changes, report] = [h("div", {}), h("div", {})];
  const form = h("form", {}, fromLabel, toLabel);
  form.onchange = () => {
    const [before, after] = [from, to].map(({ value }) => call(`${path}/${value}?report=true`));
    changes.replaceChildren(pending(async () => difference(linesOf(await before), linesOf(await after))));
    report.replaceChildren(pending(async () => gateReport((await after).report)));
  };
  form.onchange();
  return [
    h("h2", {}, name),
    form,
    card("Differences", async () => changes, "half"),
    card("Gate's report", async () => report, "half"),
  ];
}

// ---- Navigation ----

function links(title, kind, load) {
  const link = (name) => {
    const href = `#${new URLSearchParams({ [kind]: name })}`;
    return h("a", { href, "aria-current": href === location.hash ? "page" : "false" }, name);
  };
  const list = async () => {
    const names = await load();
    return names.length ? names.map(link) : note("None.");
  };
  return [h("h3", {}, title), pending(list)];
}

async function pageOf(place) {
  if (place.has("table")) return tablePage(place.get("table"));
  if (place.has("subject")) return subjectPage(place.get("subject"));
  return [note("Choose a table or a subject.")];
}

let visits = 0;

async function show() {
  const visit = ++visits;
  document.querySelector("#lists").replaceChildren(
    ...links("Tables", "table", async () => (await call("/v1/tables")).map((row) => row.table)),
    ...links("Subjects", "subject", () => call("/subjects")));
  const page = await pageOf(new URLSearchParams(location.hash.slice(1)))
    .catch((error) => [h("p", { class: "bad", role: "alert" }, error.message)]);
  if (visit === visits) document.querySelector("main").replaceChildren(...page);
}

document.querySelector("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", event.target.token.value.trim());
  event.target.reset();
  show();
};
addEventListener("hashchange", show);
show();
