// A form whose answer takes seconds says so, and is sent once.
document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!form.dataset.waiting || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  const label = button.textContent;
  [form.ariaBusy, button.textContent] = ["true", form.dataset.waiting];
  addEventListener("pagehide", () => {
    [form.ariaBusy, button.textContent] = [null, label];
  }, { once: true });
});
