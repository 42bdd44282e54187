// The new-room form: the cast and the tools follow the chosen scenario, and can be edited.
import "./attach.js";
import { offerModels } from "./models.js";

const form = document.getElementById("start");
if (form) setUp();

function setUp() {
  const cast = document.getElementById("cast");
  const addSeat = document.getElementById("add-seat");
  const scenario = () => document.querySelector(`template[data-scenario="${form.scenario.value}"]`);
  const castChanged = () => {
    addSeat.disabled = cast.children.length >= form.dataset.mostSeats;
  };

  const toolBoxes = [...form.querySelectorAll("[name=tools]")], tickedByHand = new Set();
  function tickAsIn(dataset) {
    const follow = (box, checked) => tickedByHand.has(box) || Object.assign(box, { checked });
    for (const box of toolBoxes) follow(box, dataset.tools.split(" ").includes(box.value));
    follow(form.check_first, "checkFirst" in dataset);
    document.getElementById("also-given").textContent = dataset.alsoGiven;
    giveTheCheckATool();
  }
  function giveTheCheckATool() {
    const usual = form.querySelector("[data-usual-check]");
    if (usual && form.check_first.checked && !toolBoxes.some((box) => box.checked)) usual.checked = true;
  }

  form.addEventListener("change", ({ target }) => {
    if (target.name === "scenario") {
      const { content, dataset } = scenario();
      cast.replaceChildren(withPersonas(content.cloneNode(true)));
      form.querySelector("[data-summary]").textContent = dataset.title;
      Object.assign(form.rounds, { placeholder: dataset.rounds, disabled: "fixed" in dataset });
      form.tone.placeholder = dataset.tone;
      tickAsIn(dataset);
      castChanged();
    } else if (target.closest(".ticks")) {
      tickedByHand.add(target);
      if (target === form.check_first) giveTheCheckATool();
    } else if (target.name === "seat_role" && !("takesSide" in target.selectedOptions[0].dataset)) {
      target.closest(".seat-row").querySelector("[name=seat_side]").value = "";
    } else if (target.id === "cast-from" && target.value) {
      for (const row of cast.querySelectorAll(".seat-row:not(:has([data-leads]:checked))")) {
        row.querySelector("[name=seat_persona]").value = target.value;
      }
      target.value = "";
    }
  });

  form.addEventListener("restoring", ({ detail: kept }) => {
    hasChosen = true;
    const radio = [...form.querySelectorAll("[name=scenario]")].find(({ value }) => kept[`scenario=${value}`]);
    if (radio && !radio.checked) {
      Object.assign(radio, { checked: true }).dispatchEvent(new Event("change", { bubbles: true }));
    }
    const rows = Object.keys(kept).filter((name) => name.startsWith("seat_role")).length;
    while (cast.children.length > rows) cast.lastElementChild.remove();
    while (cast.children.length < rows) cast.append(newRow());
    castChanged();
  });

  form.elements.topic.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.querySelector(".primary").click();
  });

  // A diff is there to be reviewed, unless the member has chosen for themselves.
  let hasChosen = new URLSearchParams(location.search).has("scenario") || form.querySelector("details").open;
  form.querySelector("summary").addEventListener("click", () => {
    hasChosen = true;
  });
  form.addEventListener("input", () => {
    const isAPull = /^\s*https?:\/\/\S+\/(pulls?|merge_requests)\/\d+\S*\s*$/.test(form.elements.topic.value);
    if (hasChosen || !(isAPull || form.querySelector("[data-diff]"))) return;
    hasChosen = true;
    form.querySelector("[name=scenario][value=code-review]")?.click();
  });

  function newRow() {
    const row = withPersonas(scenario().content.lastElementChild.cloneNode(true));
    for (const field of row.querySelectorAll("input, [name=seat_persona], [name=seat_user], [name=seat_effort]")) {
      field.value = "";
    }
    row.querySelector(".own-wishes")?.remove();
    return row;
  }

  addSeat.addEventListener("click", () => {
    cast.appendChild(newRow()).querySelector("select").focus();
    castChanged();
  });

  cast.addEventListener("click", ({ target }) => {
    if (!("remove" in target.dataset)) return;
    target.closest(".seat-row").remove();
    castChanged();
    addSeat.focus();
  });

  form.querySelector("details").addEventListener("toggle", async () => {
    const notices = (await offerModels()).map((problem) =>
      Object.assign(document.createElement("p"), { className: "notice warn", textContent: problem })
    );
    document.getElementById("model-problems").replaceChildren(...notices);
  });

  let timer, latest;
  async function estimate() {
    const request = latest = fetch(form.dataset.estimate, {
      method: "POST",
      headers: { Accept: "application/json" },
      body: new URLSearchParams(new FormData(form)),
    });
    const { detail, takers } = await (await request).json();
    if (request !== latest) return;
    document.getElementById("estimate").textContent = detail;
    if (takers) form.querySelector("[data-takers]")?.replaceChildren(takers);
  }
  for (const event of ["input", "click"]) {
    form.addEventListener(event, () => {
      clearTimeout(timer);
      timer = setTimeout(estimate, 500);
    });
  }
  form.addEventListener("submit", () => setTimeout(() => clearTimeout(timer)));
  // The page as it was left would name attachments that have been used.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  castChanged();
}

function withPersonas(rows) {
  for (const select of rows.querySelectorAll("[name=seat_persona]")) {
    select.append(document.getElementById("persona-options").content.cloneNode(true));
    const { persona } = select.dataset;
    // One that has been retired stays in its scenario.
    if (![...select.options].some(({ value }) => value === persona)) select.add(new Option(persona));
    [...select.options].find(({ value }) => value === persona).defaultSelected = true;
  }
  return rows;
}

// A second click would start, and pay for, a second session.
document.addEventListener("submit", ({ target, defaultPrevented }) => setSending(target, !defaultPrevented));
addEventListener("pageshow", () => setSending(document.querySelector("main"), false));

function setSending(within, sending) {
  for (const button of within.querySelectorAll("button")) button.disabled = sending;
}
