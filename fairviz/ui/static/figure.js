// One Plotly figure, as wide as its place on the page.

// Figures below the fold wait this long, so that the first screen is drawn first.
const LATER_MS = 1500;

function mountOnPage(parentElement, data) {
  const plot = el("div", { role: "figure" });
  const resizing = new ResizeObserver(() => plot.clientWidth !== plot.layout?.width && draw());
  const turn = Promise.race([inView(plot), new Promise((resolve) => setTimeout(resolve, LATER_MS))]);

  async function draw() {
    await turn;
    const Plotly = await loadPlotly(data.plotlyUrl);
    const width = plot.clientWidth; // 0 in a closed tab, and once it has left the page
    const config = { ...data.config, modeBarButtons: buildModeBar(Plotly, () => download(Plotly)) };
    if (width) Plotly.react(plot, data.figure.data, { ...data.figure.layout, width }, config);
  }

  function download(Plotly) {
    const layout = { ...plot.layout, ...data.imageLayout, font: IMAGE_FONT };
    const options = { ...data.config.toImageButtonOptions, width: layout.width, height: layout.height };
    Plotly.downloadImage({ data: plot.data, layout }, { ...options, filename: data.filename });
  }

  function update(next) {
    data = next;
    plot.ariaLabel = data.description;
    plot.style.height = `${data.figure.layout.height}px`;
    if (plot.layout) draw();
  }

  function destroy() {
    resizing.disconnect();
    if (plot.layout) loadPlotly().then((Plotly) => Plotly.purge(plot));
    plot.remove();
  }

  update(data);
  parentElement.append(plot);
  resizing.observe(plot);
  return { update, destroy };
}
