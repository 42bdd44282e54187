// The editor's preview follows the text.
const form = document.querySelector("[data-preview]");
let timer, latest;

async function preview() {
  const request = latest = fetch(form.dataset.preview, {
    method: "POST",
    body: new URLSearchParams(new FormData(form)),
  });
  const response = await request, html = await response.text();
  if (request === latest && response.ok && !response.redirected) document.getElementById("preview").innerHTML = html;
}

form.source.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(preview, 300);
});
