// The Pareto plot. Plotly draws it once; a step of the slider moves only plain elements laid over it.
import { card, el, heading } from "./dom.js";
import { buildModeBar, IMAGE_FONT, loadPlotly } from "./plotly.js";

const NARROW_PLOT = 520;
const LEGEND_ABOVE = { orientation: "h", x: -0.2, y: 1.02, yanchor: "bottom" };

export function pareto(data, act) {
  const plot = el(".plot");
  const band = el(".band", {}, el("span", {}, data.bandName ?? "Chance band"));
  const [across, upright] = [el(".whisker"), el(".whisker")];
  const name = el("span");
  const ring = el(".marker", {}, name);
  const overlay = el(".overlay", { hidden: true }, band, across, upright, ring);
  const stage = el(".stage", {}, plot, overlay);
  const title = heading("");
  let Plotly, state, drawnFigure;

  const resizing = new ResizeObserver(() => {
    const { clientWidth, clientHeight } = stage;
    if (clientWidth && (clientWidth !== plot.layout.width || clientHeight !== plot.layout.height)) redraw();
  });
  loadPlotly(data.plotlyUrl).then((library) => {
    Plotly = library;
    if (state && stage.isConnected) draw(state);
  });

  const current = () => data.gaps[state.gap].points[state.point].marker;

  function redraw() {
    const { data: traces, layout } = structuredClone(drawnFigure);
    // The revision keeps the reader's zoom and hidden traces through a resize or a change of theme.
    Object.assign(layout, { width: stage.clientWidth, height: stage.clientHeight, uirevision: state.gap });
    if (layout.width < NARROW_PLOT) Object.assign(layout.legend, LEGEND_ABOVE);
    // A finger that swipes over the plot means to scroll the page.
    if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
    const modeBarButtons = buildModeBar(Plotly, download);
    const config = { ...data.plotlyConfig, modeBarButtons, doubleClick: "reset", showTips: false };
    Plotly.react(plot, traces, layout, config).then(place);
  }

  function draw(next, latest = data) {
    [state, data] = [next, latest];
    const gap = data.gaps[state.gap];
    title.textContent = `${data.scoreTitle} against the gap`;
    const figure = gap.figures[state.theme];
    if (Plotly && figure !== drawnFigure) {
      const first = !drawnFigure;
      drawnFigure = figure;
      redraw();
      if (first) listen();
    }
    place();
  }

  function listen() {
    resizing.observe(stage);
    plot.on("plotly_afterplot", place);
    plot.on("plotly_relayout", place);
    plot.on("plotly_click", ({ points }) => {
      const point = points[0].customdata;
      if (point !== undefined) act.choose({ point, limit: "" });
    });
  }

  function place() {
    const { xaxis, yaxis } = plot._fullLayout ?? {};
    const marker = current();
    overlay.hidden = !(marker && xaxis?._length);
    if (overlay.hidden) return;
    const [x, left, right] = marker.x.map((value) => xaxis.l2p(value));
    const [y, top, bottom] = marker.y.map((value) => yaxis.l2p(value));
    box(overlay, xaxis._offset, yaxis._offset, xaxis._length, yaxis._length);
    box(band, 0, yaxis.l2p(0), xaxis._length, yaxis.l2p(marker.chance) - yaxis.l2p(0));
    box(across, left, y - 0.75, right - left, 1.5);
    box(upright, x - 0.75, top, 1.5, bottom - top);
    box(ring, x - 10, y - 10, 20, 20);
    // The name goes on the worse side of the point, where it covers none of the front.
    ring.dataset.side = `${y > yaxis._length - 34 ? "above" : "below"} ${x < 100 ? "right" : "left"}`;
    name.textContent = data.points[state.point].name;
  }

  /** The overlay is no part of Plotly's figure, so the picture gets it as a trace and a shape. */
  function download() {
    const layout = { ...plot.layout, font: IMAGE_FONT, margin: { t: 16, r: 16 } };
    const figure = { data: [...plot.data], layout };
    const { text, good } = data.themes[state.theme].roles;
    const marker = current();
    if (marker) {
      const reach = ([value, low, high]) => ({ array: [high - value], arrayminus: [value - low], width: 0 });
      figure.data.push({
        name: data.points[state.point].name,
        mode: "markers",
        x: [marker.x[0]],
        y: [marker.y[0]],
        error_x: reach(marker.x),
        error_y: reach(marker.y),
        marker: { symbol: "circle-open", size: 18, color: text },
      });
      const extent = { type: "rect", xref: "paper", x0: 0, x1: 1, y0: 0, y1: marker.chance };
      const look = { fillcolor: good, opacity: 0.12, line: { width: 0 }, name: "Chance band", showlegend: true };
      figure.layout.shapes = [{ ...extent, ...look }];
    }
    const options = { ...data.plotlyConfig.toImageButtonOptions, width: 900, height: 520 };
    Plotly.downloadImage(figure, { ...options, filename: `${data.id}-front` });
  }

  function destroy() {
    resizing.disconnect();
    Plotly?.purge(plot);
  }

  const hint = el("span.key", {}, "Up and right is better. Click a point.");
  return { element: card("pareto", title, [hint], stage), draw, destroy };
}

function box(element, left, top, width, height) {
  element.style.cssText = `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`;
}
