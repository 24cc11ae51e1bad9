// One dialogue on the page. Choosing a reply shows its turn in the inspector.

import { byId, html } from "./dom.js";
import { inspect } from "./inspector.js";

// `crypto.randomUUID` is missing from pages on plain HTTP.
const randomId = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

export class Transcript {
  turns = [];
  sessionId = `console-${randomId()}`;
  #curlSession = `curl-${randomId()}`;

  constructor() {
    for (const id of ["turns", "inspector"]) byId(id).replaceChildren();
    for (const id of ["goal", "verdict", "problem"]) byId(id).hidden = true;
  }

  // A turn has the `request` and `reply`, the user's `words`, and a `remark` under them.
  add(turn) {
    const { words, remark, reply } = turn;
    const count = this.turns.push(turn);
    const button = html(
      "button",
      { type: "button", class: "reply", click: () => this.#select(button, count) },
      reply.text,
      html("small", {}, reply.act_string),
      reply.warnings.map(({ detail }) => html("small", { class: "warning" }, detail)),
    );
    const user = words && html("div", { class: "user" }, words, remark && html("small", {}, remark));
    const list = byId("turns");
    list.append(html("li", {}, user, button));
    list.scrollTop = list.scrollHeight;
    this.#select(button, count);
  }

  #select(chosen, count) {
    for (const button of byId("turns").querySelectorAll("button")) button.setAttribute("aria-pressed", button === chosen);
    byId("inspector").replaceChildren(...inspect(this.turns.slice(0, count), this.#curlSession));
  }
}
