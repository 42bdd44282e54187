// One box that ticks or clears all those of a name.
document.addEventListener("change", ({ target }) => {
  if (!target.dataset.all) return;
  for (const box of target.form.querySelectorAll(`[name=${target.dataset.all}]:enabled`)) box.checked = target.checked;
});
