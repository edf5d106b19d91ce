// Draws what fairviz/views/curves.py laid out. Elements are kept between updates, so nothing flickers.

const PANEL = `<figcaption><span class="title"></span><span class="latest"></span></figcaption>
  <div class="plot">
    <div class="lines">
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img"></svg><div class="cover"></div>
    </div>
    <div class="marks"></div>
  </div>`;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function keepChildren(parent, count, make) {
  while (parent.children.length > count) parent.lastElementChild.remove();
  while (parent.children.length < count) parent.append(make());
  return [...parent.children];
}

function mark(className, text, style) {
  const node = element("div", { className });
  Object.assign(node.style, style);
  node.append(element("span", { textContent: text }));
  return node;
}

function drawPanel(figure, panel, data) {
  figure.querySelector(".title").textContent = panel.title;
  const svg = figure.querySelector("svg");
  svg.setAttribute("aria-label", `${panel.title} over ${data.steps}, a line for each weight`);
  const newPath = () => document.createElementNS("http://www.w3.org/2000/svg", "path");
  keepChildren(svg, panel.paths.length, newPath).forEach((path, i) => {
    path.setAttribute("d", panel.paths[i]);
    path.setAttribute("stroke", data.weights[i].colour);
  });
  figure.querySelector(".cover").style.transform = `translateX(${data.reached}%)`;
  figure.querySelector(".marks").replaceChildren(
    ...panel.ticks.map((tick) => mark("tick", tick.label, { top: `${tick.y}%` })),
    ...data.stages.map((stage) => mark("stage", stage.name, { left: `${stage.from}%`, right: `${100 - stage.to}%` })),
  );
}

function highlight(root, data) {
  const lit = root.hovered ?? root.pinned ?? null;
  root.querySelectorAll("button").forEach((chip, i) => chip.setAttribute("aria-pressed", i === root.pinned));
  root.querySelectorAll("figure").forEach((figure, p) => {
    const known = lit !== null && data.weights[lit];
    figure.querySelector(".latest").textContent = known ? `λ = ${known.label}: ${data.panels[p].latest[lit]}` : "";
    figure.querySelectorAll("path").forEach((path, i) => {
      path.setAttribute("class", !known ? "" : i === lit ? "lit" : "dim");
    });
  });
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".curves");
  const remember = (change) => highlight(Object.assign(root, change), data);
  keepChildren(root.querySelector(".weights"), data.weights.length, () => element("button")).forEach((chip, i) => {
    chip.textContent = data.weights[i].label;
    chip.style.setProperty("--line", data.weights[i].colour);
    chip.onpointerenter = () => remember({ hovered: i });
    chip.onpointerleave = () => remember({ hovered: null });
    chip.onclick = () => remember({ pinned: root.pinned === i ? null : i });
  });
  const newPanel = () => element("figure", { innerHTML: PANEL });
  keepChildren(root.querySelector(".panels"), data.panels.length, newPanel).forEach((figure, i) =>
    drawPanel(figure, data.panels[i], data),
  );
  highlight(root, data);
}
