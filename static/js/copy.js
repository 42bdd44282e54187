// Browsers give the clipboard only to HTTPS and to this computer. Elsewhere the text is selected, for Ctrl-C.
document.addEventListener("click", async ({ target }) => {
  if (!("copy" in target.dataset)) return;
  const text = target.previousElementSibling;
  getSelection().selectAllChildren(text);
  const copied = await navigator.clipboard?.writeText(text.textContent).then(() => true, () => false);
  target.textContent = copied ? "Copied" : "Press Ctrl-C";
});
