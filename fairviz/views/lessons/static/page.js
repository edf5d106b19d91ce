// The Learn page: its contents, or one lesson. It only draws: `data` comes from fairviz.views.lessons.
import { el } from "../../static/dom.js";
import { dressElement } from "../../static/theme.js";
import { lessonExperiment } from "./experiment.js";
import { lessonCheck } from "./text.js";

/** `onGo(slug)` hears of a link that was followed; "" stands for the contents. */
export function lessonMount(root, data, onGo) {
  function link(tag, slug, attributes, ...children) {
    function onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      onGo(slug);
    }
    return el(tag, { href: slug ? `?lesson=${slug}` : "?", onclick, ...attributes }, ...children);
  }

  const experiments = data.experiments?.map((experiment) => lessonExperiment(experiment, data)) ?? [];
  const element = data.slug ? lessonPage(data, link, experiments) : lessonContents(data, link);

  function update(next) {
    const theme = dressElement(element, next);
    experiments.forEach((experiment) => experiment.dress(theme));
  }

  function destroy() {
    experiments.forEach((experiment) => experiment.destroy());
    element.remove();
  }

  root.append(element);
  update(data);
  return { element, update, destroy };
}

function lessonHeading(level, text) {
  return el(".headline", { role: "heading", "aria-level": level, tabindex: -1 }, text);
}

function lessonPage(data, link, experiments) {
  const place = data.lessons.findIndex(({ slug }) => slug === data.slug);
  const steps = data.lessons.map(({ slug, title }, index) => {
    const attributes = { title, "aria-label": `Lesson ${index + 1}: ${title}`, "aria-current": index === place && "page" };
    return link("a.number", slug, attributes, `${index + 1}`);
  });
  const next = data.lessons[place + 1];
  return el(
    ".explorer.lesson",
    {},
    el(
      ".masthead",
      {},
      lessonHeading(1, data.lessons[place].title),
      el("nav", { "aria-label": "Lessons" }, link("a.all", "", {}, "All lessons"), ...steps),
    ),
    ...experiments.map((experiment) => experiment.element),
    el(
      "section.closing",
      {},
      el(".card", {}, lessonCheck(data.question, data.terms)),
      el(
        ".moral",
        {},
        el(".step", {}, "Remember"),
        el("p", {}, data.moral),
        link("a.next", next?.slug ?? "", {}, next ? `Next: ${next.title} →` : "All lessons and the glossary →"),
      ),
    ),
  );
}

function lessonContents(data, link) {
  const cards = data.lessons.map(({ slug, title, teaser }, index) =>
    link("a.card.entry", slug, {}, el("span.number", {}, `${index + 1}`), el("b", {}, title), el("span", {}, teaser)),
  );
  const terms = Object.values(data.terms).map(({ name, meaning }) => el("", {}, el("dt", {}, name), el("dd", {}, meaning)));
  return el(
    ".explorer.lesson.contents",
    {},
    lessonHeading(1, "What does fair mean, and why can't I have it all?"),
    el("p.lead", {}, "Short lessons on real data. Guess what will happen, drag a slider, and see."),
    el("nav.entries", { "aria-label": "Lessons" }, ...cards),
    lessonHeading(2, "Glossary"),
    el("dl.glossary", {}, ...terms),
  );
}
