// One dialogue on the page. Choosing a reply shows its turn in the inspector.

import { cardsOf, resultCard } from "./cards.js";
import { byId, html, randomId } from "./dom.js";
import { inspect } from "./inspector.js";

export const userBubble = ({ words, remarks = [] }, state = "user") =>
  words && html("div", { class: state }, words, remarks.map((remark) => html("small", {}, remark)));

export class Transcript {
  turns = [];
  #list;
  #backend;
  #curlSession = `curl-${randomId()}`;
  #selected = 0;

  // `backend` names whatever answers the calls.
  constructor(list, backend) {
    this.#list = list;
    this.#backend = backend;
    list.replaceChildren();
  }

  // A turn has the `request` and `reply`, the user's `words`, and `remarks` under them.
  // With `keepsPlace`, a user who has gone back to an earlier turn stays there.
  add(turn, keepsPlace = false) {
    const { request, reply, baseline } = turn;
    const follows = !keepsPlace || this.#selected === this.turns.length;
    const count = this.turns.push(turn);
    const said = reply
      ? [reply.text, html("small", {}, reply.act_string), reply.warnings.map(({ detail }) => html("small", { class: "warning" }, detail))]
      : baseline;
    const button = html("button", { type: "button", class: "reply", "aria-pressed": "false", click: () => this.show(count) }, said);
    const result = request.result && resultCard(request.result, this.#backend);
    this.#list.append(html("li", {}, userBubble(turn), result, button, reply && cardsOf(reply)));
    if (!follows) return;
    this.#selected = count;
    // Many turns at once, as after a reload, are inspected once.
    queueMicrotask(() => count === this.turns.length && this.show(count, true));
  }

  show(count = this.#selected, scrolls = false) {
    this.#selected = count;
    this.#list.querySelectorAll(".reply").forEach((button, place) => button.setAttribute("aria-pressed", place + 1 === count));
    if (this.#list.closest("[hidden]")) return;
    byId("inspector").replaceChildren(...(count ? inspect(this.turns.slice(0, count), this.#curlSession) : []));
    if (scrolls) this.scrollToEnd();
  }

  scrollToEnd() {
    const scroller = this.#list.closest(".scroller");
    scroller.scrollTop = scroller.scrollHeight;
  }
}
