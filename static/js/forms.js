// What every page's forms do: they ask first where that is due, and keep what was typed until it has arrived.
import "./confirm.js";

const KEPT = "textarea[name], input[name]:is(:not([type]), [type=text]), input[name=version], input[name=base]";
const member = document.body.dataset.member, SENT = "sent form";
const keyOf = (form) => `typed ${member} ${location.pathname}${location.search} ${form.getAttribute("action")}`;
// Keys and headers are typed with autocomplete off. A live session's forms are kept by typed.js.
const fieldsOf = (form) => [...form.querySelectorAll(KEPT)].filter((it) => it.getAttribute("autocomplete") !== "off");
const isKept = (form) => form?.matches("[method=post], [data-post]") && form.querySelector("textarea");
const nameOf = (field) => field.id || field.name;
// Those that come in rows, such as a cast's, mean nothing without their row.
const single = (fields) => fields.filter((field) => !field.name.startsWith("seat_"));

function restore(form) {
  const typed = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "{}");
  const fields = single(fieldsOf(form)).filter((field) => nameOf(field) in typed);
  const differing = fields.filter((field) => field.type !== "hidden" && field.value !== typed[nameOf(field)]);
  if (!differing.length) return;
  const replacesText = differing.some(({ value }) => value);
  for (const field of fields) field.value = typed[nameOf(field)];
  differing[0].dispatchEvent(new Event("input", { bubbles: true }));
  if (replacesText) offerToDiscard(form, differing[0]);
  for (const field of differing) field.closest("details")?.toggleAttribute("open", true);
}

function offerToDiscard(form, field) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", role: "status" });
  const discard = Object.assign(document.createElement("button"), { type: "button", textContent: "Discard it" });
  discard.addEventListener("click", () => {
    sessionStorage.removeItem(keyOf(form));
    location.assign(location.pathname + location.search);
  });
  notice.append("This is what you had typed, and not saved. ", discard);
  (field.closest(".field") ?? field).before(notice);
}

// The page that follows a form says whether it arrived: a login page or an error page has no member.
const [{ type: arrival }] = performance.getEntriesByType("navigation");
if (member && arrival === "navigate") sessionStorage.removeItem(sessionStorage.getItem(SENT));
sessionStorage.removeItem(SENT);

if (member) {
  addEventListener("load", () => [...document.forms].filter(isKept).forEach(restore));
  document.addEventListener("input", ({ target: { form } }) => {
    if (!isKept(form)) return;
    const typed = single(fieldsOf(form)).map((field) => [nameOf(field), field.value]);
    sessionStorage.setItem(keyOf(form), JSON.stringify(Object.fromEntries(typed)));
  });
  addEventListener("submit", ({ target, defaultPrevented }) => {
    if (!defaultPrevented) sessionStorage.setItem(SENT, keyOf(target));
  });
  document.addEventListener("reset", ({ target }) => sessionStorage.removeItem(keyOf(target)));
}
