// Requests to the server, and the message that reports their outcome. Every URL is relative to the token.

const TOAST_DURATION_MS = 4000;
let toastTimer;

export class RequestError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

export async function requestJson(url, method = "GET", body = undefined) {
  let response;
  try {
    const headers = { "Content-Type": "application/json" };
    response = await fetch(url, { method, headers, body: JSON.stringify(body), keepalive: method === "PATCH" });
  } catch {
    throw new RequestError("The server does not answer. Start litefat review, and open the address that it prints.");
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  const content = isJson ? await response.json() : { error: await response.text() };
  if (!response.ok) throw new RequestError(content.error, response.status);
  return content;
}

/** An error stays until it is clicked or replaced. */
export function showToast(message, isError = false) {
  const toast = document.getElementById("toast");
  clearTimeout(toastTimer);
  toast.textContent = message;
  toast.className = isError ? "failure" : "";
  toast.hidden = false;
  toast.onclick = () => (toast.hidden = true);
  if (!isError) toastTimer = setTimeout(() => (toast.hidden = true), TOAST_DURATION_MS);
}
