// Draws the list of items. Data only ever becomes text nodes, never markup.

const GROUPS_AT_FIRST = 25;
const ITEMS_AT_FIRST = 10;
const NAMES_AT_FIRST = 50;
const LONGEST_GIST = 160;
const MORE_AT_ONCE = 200;
const SPELLING = /(⟨(?:tab|LF|CR|ESC|space|byte [0-9A-F]{2}|U\+[0-9A-F]{4,6})(?: x\d+)?⟩)/;
const NO_NEWLINE = "@no newline at the end"; // the one remark that belongs to a side

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { items, texts, kinds } = data;
const groups = data.groups.map((group) => ({ ...group, items: group.items.map((at) => items[at]) }));
const byLink = new Map(items.map((item) => [item.link, item]));
const hasStages = new Set(groups.map((group) => group.stage)).size > 1;
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const address = (link) => "#" + encodeURIComponent(link).replaceAll("%2F", "/");

// An item with events counts as those of them that the search left.
const sizeOf = (some) => some.reduce((sum, item) => sum + ((item.foundEvents ?? item.events)?.length ?? 1), 0);

function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const button = (label, onclick) => Object.assign(make("button", label), { type: "button", onclick });

// Sets marks apart, since in many fonts ⟨tab⟩ looks like the (tab) that a program might print.
const spelt = (text) => text.split(SPELLING).map((part, at) => (at % 2 ? make("span.spelt", part) : part));

function diffCell(line) {
  if (!line) return make("td.absent");
  const [sign, ...pieces] = line;
  const kind = { "-": "removed", "+": "added", "!": "changed", "@": "aside" }[sign] ?? "equal";
  return make(`td.${kind}`, pieces.flatMap((piece, at) => (at % 2 ? make("mark", spelt(piece)) : spelt(piece))));
}

function diffTable(lines, sides) {
  const across = (line) => make("tr", Object.assign(diffCell(line), { colSpan: 2 }));
  // A screen's rows come side by side already.
  if (!lines.some(([sign]) => sign === "-" || sign === "+")) {
    return Object.assign(make("div.screen", make("table.diff", lines.map(across))), { tabIndex: 0 });
  }
  const rows = [make("tr", make("th", `− ${sides[0]}`), make("th", `+ ${sides[1]}`))];
  for (let at = 0; at < lines.length; ) {
    const [removed, added] = ["-", "+"].map((sign) => {
      const start = at;
      while (lines[at]?.[0] === sign) at++;
      if (at > start && lines[at]?.join("") === NO_NEWLINE) at++;
      return lines.slice(start, at);
    });
    const count = Math.max(removed.length, added.length);
    for (let row = 0; row < count; row++) rows.push(make("tr", diffCell(removed[row]), diffCell(added[row])));
    if (count) continue;
    const line = lines[at++];
    rows.push(line[0] === " " ? make("tr.context", diffCell(line), diffCell(line)) : across(line));
  }
  return make("table.diff", rows);
}

function picturesView(pictures, sides) {
  const titles = [`− ${sides[0]}`, `+ ${sides[1]}`, "where they differ"];
  const figures = pictures.map((png, at) => {
    const picture = Object.assign(make("img"), { src: `data:image/png;base64,${png}`, alt: titles[at] });
    return make("figure", make("figcaption", titles[at]), picture);
  });
  return make("div.pictures", figures);
}

function blockView({ heading, diff, hint, pictures, cut }, item, sides) {
  return make(
    "div.block",
    make("h4", spelt(heading)),
    pictures && picturesView(pictures, sides),
    diff.length && diffTable(diff, sides),
    cut && item.show && commandView("See the whole diff", item.show),
    hint && make("p.hint", `Hint: ${hint[0]}. If that is fine: `, make("code", hint[1])),
  );
}

function inputView(steps) {
  const stepView = (fields, at) => [
    make("h4", steps.length > 1 ? `input of step ${at}` : "input"),
    fields.length
      ? make("dl", fields.flatMap(([label, text]) => [make("dt", label), make("dd", make("code", spelt(texts[text])))]))
      : make("p.legend", "no arguments, stdin or files"),
  ];
  return make("div.input", steps.flatMap(stepView));
}

function eventsView({ events, foundEvents = events }) {
  const share = foundEvents.length < events.length ? `${number(foundEvents.length)} of ` : "";
  const list = paged(foundEvents, NAMES_AT_FIRST, "events", (id) => make("code", id));
  return make("div.names", make("h4", share + counted(events.length, "event")), list);
}

function casesView(item) {
  const caseView = ([id, status, tone]) => {
    const link = `run/${id}`;
    const name = make(byLink.has(link) ? "a" : "span", id);
    if (byLink.has(link)) name.href = address(link);
    name.onclick = () => history.replaceState(null, "", address(item.link)); // so that Back leads here
    return make("span", make(`span.badge.${tone}`, status), " ", name);
  };
  return make("div.names", make("h4", "its cases"), paged(item.cases, NAMES_AT_FIRST, "cases", caseView));
}

