// A session as it runs. Its socket brings the drafts, and what the server has rendered anew.
import { changesOf } from "./changes.js";
import { forgetDraft, forgetDrafts, paintDrafts, takeDraftFrame } from "./drafts.js";
import { LOGGED_OUT, send } from "./sending.js";
import { follow } from "./socket.js";
import { typedFields } from "./typed.js";

const DROPPED = "The connection was lost. Reconnecting; nothing will be missed.";
const byId = (id) => document.getElementById(id);
// On a narrow screen the seats and the objections come below the talk.
const talk = document.querySelector(".talk") ?? document.documentElement;
const covered = () => parseFloat(getComputedStyle(document.documentElement).scrollPaddingBottom) || 0;
const bottom = () => Math.max(talk.getBoundingClientRect().bottom + scrollY - innerHeight + covered(), 0);
const atBottom = () => Math.abs(bottom() - scrollY) < 80;
const announce = (name) => document.dispatchEvent(new Event(name));
export const toBottom = () => scrollTo(0, bottom());

function say(trouble) {
  Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
}

function keepingToTheBottom(change) {
  const following = atBottom();
  change();
  if (following) toBottom();
  return following;
}

// `onFinish` is told whether the reader was at the bottom.
export function goLive(root, onFinish) {
  const clockError = Date.now() - Date.parse(root.dataset.now);
  const page = changesOf(root, redraw), typed = typedFields(root.dataset.changes);
  const query = () => `shown=${page.shown()}${"chat" in root.dataset ? "&chat" : ""}`;
  let refreshing = false, stale = false, finished = false, pushes = 0;

  // For the outcome, which is the reader's own, and while the socket is down.
  async function refresh() {
    stale = true;
    if (refreshing) return;
    refreshing = true;
    try {
      while (stale && !finished) {
        stale = false;
        const pushesBefore = pushes, address = `${root.dataset.changes}?${query()}`;
        const response = await fetch(address);
        if (response.redirected && [...document.querySelectorAll("textarea")].some(({ value }) => value)) {
          say(LOGGED_OUT);
          throw new Error(LOGGED_OUT);
        }
        if (response.redirected || response.status === 404) return location.reload(); // logged out, or no longer shared
        if (byId("trouble").textContent === LOGGED_OUT) say("");
        if (!response.ok) throw new Error(response.statusText);
        const changes = await response.json();
        if (changes.regions.outcome || pushes === pushesBefore) apply(changes); // or it may be older than the page
      }
    } catch {
      setTimeout(refresh, 2000);
    } finally {
      refreshing = false;
    }
  }

  function redraw(region, html) {
    const open = [...region.querySelectorAll("details[id][open]")].map((details) => details.id);
    region.innerHTML = html;
    for (const id of open) byId(id)?.toggleAttribute("open", true);
    typed.restore(region);
  }

  function apply(changes) {
    const focused = document.activeElement, itsRegion = focused.closest("[data-region]");
    const following = keepingToTheBottom(() => {
      page.apply(changes);
      paintDrafts();
      tick();
    });
    if (focused.id && !focused.isConnected) { // as when Resume takes the place of Pause
      (byId(focused.id) ?? itsRegion?.querySelector("button"))?.focus({ preventScroll: true });
    }
    announce("session-changed");
    if (changes.regions.outcome) {
      finished = true;
      stopFollowing();
      root.toggleAttribute("data-connected", false);
      announce("notices-changed");
      clearInterval(clock);
      say("");
      byId("watching")?.replaceChildren();
      onFinish(following);
    }
  }

  function onFrame(frame) {
    if (frame.seq) {
      if (["turn.started", "turn.failed", "message.posted", "cso.passed"].includes(frame.type)) forgetDraft(frame.seat);
    } else if (frame.type === "changes") {
      pushes += 1;
      if (byId("trouble").textContent === LOGGED_OUT) say("");
      frame.end ? refresh() : apply(frame);
    } else if (frame.type === "notices") {
      announce("notices-changed");
    } else if (frame.type === "watching") {
      byId("watching")?.replaceChildren(frame.count > 1 ? `· ${frame.count} watching` : "");
    } else {
      keepingToTheBottom(() => takeDraftFrame(frame));
    }
  }

  function tick() {
    for (const time of root.querySelectorAll("[data-since], [data-until]")) {
      const passed = (Date.now() - clockError - Date.parse(time.dateTime)) / 1000;
      time.textContent = `${Math.max(0, Math.round("since" in time.dataset ? passed : -passed))} s`;
    }
  }

  async function steer(event) {
    const form = event.target;
    if (event.defaultPrevented || "post" in form.dataset || "leaves" in form.dataset) return;
    event.preventDefault();
    if (form.ariaBusy) return; // a second Enter would say it twice
    form.ariaBusy = "true";
    try {
      await send(form.action, new URLSearchParams(new FormData(form))); // Daphne refuses an empty multipart body
      say("");
      typed.forget(form);
      form.reset();
    } catch (error) {
      say(error.message);
    }
    form.ariaBusy = null;
    byId("trouble").scrollIntoView({ block: "nearest" });
    if (!("connected" in root.dataset)) refresh();
  }

  root.addEventListener("submit", steer);
  root.toggleAttribute("data-ready", true);
  root.addEventListener("input", ({ target }) => typed.keep(target));
  typed.restore(root);
  tick();
  const clock = setInterval(tick, 500);
  const stopFollowing = follow(() => `${root.dataset.socket}?page&${query()}`, root.dataset.seq, {
    onFrame,
    onOpen() {
      root.toggleAttribute("data-connected", true);
      announce("notices-changed"); // they may have, while it was down
      forgetDrafts(); // they are sent again from their start
      if (byId("trouble").textContent === DROPPED) say("");
    },
    onDrop() {
      root.toggleAttribute("data-connected", false);
      say(DROPPED);
      refresh();
    },
  });
}
