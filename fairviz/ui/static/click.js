// Streamlit loads a widget's code on first use, so its button can appear after this script has run.
function clickWhenMounted(selector) {
  const observer = new MutationObserver(click);
  function click() {
    const button = document.querySelector(`${selector}:enabled`);
    if (!button) return;
    observer.disconnect();
    button.click();
  }
  observer.observe(document.body, { childList: true, subtree: true, attributeFilter: ["disabled"] });
  click();
}
