// Building elements. Strings only ever become text nodes. The report's scripts are joined into one module.

// Controls, lone surrogates and the marks that reverse a line would hide what the model wrote.
const HIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]/gu;
const FOLD = { characters: 600, lines: 12, more: 50_000, around: 60 };

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const visible = (text) => text.replace(HIDDEN, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** `shape` is a tag with classes, such as "div.call.gold". Children that are empty or false are left out. */
function element(shape, ...children) {
  const [tag, ...classes] = shape.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  for (const child of children.flat(Infinity)) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

function button(shape, children, action) {
  const made = element(`button.${shape}`, children);
  made.addEventListener("click", action);
  return made;
}

const searchTerms = () => byId("filters").elements.q.value.toLowerCase().split(/\s+/).filter(Boolean);
const patternOf = (term) => new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");

/** Return where each search term first occurs in a text, as a start and an end. */
function matchesIn(text) {
  const matches = searchTerms().map((term) => patternOf(term).exec(text));
  return matches.filter(Boolean).map((match) => [match.index, match.index + match[0].length]);
}

/** A long text. Its `first` and `last` characters show, and so does what was searched for. The rest comes on request. */
function folded(text, first = FOLD.characters, last = 0) {
  const head = text.slice(0, first).split("\n", FOLD.lines).join("\n").length;
  if (text.length <= head + last + 40) return text;
  const found = matchesIn(text).map(([start, end]) => [start - FOLD.around, end + FOLD.around]);
  const parts = [];
  let shown = 0;
  for (const span of [[0, head], ...found, [text.length - last, text.length]].sort(([one], [other]) => one - other)) {
    const [start, end] = span.map((at) => boundary(text, at));
    if (start > shown + 40) parts.push(gap(text.slice(shown, start)), text.slice(start, end));
    else parts.push(text.slice(shown, end));
    shown = Math.max(shown, end);
  }
  const whole = element("span", parts);
  whole.normalize();
  return whole;
}

/** Move a place so that it lies within the text and splits no character. */
const boundary = (text, at) => Math.max(0, Math.min(text.length, text.codePointAt(at - 1) > 0xffff ? at + 1 : at));

function gap(text) {
  const more = button("link.rest", `… ${number(text.length)} more`, () => {
    const end = boundary(text, FOLD.more);
    more.replaceWith(visible(text.slice(0, end)), end < text.length ? gap(text.slice(end)) : "");
    highlight(byId("episode"));
  });
  return more;
}

/** Mark the search terms wherever they show in an element, and return the ranges in the order of the page. */
function highlight(root) {
  const [ranges, patterns] = [[], searchTerms().map(patternOf)];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; patterns.length && ranges.length < 2000 && (node = walker.nextNode()); ) {
    if (node.parentElement.closest(".gist, .meaning, .rest")) continue;
    for (const match of patterns.flatMap((pattern) => [...node.data.matchAll(pattern)].slice(0, 200))) {
      const range = new Range();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      ranges.push(range);
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
  return ranges;
}

/** Unless it starts open, its content is built when it is first opened. */
function disclosure(summary, content, open = false) {
  const made = Object.assign(element("details", element("summary", summary), open && content()), { open });
  if (!open) made.addEventListener("toggle", () => made.append(content()), { once: true });
  return made;
}

/** The page's filters carry what each kind and pattern means. */
function meaningOf(filter, value) {
  const options = byId("filters").elements[filter]?.options ?? [];
  return [...options].find((option) => option.value === value)?.title;
}
