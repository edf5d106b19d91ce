// The audit and the alternative. They only draw: `data` comes from fairviz.views.audit.
import { controls } from "../../static/controls.js";
import { el } from "../../static/dom.js";
import { story, tiles } from "../../static/headline.js";
import { pareto } from "../../static/pareto.js";
import { groupTable } from "../../static/table.js";
import { dressElement } from "../../static/theme.js";
import { auditCalibration, auditRoc } from "./curves.js";
import { auditCutoffs, auditStated } from "./cutoffs.js";
import { auditImpact, auditPeople, auditSubgroups } from "./tables.js";

const AUDIT_GROUP_WARNING = "With a cut-off for each group, the decision reads each person's group.";

/** Draw `data.view` in `root`. `onCommit(state)` hears of each choice, but not of the steps of a drag. */
export function auditMount(root, data, onCommit) {
  let frame = null;
  const act = {
    preview(changes) {
      Object.assign(view.state, changes);
      frame ??= requestAnimationFrame(() => {
        frame = null;
        view.draw(data);
      });
    },
    choose(changes) {
      act.preview(changes);
      onCommit(view.state);
    },
  };
  const view = (data.view === "audit" ? auditSheet : auditAlternative)(data, act);

  function update(next) {
    data = next;
    act.preview({ theme: dressElement(view.element, data) });
  }

  function destroy() {
    cancelAnimationFrame(frame);
    view.parts.forEach((part) => part.destroy?.());
    view.element.remove();
  }

  root.append(view.element);
  update(data);
  return { update, destroy };
}

function auditSheet(data, act) {
  const state = { position: data.position, byGroup: data.byGroup || auditStated(data).byGroup, table: 0 };
  // The explorer's table and tiles read a sweep's points. Here they get one, made anew for each frame.
  const single = { groups: data.groups, baseline: data.baseline, tables: data.tables };
  const [table, numbers, impact] = [groupTable(single, act), tiles(), auditImpact(data)];
  const cutoffs = data.steps.length > 0 && auditCutoffs(data, act);
  const curves = data.curves ? [auditRoc(data), auditCalibration(data)] : [];
  const subgroups = auditSubgroups(data);
  const parts = [table, numbers, impact, cutoffs, ...curves, subgroups].filter(Boolean);
  const [sentence, evidence, warnings] = [el(".sentence"), el(".evidence"), el("")];
  const element = el(
    ".explorer.audit",
    { "data-plain": !cutoffs },
    el("section.card.top", {}, cutoffs.element, el(".story", {}, el(".current", {}, sentence, evidence, warnings))),
    numbers.element,
    data.notes.length > 0 && el(".footer.caution", {}, data.notes.join(" ")),
    el(".pair", {}, table.element, impact.element),
    el(".trio", {}, ...curves.map((curve) => curve.element), subgroups.element),
    el(".footer", {}, data.footer),
  );
  let shown;

  /** Undefined while two sliders have moved since the server last answered. */
  function find({ position, here, tracks, shared }) {
    const moved = [...position.keys()].filter((group) => position[group] !== state.position[group]);
    if (!moved.length) return here;
    if (new Set(state.position).size === 1) return shared[state.position[0]];
    return moved.length === 1 ? tracks[moved[0]]?.[state.position[moved[0]]] : undefined;
  }

  function draw(latest) {
    const found = find(latest);
    shown = found ?? shown;
    element.toggleAttribute("data-waiting", !found);
    const cells = ({ points }) => [state.position.map((step, group) => points[step][group])];
    single.tables = data.tables.map((whole) => ({ ...whole, points: cells(whole) }));
    single.gaps = { only: { points: [shown], notes: data.smallNote } };
    const view = { ...latest, points: [shown] };
    parts.forEach((part) => part.draw({ ...state, point: 0, gap: "only", shown }, view));
    sentence.textContent = shown.sentence;
    evidence.textContent = shown.evidence;
    const cautions = [...shown.warnings, ...(new Set(state.position).size > 1 ? [AUDIT_GROUP_WARNING] : [])];
    warnings.replaceChildren(...cautions.map((text) => el("span.warning", {}, text)));
  }

  return { element, state, parts, draw };
}

function auditAlternative(data, act) {
  const state = { gap: data.aim, point: data.gaps[data.aim].start, ...data.start, table: 0 };
  const parts = [controls(data, act), story(data), tiles(), pareto(data, act), auditPeople(data), groupTable(data, act)];
  const [slider, sentence, numbers, plot, people, table] = parts.map((part) => part.element);
  const element = el(
    ".explorer.audit.alternative",
    {},
    el("section.card.top", {}, slider, sentence),
    numbers,
    el(".footer.caution", {}, data.notes.join(" ")),
    el(".pair", {}, plot, el(".stack", {}, people, table)),
    el(".footer", {}, data.footer),
  );
  return { element, state, parts, draw: (latest) => parts.forEach((part) => part.draw({ ...state }, latest)) };
}
