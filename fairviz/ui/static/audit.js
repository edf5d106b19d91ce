// Streamlit's side of the audit's views. It follows their own script, which defines `auditMount`.

function mountOnPage(parentElement, data, { setStateValue }) {
  const writeView = ({ point, gap }) => writeAddress({ weight: data.points[point].weight, gap });
  if (data.start) writeView(data.start);
  return auditMount(parentElement, data, ({ position, byGroup, point, gap }) => {
    if (!position) writeView({ point, gap });
    setStateValue("chosen", position ? { position, byGroup } : { weight: data.points[point].weight, gap });
  });
}
