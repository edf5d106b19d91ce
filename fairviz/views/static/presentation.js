// Presentation mode: the explorer's own pieces over the whole window, in the words of `data.plain`.
import { controls } from "./controls.js";
import { el } from "./dom.js";
import { story, tiles } from "./headline.js";
import { pareto } from "./pareto.js";
import { groupTable } from "./table.js";

export function presentation(parent, exact, act, getPoint, onClose) {
  const data = inPlainWords(exact);
  const parts = {
    controls: controls(data, act),
    story: story(data),
    tiles: tiles(),
    pareto: pareto(data, act),
    table: groupTable(data, act),
  };
  const leave = el("button.leave", { type: "button", onclick: () => dialog.close() }, "Leave (Esc)");
  const dialog = el(
    "dialog.presentation",
    { "aria-label": "Presentation", "data-groups": data.groups.length > 4 ? "many" : "few", onclose: close },
    ...Object.values(parts).map((part) => part.element),
    el(".credit", {}, el("span", {}, [data.name, data.footer].filter(Boolean).join(". ")), leave),
  );

  /** A click takes the focus off the slider, and a presenter's remote sends Page Up and Page Down. */
  function moveSlider(event) {
    const lastPoint = data.points.length - 1;
    const steps = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1, Home: -lastPoint, End: lastPoint };
    if (!Object.hasOwn(steps, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act.choose({ point: Math.min(lastPoint, Math.max(0, getPoint() + steps[event.key])), limit: "" });
  }

  function destroy() {
    document.removeEventListener("keydown", moveSlider, true);
    parts.pareto.destroy();
    dialog.remove();
  }

  function close() {
    destroy();
    onClose();
  }

  parent.append(dialog);
  dialog.showModal();
  document.addEventListener("keydown", moveSlider, true);
  return { draw: (state) => Object.values(parts).forEach((part) => part.draw(state, data)), destroy };
}

export function inPlainWords({ plain, ...exact }) {
  const merged = (own, plainer) => own.map((entry, index) => ({ ...entry, ...plainer[index] }));
  const gaps = Object.entries(exact.gaps).map(([key, gap]) => [
    key,
    { ...gap, ...plain.gaps[key], points: merged(gap.points, plain.gaps[key].points) },
  ]);
  const titles = plain.columns.map((title) => ({ title }));
  return {
    ...exact,
    ...plain,
    aim: null,
    points: merged(exact.points, plain.points),
    gaps: Object.fromEntries(gaps),
    tables: exact.tables.map((table) => ({ ...table, columns: merged(table.columns, titles) })),
    plotlyConfig: { ...exact.plotlyConfig, staticPlot: true },
  };
}
