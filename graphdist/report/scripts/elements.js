// Builds the page's HTML. Users' text only ever enters it as text nodes.

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat().filter(Boolean);
const fill = (parent, ...children) => parent.replaceChildren(...present(children));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...present(children));
  return made;
}

const isolated = (text) => element("bdi", {}, text);
const small = (text) => text && element("small", {}, text);
const note = (...parts) => parts.some(Boolean) && element("p", { className: "note" }, sentences(...parts));
const button = (text, onclick, more) => element("button", { type: "button", onclick, ...more }, text);
const chip = (name, figure) => element("span", { className: "chip" }, isolated(name), small(figure));
const chips = (items) => (items.length ? element("span", { className: "chips" }, items) : null);

function graphLink(graph) {
  return graph.id === undefined ? isolated(graph.name) : button(isolated(graph.name), () => openGraph(graph), { className: "link" });
}

// `options` are pairs of a value and its text.
function dropdown(label, options, value, onchange) {
  const select = element("select", { ariaLabel: label, onchange: () => onchange(select.value) });
  const texts = shortNames(options.map(([, text]) => text), 48);
  options.forEach(([each], k) => select.append(new Option(texts[k], each, false, each === value)));
  return element("label", {}, element("span", {}, label), select);
}

// Replaces a row of controls, and leaves the keyboard's focus on the control in the same place.
function fillControls(parent, ...children) {
  const controls = () => [...parent.querySelectorAll("select, button")];
  const focused = controls().indexOf(document.activeElement);
  fill(parent, ...children);
  controls()[focused]?.focus();
}

function commandLine(text) {
  const code = element("code", {}, text);
  const copy = () => {
    getSelection().selectAllChildren(code);
    navigator.clipboard?.writeText(text).catch(() => {}); // If the browser refuses, the text is selected at least.
  };
  return element("div", { className: "command" }, code, button("Copy", copy));
}

// Adds the first items to `parent`, and returns the button that adds more.
function paged(parent, items, build, first) {
  let shown = 0;
  const more = button("", () => add(10 * first)[0].querySelector("button")?.focus(), { className: "more" });
  const add = (step) => {
    const added = items.slice(shown, (shown += step)).map(build);
    parent.append(...added);
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${count(Math.max(items.length - shown, 0))} left)`;
    return added;
  };
  add(first);
  return more;
}

// A column is [heading, value of a row, format of a number]. One with no value at all is left out.
function table(columns, rows, first = 20) {
  const used = columns.filter(([, get]) => rows.some((row) => isKnown(get(row))));
  const heading = ([text, , format]) => element("th", { className: format ? "number" : "", scope: "col" }, text);
  const cell = (row, [text, get, format]) => {
    const value = get(row);
    const made = element("td", { className: format ? "number" : "" }, isKnown(value) ? (format?.(value) ?? value) : "–");
    made.dataset.heading = text;
    return made;
  };
  const body = element("tbody");
  const more = paged(body, rows, (row) => element("tr", {}, used.map((column) => cell(row, column))), first);
  const head = element("thead", {}, element("tr", {}, used.map(heading)));
  return element("div", { className: "table" }, element("table", {}, head, body), more);
}

// A <details> whose content is built when it is first opened.
function folded(title, build) {
  const details = element("details", {}, element("summary", {}, title));
  details.addEventListener("toggle", () => details.append(...present([build()])), { once: true });
  return details;
}
