// Finding an episode: the filters, the list, the keys and the address.

const PAGE = 100;
const runs = [...document.querySelectorAll("[data-tag]")].map((row) => row.dataset);
const [form, list, pane] = ["filters", "list", "episode"].map(byId);
const severalTrials = rows.some((row) => row.trial > 1);
const view = { found: [], at: 0, run: 0, fits: () => true, searches: 0, showings: 0 };

const chosenFilters = () => new Map([...new FormData(form)].filter(([, value]) => value));
const searchTerms = () => form.elements.q.value.toLowerCase().split(/\s+/).filter(Boolean);

/** Return a test of one run's rollout in a row. All the filters must hold of the same rollout. */
async function testFor(filters) {
  const [result, run, mistake, outage] = ["result", "run", "mistake", "outage"].map((name) => filters.get(name));
  const groups = [...filters].filter(([name]) => name.startsWith("by "));
  const terms = searchTerms();
  const words = terms.length ? await allWords() : [];
  const graded = (row, status) => row.runs.some((each) => each?.status === status);
  return (row, at) => {
    const rollout = row.runs[at];
    return (
      rollout &&
      (!run || run === runs[at].tag) &&
      (!result || (result === "runs disagree" ? graded(row, "passed") && graded(row, "failed") : result === rollout.status)) &&
      (!mistake || rollout.kinds.includes(mistake)) &&
      (!outage || rollout.outage === outage) &&
      groups.every(([name, value]) => row.groups[name.slice("by ".length)]?.includes?.(value)) &&
      terms.every((term) => row.id.toLowerCase().includes(term) || words[rollout.place].includes(term))
    );
  };
}

async function applyFilters(wanted = view.found[view.at], run = undefined) {
  const search = ++view.searches;
  const filters = chosenFilters();
  list.ariaBusy = "true";
  byId("count").textContent = "Searching…";
  const fits = await testFor(filters);
  if (search !== view.searches) return;
  view.fits = fits;
  view.found = rows.filter((row) => runs.some((_, at) => fits(row, at)));
  for (const field of form.elements) field.classList.toggle("set", filters.has(field.name));
  await choose(Math.max(0, view.found.indexOf(wanted)), run);
  if (search === view.searches) list.ariaBusy = "false";
}

const variantOf = (row) => [row.noise !== "clean" && row.noise, severalTrials && `trial ${row.trial}`].filter(Boolean).join(", ");

function optionOf(row, at) {
  const marks = row.runs.map((rollout, run) => {
    const mark = element(`span.mark.${rollout?.status ?? "quiet"}`, MARKS[rollout?.status] ?? "·");
    mark.role = "img";
    mark.title = mark.ariaLabel = `${runs[run].tag}: ${rollout?.status ?? "not in this run"}`;
    return mark;
  });
  const option = element("div", marks, element("span.id", row.id), element("span.quiet", variantOf(row)));
  Object.assign(option, { id: `row-${at}`, role: "option", title: row.id, ariaSelected: String(at === view.at) });
  option.addEventListener("click", () => choose(at));
  return option;
}

function showList() {
  const start = view.at - (view.at % PAGE);
  const page = view.found.slice(start, start + PAGE);
  const total = view.found.length;
  const range = total > PAGE ? `${number(start + 1)}–${number(start + page.length)} of ` : "";
  byId("count").textContent = `${range}${number(total)}${total < rows.length ? ` found in ${number(rows.length)}` : " in all"}`;
  byId("earlier").disabled = !start;
  byId("later").disabled = start + PAGE >= total;
  list.replaceChildren(...page.map((row, at) => optionOf(row, start + at)));
  list.setAttribute("aria-activedescendant", total ? `row-${view.at}` : "");
  const option = byId(`row-${view.at}`);
  if (!option) return;
  // Unlike scrollIntoView, this leaves the page where it is.
  const lowest = option.offsetTop + option.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(option.offsetTop, Math.max(list.scrollTop, lowest));
}

