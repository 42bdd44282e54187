// The room page. Drafts come over the socket; on any stored event, the server renders what has changed.
import "./confirm.js";
import { forgetDraft, forgetDrafts, paintDrafts, takeDraftFrame } from "./drafts.js";
import { offerModels } from "./models.js";
import { follow } from "./socket.js";
import { showView } from "./views.js";

const byId = (id) => document.getElementById(id);
const room = byId("room"), messages = byId("messages");
const clockError = Date.now() - Date.parse(room.dataset.now);
const finished = () => byId("outcome").children.length > 0;
const usualView = () => byId(finished() ? "outcome" : "transcript");
const atBottom = () => document.documentElement.scrollHeight - scrollY - innerHeight < 80;
const toBottom = () => scrollTo(0, document.documentElement.scrollHeight);
const shownHtml = new Map();
let stopFollowing, refreshing = false, stale = false;

function say(trouble) {
  Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
}

function keepingToTheBottom(change) {
  const following = atBottom();
  change();
  if (following) toBottom();
  return following;
}

async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale) {
      stale = false;
      const response = await fetch(`${room.dataset.changes}?after=${messages.lastElementChild?.dataset.number ?? 0}`);
      if (response.redirected || response.status === 404) return location.reload(); // logged out, or no longer shared
      if (!response.ok) throw new Error(response.statusText);
      apply(new DOMParser().parseFromString(await response.text(), "text/html"));
    }
  } catch {
    setTimeout(refresh, 2000);
  } finally {
    refreshing = false;
  }
}

function apply(changes) {
  const focused = document.activeElement.id, wasFinished = finished();
  const following = keepingToTheBottom(() => {
    messages.append(...changes.getElementById("messages").children);
    for (const { dataset: { region }, innerHTML } of changes.querySelectorAll("[data-region]")) {
      // Untouched when unchanged, so that what someone is typing or has selected there survives.
      if (shownHtml.get(region) !== innerHTML) room.querySelector(`[data-region=${region}]`).innerHTML = innerHTML;
      shownHtml.set(region, innerHTML);
    }
    paintDrafts();
    tick();
  });
  if (focused) byId(focused)?.focus({ preventScroll: true });
  if (finished() && !wasFinished) {
    stopFollowing();
    say("");
    byId("watching").textContent = "";
    showView(following ? byId("outcome") : null); // someone who has scrolled back is still reading
  }
}

function onFrame(frame) {
  if (frame.seq) {
    if (["turn.started", "turn.failed", "message.posted"].includes(frame.type)) forgetDraft(frame.seat ?? frame.message.seat);
    refresh();
  } else if (frame.type === "watching") {
    byId("watching").textContent = frame.count > 1 ? `· ${frame.count} watching` : "";
  } else {
    keepingToTheBottom(() => takeDraftFrame(frame));
  }
}

function tick() {
  for (const time of room.querySelectorAll("[data-since], [data-until]")) {
    const passed = (Date.now() - clockError - Date.parse(time.dateTime)) / 1000;
    time.textContent = `${Math.max(0, Math.round("since" in time.dataset ? passed : -passed))} s`;
  }
}

async function steer(event) {
  if (event.defaultPrevented) return;
  event.preventDefault();
  const headers = { "X-CSRFToken": room.dataset.csrf, Accept: "application/json" };
  const body = new URLSearchParams(new FormData(event.target)); // Daphne refuses a multipart body with no fields
  try {
    const response = await fetch(event.target.action, { method: "POST", headers, body });
    say(response.ok ? "" : (await response.json()).detail);
  } catch {
    say("That did not get through. Reload the page, and try again.");
  }
  byId("trouble").scrollIntoView({ block: "nearest" });
  refresh();
}

const head = room.querySelector(".room-head");
new ResizeObserver(() => {
  const covers = getComputedStyle(head).position === "sticky" ? head.offsetHeight : 0;
  document.documentElement.style.setProperty("--head", `${covers}px`);
}).observe(head);

showView(usualView());
addEventListener("hashchange", () => showView(location.hash ? null : usualView()));

if (!finished()) {
  for (const region of room.querySelectorAll("[data-region]")) shownHtml.set(region.dataset.region, region.innerHTML);
  room.addEventListener("submit", steer);
  room.addEventListener("focusin", ({ target }) => target.list && offerModels());
  tick();
  setInterval(tick, 500);
  history.scrollRestoration = "manual";
  if (!location.hash) toBottom();
  stopFollowing = follow(room.dataset.socket, room.dataset.seq, {
    onFrame,
    onOpen() {
      forgetDrafts(); // they are sent again from their start
      say("");
    },
    onDrop() {
      say("The connection was lost. Reconnecting; nothing will be missed.");
      refresh();
    },
  });
}
