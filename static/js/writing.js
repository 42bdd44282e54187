// Text fields: Enter sends a short message, buttons add a seat's marker lines, and a diff's line begins an objection.
document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key === "Enter" && field.matches(".own-turn input")) event.preventDefault(); // or half a review is posted
  if (event.key !== "Enter" || field.tagName !== "TEXTAREA" || event.shiftKey || event.isComposing) return;
  if (field.closest(".own-turn") && !(event.ctrlKey || event.metaKey)) return; // a turn has several lines
  event.preventDefault();
  field.form.querySelector(".primary").click();
});

document.addEventListener("click", ({ target }) => {
  const line = target.closest(".own-turn .line[data-place]:not(.header)");
  if (target.dataset.marker) addLine(target.dataset.marker);
  else if (line && getSelection().isCollapsed) objectAt(line);
});

function objectAt(line) {
  const isEmpty = (row) => [...row.querySelectorAll("input, textarea")].every(({ value }) => !value);
  const row = [...document.querySelectorAll(".new-objection")].find(isEmpty);
  if (!row) return addLine(`OBJECTION: [blocker] ${line.dataset.place} `);
  row.open = true;
  fill(row.querySelector("[name=place]"), line.dataset.place);
  fill(row.querySelector("[name=quote]"), line.lastElementChild.textContent.slice(1).trim());
  row.querySelector("[name=title]").focus();
}

function addLine(text) {
  const field = document.getElementById("own-words");
  fill(field, `${field.value.trimEnd()}\n\n${text}`.trimStart());
  field.focus();
}

function fill(field, value) {
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

// Before confirm.js, which listens on the document.
addEventListener("submit", ({ target: form }) => {
  if (!form.matches(".own-turn")) return;
  const endsIt = /^[*_\s]*BLOCKED[*_\s]*:/.test(form.elements.content.value.trimEnd().split("\n").at(-1));
  form.dataset.confirm = endsIt ? "Blocked ends this session for everyone, with no result but your reason. Go on?" : "";
}, { capture: true });