function masksView(hidden, sides) {
  const sideCell = (text, at) => {
    const cell = make("td", make("code", spelt(text)));
    cell.dataset.label = sides[at];
    return cell;
  };
  const rows = hidden.map(([pattern, why, ref, port, key]) =>
    make("tr", make("td", make("code", pattern), make("p", why), key && make("p.key", spelt(key))), [ref, port].map(sideCell)),
  );
  const header = make("tr.columns", ["mask", ...sides].map((name) => make("th", name)));
  return make("div", make("h4", "hidden by masks"), make("table.masks", header, rows));
}

// Says what a control did, until the reader moves on from it.
function flash(control, text, label) {
  control.textContent = text;
  control.onblur = control.onpointerleave = () => (control.textContent = label);
}

function commandView(label, command, choice) {
  const code = make("code", command);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      flash(copy, "Copied", "Copy");
    } catch {
      getSelection().selectAllChildren(code); // a page served over plain HTTP has no clipboard
      flash(copy, document.execCommand("copy") ? "Copied" : "Selected", "Copy");
    }
  });
  return make("div.command", make("span.label", label), code, choice, copy);
}

function acceptView(label, command) {
  const choice = make("select", Object.entries(kinds).map(([kind, meaning]) => new Option(`${kind}: ${meaning}`, kind)));
  choice.ariaLabel = "Kind of difference";
  const line = () => command.replace("likewise accept", `$& --as ${choice.value}`);
  const view = commandView(label, line(), choice);
  choice.onchange = () => (view.querySelector("code").textContent = line());
  view.classList.add("accept");
  return view;
}

// Puts the item's address in the address bar and on the clipboard, and moves nothing.
function linkView(item) {
  const link = Object.assign(make("a", "Link"), { href: address(item.link) });
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.replaceState(null, "", link.href);
    document.querySelector(".linked")?.classList.remove("linked");
    link.closest(".item").classList.add("linked");
    navigator.clipboard?.writeText(link.href).then(() => flash(link, "Link copied", "Link"), () => {});
  };
  return link;
}

function itemBody(item, group) {
  const { sides } = group;
  const costs = (item.costs ?? []).map((cost, at) => make("span", `${sides[at]}: ${cost}`));
  const others = item.groups.filter((other) => other.id !== group.id).map((other) => `group ${other.id}: ${other.cause}`);
  const notes = [!item.events && item.reason, ...(item.notes ?? []).filter((note) => note !== group.cause)];
  const hunk = group.hunks?.[item.at];
  return make(
    "div.body",
    notes.map((note) => note && make("p", note)),
    item.events && eventsView(item),
    item.cases && casesView(item),
    item.input && inputView(item.input),
    item.inputKey && make("p.key", spelt(item.inputKey)),
    hunk && make("div.hunk", make("h4", "where it has this cause"), diffTable(hunk, sides)),
    (item.blocks ?? []).map((block) => blockView(block, item, sides)),
    others.length && make("div.others", make("h4", "its other causes"), make("ul", others.map((cause) => make("li", cause)))),
    item.hidden && masksView(item.hidden, sides),
    item.reproduce && commandView("Reproduce", item.reproduce),
    item.accept && !(group.accept && group.size === 1 && !others.length) && acceptView("Accept this case", item.accept),
    make("p.facts", item.place && make("span", item.place), costs, linkView(item)),
  );
}

function itemView(item, group, open) {
  const gist = [...(item.reason ?? item.blocks?.map((block) => block.heading).join(", ") ?? "")];
  const short = gist.slice(0, LONGEST_GIST).join("") + (gist.length > LONGEST_GIST ? "…" : "");
  const summary = make("summary", make(`span.badge.${item.tone}`, item.status), make("b", item.id), make("span.gist", short));
  const view = make("details.item", summary);
  const fill = () => view.children.length > 1 || view.append(itemBody(item, group));
  view.addEventListener("toggle", fill);
  if (open) fill();
  view.open = open;
  return view;
}

// The first few entries, a button that unfolds more, and the `wanted` one wherever it is.
function paged(entries, first, noun, draw, wanted) {
  const list = make("div.entries");
  const early = wanted && draw(wanted);
  let shown = 0;
  const more = button("", () => more.unfold()[0].querySelector("summary, a")?.focus());
  more.classList.add("more");
  more.unfold = (count = MORE_AT_ONCE) => {
    const views = entries.slice(shown, shown + count).map((entry) => (entry === wanted ? early : draw(entry)));
    shown += views.length;
    list.append(...views);
    const left = entries.length - shown - (entries.indexOf(wanted) >= shown);
    more.textContent = `Show more ${noun} (${number(left)} left)`;
    more.hidden = !left;
    return views;
  };
  const view = make("div.paged", list, more, early);
  more.unfold(first);
  return view;
}

function groupView(group, linked, isFirstHit) {
  const draw = (item) => {
    const view = itemView(item, group, item === linked || ((group.fails || isFirstHit) && item === group.items[0]));
    view.classList.toggle("linked", item === linked);
    return view;
  };
  const size = sizeOf(group.items);
  const share = size < group.size ? `${number(size)} of ` : "";
  const label = [hasStages && group.stage, group.id && `group ${group.id}`].filter(Boolean).join(" · ");
  return make(
    "section.group",
    make("h3", make("span.size", share + counted(group.size, group.noun)), make("span.cause", spelt(group.cause)), make("small", label)),
    group.note && make("p.note", group.note),
    group.key && make("p.key", spelt(group.key)),
    group.accept && acceptView("Accept the group", group.accept),
    paged(group.items, ITEMS_AT_FIRST, `${group.noun}s`, draw, linked),
  );
}

