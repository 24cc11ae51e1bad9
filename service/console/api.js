// Calls to the service. Paths are relative, so that the pages also work under a proxy's prefix.

import { ask, html } from "./dom.js";

const KEY = "nextact-key";
const PASSING = [408, 502, 503, 504];
const PATIENCE_MS = 30_000;
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

// If the user cancels the prompt for a key, the 401 is the answer.
export async function request(method, path, body) {
  for (;;) {
    const headers = { "Content-Type": "application/json" };
    if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
    const response = await fetch(path, { method, headers, body, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status !== 401) return response;
    asking ??= askForKey().finally(() => (asking = null));
    if (!(await asking)) return response;
  }
}

// An error's `mayPass` says that the same request is worth sending again.
export async function call(path, body) {
  const failure = (message, more) => Object.assign(new Error(message), more);
  const response = await request(body ? "POST" : "GET", path, body && JSON.stringify(body)).catch(() => {
    throw failure("The service cannot be reached.", { mayPass: true });
  });
  const content = await response.json().catch(() => null);
  if (response.ok && content) return content;
  const { status } = response;
  if (typeof content?.code === "string") {
    throw failure(content.detail, { code: content.code, content, mayPass: PASSING.includes(status) });
  }
  throw failure(`The service is not answering: something in front of it replied with status ${status}.`, { mayPass: true });
}

async function askForKey() {
  const input = html("input", { type: "password", required: "", pattern: "[ -~]+", "aria-label": "API key" });
  const prompt = hasKey() ? "That key was refused. Try another." : "This service needs an API key.";
  const isGiven = await ask(prompt, "Continue", input);
  if (isGiven) sessionStorage.setItem(KEY, input.value.trim());
  return isGiven;
}
