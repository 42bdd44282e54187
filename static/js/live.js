// A session as it runs. Drafts come over the socket; on any stored event, the server renders what has changed.
import { forgetDraft, forgetDrafts, paintDrafts, takeDraftFrame } from "./drafts.js";
import { csrfToken, LOGGED_OUT, send } from "./sending.js";
import { follow } from "./socket.js";
import { typedFields } from "./typed.js";

const PRESENCE_MS = 3000;
const byId = (id) => document.getElementById(id);
// On a narrow screen the seats and the objections come below the talk.
const talk = document.querySelector(".talk") ?? document.documentElement;
const covered = () => parseFloat(getComputedStyle(document.documentElement).scrollPaddingBottom) || 0;
const bottom = () => Math.max(talk.getBoundingClientRect().bottom + scrollY - innerHeight + covered(), 0);
const atBottom = () => Math.abs(bottom() - scrollY) < 80;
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
  const messages = byId("messages"), clockError = Date.now() - Date.parse(root.dataset.now);
  const regions = new Map([...root.querySelectorAll("[data-region]")].map((region) => [region.dataset.region, region]));
  const shownHtml = new Map([...regions].map(([name, region]) => [name, region.innerHTML.trim()]));
  const typed = typedFields(root.dataset.changes);
  let refreshing = false, stale = false, finished = false;

  async function refresh() {
    stale = true;
    if (refreshing) return;
    refreshing = true;
    try {
      while (stale && !finished) {
        stale = false;
        const address = new URL(root.dataset.changes, location);
        address.searchParams.set("after", messages.lastElementChild?.dataset.number ?? 0);
        const response = await fetch(address);
        if (response.redirected && [...document.querySelectorAll("textarea")].some(({ value }) => value)) {
          say(LOGGED_OUT);
          throw new Error(LOGGED_OUT);
        }
        if (response.redirected || response.status === 404) return location.reload(); // logged out, or no longer shared
        if (byId("trouble").textContent === LOGGED_OUT) say("");
        if (!response.ok) throw new Error(response.statusText);
        apply(new DOMParser().parseFromString(await response.text(), "text/html"));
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
    const focused = document.activeElement.id;
    const following = keepingToTheBottom(() => {
      messages.append(...changes.getElementById("messages").children);
      for (const { dataset: { region }, innerHTML } of changes.querySelectorAll("[data-region]")) {
        const html = innerHTML.trim(); // the two templates indent it differently
        if (regions.has(region) && shownHtml.get(region) !== html) redraw(regions.get(region), html);
        shownHtml.set(region, html);
      }
      paintDrafts();
      tick();
    });
    if (focused) byId(focused)?.focus({ preventScroll: true });
    root.dispatchEvent(new Event("session-changed", { bubbles: true }));
    if (changes.querySelector("[data-region=outcome] > *")) {
      finished = true;
      stopFollowing();
      clearInterval(clock);
      say("");
      byId("watching")?.replaceChildren();
      onFinish(following);
    }
  }

  function onFrame(frame) {
    if (frame.seq) {
      if (["turn.started", "turn.failed", "message.posted", "cso.passed"].includes(frame.type)) forgetDraft(frame.seat);
      refresh();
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
    if (event.defaultPrevented || "post" in form.dataset) return;
    if ("leaves" in form.dataset) { // a token in the markup would differ each time, and have its region redrawn
      return form.append(
        Object.assign(document.createElement("input"), {
          type: "hidden",
          name: "csrfmiddlewaretoken",
          value: csrfToken(),
        }),
      );
    }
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
    refresh();
  }

  root.addEventListener("submit", steer);
  root.toggleAttribute("data-ready", true);
  root.addEventListener("input", ({ target }) => typed.keep(target));
  typed.restore(root);
  tick();
  const clock = setInterval(tick, 500);
  // An agent comes and goes without an event.
  if (root.querySelector("[data-presence]")) setInterval(() => document.hidden || refresh(), PRESENCE_MS);
  const stopFollowing = follow(root.dataset.socket, root.dataset.seq, {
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
