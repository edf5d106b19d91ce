// Streamlit's link to the current page keeps the address's query, so it would never lead out of a lesson or a job.
window.followOwnLink ??= (event) => {
  const link = event.target.closest?.("a[data-testid$=NavLink][aria-current]");
  if (!link || !location.search || !document.getElementById("own-link")) return;
  // After Streamlit's own answer to the click, which would bring the old query back.
  setTimeout(() => {
    history.pushState(null, "", location.pathname);
    dispatchEvent(new PopStateEvent("popstate"));
  });
};
document.addEventListener("click", window.followOwnLink, true);
