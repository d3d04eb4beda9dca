// The address holds the filters and the chosen rollout by name, so that a link outlives a rebuilding of the report.

const severalSuites = rows.some((row) => row.suite !== rows[0].suite);

function address() {
  const row = view.found[view.at];
  const chosen = row && { episode: row.id, noise: row.noise, trial: row.trial, shown: runs[view.run].file };
  const apart = row && { ...(severalSuites && { suite: row.suite }), ...(row.repeat && { repeat: row.repeat }) };
  return `#${new URLSearchParams([...chosenFilters(), ...Object.entries({ ...chosen, ...apart })])}`;
}

const remembering = (action) => async (event) => {
  await action(event);
  history.replaceState(null, "", address());
};

/** Like `remembering`, but Back then returns to where the reader was. */
const leaving = (action) => async (event) => {
  history.replaceState({ scrollY, place: placeInPane() }, "", address());
  history.pushState(null, "", address());
  await action(event);
  history.replaceState({ scrollY }, "", address());
};

function rowNamed(wanted) {
  const fits = (row, part) => !wanted.has(part) || wanted.get(part) === String(row[part]);
  return rows.find((row) => row.id === wanted.get("episode") && ["noise", "trial", "suite", "repeat"].every((part) => fits(row, part)));
}

function showAbsent(wanted) {
  const variant = ["noise", "trial"].filter((part) => wanted.has(part)).map((part) => `, ${part} ${wanted.get(part)}`);
  pane.replaceChildren(element("p.quiet", `This report does not hold the episode ${wanted.get("episode")}${variant.join("")}.`));
  list.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
}

/** Show what the address names. Return false for one that names only a section, or nothing. */
async function followAddress() {
  if (!location.hash.includes("=")) return false;
  const [wanted, left] = [new URLSearchParams(location.hash.slice(1)), history.state];
  if (location.hash !== address() || !pane.querySelector("h3")) {
    const row = rowNamed(wanted);
    const run = runs.findIndex(({ file }) => file === wanted.get("shown"));
    setFilters(wanted);
    await applyFilters(row, run, left?.place);
    if (row && !view.found.includes(row)) {
      setFilters(new Map());
      await applyFilters(row, run);
    }
    if (!row && wanted.has("episode")) showAbsent(wanted);
  }
  if (left) scrollTo(0, left.scrollY);
  else byId("episodes").scrollIntoView();
  return true;
}
