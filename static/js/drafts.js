// The replies being written. The server sends the text, and the HTML of the blocks that are finished.
const drafts = new Map();

export function forgetDraft(seat) {
  drafts.delete(seat);
}

export function forgetDrafts() {
  drafts.clear();
}

export function takeDraftFrame(frame) {
  if (!drafts.has(frame.seat)) drafts.set(frame.seat, { points: [], html: "", through: 0 });
  const draft = drafts.get(frame.seat);
  if (frame.type === "activity") {
    draft.activity = frame;
  } else if (frame.type === "draft.html") {
    draft.html += frame.html;
    draft.through = frame.through;
  } else {
    if (frame.offset === 0) Object.assign(draft, { points: [], html: "", through: 0 });
    draft.points = draft.points.concat([...frame.text]); // offsets count code points, which a string's length does not
  }
  paint(frame.seat, draft);
}

export function paintDrafts() {
  drafts.forEach((draft, seat) => paint(seat, draft));
}

const painted = new WeakMap();

function paint(seat, { points, html, through, activity }) {
  const article = document.querySelector(`[data-draft="${seat}"]`);
  if (!article) return;

  const label = article.querySelector("[data-activity]");
  if (label) {
    label.dataset.activity ||= label.textContent;
    label.textContent = activity?.text || label.dataset.activity;
  }
  const progress = article.querySelector("progress");
  progress.hidden = typeof activity?.fraction !== "number";
  progress.value = activity?.fraction ?? 0;

  const finished = article.querySelector("[data-finished]");
  if (!finished) return;
  if (painted.get(finished) !== html) finished.innerHTML = html;
  painted.set(finished, html);
  article.querySelector("[data-tail]").textContent = points.slice(through).join("").trimStart();
}
