// Posts for a page that stays open.
export const LOGGED_OUT = "You are logged out. Log in again, in another tab, and then send it again.";

// From the cookie, since logging in again replaces it.
export const csrfToken = () => document.cookie.match(/(?:^|; )meetingroom_csrf=(\w+)/)?.[1] ?? "";

// Throws an error with words for the member, and the reply's status if there was one.
export async function send(address, body) {
  const headers = { "X-CSRFToken": csrfToken(), Accept: "application/json" };
  const response = await fetch(address, { method: "POST", headers, body }).catch(() => {
    throw new Error("That did not get through. Try again.");
  });
  if (response.redirected) throw new Error(LOGGED_OUT);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: `The server answered with ${response.status}.` }));
  throw Object.assign(new Error(detail), { status: response.status });
}
