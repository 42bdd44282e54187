// Buttons that change one part of a page.
// The server then draws the parts again, as it does while work on them is pending.
import { send } from "./sending.js";

const root = document.querySelector("[data-parts]");
const POLL_MS = 1500, SLOWEST_POLL_MS = 30_000;
const shownHtml = new Map();
let timer, pause = POLL_MS, asked = 0;

async function refresh() {
  const mine = ++asked;
  try {
    const response = await fetch(root.dataset.parts);
    if (response.redirected || response.status === 404) return location.reload(); // logged out, or no longer shared
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (mine === asked) redraw(page);
  } finally {
    watchParts();
  }
}

function redraw(page) {
  const focused = document.activeElement.closest("[id]")?.id;
  // Of all parts, since a form can move from one to another.
  const fields = root.querySelectorAll("[data-part] :is(input, textarea, select)[id]");
  const typed = [...fields].map((field) => [field, { value: field.value, checked: field.checked }]);
  const open = [...root.querySelectorAll("[data-part] details[id][open]")].map(({ id }) => id);
  for (const { dataset: { part: name }, innerHTML } of page.querySelectorAll("[data-part]")) {
    const part = root.querySelector(`[data-part=${name}]`);
    if (part && shownHtml.get(name) !== innerHTML) part.innerHTML = innerHTML;
    shownHtml.set(name, innerHTML);
  }
  for (const [{ id, isConnected }, state] of typed) {
    isConnected || Object.assign(document.getElementById(id) ?? {}, state);
  }
  recallChoices();
  for (const id of open) document.getElementById(id)?.toggleAttribute("open", true);
  if (focused && document.activeElement === document.body) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

// A box with data-remember stays as it was ticked: after its form is sent, after a reload, and in a new copy of it.
const keyOf = (box) => `chosen ${location.pathname} ${box.dataset.remember}`;

function recallChoices() {
  for (const box of root.querySelectorAll("[data-remember]")) {
    const chosen = sessionStorage.getItem(keyOf(box));
    if (chosen !== null) box.checked = chosen === box.value;
  }
}

export function watchParts() {
  clearTimeout(timer);
  pause = Math.min(pause * 1.05, SLOWEST_POLL_MS);
  if (root.querySelector("[data-pending]")) timer = setTimeout(refresh, pause);
}

async function post(event) {
  const form = event.target;
  if (event.defaultPrevented || !("post" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  let trouble = "", isOutdated = false;
  try {
    await send(form.action, new URLSearchParams(new FormData(form, event.submitter)));
  } catch (error) {
    [trouble, isOutdated] = [error.message, error.status === 409];
  }
  form.ariaBusy = null;
  root.querySelector(".refusal")?.remove();
  if (trouble) {
    if (isOutdated) await refresh();
    const shown = form.isConnected ? form : root.querySelector(`form[action="${form.getAttribute("action")}"]`);
    shown?.closest("details")?.toggleAttribute("open", true);
    return (shown ?? root.lastElementChild).after(
      Object.assign(document.createElement("p"), {
        className: "notice bad refusal",
        role: "alert",
        textContent: trouble,
      }),
    );
  }
  form.reset();
  recallChoices();
  pause = POLL_MS / 3;
  await refresh();
  if ("shows" in form.dataset) root.querySelector(form.dataset.shows)?.scrollIntoView({ block: "center" });
}

if (root) {
  root.addEventListener("submit", post);
  root.addEventListener("change", ({ target: box }) => {
    if (box.dataset.remember) sessionStorage.setItem(keyOf(box), box.checked ? box.value : "");
  });
  recallChoices();
  root.toggleAttribute("data-posting", true);
  watchParts();
}
