// Puts text at the end of the page's reply box, and stops there. It presses no key and no button, and touches no form.
// deno-lint-ignore no-unused-vars -- the popup calls it in the page
async function typeIn(text, targetId) {
  const place = (!targetId.startsWith("selection-") && findThread()?.site.replyBox?.(targetId)) || null;
  const { box, problem } = place ? boxAt(place) : likeliestBox();
  if (!box) return { problem, open: place?.open };

  // Editors turn Markdown into formatting, so only letters and digits are compared.
  const letters = (words) => words.replace(/[^\p{L}\p{N}]/gu, "");
  const content = () => (box.matches("textarea") ? box.value : box.innerText);
  const before = content();
  box.scrollIntoView({ block: "center" });
  box.focus();
  if (letters(text) && letters(before).includes(letters(text))) return {};
  const addition = before.trim() ? `\n\n${text}` : text;
  if (box.maxLength > 0 && before.length + addition.length > box.maxLength) {
    return {
      problem: `The page's box takes ${box.maxLength} characters, and this would make ${
        before.length + addition.length
      }.`,
    };
  }
  await (box.matches("textarea") ? appendToTextarea : appendToEditor)(box, addition);
  return letters(content()).length > letters(before).length || content().includes(text)
    ? {}
    : { problem: "The page's editor did not take the text." };
}

function appendToTextarea(box, text) {
  box.setRangeText(text, box.value.length, box.value.length, "end");
  box.dispatchEvent(
    new InputEvent("input", { bubbles: true, composed: true, inputType: "insertFromPaste", data: text }),
  );
}

// A rich editor keeps a model of its own, which a paste reaches and a change to its elements does not.
async function appendToEditor(box, text) {
  const settled = () => new Promise((resolve) => setTimeout(resolve, 100));
  await settled(); // on focus, an editor puts its own selection back
  getSelection().selectAllChildren(box);
  getSelection().collapseToEnd();
  await settled();
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const wasIgnored = box.dispatchEvent(
    new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
  if (wasIgnored) document.execCommand("insertText", false, text);
  await settled();
}

function boxAt({ within, outside, kind, problem }) {
  const fits = (
    box,
  ) => (outside
    ? !ancestorsOf(box).some((each) => each.matches(outside))
    : kind
    ? ancestorsOf(box).find((each) => each.matches(kind)) === within
    : within?.contains(box));
  const boxes = boxesIn(document).filter(fits);
  return {
    box: boxes.find(hasFocus) ?? boxes[0],
    problem: problem ?? "This page has no reply box. Are you logged in to the site?",
  };
}

function likeliestBox() {
  const boxes = boxesIn(document),
    likely = boxes.filter(isForReplies),
    box = boxes.find(hasFocus) ?? (likely.length === 1 ? likely[0] : null);
  return {
    box,
    problem: boxes.length
      ? "It is not clear which box is for replies. Click in it, and then try again."
      : "This page has no open reply box. Open one on the page, and then try again.",
  };
}

// And not, say, a contact form.
function isForReplies(box) {
  const names = (element) =>
    ["id", "class", "name", "placeholder", "aria-label"].map((name) => element.getAttribute(name));
  return /comment|reply|respond|answer/i.test(
    [box, ...ancestorsOf(box).filter((each) => !each.matches("body, html")).slice(0, 12)].flatMap(names).join(" "),
  );
}

// Also in shadow trees.
function boxesIn(root) {
  return all("*", root).flatMap((element) => {
    const isBox = element.matches("textarea:read-write") ||
      (element.isContentEditable && !element.parentElement?.isContentEditable);
    if (isBox) return isShown(element) && element.offsetHeight > 4 ? [element] : [];
    return element.shadowRoot ? boxesIn(element.shadowRoot) : [];
  });
}

function hasFocus(box) {
  return box.getRootNode().activeElement === box;
}

function ancestorsOf(element) {
  const parent = element.parentElement ?? element.getRootNode().host;
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}
