// Building elements. Children go in as text, never as markup, so users' names stay text.

export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name || "div");
  if (classes.length) element.className = classes.map((part) => `fv-${part}`).join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element[key] = value;
    else if (value || value === 0) element.setAttribute(key, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

export function card(name, title, tools, ...body) {
  return el(`section.card.${name}`, {}, el("header", {}, title, el(".tools", {}, ...tools)), ...body);
}

export function heading(text) {
  return el(".title", { role: "heading", "aria-level": 2 }, text);
}

/** A labelled native select. `options` are [value, text] pairs. */
export function choice(name, options, onPick) {
  const items = options.map(([value, text]) => el("option", { value }, text));
  const select = el("select", { "aria-label": name, onchange: () => onPick(select.value) }, ...items);
  return { select, element: el("label.field", {}, name, select) };
}

/** Resolves when `element` first comes into view. */
export function inView(element) {
  return new Promise((resolve) => {
    const watcher = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) resolve(watcher.disconnect());
    });
    watcher.observe(element);
  });
}

export function percent(share) {
  return `${100 * share}%`;
}
