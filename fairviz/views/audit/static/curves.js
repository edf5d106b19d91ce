// ROC and calibration curves. Plotly draws them once; a step of a slider moves only the marks laid over them.
import { card, el, heading } from "../../static/dom.js";
import { loadPlotly } from "../../static/plotly.js";
import { swatch } from "../../static/shapes.js";

/** `spots(state)` gives each plotted group's mark as [x, y], as [x] for a line, or as null. */
function auditPlot(data, name, marks, spots) {
  const plot = el(".plot");
  const overlay = el(".overlay", { "aria-hidden": "true" }, ...marks);
  const stage = el(".stage", {}, plot, overlay);
  let Plotly, state, drawn;
  const resizing = new ResizeObserver(() => draw(state));
  loadPlotly(data.plotlyUrl).then((library) => {
    Plotly = library;
    resizing.observe(stage);
  });

  function draw(next) {
    state = next;
    const { clientWidth: width, clientHeight: height } = stage;
    if (!Plotly || !state || !width) return;
    if (drawn === `${[state.theme, width, height]}`) return place();
    drawn = `${[state.theme, width, height]}`;
    const figure = structuredClone(data.curves[name][state.theme]);
    const config = { ...data.plotlyConfig, displayModeBar: false };
    Plotly.react(plot, figure.data, { ...figure.layout, width, height }, config).then(place);
  }

  function place() {
    const { xaxis, yaxis } = plot._fullLayout ?? {};
    if (!xaxis?._length) return;
    const frame = [xaxis._offset, yaxis._offset, xaxis._length, yaxis._length];
    ["left", "top", "width", "height"].forEach((side, index) => (overlay.style[side] = `${frame[index]}px`));
    spots(state).forEach((spot, index) => {
      marks[index].hidden = !spot;
      if (!spot) return;
      marks[index].style.left = `${xaxis.l2p(spot[0])}px`;
      if (spot.length > 1) marks[index].style.top = `${yaxis.l2p(spot[1])}px`;
    });
  }

  function destroy() {
    resizing.disconnect();
    Plotly?.purge(plot);
  }

  return { stage, draw, destroy };
}

function auditLegend(data, details = []) {
  const entries = data.curves.groups.map((group) =>
    el(".group", {}, swatch("group", group), el("span.group-name", {}, data.groups[group]), el("span.caption", {}, details[group])),
  );
  return el(".legend", { tabindex: 0, role: "group", "aria-label": "Groups" }, ...entries);
}

function auditCurveHeading(data, title) {
  const count = data.curves.groups.length;
  return heading(count < data.groups.length ? `${title}, ${count} largest groups` : `${title} by group`);
}

export function auditRoc(data) {
  const marks = data.curves.groups.map((group) => el(".spot", { hidden: true }, swatch("group", group)));
  const plot = auditPlot(data, "roc", marks, ({ position }) =>
    data.curves.groups.map((group) => data.curves.marks[position[group]][group]),
  );
  const hint = el("span.key", {}, "Marks show the decisions");
  const legend = auditLegend(data, data.curves.aucs);
  return { ...plot, element: card("curve", auditCurveHeading(data, "ROC"), [hint], plot.stage, legend) };
}

export function auditCalibration(data) {
  const marks = data.curves.groups.map(() => el(".cut", { hidden: true }));
  const plot = auditPlot(data, "calibration", marks, ({ position, byGroup }) =>
    data.curves.groups.map((group, index) => {
      marks[index].style.color = `var(--fv-${byGroup ? `group-${group}` : "accent"})`;
      return data.steps.length && (byGroup || !index) ? [Number(data.steps[position[group]])] : null;
    }),
  );
  const hint = el("span.key", {}, data.curves.calibrationHint);
  return { ...plot, element: card("curve", auditCurveHeading(data, "Calibration"), [hint], plot.stage, auditLegend(data)) };
}
