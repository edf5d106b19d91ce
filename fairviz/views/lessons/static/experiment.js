// Predict, drag, and see: one experiment of a lesson.
import { el } from "../../static/dom.js";
import { stopSlider } from "../../static/slider.js";
import { lessonPanel } from "./panels.js";
import { lessonQuestion, lessonText, lessonVerdict } from "./text.js";

const LESSON_TICK_LABELS = 12;

export function lessonExperiment(experiment, page) {
  const { stops, goal, prediction } = experiment;
  const state = { point: 0, gap: "shown", table: 0, level: null, theme: null };
  let [phase, guess, frame] = ["predict", null, null];

  function move(changes) {
    Object.assign(state, changes);
    frame ??= requestAnimationFrame(draw);
  }

  function drag(point) {
    if (phase === "predict") return;
    if (phase === "drag" && point >= goal) reveal();
    move({ point });
  }

  const act = { preview: move };
  const panels = experiment.panels.map((panel) => lessonPanel(panel, page, act));
  const slider = stopSlider(experiment.slider, stops, drag, drag, LESSON_TICK_LABELS);
  slider.input.disabled = true;
  const value = el("span.weight");
  // Every stop's sentence is laid out in one place and all but one hidden, so nothing shifts during a drag.
  const sayings = stops.map(({ says }) => el("", {}, says));
  const asking = lessonQuestion("Predict", prediction, page.terms, begin);
  const skip = el("button.quiet", { type: "button", onclick: () => begin(null) }, "Skip the guess");
  const onward = el("button.quiet", { type: "button", onclick: goOn }, "Go on ↓");
  const after = el(".after", { "aria-live": "polite" });
  const unpin = el("button.quiet.unpin", { type: "button", onclick: unpinOutcome }, "Move below the pictures");

  function begin(answer, button) {
    if (phase !== "predict") return;
    [phase, guess] = ["drag", answer];
    element.dataset.phase = phase;
    asking.answers.replaceChildren(...(button ? [el(".guess", {}, "You said: ", el("b", {}, answer.text))] : []));
    // It stays above the slider to the end, or on a phone the slider would jump in the middle of the drag.
    const task = el(".task", { role: "status" }, el(".step", {}, "Try it"), el("p", {}, experiment.instruction));
    skip.replaceWith(task);
    slider.input.disabled = false;
    slider.input.focus();
    // In one column the pictures are under the slider, so the instruction goes to the top of the screen.
    if (bench.offsetLeft === bench.previousElementSibling.offsetLeft) task.scrollIntoView();
  }

  function reveal() {
    element.dataset.phase = phase = "seen";
    const right = prediction.answers.find((answer) => answer.right).text;
    const verdict = guess?.right ? lessonVerdict(true, "You called it.") : el("span", {}, "The answer: ", el("b", {}, `${right}.`));
    const surprise = guess && !guess.right && lessonVerdict(false, "Not quite. ");
    const outcome = lessonText("", experiment.outcome, page.terms);
    after.replaceChildren(el(".step", {}, "What happened"), el("p", {}, surprise, verdict), outcome, onward, unpin);
    after.toggleAttribute("data-pinned", true);
  }

  function unpinOutcome() {
    after.removeAttribute("data-pinned");
    slider.input.focus({ preventScroll: true });
  }

  function goOn() {
    element.nextElementSibling.querySelector("button.fv-option, input")?.focus({ preventScroll: true });
    element.nextElementSibling.scrollIntoView();
  }

  function draw() {
    frame = null;
    slider.draw(state.point, phase === "drag" ? goal : null);
    value.textContent = stops[state.point].name;
    sayings.forEach((saying, point) => saying.classList.toggle("fv-current", point === state.point));
    panels.forEach((panel) => panel.draw({ ...state }));
  }

  function destroy() {
    cancelAnimationFrame(frame);
    panels.forEach((panel) => panel.destroy?.());
  }

  const handle = el(
    ".card.handle",
    {},
    el(".readout", {}, el("span.symbol", {}, experiment.slider), value),
    slider.element,
    el(".story", {}, ...sayings),
    el(".locked", {}, "Make your prediction to unlock the slider"),
  );
  const pictures = el(".panels", {}, ...panels.map((panel) => panel.element));
  const bench = el(".bench", {}, handle, pictures, el(".footer", {}, experiment.source));
  const element = el(
    "section.experiment",
    { "data-phase": phase },
    el(".before", {}, lessonText(".setting", experiment.setting, page.terms), asking.element, skip),
    bench,
    after,
  );
  return { element, dress: (theme) => move({ theme }), destroy };
}
