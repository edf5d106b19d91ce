// Plotly takes half a second to load, so all the components of a page share one copy.
import { el } from "./dom.js";

/** From `url`, or the copy that the page already holds. */
export function loadPlotly(url) {
  window.fairvizPlotly ??= new Promise((resolve, reject) => {
    const done = () => resolve(window.Plotly);
    if (url) document.head.append(el("script", { src: url, onload: done, onerror: reject }));
    else done();
  });
  return window.fairvizPlotly;
}

// A saved picture cannot use the page's font, and text measured in that font would be cut off.
export const IMAGE_FONT = { family: "sans-serif" };

export function buildModeBar(Plotly, onDownload) {
  const save = { name: "save", title: "Download as PNG", icon: Plotly.Icons.camera, click: onDownload };
  return [[save, "zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]];
}
