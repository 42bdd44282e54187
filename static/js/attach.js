// Attaching files: chosen, dropped or pasted. Each batch is uploaded at once, and the server says what it made of it.
import { send } from "./sending.js";

const box = document.querySelector("[data-attach]");
const LARGEST_BYTES = 25 * 2 ** 20, MOST_FILES = 5000;
const A_DIFF = /^diff --git |^--- .*\r?\n\+\+\+ .*\r?\n@@ /m;
let busy = 0, pastes = 0, whenDone;

if (box) setUp(box.closest("form"));

function setUp(form) {
  box.addEventListener("click", ({ target }) => {
    if ("choose" in target.dataset) target.nextElementSibling.click();
    if ("detach" in target.dataset) target.closest(".attachment").remove();
  });
  box.addEventListener("change", ({ target }) => {
    const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
    target.value = "";
    attach(files, target.webkitdirectory);
  });

  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    const folders = items.map((item) => item.webkitGetAsEntry()).filter((entry) => entry?.isDirectory);
    const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory).map((item) => item.getAsFile());
    attach(files.map((file) => [file.name, file]));
    for (const folder of folders) attach(filesIn(folder), true);
  });

  document.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain"), isDiff = A_DIFF.test(text);
    // A one-line field would run a text's lines together.
    const isFile = isDiff || (event.target.tagName !== "TEXTAREA" && text.trim().split("\n").length > 3);
    // A word processor also offers its text as a picture.
    const isCopy = ({ name, type }) => text && type.startsWith("image/") && name === "image.png";
    const files = [...event.clipboardData.files].filter((file) => !isCopy(file)).map(withItsOwnName);
    if (isFile && !files.length) {
      files.push(new File([text], `pasted${pastes++ ? `-${pastes}` : ""}.${isDiff ? "diff" : "txt"}`));
    }
    if (files.length) event.preventDefault();
    attach(files.map((file) => [file.name, file]));
  });

  // The first turn must have the files, so a form that is sent early waits for them.
  form?.addEventListener("submit", (event) => {
    if (!busy) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    whenDone = () => form.requestSubmit();
  }, { capture: true });
}

// Browsers call every pasted picture image.png, and a later file of the same name would take its place.
function withItsOwnName(file) {
  if (file.name !== "image.png") return file;
  const stamp = new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", ""); // as 2027-01-31-093000
  return new File([file], `pasted-${stamp}${pastes++ ? `-${pastes}` : ""}.png`, { type: file.type });
}

async function filesIn(entry) {
  if (entry.isFile) {
    return [[
      entry.fullPath.slice(1),
      await new Promise((resolve, reject) => entry.file(resolve, reject)),
    ]];
  }
  const reader = entry.createReader(), found = [];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    found.push(...await Promise.all(batch.filter(({ name }) => name !== ".git").map(filesIn)));
  }
  return found.flat();
}

async function attach(chosen, isFolder = false) {
  if (chosen.length === 0) return;
  const note = Object.assign(document.createElement("p"), { className: "notice", textContent: "Reading the files…" });
  box.querySelector(".notice.bad")?.remove();
  box.querySelector("[data-attached]").append(note);
  busy++;
  try {
    const files = isFolder ? await unignored(await chosen) : await chosen;
    note.outerHTML = await (await send(box.dataset.attach, formOf(files, isFolder))).text();
    box.dispatchEvent(new Event("input", { bubbles: true }));
  } catch (error) {
    Object.assign(note, { className: "notice bad", textContent: error.message });
  }
  if (box.querySelector(".notice.bad, .left-out, .masked")) whenDone = null; // the member should see that first
  if (--busy) return;
  if (box.closest("[data-reload]") && !note.isConnected) location.reload();
  whenDone?.();
  whenDone = null;
}

async function unignored(files) {
  const rules = files.filter(([, { name }]) => name === ".gitignore").map(async (
    [path, file],
  ) => [path, await file.text()]);
  const body = JSON.stringify({
    paths: files.map(([path]) => path),
    gitignores: Object.fromEntries(await Promise.all(rules)),
  });
  const wanted = new Set((await (await send(box.dataset.unignored, body)).json()).paths);
  return files.filter(([path]) => wanted.has(path));
}

function formOf(files, isFolder) {
  const fitting = files.filter(([, { size }]) => size <= LARGEST_BYTES);
  if (fitting.length > MOST_FILES || fitting.reduce((sum, [, { size }]) => sum + size, 0) > LARGEST_BYTES) {
    throw new Error("One upload holds at most 5,000 files and 25 MB. Attach them in parts, or as a ZIP file.");
  }
  const form = new FormData();
  for (const [, file] of fitting) form.append("files", file, "file");
  form.append("paths", JSON.stringify(fitting.map(([path]) => path)));
  for (const [path] of files.filter(([, { size }]) => size > LARGEST_BYTES)) form.append("too_large", path);
  if (isFolder) form.append("folder", "1");
  return form;
}
