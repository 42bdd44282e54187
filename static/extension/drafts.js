// A thread's drafts: edit, send back, approve. They live on the server, since a popup closes at any click outside it.
import { attempt, byId, copyOf, tell } from "./elements.js";
import { call } from "./server.js";
import { openInTab, typeIntoPage } from "./tab.js";

const POLL_MS = 1000, SAVE_MS = 400;
const WORDS = {
  wanted: "waiting for your agent",
  writing: "being written…",
  ready: "ready",
  failed: "failed",
  approved: "approved",
};
const cards = new Map();
let disclosure = "";

export function setDisclosure(line) {
  disclosure = line;
  for (const words of document.querySelectorAll("[data-is=disclosure]")) words.textContent = line;
}

export function showDrafts(thread) {
  for (const draft of thread.drafts.toReversed()) show(draft, thread.comments.find(({ id }) => id === draft.target));
}

function show(draft, comment) {
  const old = cards.get(draft.id);
  clearTimeout(old?.timer);
  const card = old && JSON.stringify(old.draft) === JSON.stringify(draft) ? old : build(draft, comment);
  cards.set(draft.id, card);
  if (card !== old) old ? old.root.replaceWith(card.root) : byId("drafts").prepend(card.root);
  // An agent may answer its reviewer with a second text.
  const mayChange = ["wanted", "writing"].includes(draft.status) ||
    (draft.status === "ready" && draft.writer === "agent" && draft.agreed === false);
  if (mayChange && !card.isTouched) card.timer = setTimeout(() => poll(card, comment), POLL_MS);
  return card;
}

async function poll(card, comment) {
  const fresh = await call("GET", `/drafts/${card.draft.id}`).catch((error) => tell(byId("trouble"), error.message));
  if (cards.get(card.draft.id) === card && !card.isTouched) show(fresh ?? card.draft, comment);
}

function build(draft, comment) {
  const card = { ...copyOf("draft"), draft }, path = `/drafts/${draft.id}`;
  card.root.hidden = !(draft.status in WORDS);
  card.root.dataset.status = draft.status;
  card.to.textContent = `To ${comment.author || "someone"}`;
  card.status.textContent = WORDS[draft.status];
  card.quote.textContent = comment.text.slice(0, 200);
  card.prompt.textContent = draft.agent_prompt;
  card.disclosure.textContent = disclosure;
  card.text.value = draft.text;
  card.final.textContent = draft.text_to_post;
  tell(card.problem, draft.problem);
  tell(card.leftOut, draft.left_out && `For its writer: ${draft.left_out}`);
  Object.assign(card.reviewed, { hidden: !draft.review, open: !draft.agreed });
  card.verdict.textContent = draft.agreed ? "The reviewer agrees" : "The reviewer does not agree";
  card.review.textContent = draft.review;

  const onClick = (button, work) => (button.onclick = () => attempt(button, () => (clearTimeout(card.saving), work())));
  const onCopy = (button, text) =>
    onClick(button, () => navigator.clipboard.writeText(text).then(() => (button.textContent = "Copied")));
  card.text.oninput = () => {
    card.isTouched = true;
    clearTimeout(card.saving);
    if (card.text.value.trim()) {
      card.saving = setTimeout(() => attempt(null, () => call("PATCH", path, { text: card.text.value })), SAVE_MS);
    }
  };
  onClick(
    card.approve,
    async () =>
      typeIn(
        show(
          await call("POST", `${path}/approve`, { text: card.text.value, disclose: card.disclose.checked }),
          comment,
        ),
      ),
  );
  onClick(card.sendBack, async () => {
    if (!card.note.reportValidity()) return;
    show(await call("POST", `${path}/send-back`, { note: card.note.value, text: card.text.value }), comment);
    show({ ...draft, status: "sent_back" }, comment);
  });
  onClick(card.discard, async () => show(await call("POST", `${path}/discard`), comment));
  onClick(card.again, async () => {
    const { target, side, persona, writer, reviewer } = draft;
    show(await call("POST", `/threads/${draft.thread}/drafts`, { target, side, persona, writer, reviewer }), comment);
    show(await call("POST", `${path}/discard`), comment);
  });
  onClick(card.type, () => typeIn(card));
  onCopy(card.copy, draft.text_to_post);
  onCopy(card.copyPrompt, draft.agent_prompt);
  return card;
}

async function typeIn(card) {
  const { problem, open } = await typeIntoPage(card.draft.text_to_post, card.draft.target);
  card.outcome.className = `notice ${problem ? "warn" : "good"}`;
  tell(
    card.outcome,
    problem ? `${problem} Or copy the reply.` : "It is in the page's reply box. Read it there, and post it yourself.",
  );
  Object.assign(card.open, { hidden: !open, onclick: () => openInTab(open).then(close) });
  card.outcome.scrollIntoView({ block: "nearest" });
}
