// Unread notices: in the header, in the tab's title and, if the member allows it, as the browser's own notifications.
import { send } from "./sending.js";

const EVERY_MS = 10_000;
const link = document.getElementById("inbox"), allow = document.getElementById("allow-notifications");
const title = document.title, canNotify = "Notification" in window;
let asking = false, again = false, unread = [];

async function check() {
  again = asking;
  if (asking) return;
  asking = true;
  try {
    const watching = document.hidden ? "" : document.querySelector("[data-session]")?.dataset.session ?? "";
    const body = new URLSearchParams({ watching, in_chat: document.getElementById("exchanges") ? "yes" : "" });
    show((await (await send(link.dataset.from, body)).json()).notices);
  } catch {
    // The server is away, or the login has ended. The next check tries again.
  }
  asking = false;
  if (again) check();
}

function show(notices) {
  unread = notices;
  Object.assign(link.lastElementChild, { textContent: notices.length, hidden: !notices.length });
  const here = document.querySelector("[data-room]")?.dataset.room, [latest] = notices;
  const elsewhere = here && !latest?.url.includes(here) ? " in another room" : "";
  const news = document.querySelector(".own-turn") ? "Your turn" : latest && latest.title + elsewhere;
  document.title = `${notices.length ? `(${notices.length}) ` : ""}${news ? `${news} · ` : ""}${title}`;
  if (!canNotify || Notification.permission !== "granted") return;
  // Kept across tabs and pages, so that each is announced once. The ids only grow.
  const key = `notified ${document.querySelector(".menu summary").textContent}`, known = Number(localStorage[key] ?? 0);
  for (const { id, title, topic, url } of notices.filter(({ id }) => id > known).slice(0, 3)) {
    new Notification(title, { body: topic, tag: `notice-${id}` }).onclick = () => open(url);
  }
  localStorage[key] = Math.max(known, ...notices.map(({ id }) => id));
}

if (allow && canNotify) {
  allow.hidden = Notification.permission !== "default";
  allow.addEventListener("click", async () => {
    allow.hidden = await Notification.requestPermission() !== "default";
  });
}
for (const event of ["visibilitychange", "notices-changed"]) document.addEventListener(event, check);
document.addEventListener("session-changed", () => show(unread));
setInterval(() => document.querySelector("[data-connected]") || check(), EVERY_MS); // a socket says when to ask
check();
