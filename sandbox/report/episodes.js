// Finding an episode: the filters and the list, and showing the one that is chosen.

const PAGE = 100;
const runs = [...document.querySelectorAll("[data-tag]")].map((row) => row.dataset);
const [form, list, pane] = ["filters", "list", "episode"].map(byId);
const severalTrials = rows.some((row) => row.trial > 1);
const view = { found: [], at: 0, run: 0, fits: () => true, searches: 0, showings: 0 };

const chosenFilters = () => new Map([...new FormData(form)].filter(([, value]) => value));

/** Return a test for the chosen result. Those that compare runs hold of a whole row. */
function resultTest() {
  const { value, dataset } = form.elements.result.selectedOptions[0] ?? {};
  const some = (row, status) => row.runs.some((each) => each?.status === status);
  if (dataset?.passed) return ({ runs }) => runs[dataset.passed]?.status === "passed" && runs[dataset.failed]?.status === "failed";
  if (value === "runs disagree") return (row) => some(row, "passed") && some(row, "failed");
  return (_, rollout) => !value || (value === "not graded" ? rollout.ungraded : value === rollout.status);
}

/** Return a test of one run's rollout in a row. All the filters must hold of the same rollout. */
async function testFor(filters) {
  const [run, mistake, outage, waste] = ["run", "mistake", "outage", "waste"].map((name) => filters.get(name));
  const hasResult = resultTest();
  const groups = [...filters].filter(([name]) => name.startsWith("by "));
  const terms = searchTerms();
  const words = terms.length ? await allWords() : [];
  return (row, at) => {
    const rollout = row.runs[at];
    return (
      rollout &&
      (!run || run === runs[at].tag) &&
      hasResult(row, rollout) &&
      (!mistake || rollout.kinds.includes(mistake)) &&
      (!outage || rollout.outage === outage) &&
      (!waste || rollout.waste.includes(waste)) &&
      groups.every(([name, value]) => row.groups[name.slice("by ".length)]?.includes?.(value)) &&
      terms.every((term) => row.id.toLowerCase().includes(term) || words[rollout.place].includes(term))
    );
  };
}

async function applyFilters(wanted = view.found[view.at], run = undefined, place = undefined) {
  const search = ++view.searches;
  const filters = chosenFilters();
  list.ariaBusy = "true";
  byId("count").textContent = "Searching…";
  const fits = await testFor(filters);
  if (search !== view.searches) return;
  view.fits = fits;
  view.found = rows.filter((row) => runs.some((_, at) => fits(row, at)));
  for (const field of form.elements) field.classList.toggle("set", filters.has(field.name));
  await choose(Math.max(0, view.found.indexOf(wanted)), run, place);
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
  option.addEventListener("click", leaving(() => choose(at)));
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
async function choose(at, run = undefined, place = undefined) {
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
  pane.replaceChildren(element("div", headingOf(row), conversationOf(rollout)));
  const matches = highlight(pane);
  pane.scrollTop = 0;
  if (place) returnTo(place);
  else showMatch(matches);
  if (onTab) pane.querySelector(".tabs [aria-pressed=true]").focus({ preventScroll: true });
}

/** On a narrow screen the pane does not scroll, and the page stays where it is while the reader types. */
function showMatch(matches) {
  const match = matches.find((range) => range.startContainer.parentElement.closest(".turn > :not(summary), .failure"));
  const below = match ? match.getBoundingClientRect().top - pane.getBoundingClientRect().top : 0;
  if (below > pane.clientHeight - 60) pane.scrollTop = below - pane.clientHeight / 2;
}

/** Return where the reader is in the conversation: the open turns, and how far down the topmost one lies. */
function placeInPane() {
  const turns = [...pane.querySelectorAll(".turn")];
  const edge = pane.querySelector(".tabs")?.getBoundingClientRect().bottom;
  const turn = turns.findLastIndex((each) => each.getBoundingClientRect().top <= edge);
  const anchor = turns[turn] ?? pane.firstElementChild;
  return { open: turns.map((each) => each.open), turn, offset: belowPaneTop(anchor), height: pane.firstElementChild.offsetHeight };
}

const paneScrolls = () => getComputedStyle(pane).overflowY !== "visible";
const belowPaneTop = (part) => part.getBoundingClientRect().top - (paneScrolls() ? pane.getBoundingClientRect().top : 0);

function returnTo({ open, turn, offset, height }) {
  const [turns, content] = [pane.querySelectorAll(".turn"), pane.firstElementChild];
  turns.forEach((each, index) => (each.open ||= open[index]));
  const anchor = turns[turn] ?? content;
  // A shorter conversation must still reach as far down.
  const depth = anchor.getBoundingClientRect().top - content.getBoundingClientRect().top;
  content.style.minHeight = `${turn < 0 ? height : depth - offset + (paneScrolls() ? pane.clientHeight : innerHeight)}px`;
  (paneScrolls() ? pane : window).scrollBy(0, belowPaneTop(anchor) - offset);
}

function headingOf(row) {
  const tabs = row.runs.map((rollout, run) => {
    if (!rollout) return null;
    const tag = element(`span.tag.run${run % 6}`, runs[run].tag);
    const tab = button("tab", [tag, element("span.id", runs[run].name), statusOf(rollout.status)], remembering(() => chooseRun(run)));
    tab.ariaPressed = String(run === view.run);
    return tab;
  });
  const groups = Object.entries(row.groups).map(([name, values]) => `${name}: ${values.join(", ")}`);
  const facts = [...groups, ...(severalTrials ? [`trial ${row.trial}`] : [])].join(" · ");
  const meanings = Object.entries(row.groups).flatMap(([name, values]) =>
    values.map((value) => [value, value !== "clean" && meaningOf(`by ${name}`, value)]).filter(([, meaning]) => meaning),
  );
  const notes = meanings.map(([value, meaning]) => element("p.meaning", element("b", value), `: ${meaning}`));
  return [element("h3", row.id), element("p.note", facts), notes, element("div.tabs", tabs)];
}

function chooseRun(run) {
  view.preferred = run;
  return choose(view.at, run, placeInPane());
}

function nextRun() {
  const later = runs.map((_, step) => (view.run + 1 + step) % runs.length);
  return chooseRun(later.find((run) => view.found[view.at]?.runs[run]));
}

function setFilters(filters) {
  for (const field of form.querySelectorAll("[name]")) field.value = filters.get(field.name) ?? "";
}
