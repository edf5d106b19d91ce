// The explorer. It only draws: `data` comes from fairviz.views.explorer, with every number worked out.
import { controls, findLimitStep } from "./controls.js";
import { el } from "./dom.js";
import { story, tiles } from "./headline.js";
import { pareto } from "./pareto.js";
import { presentation } from "./presentation.js";
import { scatters } from "./scatter.js";
import { groupTable } from "./table.js";
import { dressElement } from "./theme.js";

// Beyond this many groups, the table gets a whole column of the page.
const ROOM_FOR_GROUPS = 4;

/**
 * Draw one sweep in `root`. `onCommit({weight, gap, present, table, level, limit})` hears of the first view and of
 * each choice, but not of the steps of a drag. The host may add to `data`: `name`, `start` (the same fields, with
 * `point` for `weight`), `theme` ("light" or "dark"; otherwise the system's) and `plotlyUrl` (otherwise the page
 * must hold Plotly).
 *
 * Returns `update(data)`, for the same sweep with new parts or another theme, `present()` and `destroy()`.
 */
export function mount(root, data, onCommit = () => {}) {
  const gap = data.start?.gap ?? data.firstGap;
  const { point = data.gaps[gap].start, table = 0, level = null, limit = "" } = data.start ?? {};
  const state = { gap, point: findLimitStep(data, gap, limit)?.point ?? point, table, level, limit, theme: null };
  let frame = null;
  let stage = null;

  const act = {
    preview(changes) {
      Object.assign(state, changes);
      frame ??= requestAnimationFrame(draw);
    },
    choose(changes) {
      act.preview(changes);
      const { point, theme, ...view } = state;
      onCommit({ ...view, weight: data.points[point].weight, present: Boolean(stage) });
    },
  };
  const parts = {
    controls: controls(data, act),
    story: story(data),
    tiles: tiles(),
    pareto: pareto(data, act),
    table: groupTable(data, act),
    scatters: scatters(data, act),
  };
  const crowded = data.groups.length > ROOM_FOR_GROUPS;
  const element = el(
    ".explorer",
    {},
    el("section.card.top", {}, parts.controls.element, parts.story.element),
    parts.tiles.element,
    el(".plots", { "data-crowded": crowded }, parts.pareto.element, parts.table.element, parts.scatters.element),
    el(".footer", {}, data.captions.footer),
  );

  function draw() {
    frame = null;
    if (stage) stage.draw({ ...state });
    else Object.values(parts).forEach((part) => part.draw({ ...state }, data));
  }

  function present() {
    const getPoint = () => state.point;
    stage ??= presentation(element, data, act, getPoint, () => {
      stage = null;
      act.choose({});
    });
    act.choose({});
  }

  /** The slider stays in place throughout, so a drag goes on while the pictures arrive. */
  function update(next) {
    const arrived = [next.parts, next.absent].join() !== [data.parts, data.absent].join();
    data = next;
    if (arrived) {
      const old = parts.scatters;
      parts.scatters = scatters(data, act);
      old.element.replaceWith(parts.scatters.element);
      old.destroy();
    }
    state.theme = dressElement(element, data);
    act.preview({});
  }

  function destroy() {
    cancelAnimationFrame(frame);
    Object.values(parts).forEach((part) => part.destroy?.());
    stage?.destroy();
    element.remove();
  }

  state.theme = dressElement(element, data);
  root.append(element);
  if (data.start?.present) present();
  else act.choose({});
  return { update, present, destroy };
}
