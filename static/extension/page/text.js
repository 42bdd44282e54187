// The files in this folder are put into the page at each use, so they declare nothing with const or class.

function isShown(element) {
  return element.checkVisibility({ visibilityProperty: true });
}

function webAddress(href) {
  const url = href && URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI) : null;
  if (!url || !/^https?:$/.test(url.protocol)) return null;
  url.username = url.password = "";
  return url.href.length <= 2000 ? url.href : null;
}

// deno-lint-ignore no-unused-vars -- the other files of this folder use it
function lineOf(element) {
  return (element?.textContent ?? "").replace(/\s+/g, " ").trim();
}

// Plain text, with each link's address. What the reader cannot see is left out, and so is whatever matches `without`.
// deno-lint-ignore no-unused-vars -- the other files of this folder use it
function textOf(root, without = ":not(*)") {
  const NO_TEXT =
    "script, style, template, svg, button, input, select, textarea, [contenteditable]:not([contenteditable=false])";
  const BLOCK = "p, div, pre, ul, ol, table, blockquote, h1, h2, h3, h4, h5, h6, section, article, details";
  const isRendered = root?.isConnected && isShown(root); // a folded comment is hidden as a whole
  const KEPT_SPACE = "\ue000";

  function read(node, inCode) {
    if (node.nodeType === Node.TEXT_NODE) {
      return inCode ? node.data.replace(/[ \t]/g, KEPT_SPACE) : node.data.replace(/\s+/g, " ");
    }
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    if (node !== root && (node.matches(`${NO_TEXT}, ${without}`) || (isRendered && isHidden(node)))) return "";
    if (node.matches("br")) return "\n";
    if (node.matches("img")) return node.alt;
    const text = [...node.childNodes].map((child) => read(child, inCode || node.matches("pre"))).join("");
    if (node.matches("a[href]")) return linked(text, webAddress(node.getAttribute("href")));
    if (node.matches("blockquote")) return `\n\n${tidy(text).replace(/^/gm, "> ")}\n\n`;
    if (node.matches("li")) return `\n${markOf(node)} ${text.trim()}`;
    if (node.matches("tr")) return `\n${text}`;
    return node.matches(BLOCK) ? `\n\n${text}\n\n` : node.matches("td, th") ? `${text} ` : text;
  }

  function markOf(item) {
    const list = item.parentElement;
    return list.matches("ol") ? `${list.start + [...list.children].indexOf(item)}.` : "-";
  }

  function isHidden(element) {
    const { display, visibility } = getComputedStyle(element);
    return display === "none" || visibility === "hidden";
  }

  function linked(text, address) {
    const words = text.trim();
    if (!address || !words || /^[@#]\S+$/.test(words)) return text;
    return address.startsWith(words.replace(/(\.\.\.|…)$/, "")) ? address : `${text} (${address})`;
  }

  function tidy(text) {
    return text.replace(/ *\n */g, "\n").replace(/\n{3,}/g, "\n\n").replace(/ {2,}/g, " ").trim();
  }

  return root ? tidy(read(root, false)).replaceAll(KEPT_SPACE, " ") : "";
}

// The same for the same text, so that capturing again finds a comment that has no id of its own.
// deno-lint-ignore no-unused-vars -- the other files of this folder use it
function digestOf(text) {
  let digest = 0x811c9dc5;
  for (const character of text) digest = Math.imul(digest ^ character.codePointAt(0), 0x01000193);
  return `${(digest >>> 0).toString(36)}-${text.length}`;
}
