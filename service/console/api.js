// Calls to the service. Paths are relative, so that the pages also work under a proxy's prefix.

import { html } from "./dom.js";

const KEY = "nextact-key";
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

export async function request(method, path, body) {
  for (;;) {
    const headers = { "Content-Type": "application/json" };
    if (hasKey()) headers.Authorization = `Bearer ${sessionStorage.getItem(KEY)}`;
    const response = await fetch(path, { method, headers, body });
    if (response.status !== 401) return response;
    asking ??= askForKey();
    await asking;
    asking = null;
  }
}

export async function call(path, body) {
  const response = await request(body ? "POST" : "GET", path, body && JSON.stringify(body)).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  const content = await response.json();
  if (!response.ok) throw Object.assign(new Error(content.detail), { code: content.code, content });
  return content;
}

function askForKey() {
  const input = html("input", { type: "password", required: "", pattern: "[ -~]+", "aria-label": "API key" });
  const prompt = hasKey() ? "That key was refused. Try another." : "This service needs an API key.";
  const submit = html("button", { class: "primary" }, "Continue");
  const dialog = html("dialog", { "aria-label": "API key" }, html("form", { method: "dialog" }, prompt, input, submit));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      if (input.value && input.checkValidity()) sessionStorage.setItem(KEY, input.value.trim());
      dialog.remove();
      resolve();
    }),
  );
}
