// Streamlit's side of the explorer. It follows the explorer's own script, which defines `mount`.

// Each sweep's parameters by its id. The navigation's links drop the query, and the view returns from here.
const lastViews = (window.fairvizLastViews ??= new Map());

function mountOnPage(parentElement, data, { setTriggerValue }) {
  let chosenView;
  const explorer = mount(parentElement, { ...data, start: readStartingView(data) }, (view) => {
    const { weight, gap, level, limit } = view;
    chosenView = { weight, gap };
    const parameters = { weight, gap, level, limit: limit || null, class: view.table ? data.tables[view.table].label : null };
    writeAddress({ sweep: data.id, ...parameters, present: view.present ? 1 : null });
    lastViews.set(data.id, parameters);
  });

  // So only the browser knows where the slider stands, and it answers for the page's buttons that need that.
  function answer(event) {
    keepFocus(event.target.closest?.("[role=dialog] .stDownloadButton button"));
    const name = data.actions.find((action) => event.target.closest?.(`.st-key-action-${action} button`));
    if (!name) return;
    event.stopPropagation();
    if (name === "present") explorer.present();
    else setTriggerValue("action", { name, ...chosenView });
  }

  function destroy() {
    document.removeEventListener("click", answer, true);
    explorer.destroy();
  }

  document.addEventListener("click", answer, true);
  return { update: explorer.update, destroy };
}

/** The server knows only the address that the page was opened with, and the view may have changed since. */
function readStartingView(data) {
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const isForSweep = (query.sweep ?? data.id) === data.id;
  const hasView = isForSweep && ["weight", "gap", "level", "limit", "class"].some((name) => name in query);
  const { weight, gap, level, limit, class: label } = (hasView ? query : lastViews.get(data.id)) ?? {};
  const point = data.points.findIndex((candidate) => String(candidate.weight) === String(weight));
  const isComplete = point >= 0 && Object.hasOwn(data.gaps, gap);
  return {
    ...data.start,
    ...(isComplete && { point, gap }),
    // The script writes present=1 or nothing. Python reads any other value.
    ...(isComplete && hasView && [undefined, "1"].includes(query.present) && { present: "present" in query }),
    table: Math.max(0, data.tables.findIndex((table) => table.label === label)),
    level: level ?? null,
    limit: limit && Number.isFinite(Number(limit)) ? String(Number(limit)) : "",
  };
}

/** A download button is disabled while its file is made, which would leave the keyboard outside the dialog. */
function keepFocus(button) {
  if (!button) return;
  const watcher = new MutationObserver(() => {
    if (button.disabled) return button.closest("[role=dialog]")?.focus();
    watcher.disconnect();
    if (document.activeElement.matches("body, [role=dialog]")) button.focus();
  });
  watcher.observe(button, { attributeFilter: ["disabled"] });
}
