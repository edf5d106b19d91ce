// Streamlit changes its theme without a rerun, which would leave what Python has coloured in the old one.
function rerunOnThemeChange(renderedTheme) {
  const app = document.querySelector(".stApp");
  function rerunIfStale() {
    if (getComputedStyle(app).colorScheme !== renderedTheme) clickWhenMounted(".st-key-theme-rerun button");
  }
  window.fairvizThemeObserver?.disconnect();
  window.fairvizThemeObserver = new MutationObserver(rerunIfStale);
  window.fairvizThemeObserver.observe(app, { attributeFilter: ["class"] });
  rerunIfStale();
}
