import "./attach.js";
import "./citations.js";
import { goLive, toBottom } from "./live.js";
import "./models.js";
import "./writing.js";

const byId = (id) => document.getElementById(id);

async function showTheAnswer(following) {
  const page = new DOMParser().parseFromString(await (await fetch(location.pathname)).text(), "text/html");
  const answered = byId("live").closest(".exchange"), index = [...answered.parentNode.children].indexOf(answered);
  answered.replaceWith(page.getElementById("exchanges").children[index]);
  byId("send")?.toggleAttribute("disabled", false);
  if (following) toBottom();
}

if (byId("live")) goLive(byId("live"), showTheAnswer);
byId("ask")?.addEventListener("submit", () => {
  byId("send").disabled = true;
}); // a second click would pay twice
byId("ask")?.addEventListener("change", ({ target }) => {
  if (!target.matches("[role=switch]")) return;
  for (const other of target.form.querySelectorAll("[role=switch]")) other.checked &&= other === target;
});
addEventListener("pageshow", () => byId("send")?.toggleAttribute("disabled", Boolean(byId("live"))));
history.scrollRestoration = "manual";
toBottom();
