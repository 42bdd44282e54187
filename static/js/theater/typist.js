// The theater's scripts are not modules, so that they can be joined into the file that plays offline.

// Shows a message's HTML word by word.
// deno-lint-ignore no-unused-vars -- the theater's other scripts use it
class Typist {
  constructor(prose) {
    this.words = [];
    this.typed = 0;
    this.texts = new Map();
    this.elements = [...prose.querySelectorAll("*")];
    const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) this.#split(walker.currentNode, prose);
    for (const node of this.texts.keys()) node.data = "";
    for (const element of this.elements) {
      element.classList.toggle("unwritten", !element.textContent.trim() && !element.matches("br"));
    }
  }

  #split(node, prose) {
    if (!node.data.trim() && !node.parentElement.closest("pre")) return;
    this.texts.set(node, node.data);
    const block = node.parentElement.closest("p, li, pre, th, td, h3, h4, h5, h6") ?? prose;
    if (node.parentElement.closest("math")) { // or a power would be read out as one number
      this.words.push({ node, text: `${node.data} `, block });
      return;
    }
    // Chinese and Japanese have no spaces, so a long run is typed in pieces.
    for (const [text] of node.data.matchAll(/\s*[^\s。！？]{1,14}[。！？]?\s*|[\s。！？]+/gu)) {
      this.words.push({ node, text, block });
    }
  }

  get isDone() {
    return this.typed === this.words.length;
  }

  // The words up to the end of the sentence or the block. Browsers cut a long utterance off.
  nextSentence() {
    const sentence = [];
    for (let at = this.typed; at < this.words.length && sentence.length < 40; at++) {
      const word = this.words[at];
      if (word.block !== this.words[this.typed].block) break;
      sentence.push(word);
      if (/[.!?…]["”)]?\s+$|[。！？]\s*$/.test(word.text)) break;
    }
    return sentence;
  }

  typeWord() {
    const { node, text } = this.words[this.typed++];
    node.data += text;
    for (let element; (element = node.parentElement.closest(".unwritten"));) element.classList.remove("unwritten");
  }

  finish() {
    for (const [node, text] of this.texts) node.data = text;
    for (const element of this.elements) element.classList.remove("unwritten");
  }
}
