import "./attach.js";
import "./copy.js";
import "./evidence.js";
import { goLive, toBottom } from "./live.js";
import "./models.js";
import { watchParts } from "./parts.js";
import { csrfToken } from "./sending.js";
import { showUnsent } from "./typed.js";
import { showView } from "./views.js";
import "./writing.js";

const byId = (id) => document.getElementById(id);
const room = byId("room"), head = room.querySelector(".room-head");
const finished = () => byId("outcome").children.length > 0;
const usualView = () => byId(finished() ? "outcome" : "transcript");

new ResizeObserver(() => {
  const covers = getComputedStyle(head).position === "sticky" ? head.offsetHeight : 0;
  document.documentElement.style.setProperty("--head", `${covers}px`);
}).observe(head);

const current = head.querySelector(".thread li:has([aria-current])");
current?.parentElement.scrollTo(current.offsetLeft - (current.parentElement.clientWidth - current.clientWidth) / 2, 0);

// The regions are rendered once for many readers, so their forms hold no token.
room.addEventListener("submit", ({ target: form }) => {
  const token = { type: "hidden", name: "csrfmiddlewaretoken", value: csrfToken() };
  if ("leaves" in form.dataset) form.append(Object.assign(document.createElement("input"), token));
});

showView(usualView());
addEventListener("hashchange", () => showView(location.hash ? null : usualView()));

if (finished()) {
  showUnsent(room.dataset.changes, byId("unsent"));
} else {
  history.scrollRestoration = "manual";
  if (!location.hash) toBottom();
  goLive(room, (following) => {
    showView(following ? byId("outcome") : null); // one who has scrolled back is still reading
    watchParts();
    showUnsent(room.dataset.changes, byId("unsent"));
  });
}
