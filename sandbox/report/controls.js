// Keys, links and buttons, and the start.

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

function filterOnly(filters) {
  setFilters(new Map(filters));
  return applyFilters();
}

for (const link of document.querySelectorAll("[data-filter]")) {
  const follow = () => {
    byId("episodes").scrollIntoView();
    list.focus({ preventScroll: true });
    return filterOnly([[link.dataset.filter, link.dataset.value]]);
  };
  link.addEventListener("click", leaving(follow));
}
for (const link of document.querySelectorAll("nav a")) {
  const follow = (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  };
  link.addEventListener("click", leaving(follow));
}
const on = (target, kind, action) => target.addEventListener(kind, remembering(action));
on(form, "input", () => applyFilters());
on(byId("clear"), "click", () => filterOnly([]));
on(byId("earlier"), "click", () => choose(view.at - (view.at % PAGE) - PAGE));
on(byId("later"), "click", () => choose(view.at - (view.at % PAGE) + PAGE));
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.q.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && list.focus());
addEventListener("keydown", onKey);
addEventListener("popstate", followAddress);
if (!(await followAddress())) await applyFilters(rows.find((row) => row.runs.some((each) => each?.status === "failed")));
