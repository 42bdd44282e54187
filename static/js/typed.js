// What has been typed or chosen and not yet sent.
// It outlives a region that is redrawn, a reload, and a look at another page.
const FIELDS =
  "input[id]:not([type=file], [type=checkbox], [type=radio]), textarea[id], .own-turn :is(input, select)[id]";
const isTicked = (field) => ["radio", "checkbox"].includes(field.type);

export function typedFields(page) {
  const typed = new Map(), keyOf = (id) => `${page} ${id}`;

  function keepOne(field) {
    const value = isTicked(field) ? String(field.checked) : field.value;
    typed.set(field.id, value);
    // Those forms are sent elsewhere, so nothing here would learn when to forget them.
    if (!field.closest("[data-post], [data-leaves]")) sessionStorage.setItem(keyOf(field.id), value);
  }

  return {
    keep(field) {
      if (field.matches(FIELDS)) (field.type === "radio" ? field.form.elements[field.name] : [field]).forEach(keepOne);
    },
    restore(within) {
      for (const field of within.querySelectorAll(FIELDS)) {
        const value = typed.get(field.id) ?? sessionStorage.getItem(keyOf(field.id));
        if (value === null) continue;
        if (isTicked(field)) field.checked = value === "true";
        else field.value = value;
        if (value) field.closest(".new-objection")?.toggleAttribute("open", true);
      }
    },
    forget(form) {
      for (const { id } of form.querySelectorAll(FIELDS)) {
        typed.delete(id);
        sessionStorage.removeItem(keyOf(id));
        const shown = document.getElementById(id); // the form may have been redrawn while it was sent
        if (!shown) continue;
        if (isTicked(shown)) shown.checked = false;
        else if (shown.options) shown.selectedIndex = 0;
        else shown.value = shown.defaultValue;
      }
    },
  };
}

// Shows what was still being written when the session ended, since its field has gone.
export function showUnsent(page, notice) {
  const keys = ["boss-words", "own-words"].map((id) => `${page} ${id}`);
  const text = keys.map((key) => sessionStorage.getItem(key) ?? "").join("\n\n").trim();
  notice.hidden = !text;
  notice.querySelector(".said").textContent = text;
  notice.querySelector("button").onclick = () => {
    keys.forEach((key) => sessionStorage.removeItem(key));
    notice.hidden = true;
  };
}
