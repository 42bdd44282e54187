// Shows what would be sent. Nothing of the page leaves the browser until a button is pressed.
import { setDisclosure, showDrafts } from "./drafts.js";
import { attempt, byId, copyOf, tell } from "./elements.js";
import { call, SERVER } from "./server.js";
import { capturePage } from "./tab.js";

const DEEPEST_INDENT = 6, REMEMBERED = ["persona", "writer", "reviewer"];
const form = byId("ask"), fields = form.elements, storage = chrome.storage.local;
let page, shown;

async function start() {
  const { token } = await storage.get("token");
  [byId("pairing").hidden, byId("working").hidden] = [Boolean(token), !token];
  if (token) await Promise.all([offerChoices(), readPage()]);
}

async function offerChoices() {
  const { user, personas, models, labels, problems, disclosure } = await call("GET", "/threads/choices");
  const { chosen = {} } = await storage.get("chosen");
  const options = () =>
    models.map((model) => new Option(model in labels ? `${model} (${labels[model]})` : model, model));
  fields.persona.replaceChildren(
    new Option("None", ""),
    ...Object.entries(personas).map(([slug, name]) => new Option(name, slug)),
  );
  fields.writer.replaceChildren(new Option("Team default", ""), new Option("My CLI agent", "agent"), ...options());
  fields.reviewer.replaceChildren(new Option("Nobody", ""), ...options());
  for (const name of REMEMBERED) {
    fields[name].selectedIndex = Math.max(
      [...fields[name].options].findIndex(({ value }) => value === chosen[name]),
      0,
    );
  }
  tell(byId("providers"), problems.join(" "));
  setDisclosure(disclosure);
  byId("user").textContent = user;
  byId("begin").disabled = false;
}

async function readPage() {
  page = await capturePage();
  const { [page.url]: unsent } = await chrome.storage.session.get(page.url);
  fields.side.value = unsent?.side ?? "";
  preview(page.thread ?? page.selection, unsent?.target);
  // By an id kept here: asking the server by address would tell it which page this is.
  const { [page.url]: id } = await storage.get(page.url);
  const thread = id &&
    (await call("GET", `/threads/${id}`).catch((
      error,
    ) => (error.status === 404 ? storage.remove(page.url) : Promise.reject(error))));
  if (thread) showThread(thread);
}

function preview(capture, target) {
  shown = capture;
  [form.hidden, byId("nothing").hidden] = [!capture, Boolean(capture)];
  if (!capture) return;
  const count = capture.comments.length, isSelection = capture === page.selection, depths = new Map();
  byId("what").textContent = isSelection
    ? "The selected text"
    : `${count.toLocaleString("en")} comment${count === 1 ? "" : "s"} from ${page.site}`;
  byId("where").textContent = `${capture.title} · ${capture.url}`;
  tell(
    byId("switch"),
    page.thread && page.selection && (isSelection ? "Use the whole thread" : "Use the selected text"),
  );
  byId("comments").replaceChildren(...capture.comments.map((comment, index) => {
    const row = copyOf("comment"),
      depth = depths.set(comment.id, (depths.get(comment.parent) ?? -1) + 1).get(comment.id);
    row.root.style.marginLeft = `${Math.min(depth, DEEPEST_INDENT) * 0.7}rem`;
    row.author.textContent = comment.author || "Someone";
    row.text.textContent = comment.text;
    Object.assign(row.radio, { value: comment.id, checked: index === 0 || comment.id === target });
    return row.root;
  }));
  filter();
}

function filter() {
  const words = byId("filter").value.toLowerCase();
  byId("filter").hidden = shown.comments.length < 6;
  for (const row of byId("comments").children) {
    row.hidden = !row.querySelector(":checked") && !row.textContent.toLowerCase().includes(words);
  }
}

function showThread(thread) {
  Object.assign(byId("in-the-app"), { href: thread.page_url });
  showDrafts(thread);
}

async function send(wantsADraft) {
  const { target, side, ...chosen } = Object.fromEntries(new FormData(form));
  const thread = await call("POST", "/threads", { ...shown, target });
  await storage.set({ [page.url]: thread.id, chosen });
  tell(
    byId("saved"),
    `Saved: ${thread.added.toLocaleString("en")} new, ${
      thread.comments.length.toLocaleString("en")
    } in all. ${thread.left_out}`,
  );
  if (wantsADraft) {
    thread.drafts.unshift(await call("POST", `/threads/${thread.id}/drafts`, { target, side, ...chosen }));
  }
  showThread(thread);
  scrollTo(0, 0);
}

function onSubmit(element, work) {
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(event.submitter, () => work(event.submitter));
  };
}

onSubmit(form, (button) => send(button.value === "draft"));
onSubmit(byId("pairing"), async () => {
  const token = byId("token").value.trim().replace(/^Bearer\s+/i, "");
  if (!/^[\w-]+$/.test(token)) throw new Error("That is no token. One begins with mr_, and has no spaces.");
  await storage.set({ token });
  await start();
});
form.oninput = () =>
  chrome.storage.session.set({ [page.url]: { side: fields.side.value, target: new FormData(form).get("target") } });
byId("filter").oninput = filter;
byId("filter").onkeydown = (event) => event.key !== "Enter"; // or it would send the form
byId("switch").onclick = () => preview(shown === page.selection ? page.thread : page.selection);
byId("unpair").onclick = () => storage.clear().then(() => location.reload());
byId("in-the-app").href = `${SERVER}/threads/`;
Object.assign(byId("settings"), { href: `${SERVER}/settings/extension/`, textContent: SERVER });
attempt(null, start);
