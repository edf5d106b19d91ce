// The group table.
import { card, choice, el, heading, percent } from "./dom.js";
import { swatch } from "./shapes.js";

export function groupTable(data, act) {
  const title = heading("");
  const [head, body, foot] = [el("thead"), el("tbody"), el("tfoot")];
  const [pairNames, notes] = [el(".pair-names"), el(".notes")];
  const formatPair = (pair) => pair.groups.map((group) => data.groups[group]).join(" against ");
  const labels = data.tables.map((table, index) => [index, table.label]);
  const label = choice("Class", labels, (index) => act.choose({ table: Number(index) }));
  const key = el("span.key", {}, el("i.key-interval"), "95% interval", el("i.key-before"), data.baseline);
  const groups = data.groups.length;
  const density = groups > 4 ? "tight" : groups > 2 ? "snug" : "roomy";
  const table = el("table", { "data-density": density, "aria-label": "Rates by group" }, head, body, foot);
  const scroller = el(".scroller", { tabindex: 0, role: "region", "aria-label": "Group table" }, table);

  function draw(state) {
    const shown = data.tables[state.table];
    const { pair } = data.gaps[state.gap].points[state.point];
    title.textContent = shown.title;
    label.select.value = state.table;
    const columns = shown.columns.map((c) =>
      el("th", { scope: "col", title: c.help }, c.title, " ", el("small", {}, c.of)),
    );
    const first = ["Group", data.sizeName ?? "n"].map((text) => el("th", { scope: "col" }, text));
    head.replaceChildren(el("tr", {}, ...first, ...columns));
    const rows = shown.points[state.point].map((cells, group) => {
      const widest = groups > 2 && pair?.groups.includes(group);
      const name = el("span.group-name", { title: data.groups[group] }, data.groups[group]);
      const mark = widest && el("span.widest", { title: shown.pairHelp }, "◂");
      return el(
        "tr",
        { style: `--fv-bar: var(--fv-group-${group})`, "data-worst": widest },
        el("th", { scope: "row" }, el(".group", {}, swatch("group", group), name, mark)),
        el("td.size", {}, shown.sizes[group]),
        ...cells.map(rateCell),
      );
    });
    body.replaceChildren(...rows);
    foot.replaceChildren(pairRow(pair));
    pairNames.textContent = groups > 4 && pair?.differences ? `◂ Worst pair: ${formatPair(pair)}` : "";
    notes.replaceChildren(...data.gaps[state.gap].notes.map((note) => el("", { title: note }, note)));
  }

  function pairRow(pair) {
    if (!pair) return el("tr", {}, el("td", { colspan: 5 }, "No two groups can be compared."));
    if (!pair.differences) {
      return el("tr", {}, el("td", { colspan: 5 }, `Worst pair, over all classes: ${formatPair(pair)}`));
    }
    const name = el("th", { scope: "row", colspan: 2 }, groups > 2 ? "Gap of the worst pair ◂" : "Gap");
    return el("tr", {}, name, ...pair.differences.map((text) => el("td", {}, text)));
  }

  const tools = [key, data.tables.length > 1 && label.element];
  return { element: card("groups", title, tools, scroller, pairNames, notes), draw };
}

export function rateCell(cell) {
  if (!cell.bar) return el("td.undefined", {}, cell.text, " ", el("small", {}, cell.reason));
  const [value, low, high, before] = cell.bar;
  const bar = el(
    ".bar",
    { "aria-hidden": "true" },
    el("i.fill", { style: `width: ${percent(value)}` }),
    el("i.before", { style: `left: ${percent(before)}` }),
    el("i.interval", { style: `left: ${percent(low)}; width: ${percent(high - low)}` }),
  );
  const change = cell.change && `${cell.change} points from the baseline`;
  return el(
    "td",
    { title: [cell.count, `95% interval ${cell.interval}`, change].filter(Boolean).join("\n") },
    el(
      ".rate",
      {},
      el("span.share", {}, cell.text, cell.small && el("span.caution", {}, "†")),
      el("span.moved", {}, cell.change),
      bar,
      el(".basis", {}, el("small.count", {}, cell.count), el("small.range", {}, cell.interval)),
    ),
  );
}
