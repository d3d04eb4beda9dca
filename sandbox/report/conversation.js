// One rollout, as conversation.py laid it out. `renamed` pairs each true name with the one that noise offered.

const MARKS = { passed: "✓", failed: "✕", outage: "!", interrupted: "!", "not graded": "?", "not played": "–" };

const statusOf = (status) => element(`span.status.${status.replace(" ", "-")}`, `${MARKS[status]} ${status}`);
const explained = (filter, value) => element("div.meaning", meaningOf(filter, value));

function stepOf(step, renamed) {
  if (step === undefined) return null;
  if (typeof step === "string") return step ? element("div.words", folded(step)) : element("div.quiet", "(no words)");
  const trueName = (offered) => renamed.find((pair) => pair[1] === offered)?.[0];
  const really = (name) => name && element("span.really", ` (really ${name})`);
  const values = step.arguments.map(([name, value, unlike]) => {
    const label = element("span.quiet", folded(name), really(trueName(`${step.name}.${name}`)?.split(".").at(-1)), ": ");
    return element("div.argument", element(unlike ? "mark" : "span", label, folded(value)));
  });
  return element("div.call", element(step.alone ? "mark.name" : "span.name", step.name), really(trueName(step.name)), values);
}

function resultOf(result) {
  return element(result.startsWith('{"error"') ? "div.result.failed" : "div.result", "→ ", folded(result, 110));
}

function lineOf(line, renamed) {
  if (line.role) {
    const text = element("div.words", folded(line.text, line.role === "system" ? 200 : undefined));
    return element(line.role === "user" ? "div.message.user" : "div.message", element("span.who", line.role), text);
  }
  const agent = element(
    "div.agent",
    stepOf(line.agent, renamed),
    line.unreadable && line.result === undefined && element("div.result.failed", folded(line.unreadable)),
    line.result !== undefined && resultOf(line.result),
    line.sent && disclosure("As sent", () => element("div.result", folded(line.sent, 4000)), matchesIn(line.sent).length > 0),
  );
  const gold = element("div.gold", stepOf(line.gold, renamed));
  if (line.step) gold.dataset.step = line.step;
  return element("div.pair", agent, gold);
}

/** A value of a diff. A long one is folded around the part in which it differs from the other. */
function valueOf(value, other) {
  if (value === null) return element("i.quiet", "nothing");
  if (other === null || value.length < FOLD.around) return folded(value);
  const most = Math.min(value.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && value[start] === other[start]) start++;
  while (end < most - start && value.at(-1 - end) === other.at(-1 - end)) end++;
  const [from, to] = [start, value.length - end].map((at) => boundary(value, at));
  const before = folded(value.slice(0, from), FOLD.around, FOLD.around);
  return [before, element("mark", folded(value.slice(from, to))), folded(value.slice(to), FOLD.around)];
}

function diffOf({ where, diff }) {
  const headings = [folded(where ?? ""), "Agent", "Expected"].map((heading) => element("th", heading));
  const lines = diff.map(([field, got, expected]) =>
    element(
      "tr",
      element("th", folded(field)),
      element("td.got", valueOf(got, expected)),
      element("td.expected", valueOf(expected, got)),
    ),
  );
  return element("table.diff", element("thead", element("tr", headings)), element("tbody", lines));
}

/** A reason uses true names, so say how each one in it was offered. */
function offeredAs({ message, where }, renamed) {
  const words = new Set(`${where ?? ""} ${message}`.match(/[\p{L}\p{N}_-]+/gu));
  const named = renamed.filter(([name]) => name.split(".").every((part) => words.has(part)));
  return named.map(([name, offered]) => element("div.offered", element("code", name), " was offered as ", element("code", offered)));
}

function failuresOf(failures, renamed) {
  return [...Map.groupBy(failures, ({ kind }) => kind)].map(([kind, found]) =>
    element(
      "div.failure",
      element("div.kind", element("b", kind), explained("mistake", kind)),
      found.map((each) => [element("p", folded(each.message, each.diff.length ? 120 : undefined)), offeredAs(each, renamed), each.diff.length && diffOf(each)]),
    ),
  );
}

function noticeOf(title, meaning, message) {
  return element("div.failure.lost", element("div.kind", element("b", title), element("div.meaning", meaning)), element("p", folded(message)));
}

const toolsOf = (tools) => element("ul.tools", tools.map((tool) => element("li", tool)));

function turnOf(turn, index, renamed) {
  const lines = turn.lines.map((line) => lineOf(line, renamed));
  const first = turn.lines.findIndex((line) => !line.role);
  if (first >= 0) lines.splice(first, 0, element("div.pair.sides", element("div", "Agent"), element("div", "Gold")));
  const summary = element(
    "summary",
    element("b", `Turn ${index + 1}`),
    statusOf(turn.status),
    turn.failures.length && element("span.status.failed", [...new Set(turn.failures.map(({ kind }) => kind))].join(", ")),
    turn.fresh && element("span", "new conversation"),
    element("span.gist", turn.lines.findLast((line, at) => line.role === "user" && (first < 0 || at < first))?.text.slice(0, 200)),
  );
  return element(
    "details.turn",
    summary,
    turn.tools?.length && disclosure(`Tools on offer: ${turn.tools.length}`, () => toolsOf(turn.tools)),
    lines,
    failuresOf(turn.failures, renamed),
    turn.ungraded.map(({ kind, message }) => noticeOf(`Not graded: ${kind}`, "This check could not be run, so it fails nothing.", message)),
    turn.waste.map(([kind, count]) => element("div.kind.waste", element("b", `Waste: ${kind} × ${count}`), explained("waste", kind))),
  );
}

/** Where something went wrong, only those turns start open, unless there is a search. */
function conversationOf({ turns, failures, outage, tokens, latencies, renamed, unnamed }) {
  const wrong = turns.map((turn) => turn.status !== "passed" && turn.status !== "not played");
  const open = (index) => searchTerms().length > 0 || wrong[index] || !wrong.includes(true);
  return [
    unnamed && element("p.note", "Reasons use the tools' true names. This run is too old to say how noise changed them."),
    outage && noticeOf(`Outage: ${outage[0]}`, meaningOf("outage", outage[0]), outage[1]),
    failuresOf(failures, renamed),
    turns.map((turn, index) => Object.assign(turnOf(turn, index, renamed), { open: open(index) })),
    tokens.some(Boolean) && element("p.note", `${number(tokens[0])} tokens in, ${number(tokens[1])} out`),
    latencies.length && element("p.note", folded(`Seconds for each reply: ${latencies.map((each) => each.toFixed(2)).join(", ")}`)),
  ];
}
