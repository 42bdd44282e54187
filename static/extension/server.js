// The only code that uses the network, and the manifest names the only host that it can reach.
export const SERVER = chrome.runtime.getManifest().host_permissions[0].replace(/\/\*$/, "");

export class NotPaired extends Error {}

export async function call(method, path, body) {
  const { token } = await chrome.storage.local.get("token");
  if (!token) throw new NotPaired();
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`${SERVER}/api/v1${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
    credentials: "omit",
  }).catch(() => {
    throw new Error(`Meeting Room does not answer at ${SERVER}.`);
  });
  if (response.status === 401) throw new NotPaired("That token is wrong, or has expired or been revoked.");
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw Object.assign(new Error(answer.detail ?? `The server answered ${response.status}.`), {
      status: response.status,
    });
  }
  return answer;
}