/** Show a row. Without a run, it is one that fits the filters: the last one chosen, or else one that did not pass. */
async function choose(at, run = undefined) {
  const showing = ++view.showings;
  view.at = Math.max(0, Math.min(at, view.found.length - 1));
  showList();
  const row = view.found[view.at];
  if (!row) return pane.replaceChildren(element("p.quiet", rows.length ? "No episode fits these filters." : "No episodes yet."));
  const fitting = [...runs.keys()].filter((each) => view.fits(row, each));
  const telling = fitting.find((each) => row.runs[each].status !== "passed") ?? fitting[0];
  view.run = row.runs[run] ? run : fitting.includes(view.preferred) ? view.preferred : telling;
  const rollout = await rolloutAt(row.runs[view.run].place);
  if (showing !== view.showings) return;
  const onTab = document.activeElement.matches(".tabs button");
  pane.replaceChildren(element("div", headingOf(row), conversationOf(rollout, searchTerms().length > 0)));
  highlight(pane, searchTerms());
  pane.scrollTop = 0;
  if (onTab) pane.querySelector(".tabs [aria-pressed=true]").focus({ preventScroll: true });
}

function headingOf(row) {
  const tabs = row.runs.map((rollout, run) => {
    if (!rollout) return null;
    const tag = element(`span.tag.run${run % 6}`, runs[run].tag);
    const tab = button("tab", [tag, element("span.id", runs[run].name), statusOf(rollout.status)], () => chooseRun(run));
    tab.ariaPressed = String(run === view.run);
    return tab;
  });
  const groups = Object.entries(row.groups).map(([name, values]) => `${name}: ${values.join(", ")}`);
  const facts = [...groups, ...(severalTrials ? [`trial ${row.trial}`] : [])].join(" · ");
  return [element("h3", row.id), element("p.note", facts), element("div.tabs", tabs)];
}

function chooseRun(run) {
  view.preferred = run;
  return choose(view.at, run);
}

function nextRun() {
  const later = runs.map((_, step) => (view.run + 1 + step) % runs.length);
  return chooseRun(later.find((run) => view.found[view.at]?.runs[run]));
}

function setFilters(filters) {
  for (const field of form.querySelectorAll("[name]")) field.value = filters.get(field.name) ?? "";
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const move = (by) => () => choose(view.at + by);
  const anywhere = { "/": () => form.elements.q.select(), j: move(1), k: move(-1), r: nextRun };
  const inList = {
    ArrowDown: move(1),
    ArrowUp: move(-1),
    PageDown: move(PAGE),
    PageUp: move(-PAGE),
    Home: move(-Infinity),
    End: move(Infinity),
    Enter: () => pane.focus(),
  };
  const action = anywhere[event.key] ?? (event.target === list && inList[event.key]);
  if (!action) return;
  event.preventDefault();
  if (event.key === "/") form.elements.q.focus();
  if (pane.getBoundingClientRect().top > innerHeight) byId("episodes").scrollIntoView();
  remembering(action)();
}

/** Keep the filters and the chosen episode in the address, so that a reload or a link comes back to them. */
const remembering = (action) => async (event) => {
  await action(event);
  const chosen = [["episode", rows.indexOf(view.found[view.at])], ["shown", view.run]];
  history.replaceState(null, "", `#${new URLSearchParams([...chosenFilters(), ...chosen])}`);
};

async function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  if (!address.has("episode")) return false;
  setFilters(address);
  await applyFilters(rows[address.get("episode")], Number(address.get("shown") ?? NaN));
  byId("episodes").scrollIntoView();
  return true;
}

function filterOnly(filters) {
  setFilters(new Map(filters));
  return applyFilters();
}

const on = (target, kind, action) => target.addEventListener(kind, remembering(action));

for (const link of document.querySelectorAll("[data-filter]")) {
  on(link, "click", () => {
    byId("episodes").scrollIntoView();
    list.focus({ preventScroll: true });
    return filterOnly([[link.dataset.filter, link.dataset.value]]);
  });
}
on(form, "input", () => applyFilters());
on(byId("clear"), "click", () => filterOnly([]));
on(byId("earlier"), "click", () => choose(view.at - (view.at % PAGE) - PAGE));
on(byId("later"), "click", () => choose(view.at - (view.at % PAGE) + PAGE));
for (const part of [list, pane]) on(part, "click", () => {});
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.q.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && list.focus());
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
if (!(await followAddress())) await applyFilters(rows.find((row) => row.runs.some((each) => each?.status === "failed")));
