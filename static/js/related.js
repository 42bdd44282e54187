// The earlier decisions that bear on a question, as it is typed.
const place = document.getElementById("related"), form = place.closest("form");
let timer, latest;

async function look() {
  const { topic, room, csrfmiddlewaretoken } = Object.fromEntries(new FormData(form));
  const body = new URLSearchParams({ topic, room: room ?? "", csrfmiddlewaretoken });
  const request = latest = fetch(place.dataset.from, { method: "POST", body }).catch(() => null);
  const response = await request;
  const html = response?.ok && !response.redirected ? await response.text() : "";
  if (request === latest) place.innerHTML = html;
}

form.topic.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(look, 300);
});
if (form.topic.value) look();