function searchText(item) {
  const blocks = (item.blocks ?? []).map((block) => [block.heading, block.hint, block.diff.map((line) => line.slice(1).join(""))]);
  const input = item.input?.flat().map(([label, text]) => [label, texts[text]]);
  const words = [item.id, item.status, item.place, item.reason, item.notes, item.cases?.map(([id]) => id)];
  return [words, item.hidden, input, blocks].flat(3).join("\n").toLowerCase();
}

// The group with only the items that have every word. Its id counts only when whole, or most numbers would match it.
function narrowed(group, words, status) {
  const cause = group.cause.toLowerCase();
  const wanted = words.filter((word) => word !== group.id && !cause.includes(word));
  const matches = (item) => {
    if (status && item.status !== status) return false;
    const lacking = wanted.filter((word) => !(item.text ??= searchText(item)).includes(word));
    if (!item.events) return !lacking.length;
    // A word that is in some events' ids picks those, though the example has it too.
    const picking = wanted.filter((word) => lacking.includes(word) || item.events.some((id) => id.toLowerCase().includes(word)));
    item.foundEvents = item.events.filter((id) => picking.every((word) => id.toLowerCase().includes(word)));
    return item.foundEvents.length > 0;
  };
  return { ...group, items: group.items.filter(matches) };
}

function drawList(linked) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const found = groups.map((group) => narrowed(group, words, byId("status").value)).filter((group) => group.items.length);
  const wanted = found.find((group) => group.items.includes(linked));
  const draw = (group) => groupView(group, group === wanted ? linked : null, words.length > 0 && group === found[0]);
  byId("count").value = `${number(sizeOf([...new Set(found.flatMap((group) => group.items))]))} of ${number(total)}`;
  byId("notice").hidden = true;
  byId("groups").replaceChildren(found.length ? paged(found, GROUPS_AT_FIRST, "groups", draw, wanted) : make("p.empty", "Nothing matches."));
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return top >= byId("tools").getBoundingClientRect().bottom && bottom <= innerHeight;
}

function search() {
  drawList();
  if (!isInView(document.querySelector(".item summary, .empty"))) byId("groups").scrollIntoView();
}

function linkInAddress() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1); // a link that was cut in the middle of an escape
  }
}

function followLink() {
  const link = linkInAddress();
  const linked = byLink.get(link);
  if (linked) byId("search").value = byId("status").value = "";
  if (linked || !byId("groups").firstChild) drawList(linked);
  const notice = byId("notice");
  notice.hidden = Boolean(linked || !link);
  if (linked) {
    const summary = document.querySelector(".linked summary");
    summary.scrollIntoView();
    summary.focus();
  } else if (link) {
    notice.replaceChildren("This report has no ", make("code", link), ". It may have been renamed or removed, or left out of this run.");
    notice.scrollIntoView({ block: "nearest" });
  }
}

// Moves the focus to the next item or the one before, and unfolds whatever lies between.
function move(from, step) {
  for (;;) {
    const stops = [...document.querySelectorAll(".item, .more:not([hidden], .item *)")];
    const inView = () => stops.find((stop) => isInView(stop.firstElementChild ?? stop)) ?? stops[0];
    const next = from ? stops[stops.indexOf(from) + step] : inView();
    if (!next?.unfold) return next?.firstChild.focus();
    next.unfold();
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  if (event.target === byId("search") && event.key === "Enter") document.querySelector(".item summary")?.focus();
  else if (event.target.matches("input, select")) return;
  else if (step) move(event.target.closest(".item"), step);
  else if (event.key === "/") byId("search").focus();
  else return;
  event.preventDefault();
}

// The reader's choice of theme, which it stores if given one. A browser may refuse a page any storage.
function chosenTheme(choice) {
  try {
    if (choice) localStorage.setItem("likewise-theme", choice);
    return localStorage.getItem("likewise-theme");
  } catch {
    return choice;
  }
}

function setTheme(choice) {
  const isDark = (chosenTheme(choice) ?? (prefersDark.matches ? "dark" : "light")) === "dark";
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => setTheme(isDark ? "light" : "dark");
}

const total = sizeOf(items);
const statuses = new Map();
items.forEach((item, at) => Object.assign(item, { at, groups: [] }));
for (const group of groups) {
  group.size = sizeOf(group.items);
  for (const item of group.items) item.groups.push(group);
}
for (const item of items) statuses.set(item.status, (statuses.get(item.status) ?? 0) + sizeOf([item]));
for (const [status, count] of statuses) byId("status").add(new Option(`${status} (${number(count)})`, status));

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme();
setTheme();
byId("search").oninput = byId("status").onchange = search;
addEventListener("hashchange", followLink);
addEventListener("keydown", onKey);
followLink();
