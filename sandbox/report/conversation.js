// One rollout, as conversation.py laid it out.

const MARKS = { passed: "✓", failed: "✕", outage: "!", interrupted: "!", "not played": "–" };

const statusOf = (status) => element(`span.status.${status.replace(" ", "-")}`, `${MARKS[status]} ${status}`);

function stepOf(step) {
  if (step === undefined) return null;
  if (typeof step === "string") return step ? element("div.words", folded(step)) : element("div.quiet", "(no words)");
  const values = step.arguments.map(([name, value, unlike]) =>
    element("div.argument", element(unlike ? "mark" : "span", element("span.quiet", folded(name), ": "), folded(value))),
  );
  return element("div.call", element(step.alone ? "mark.name" : "span.name", step.name), values);
}

function resultOf(result) {
  return element(result.startsWith('{"error"') ? "div.result.failed" : "div.result", "→ ", folded(result, 110));
}

function lineOf(line) {
  if (line.role) {
    const text = element("div.words", folded(line.text, line.role === "system" ? 200 : undefined));
    return element(line.role === "user" ? "div.message.user" : "div.message", element("span.who", line.role), text);
  }
  const agent = element(
    "div.agent",
    stepOf(line.agent),
    line.unreadable && line.result === undefined && element("div.result.failed", folded(line.unreadable)),
    line.result !== undefined && resultOf(line.result),
    line.sent && disclosure("As sent", () => element("div.result", folded(line.sent, 4000))),
  );
  const gold = element("div.gold", stepOf(line.gold));
  if (line.step) gold.dataset.step = line.step;
  return element("div.pair", agent, gold);
}

function diffOf(differences) {
  const headings = ["State diff", "Agent", "Gold"].map((heading) => element("th", heading));
  const lines = differences.map(([row, field, got, expected]) =>
    element(
      "tr",
      element("th", row, field && [" · ", element("b", field)]),
      element("td.got", folded(got)),
      element("td.expected", folded(expected)),
    ),
  );
  return element("table.diff", element("thead", element("tr", headings)), element("tbody", lines));
}

function failuresOf(failures) {
  const differences = failures.flatMap((failure) => failure.diff);
  const plain = failures.filter((failure) => !failure.diff.length);
  return [
    plain.map(({ kind, message }) => element("p.failure", element("b", kind), " ", folded(message))),
    differences.length && diffOf(differences),
  ];
}

const toolsOf = (tools) => element("ul.tools", tools.map((tool) => element("li", tool)));

function turnOf(turn, index) {
  const lines = turn.lines.map(lineOf);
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
  const tools = turn.tools?.length && disclosure(`Tools on offer: ${turn.tools.length}`, () => toolsOf(turn.tools));
  return element("details.turn", summary, tools, lines, failuresOf(turn.failures));
}

/** Where something went wrong, only those turns start open, unless `whole`. */
function conversationOf({ turns, failures, outage, tokens }, whole) {
  const wrong = turns.map((turn) => turn.status === "failed" || turn.status === "interrupted");
  const open = (index) => whole || wrong[index] || !wrong.includes(true);
  return [
    outage && element("p.failure.lost", element("b", `Outage: ${outage[0]}`), " ", folded(outage[1])),
    failuresOf(failures),
    turns.map((turn, index) => Object.assign(turnOf(turn, index), { open: open(index) })),
    tokens.some(Boolean) && element("p.note", `${number(tokens[0])} tokens in, ${number(tokens[1])} out`),
  ];
}
