// The buttons, the keys, the timeline and the list of objections.
const byId = (id) => document.getElementById(id);
const cast = [...document.querySelectorAll(".cast li")];
const narrator = new Narrator([...cast.map(({ dataset }) => dataset.seat), "boss"]);
const player = new Player(byId("stage"), narrator);
const parts = player.scenes.flatMap(({ dataset }, first) => (dataset.part ? [{ name: dataset.part, first }] : []));
const speed = byId("speed"), position = byId("position");

const ACTIONS = {
  toggle: () => (player.isPlaying ? player.pause() : player.play()),
  back: () => player.show(player.at - 1),
  forward: () => player.show(player.reached + 1),
  earlierPart: () => seek(parts.findLast(({ first }) => first < player.at)?.first ?? 0),
  laterPart: () => seek(parts.find(({ first }) => first > player.at)?.first ?? player.last),
  start: () => player.show(0),
  end: () => player.show(player.last),
  slower: () => setSpeed(speed.selectedIndex - 1),
  faster: () => setSpeed(speed.selectedIndex + 1),
  aloud: toggleVoices,
  link: copyLink,
  keys: () => byId("keys").showModal(),
};
const KEYS = {
  " ": "toggle",
  k: "toggle",
  arrowleft: "back",
  arrowright: "forward",
  "[": "earlierPart",
  "]": "laterPart",
  home: "start",
  end: "end",
  "-": "slower",
  "+": "faster",
  "=": "faster",
  v: "aloud",
  l: "link",
  "?": "keys",
};

// While it plays, that scene is played. Otherwise it is shown whole.
function seek(index) {
  if (!player.isPlaying || index === 0 || index === player.last) return player.show(index);
  player.show(index - 1);
  player.play();
}

function setSpeed(index) {
  speed.selectedIndex = Math.min(Math.max(index, 0), speed.length - 1);
  player.speed = Number(speed.value);
}

function toggleVoices() {
  if (!narrator.hasVoices) {
    return remark("This browser has no voices to read with. On Linux, it needs speech-dispatcher.");
  }
  player.isAloud = !player.isAloud;
  byId("aloud").ariaPressed = String(player.isAloud);
  if (!player.isAloud) narrator.hush();
  for (const seat of cast) {
    seat.querySelector("select")?.remove();
    if (player.isAloud) seat.append(narrator.pickerFor(seat.dataset.seat, seat.querySelector(".author").textContent));
  }
}

async function copyLink() {
  const link = new URL(`#${player.scenes[player.at].id}`, location).href;
  const copied = await navigator.clipboard?.writeText(link).then(() => true, () => false);
  remark(copied ? "A link to this moment is copied." : `The link to this moment: ${link}`);
}

function remark(text) {
  Object.assign(byId("remark"), { textContent: text, hidden: false });
  clearTimeout(remark.timer);
  remark.timer = setTimeout(() => (byId("remark").hidden = true), 8000);
}

function drawControls() {
  const scene = player.scenes[player.at], part = parts.findLast(({ first }) => first <= player.at);
  const isMessage = player.at > 0 && player.at < player.last;
  document.body.classList.toggle("playing", player.isPlaying);
  byId("play").textContent = player.isPlaying ? "Pause" : player.at === player.last ? "Replay" : "Play";
  byId("where").textContent = position.ariaValueText = isMessage
    ? `Message ${player.at} of ${player.last - 1}`
    : part.name;
  position.value = player.at;
  for (const each of parts) each.button.ariaCurrent = each === part ? "step" : null;
  // Screen readers hear finished turns, not words.
  const told = isMessage && player.reached === player.at && !player.isAloud ? scene.innerText : "";
  if (byId("told").textContent !== told) byId("told").textContent = told;
  // Not at each step of a drag: Safari allows a hundred in ten seconds.
  clearTimeout(drawControls.timer);
  drawControls.timer = setTimeout(() => history.replaceState(null, "", `#${scene.id}`), 200);
}

function drawObjections() {
  let open = 0;
  for (const card of document.querySelectorAll("#ledger .objection")) {
    const { raised, closed, status } = card.dataset, isClosed = closed && closed <= player.reached;
    const word = isClosed ? status : player.at === player.last ? "stands" : "open";
    const tone = { resolved: "good", open: "warn", stands: "bad" }[word] ?? "";
    card.hidden = raised > player.reached;
    card.className = `card objection ${tone}`;
    Object.assign(card.querySelector(".chip"), { className: `chip ${tone}`, textContent: `${card.id} ${word}` });
    open += !card.hidden && !isClosed;
  }
  if (byId("tally")) byId("tally").textContent = `Objections · ${open} open`;
}

function followLink() {
  const index = player.scenes.findIndex(({ id }) => `#${id}` === location.hash);
  if (index >= 0) player.show(index);
  return index >= 0;
}

parts.forEach((part, index) => {
  part.button = Object.assign(document.createElement("button"), {
    textContent: part.name,
    title: part.name,
    onclick: () => seek(part.first),
  });
  part.button.style.flexGrow = (parts[index + 1]?.first ?? player.last + 1) - part.first;
  byId("parts").append(part.button);
});
// Each picture is in the page once, however often its seat speaks.
for (const picture of document.querySelectorAll(".cast img")) {
  for (
    const face of document.querySelectorAll(`.scene:not(.title) [data-face="${picture.parentElement.dataset.face}"]`)
  ) face.replaceChildren(picture.cloneNode());
}

addEventListener("click", ({ target, detail }) => {
  // After a mouse's click, Space should still play.
  if (detail && target.matches("#controls button")) player.stage.focus();
  if (target.matches(".chip[popovertarget]")) player.pause();
  ACTIONS[target.dataset.do]?.();
});
addEventListener("keydown", (event) => {
  const action = ACTIONS[KEYS[event.key.toLowerCase()]];
  // Some keyboards type the brackets with AltGr.
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !/[[\]]/.test(event.key);
  const isTaken = event.target.closest("dialog, [popover]") ||
    (event.key === " " && event.target.matches("button, select")) ||
    (event.key.startsWith("Arrow") && event.target.matches("pre, table"));
  if (!action || isShortcut || event.metaKey || isTaken) return;
  event.preventDefault();
  action();
});
addEventListener("hashchange", followLink);
addEventListener("resize", () => player.isPlaying && player.stage.scrollTo(0, player.stage.scrollHeight));
addEventListener("pagehide", () => player.pause());
speed.onchange = () => setSpeed(speed.selectedIndex);
Object.assign(position, { max: player.last, oninput: () => player.show(position.valueAsNumber) });
player.addEventListener("change", drawControls);
player.addEventListener("change", drawObjections);

globalThis.speechSynthesis?.getVoices(); // the first call starts loading them
byId("controls").hidden = false;
setSpeed(speed.selectedIndex);
if (!followLink()) player.show(0);
