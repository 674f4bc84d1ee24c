// Draws the list of items. Data only ever becomes text nodes, never markup.

const GROUPS_AT_FIRST = 25;
const ITEMS_AT_FIRST = 10;
const MORE_AT_ONCE = 200;
const NO_NEWLINE = "@no newline at the end"; // the one remark that belongs to a side

const byId = (id) => document.getElementById(id);
const groups = JSON.parse(byId("data").textContent);
const items = groups.flatMap((group) => group.items);
const hasStages = new Set(groups.map((group) => group.stage)).size > 1;
const number = (count) => count.toLocaleString("en");

function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const button = (label, onclick) => Object.assign(make("button", label), { type: "button", onclick });

function diffCell(line) {
  if (!line) return make("td.absent");
  const [sign, ...pieces] = line;
  const kind = { "-": "removed", "+": "added", "!": "changed", "@": "aside" }[sign] ?? "equal";
  return make(`td.${kind}`, pieces.map((piece, at) => (at % 2 ? make("mark", piece) : piece)));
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
    rows.push(line[0] === " " ? make("tr", diffCell(line), diffCell(line)) : across(line));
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

function blockView({ heading, diff, hint, pictures }, sides) {
  return make(
    "div",
    make("h4", heading),
    pictures && picturesView(pictures, sides),
    diff.length && diffTable(diff, sides),
    hint && make("p.hint", `Hint: ${hint[0]}. If that is fine: `, make("code", hint[1])),
  );
}

function masksView(hidden, sides) {
  const rows = hidden.map(([pattern, why, ...texts]) =>
    make("tr", make("td", make("code", pattern), make("p", why)), texts.map((text) => make("td", make("code", text)))),
  );
  const header = make("tr", ["mask", ...sides].map((name) => make("th", name)));
  return make("div", make("h4", "hidden by masks"), make("table.masks", header, rows));
}

function commandView(command) {
  const code = make("code", command);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(command);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code); // a page served over plain HTTP has no clipboard
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (copy.textContent = "Copy"), 2000);
  });
  return make("div.command", code, copy);
}

function itemBody(item, sides) {
  const link = make("a", "Link");
  link.href = "#" + encodeURIComponent(item.link).replaceAll("%2F", "/");
  const costs = (item.costs ?? []).map((cost, at) => make("span", `${sides[at]}: ${cost}`));
  return make(
    "div.body",
    [item.reason, ...(item.notes ?? [])].map((note) => note && make("p", note)),
    (item.blocks ?? []).map((block) => blockView(block, sides)),
    item.hidden && masksView(item.hidden, sides),
    item.reproduce && commandView(item.reproduce),
    make("p.facts", item.place && make("span", item.place), costs, link),
  );
}

function itemView(item, sides, open) {
  const gist = item.reason ?? item.blocks?.map((block) => block.heading).join(", ");
  const summary = make("summary", make(`span.badge.${item.tone}`, item.status), make("b", item.id), make("span.gist", gist));
  const view = make("details.item", summary);
  const fill = () => view.children.length > 1 || view.append(itemBody(item, sides));
  view.addEventListener("toggle", fill);
  if (open) fill();
  view.open = open;
  return view;
}

// The first few entries, and the `wanted` one wherever it is, with a button for more.
function paged(entries, first, noun, draw, wanted) {
  const list = make("div");
  const early = wanted && draw(wanted);
  let shown = 0;
  const more = button("", () => show(MORE_AT_ONCE)[0].querySelector("summary").focus());
  function show(count) {
    const views = entries.slice(shown, shown + count).map((entry) => (entry === wanted ? early : draw(entry)));
    shown += views.length;
    const isAhead = entries.indexOf(wanted) >= shown;
    list.append(...views, ...(isAhead ? [early] : []));
    const left = entries.length - shown - isAhead;
    more.textContent = `Show more ${noun} (${number(left)} left)`;
    more.hidden = !left;
    return views;
  }
  show(first);
  return make("div.paged", list, more);
}

function groupView(group, linked) {
  const opened = group.items.includes(linked) ? linked : null;
  const draw = (item) => {
    const view = itemView(item, group.sides, item === opened || (group.fails && item === group.items[0]));
    view.classList.toggle("linked", item === opened);
    return view;
  };
  const label = [hasStages && group.stage, group.id].filter(Boolean).join(" · ");
  const title = make("h3", make("span.size", number(group.items.length)), make("span.cause", group.cause), make("small", label));
  return make("section.group", title, paged(group.items, ITEMS_AT_FIRST, "items", draw, opened));
}

function searchText(item, group) {
  const blocks = (item.blocks ?? []).map((it) => [it.heading, it.hint, it.diff.map((line) => line.slice(1).join(""))]);
  const texts = [group.id, group.cause, item.id, item.status, item.place, item.reason, item.notes, item.reproduce];
  return [texts, item.hidden, blocks].flat(3).join("\n").toLowerCase();
}

function drawList(linked) {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const status = byId("status").value;
  const matches = (item, group) =>
    (!status || item.status === status) && words.every((word) => (item.text ??= searchText(item, group)).includes(word));
  const found = groups
    .map((group) => ({ ...group, items: group.items.filter((item) => matches(item, group)) }))
    .filter((group) => group.items.length);
  const count = found.reduce((sum, group) => sum + group.items.length, 0);
  const wanted = found.find((group) => group.items.includes(linked));
  byId("count").value = `${number(count)} of ${number(items.length)}`;
  byId("groups").replaceChildren(
    count ? paged(found, GROUPS_AT_FIRST, "groups", (it) => groupView(it, linked), wanted) : make("p.empty", "Nothing matches."),
  );
}

function linkedItem() {
  try {
    const link = decodeURIComponent(location.hash.slice(1));
    return items.find((item) => item.link === link);
  } catch {
    return undefined; // a link that was cut in the middle of an escape
  }
}

function followLink() {
  const linked = linkedItem();
  if (linked) byId("search").value = byId("status").value = "";
  drawList(linked);
  const summary = document.querySelector(".linked summary");
  summary?.scrollIntoView();
  summary?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const entering = event.target === byId("search") && event.key === "Enter";
  if (event.target.matches("input, select") && !entering) return;
  const step = entering ? 1 : { j: 1, k: -1 }[event.key];
  if (step) {
    const views = [...document.querySelectorAll(".item")];
    views[Math.max(0, views.indexOf(event.target.closest(".item")) + step)]?.firstChild.focus();
  } else if (event.key === "/") byId("search").focus();
  else return;
  event.preventDefault();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
  byId("theme").onclick = () => setTheme(!dark);
}

const statuses = new Map();
for (const { status } of items) statuses.set(status, (statuses.get(status) ?? 0) + 1);
for (const [status, count] of statuses) byId("status").add(new Option(`${status} (${number(count)})`, status));

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.onchange = () => setTheme(prefersDark.matches);
setTheme(prefersDark.matches);
byId("search").oninput = byId("status").onchange = () => drawList();
addEventListener("hashchange", followLink);
addEventListener("keydown", onKey);
followLink();
