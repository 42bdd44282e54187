// What every page's forms do: they ask first where that is due, and keep what was typed until it has arrived.
import "./confirm.js";

const member = document.body.dataset.member, SENT = "sent form";
const keyOf = (form) => `typed ${member} ${location.pathname}${location.search} ${form.getAttribute("action")}`;
// A live session's forms are kept by typed.js.
const isKept = (form) => form?.matches("[method=post], [data-post]") && form.querySelector("textarea");
// Keys and headers are typed with autocomplete off.
const NEVER = "button, [type=password], [type=file], [type=submit], [multiple], [autocomplete=off]:not([list])";
const KEPT = `[name]:not(${NEVER}, [type=hidden]), [name=version], [name=base], [name^=seat_]`;
const isTicked = ({ type }) => ["radio", "checkbox"].includes(type);
const valueOf = (field) => isTicked(field) ? field.checked : field.value;

// By a name that tells apart the boxes of one group, and the fields of several rows.
function fieldsOf(form) {
  const fields = new Map();
  for (const field of form.querySelectorAll(KEPT)) {
    let name = isTicked(field) ? `${field.name}=${field.value}` : field.name;
    while (fields.has(name)) name += "+";
    fields.set(name, field);
  }
  return fields;
}

function keep(form) {
  const values = Object.fromEntries([...fieldsOf(form)].map(([name, field]) => [name, valueOf(field)]));
  const files = [...form.querySelectorAll(".attachment:has([name=attachments])")].map(({ outerHTML }) => outerHTML);
  sessionStorage.setItem(keyOf(form), JSON.stringify({ values, files }));
}

function restore(form) {
  const { values, files } = JSON.parse(sessionStorage.getItem(keyOf(form)) ?? "{}");
  if (!values) return;
  form.dispatchEvent(new CustomEvent("restoring", { detail: values })); // so that it can make its rows
  const fields = [...fieldsOf(form)].filter(([name, field]) => name in values && valueOf(field) !== values[name]);
  const shown = fields.map(([, field]) => field).filter(({ type }) => type !== "hidden");
  if (!shown.length && !files.length) return;
  const replaced = shown.find(({ type, value }) => type.startsWith("text") && value);
  for (const [name, field] of fields) field[isTicked(field) ? "checked" : "value"] = values[name];
  if (files.length) form.querySelector("[data-attached]").innerHTML = files.join("");
  form.querySelector("textarea").dispatchEvent(new Event("input", { bubbles: true }));
  if (replaced) offerToDiscard(form, replaced);
  for (const field of shown) field.closest("details")?.toggleAttribute("open", true);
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
  document.addEventListener("input", ({ target }) => isKept(target.closest("form")) && keep(target.closest("form")));
  addEventListener("pagehide", () => { // a row or a file goes without an input
    [...document.forms].filter((form) => isKept(form) && sessionStorage.getItem(keyOf(form))).forEach(keep);
  });
  addEventListener("submit", ({ target, defaultPrevented }) => {
    if (!defaultPrevented) sessionStorage.setItem(SENT, keyOf(target));
  });
  document.addEventListener("reset", ({ target }) => sessionStorage.removeItem(keyOf(target)));
}
