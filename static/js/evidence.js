// Opens a link to evidence in a dialog, which no redrawing of a live page can close. Without this, it is a page.
const element = (tag, fields) => Object.assign(document.createElement(tag), fields);
const dialog = element("dialog", { className: "card evidence-box", ariaLabel: "Evidence" });
const close = element("button", { className: "close", textContent: "Close", onclick: () => dialog.close() });
let latest;

async function open(address) {
  const request = latest = fetch(address);
  dialog.replaceChildren(close, element("p", { className: "meta", role: "status", textContent: "Loading…" }));
  document.body.append(dialog);
  dialog.showModal();
  const html = await request.then((response) => response.text()).catch(() => "");
  if (request !== latest || !dialog.open) return;
  const evidence = new DOMParser().parseFromString(html, "text/html").getElementById("evidence");
  dialog.lastChild.replaceWith(evidence ?? failure(address));
}

function failure(href) {
  const notice = element("p", { className: "notice bad", role: "alert", textContent: "It could not be loaded. " });
  notice.append(element("a", { href, textContent: "Open its page" }));
  return notice;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-evidence]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  open(link.href);
});

dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  const isOutside = target === dialog && (x < left || x > right || y < top || y > bottom);
  if (isOutside || target.closest("a")) dialog.close();
});
