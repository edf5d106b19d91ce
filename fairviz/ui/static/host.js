// The end of every component's script. What comes before defines `mountOnPage`, which returns {update, destroy}.

const mounted = new WeakMap();

// Streamlit calls this again when the data or the theme changes.
export default function ({ parentElement, data: { json = "{}", ...rest }, ...streamlit }) {
  const data = { ...JSON.parse(json), ...rest };
  const ink = getComputedStyle(parentElement).getPropertyValue("--st-text-color").trim();
  data.theme = ink === data.themes?.dark.roles.text ? "dark" : "light";
  if (mounted.has(parentElement)) mounted.get(parentElement).update(data);
  else mounted.set(parentElement, mountOnPage(parentElement, data, streamlit));
  return () => {
    mounted.get(parentElement)?.destroy();
    mounted.delete(parentElement);
  };
}
