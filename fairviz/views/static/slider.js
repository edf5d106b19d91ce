// A native range input over a list of stops, with a tick under each.
import { el, percent } from "./dom.js";

const MOST_TICK_LABELS = 14;
const MIN_LABEL_SPACING_PX = 3;

/** Each stop is {tick, name, trouble}. `onDrag(index)` hears of every step, and `onPick(index)` of a choice. */
export function stopSlider(label, stops, onDrag, onPick, mostLabels = MOST_TICK_LABELS) {
  const last = stops.length - 1;
  const share = (index) => (last ? index / last : 0.5);
  const input = el("input.slider", {
    type: "range",
    min: 0,
    max: last,
    step: 1,
    disabled: last === 0,
    "aria-label": label,
    oninput: () => onDrag(input.valueAsNumber),
    onchange: () => onPick(input.valueAsNumber),
  });
  const every = Math.ceil(stops.length / mostLabels);
  const ticks = stops.map(({ tick, trouble, help }, index) =>
    el(
      "span.tick",
      { style: `left: ${percent(share(index))}`, "data-trouble": trouble, title: help, onclick: () => pickTick(index) },
      index % every === 0 && tick,
    ),
  );
  const tickRow = el(".ticks", { "aria-hidden": "true" }, ...ticks);
  let [currentIndex, spacing, widths] = [0, Infinity, []];
  new ResizeObserver(() => {
    [spacing, widths] = [tickRow.clientWidth / last, ticks.map((tick) => tick.offsetWidth)];
    hideOverlappingLabels();
  }).observe(tickRow);

  function pickTick(index) {
    input.focus({ preventScroll: true });
    onPick(index);
  }

  /** The current label always shows. The others are kept from left to right, where they fit. */
  function hideOverlappingLabels() {
    const overlap = (a, b) => Math.abs(a - b) * spacing < (widths[a] + widths[b]) / 2 + MIN_LABEL_SPACING_PX;
    let previousIndex = null;
    ticks.forEach((tick, index) => {
      if (!tick.textContent) return;
      const fits = previousIndex === null || !overlap(previousIndex, index);
      if (fits) previousIndex = index;
      const covered = ticks[currentIndex].textContent && overlap(currentIndex, index);
      tick.classList.toggle("fv-unlabelled", index !== currentIndex && (!fits || Boolean(covered)));
    });
  }

  function draw(current, starred) {
    currentIndex = current;
    hideOverlappingLabels();
    input.value = current;
    input.style.setProperty("--fv-share", share(current));
    input.setAttribute("aria-valuetext", [stops[current].name, stops[current].trouble].filter(Boolean).join(", "));
    ticks.forEach((tick, index) => {
      tick.classList.toggle("fv-current", index === current);
      tick.classList.toggle("fv-starred", index === starred);
    });
  }

  return { element: el(".track", {}, input, tickRow), input, draw };
}
