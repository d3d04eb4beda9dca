// Building elements. Strings only ever become text nodes. The report's scripts are joined into one module.

// Controls, lone surrogates and the marks that reverse a line would hide what the model wrote.
const HIDDEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]/gu;
const FOLD = { characters: 600, lines: 12, more: 50_000 };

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

/** A long text, of which more is shown on request. */
function folded(text, first = FOLD.characters) {
  const head = text.slice(0, first).split("\n", FOLD.lines).join("\n").length;
  if (text.length <= head + 40) return text;
  let shown = 0;
  const more = button("link.rest", [], () => reveal(FOLD.more));
  const whole = element("span", more);
  function reveal(count) {
    let end = Math.min(text.length, shown + count);
    if (text.codePointAt(end - 1) > 0xffff) end += 1;
    more.before(visible(text.slice(shown, end)));
    shown = end;
    more.textContent = `… ${number(text.length - shown)} more`;
    if (shown === text.length) more.remove();
  }
  reveal(head);
  return whole;
}

/** Mark these lower-case terms wherever they show in an element. */
function highlight(root, terms) {
  const ranges = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node; terms.length && (node = walker.nextNode()); ) {
    const text = node.data.toLowerCase();
    for (const term of terms) {
      for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) {
        ranges.push(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + term.length }));
      }
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges.slice(0, 2000)));
}

/** Its content is built when it is first opened. */
function disclosure(summary, content) {
  const made = element("details", element("summary", summary));
  made.addEventListener("toggle", () => made.append(content()), { once: true });
  return made;
}
