// Text fields: Enter sends a short message, and buttons add a seat's marker lines.
document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key !== "Enter" || field.tagName !== "TEXTAREA" || event.shiftKey || event.isComposing) return;
  if (field.id === "own-words" && !(event.ctrlKey || event.metaKey)) return; // a turn has several lines
  event.preventDefault();
  field.form.querySelector(".primary").click();
});

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.marker) return;
  const field = target.form.content;
  field.value = `${field.value.trimEnd()}\n\n${target.dataset.marker}`.trimStart();
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.focus();
});
