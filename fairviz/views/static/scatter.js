// The two t-SNE cards: the same people by label and by group, gliding from weight to weight.
import { picture } from "./canvas.js";
import { card, choice, el, heading, percent } from "./dom.js";
import { swatch } from "./shapes.js";
import { saveSnapshot } from "./snapshot.js";

const GLIDE_MS = 260;
const FRAME_MS = 16;
const MOST_ZOOM = 20;

export function scatters(data, act) {
  const levels = Object.keys(data.scatter?.levels ?? data.leakage ?? {});
  const names = { label: data.classes, group: data.groups };
  const { sample, shape } = data.captions;
  const captions = { label: data.captions.line, group: "A well-mixed picture proves nothing." };
  let state, target, glide;

  const scene = {
    side: data.scatter?.side,
    people: data.scatter,
    view: { zoom: 1, x: 0.5, y: 0.5 },
    hovered: null,
    change(changes) {
      Object.assign(scene, changes);
      Object.values(pictures).forEach(({ paint }) => paint());
    },
    limited: (zoom) => Math.min(MOST_ZOOM, Math.max(1, zoom)),
    look(wanted, x = scene.view.x, y = scene.view.y) {
      const zoom = scene.limited(wanted);
      const inside = (centre) => Math.min(1 - 0.5 / zoom, Math.max(0.5 / zoom, centre));
      scene.change({ view: { zoom, x: inside(x), y: inside(y) } });
    },
    describe: (person) => [
      data.groups[data.scatter.group[person]],
      `Label: ${data.classes[data.scatter.label[person]]}`,
      `Predicted: ${data.classes[target.prediction[person]]}`,
    ],
  };
  const titles = { label: "t-SNE of z, by label", group: "The same people, by group" };
  const pictures = {
    label: picture("label", scene, "t-SNE of the representation, by label"),
    group: picture("group", scene, "t-SNE of the representation, by group"),
  };
  const resizing = new ResizeObserver(() => Object.values(pictures).forEach(({ resize }) => resize()));
  Object.values(pictures).forEach(({ element }) => resizing.observe(element));

  const levelNames = levels.map((key) => [key, key === levels.at(-1) ? `${key} (exported)` : key]);
  const level = choice("Level", levelNames, (key) => act.choose({ level: key }));
  const bars = el(".attacks");

  function draw(next) {
    state = next;
    const shownLevel = (level.select.value = levels.includes(state.level) ? state.level : levels.at(-1));
    bars.replaceChildren(...(data.leakage?.[shownLevel]?.[state.point] ?? []).flatMap(attackBar));
    scene.theme = data.themes[state.theme];
    scene.absent = data.scatter && data.points[state.point].trouble === "diverged" ? "Training diverged at this weight" : data.absent;
    const [from, to] = [scene.positions, data.scatter?.levels[shownLevel]?.[state.point]];
    if (to && to === target) return scene.change({});
    target = to;
    cancelAnimationFrame(glide);
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (!from || !to || still) return scene.change({ positions: to });
    // One frame's head start, so that the very first paint already moves.
    const start = performance.now() - FRAME_MS;
    (function step() {
      const left = Math.max(0, 1 - (performance.now() - start) / GLIDE_MS);
      scene.change({ positions: between(from, to, 1 - left ** 3) });
      if (left) glide = requestAnimationFrame(step);
    })();
  }

  function tools(kind) {
    const button = (name, symbol, onclick) =>
      el("button.tool", { type: "button", title: name, "aria-label": name, onclick }, symbol);
    const save = () =>
      saveSnapshot(pictures[kind], {
        filename: `${data.id}-tsne-${kind}`,
        title: `t-SNE of z by ${kind}, at ${data.points[state.point].name}`,
        caption: [sample, captions[kind], shape].filter(Boolean).join(" "),
        names: names[kind],
        colours: scene.theme[kind],
        roles: scene.theme.roles,
        font: data.font,
      });
    return [
      button("Zoom in", "+", () => scene.look(scene.view.zoom * 1.6)),
      button("Zoom out", "−", () => scene.look(scene.view.zoom / 1.6)),
      button(`Download the t-SNE by ${kind}`, "↓", save),
    ];
  }

  function panel(kind, extraTools, ...aside) {
    const entries = names[kind].map((name, index) =>
      el("span.group", { title: name }, swatch(kind, index), el("span.group-name", {}, name)),
    );
    const legend = data.scatter && el(".legend", {}, ...entries);
    const body = el(".split", {}, pictures[kind].element, el(".aside", {}, legend, ...aside));
    const buttons = data.scatter ? tools(kind) : [];
    return card(`scatter.by-${kind}`, heading(titles[kind]), [extraTools, ...buttons], body);
  }

  const caption = (text) => data.scatter && text && el(".caption", {}, text);
  const attack = data.leakage && el(".attack", {}, el(".attack-title", {}, data.captions.attacker), bars);
  const element = el(
    ".pictures",
    {},
    panel("label", levels.length > 1 && level.element, ...[shape, captions.label, sample].map(caption)),
    panel("group", null, attack, caption(captions.group)),
  );

  function destroy() {
    resizing.disconnect();
    cancelAnimationFrame(glide);
  }

  return { element, draw, destroy };
}

function between(from, to, share) {
  const mix = (key) => to[key].map((end, index) => from[key][index] + (end - from[key][index]) * share);
  return share === 1 ? to : { x: mix("x"), y: mix("y"), line: from.line && to.line ? mix("line") : to.line };
}

function attackBar({ source, text, length, help }) {
  return [
    el("span", { title: help }, `from ${source}`),
    el(".bar", { title: help }, el("i.fill", { style: `width: ${percent(length)}` })),
    el("b", { title: help }, text),
  ];
}
