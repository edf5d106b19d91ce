// The explorer inside a report: one to drag, and a still one for paper.
import { el, inView } from "../../static/dom.js";
import { mount } from "../../static/mount.js";
import { pareto } from "../../static/pareto.js";
import { loadPlotly } from "../../static/plotly.js";
import { inPlainWords } from "../../static/presentation.js";
import { scatters } from "../../static/scatter.js";
import { groupTable } from "../../static/table.js";
import { dressElement } from "../../static/theme.js";

export async function reportStart() {
  const exact = JSON.parse(document.getElementById("figures").textContent);
  const plain = { ...inPlainWords(exact), plotlyConfig: exact.plotlyConfig };
  const [root, technical] = ["live", "technical"].map((id) => document.getElementById(id));
  // A preview's first page need not wait for Plotly.
  if (root.dataset.plotly) await inView(root.parentElement).then(() => loadPlotly(root.dataset.plotly));
  let [start, explorer] = [exact.start, null];
  const worded = () => ({ ...(technical.checked ? exact : plain), start });

  function show() {
    explorer?.destroy();
    root.dataset.plain = !technical.checked;
    explorer = mount(root, worded(), ({ weight, gap, table, level }) => {
      start = { gap, table, level, point: exact.points.findIndex((point) => point.weight === weight) };
    });
  }

  technical.onchange = show;
  technical.parentElement.hidden = false;
  matchMedia("(prefers-color-scheme: dark)").onchange = () => explorer.update(worded());
  show();
  reportPaper(document.getElementById("paper"), { ...inPlainWords(exact), theme: "light" });
}

/** Printing gives plots no time to redraw, so these wait out of sight: light, at the proposal, a page wide. */
function reportPaper(root, data) {
  const parts = [pareto(data, {}), groupTable(data, {}), ...(data.scatter ? [scatters(data, {})] : [])];
  const element = el(".explorer", {}, ...parts.map((part) => part.element));
  const state = { ...data.start, table: 0, level: null, theme: dressElement(element, data) };
  root.append(element);
  parts.forEach((part) => part.draw(state, data));
}
