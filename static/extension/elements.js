import { NotPaired } from "./server.js";

export const byId = (id) => document.getElementById(id);

// A template's copy, and its parts by their data-is. Text from a page or a model only ever goes into textContent.
export function copyOf(template) {
  const root = byId(template).content.firstElementChild.cloneNode(true);
  return {
    root,
    ...Object.fromEntries([...root.querySelectorAll("[data-is]")].map((part) => [part.dataset.is, part])),
  };
}

export function tell(element, text) {
  Object.assign(element, { textContent: text ?? "", hidden: !text });
}

// Runs what a button does: once at a time, and with any error shown.
export async function attempt(button, work) {
  tell(byId("trouble"));
  if (button) button.disabled = true;
  try {
    await work();
  } catch (error) {
    if (error instanceof NotPaired) [byId("pairing").hidden, byId("working").hidden] = [false, true];
    tell(byId("trouble"), error.message);
  } finally {
    if (button) button.disabled = false;
  }
}
