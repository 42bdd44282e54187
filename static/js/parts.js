// Buttons that change one part of a page.
// The server then draws the parts again, as it does while work on them is pending.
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
    if (mine === asked) page.querySelectorAll("[data-part]").forEach(redraw);
  } finally {
    watchParts();
  }
}

function redraw({ dataset: { part: name }, innerHTML }) {
  const part = root.querySelector(`[data-part=${name}]`), focused = document.activeElement.closest("[id]")?.id;
  if (!part || shownHtml.get(name) === innerHTML) return;
  shownHtml.set(name, innerHTML);
  const typed = [...part.querySelectorAll("input[id], textarea[id], select[id]")].map(({ id, value, checked }) => ({
    id,
    value,
    checked,
  }));
  const open = [...part.querySelectorAll("details[id][open]")].map(({ id }) => id);
  part.innerHTML = innerHTML;
  for (const field of typed) Object.assign(document.getElementById(field.id) ?? {}, field);
  for (const id of open) document.getElementById(id)?.toggleAttribute("open", true);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

export function watchParts() {
  clearTimeout(timer);
  pause = Math.min(pause * 1.05, SLOWEST_POLL_MS);
  if (root.querySelector("[data-pending]")) timer = setTimeout(refresh, pause);
}

async function post(event) {
  const form = event.target;
  if (!("post" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const headers = { "X-CSRFToken": root.dataset.csrf, Accept: "application/json" };
  let trouble = "", isOutdated = false;
  try {
    const response = await fetch(form.action, {
      method: "POST",
      headers,
      body: new URLSearchParams(new FormData(form, event.submitter)),
    });
    isOutdated = response.status === 409;
    if (response.redirected) trouble = "You are logged out. Log in again, in another tab, to keep what you typed.";
    else if (!response.ok) trouble = (await response.json()).detail;
  } catch {
    trouble = "That did not get through. Try again.";
  }
  form.ariaBusy = null;
  root.querySelector(".refusal")?.remove();
  if (trouble) {
    if (isOutdated) await refresh();
    const shown = form.isConnected ? form : root.querySelector(`form[action="${form.getAttribute("action")}"]`);
    return (shown ?? root.lastElementChild).after(
      Object.assign(document.createElement("p"), {
        className: "notice bad refusal",
        role: "alert",
        textContent: trouble,
      }),
    );
  }
  form.reset();
  pause = POLL_MS / 3;
  await refresh();
  if ("shows" in form.dataset) root.querySelector(form.dataset.shows)?.scrollIntoView({ block: "center" });
}

if (root) {
  root.addEventListener("submit", post);
  root.toggleAttribute("data-posting", true);
  watchParts();
}
