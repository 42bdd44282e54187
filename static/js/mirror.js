// A live session on the mirror. Its stream brings what has changed.
import { changesOf } from "./changes.js";

const FIRST_WAIT_MS = 1000, LONGEST_WAIT_MS = 30_000;
const root = document.querySelector("[data-live]");
const page = changesOf(root, (region, html) => region.innerHTML = html);
const end = () => root.querySelector("[data-region=writing]").parentElement.getBoundingClientRect().bottom;
let wait = FIRST_WAIT_MS;

function listen() {
  const stream = new EventSource(`stream?shown=${page.shown()}`);
  stream.onmessage = ({ data }) => {
    const changes = JSON.parse(data), wasFollowing = Math.abs(end() - innerHeight) < 120;
    wait = FIRST_WAIT_MS;
    if (changes.end) stream.close();
    if (changes.end === "gone") return location.reload();
    page.apply(changes);
    if (changes.end) delete root.dataset.live;
    if (wasFollowing) changes.end ? scrollTo(0, 0) : scrollBy(0, end() - innerHeight + 40);
  };
  stream.onerror = async () => { // by itself, the browser would ask for the same messages again
    const wasRefused = stream.readyState === EventSource.CLOSED;
    stream.close();
    if (wasRefused && (await fetch(location.pathname).catch(() => null))?.status === 404) return location.reload();
    setTimeout(listen, wait);
    wait = Math.min(wait * 2, LONGEST_WAIT_MS);
  };
}

listen();
