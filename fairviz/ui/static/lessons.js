// Streamlit's side of the Learn page. It follows the lessons' own script, which defines `lessonMount`.

let lessonFollowed = false;

// Another lesson is another component.
function mountOnPage(parentElement, data, { setTriggerValue }) {
  const page = lessonMount(parentElement, data, (slug) => {
    lessonFollowed = slug !== (data.slug ?? "");
    setTriggerValue("go", { slug });
  });
  // As after any link, the reader starts at the top of the new page.
  const title = page.element.querySelector("[aria-level='1']");
  if (lessonFollowed) {
    title.focus({ preventScroll: true });
    title.scrollIntoView();
  }
  lessonFollowed = false;
  return page;
}
