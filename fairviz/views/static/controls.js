// The slider, the gap shown and the largest gap accepted.
import { choice, el } from "./dom.js";
import { stopSlider } from "./slider.js";

/** The step of `data`'s limits that holds `limit`, which is the text of a number. */
export function findLimitStep(data, gap, limit) {
  return data.gaps[gap].limits.steps.findLast(({ least }) => least <= parseFloat(limit));
}

export function controls(data, act) {
  const slider = stopSlider(
    "Fairness weight λ_fair",
    data.points,
    (point) => byHand(point, act.preview),
    (point) => byHand(point, act.choose),
  );
  const value = el("span.weight");
  const status = el("span.status");
  const recommend = el("button.recommend", {
    type: "button",
    title: data.recommendedHelp,
    onclick: () => byHand(data.gaps[gap.select.value].recommended, act.choose),
  });

  const titles = Object.entries(data.gaps).map(([key, { title }]) => [key, title]);
  const gap = choice("Gap shown", titles, applyLimit);
  const limit = el("input", { type: "number", min: 0, step: 0.01, placeholder: "any", oninput: applyLimit });
  const answer = el(".answer", { role: "status" });

  function byHand(point, action) {
    action({ point, limit: "" });
  }

  function applyLimit() {
    const step = findLimitStep(data, gap.select.value, limit.value);
    act.choose({ gap: gap.select.value, limit: limit.value, ...(step && { point: step.point }) });
  }

  function drawLimit(state) {
    const step = findLimitStep(data, state.gap, state.limit);
    const text = state.limit ? (step?.text ?? data.gaps[state.gap].limits.none) : "";
    // Assigning the same text again would move the caret, and make a screen reader repeat the answer.
    if (limit.value !== (state.limit ?? "")) limit.value = state.limit ?? "";
    if (answer.textContent !== text) answer.textContent = text;
    answer.dataset.found = Boolean(step?.confirmed);
  }

  function draw(state) {
    const point = data.points[state.point];
    const { recommended } = data.gaps[state.gap];
    slider.draw(state.point, recommended);
    gap.select.value = state.gap;
    drawLimit(state);
    value.textContent = point.tick;
    status.textContent = point.trouble;
    recommend.hidden = recommended === null;
    recommend.dataset.here = recommended === state.point;
    recommend.textContent = `★ Recommended: ${data.points[recommended]?.tick}`;
  }

  const symbol = data.weightName ? [data.weightName] : ["λ", el("sub", {}, "fair"), " = "];
  const element = el(
    ".controls",
    {},
    el(".readout", {}, el("span.symbol", {}, ...symbol), value, status),
    slider.element,
    el(".options", {}, gap.element, el("label.field", {}, "Largest gap I accept", limit), recommend, answer),
  );
  return { element, draw };
}
