// Impact ratios, the worst-treated subgroups, and who gains and loses.
import { card, el, heading, percent } from "../../static/dom.js";
import { swatch } from "../../static/shapes.js";
import { rateCell } from "../../static/table.js";

function auditTable(name, title, columns, tools = []) {
  const [body, caption] = [el("tbody"), el(".caption")];
  const head = el("thead", {}, el("tr", {}, ...columns.map((text) => el("th", { scope: "col" }, text))));
  const table = el("table", { "aria-label": title, "data-density": "snug" }, head, body);
  const scroller = el(".scroller", { tabindex: 0, role: "region", "aria-label": title }, table);
  return { body, caption, table, element: card(`list.${name}`, heading(title), tools, scroller, caption) };
}

function auditGroupRow(data, group, ...cells) {
  const name = el(".group", {}, swatch("group", group), el("span.group-name", {}, data.groups[group]));
  return el("tr", { style: `--fv-bar: var(--fv-group-${group})` }, el("th", { scope: "row" }, name), ...cells);
}

function auditMeter(text, share, aside) {
  const bar = el(".bar", { "aria-hidden": "true" }, el("i.fill", { style: `width: ${percent(share)}` }));
  return el("td", {}, el(".meter", {}, el("span.share", {}, text), bar, aside && el("small", {}, aside)));
}

export function auditImpact(data) {
  const { body, caption, table, element } = auditTable("impact", "Impact ratios", ["Group", data.impactOf, "Ratio (95% interval)"]);
  table.hidden = !data.impactOf;
  caption.textContent = data.impactOf
    ? "Each group's share of the favourable decision, over the highest share of a large group."
    : "Undefined until you say which outcome is favourable.";
  function draw({ shown }) {
    const rows = shown.impact.map(({ group, share, ratio, interval, bar }) =>
      auditGroupRow(data, group, el("td", {}, share), auditMeter(ratio, bar, interval)),
    );
    body.replaceChildren(...rows);
  }
  return { element, draw };
}

export function auditSubgroups(data) {
  const status = el("span.key", { role: "status" });
  const columns = ["Subgroup", data.subgroups.title, "All others", "Held-out test"];
  const { body, caption, table, element } = auditTable("subgroups", "Worst-treated subgroups", columns, [status]);
  let drawn;
  function draw({ position }, { subgroups, position: searchedAt }) {
    const behind = `${position}` !== `${searchedAt}`;
    element.toggleAttribute("data-behind", behind);
    status.textContent = behind ? "Searched again on release" : "";
    if (drawn === subgroups) return;
    drawn = subgroups;
    table.hidden = !subgroups.rows.length;
    caption.textContent = subgroups.caption;
    const rows = subgroups.rows.map(({ name, cell, others, verdict, p, confirmed }) =>
      el(
        "tr",
        { "data-confirmed": confirmed },
        el("th", { scope: "row" }, name),
        rateCell(cell),
        el("td", {}, others),
        el("td", {}, el(".verdict", {}, verdict), el("small", {}, p)),
      ),
    );
    body.replaceChildren(...rows);
  }
  return { element, draw };
}

export function auditPeople(data) {
  const { body, element } = auditTable("people", data.peopleTitle, ["Group", "Test rows", "Gain it", "Lose it", "Net"]);
  function draw(state) {
    const rows = data.points[state.point].people.map(({ size, moves, net }, group) => {
      const meters = moves.map(({ text, bar, share }) => auditMeter(text, bar, share));
      return auditGroupRow(data, group, el("td", {}, size), ...meters, el("td", {}, net));
    });
    body.replaceChildren(...rows);
  }
  return { element, draw };
}
