// A simulated dialogue, played back turn by turn.

import { call } from "./api.js";
import { byId, html, percent, report } from "./dom.js";
import { loaded } from "./setup.js";
import { Transcript } from "./transcript.js";

const PAUSE_MS = 900;
const isAnimated = () => !matchMedia("(prefers-reduced-motion: reduce)").matches;
const listed = (wishes) => wishes.map((pair) => pair.join(/^[<>!]/.test(pair[1]) ? " " : " = ")).join(", ");

function goalLine({ subtask, constraints, final_constraints: last, prefer = {}, requests, orders = [], final_orders: lastOrders = [] }) {
  const said = (own) => own.map(({ transaction, details }) => `${transaction}(${listed(Object.entries(details))})`).join(" and ");
  const changes = Object.entries(last).filter(([slot, value]) => value !== (constraints[slot] ?? "dontcare"));
  const first = [listed([...Object.entries(constraints), ...Object.entries(prefer)]), requests.length && `wants ${requests.join(", ")}`, said(orders)];
  const later = [listed(changes), said(lastOrders) !== said(orders) && (said(lastOrders) || "no booking")].filter(Boolean);
  const then = later.length > 0 && html("span", { class: "faint" }, `; later changes to ${later.join(", ")}`);
  return html("p", {}, subtask && html("b", {}, `${subtask}: `), first.filter(Boolean).join("; "), then);
}

function asSpoken({ said, request }) {
  if (request.text !== undefined) return { words: request.text, remarks: [`meant ${said}`] };
  const guesses = request.user_acts?.toSorted((a, b) => b.confidence - a.confidence);
  return guesses && { words: said, remarks: guesses.map(({ act, confidence }) => `${percent(confidence)} ${act.join(" ")}`) };
}

export class Watch {
  transcript = new Transcript(byId("simulated"), "Simulated backend");
  #run = null;
  #settings;
  #isFetching = false;
  #timer = null;

  constructor() {
    byId("pause").addEventListener("click", () => (this.#timer ? this.pause() : this.#play()));
    byId("another").addEventListener("click", () => {
      if (this.#isFetching) return;
      byId("seed").stepUp();
      byId("watch").requestSubmit();
    });
  }

  fit({ domains }) {
    const isText = domains.some((name) => loaded.domains.get(name).text);
    byId("ser").disabled = byId("users").disabled = isText;
  }

  async simulate({ policy, domains }) {
    const isText = byId("users").disabled;
    const users = isText ? "benchmark" : byId("users").value;
    // Only users who book have anything to do in a domain with no rows.
    const searched = domains.filter((name) => isText || users === "booking" || loaded.domains.get(name).rows);
    const settings = { policy, users, domains: searched, ser: byId("ser").valueAsNumber, seed: byId("seed").valueAsNumber };
    if (!searched.length) return report(new Error("These domains have no rows to search. Choose the users who book."));
    if (this.#isFetching || (this.#timer && JSON.stringify(settings) === this.#settings)) return;
    this.#isFetching = true;
    try {
      this.#begin(await call("simulation", settings), settings);
    } catch (error) {
      report(error);
    }
    this.#isFetching = false;
  }

  pause() {
    clearTimeout(this.#timer);
    this.#timer = null;
    byId("pause").textContent = "Play";
  }

  #begin(run, settings) {
    this.pause();
    report(null);
    [this.#run, this.#settings] = [run, JSON.stringify(settings)];
    this.transcript = new Transcript(byId("simulated"), "Simulated backend");
    byId("goal").replaceChildren(html("h2", {}, `The user's hidden goal, seed ${settings.seed}`), ...run.goals.map(goalLine));
    byId("goal").hidden = byId("pause").disabled = false;
    byId("verdict").hidden = true;
    this.#play();
  }

  #play() {
    const { turns } = this.#run;
    for (const turn of turns.slice(this.transcript.turns.length, isAnimated() ? this.transcript.turns.length + 1 : undefined)) {
      this.transcript.add({ ...turn, ...asSpoken(turn) }, true);
    }
    if (this.transcript.turns.length === turns.length) return this.#finish();
    byId("pause").textContent = "Pause";
    this.#timer = setTimeout(() => this.#play(), PAUSE_MS);
  }

  #finish() {
    const { success, reward, grounds } = this.#run;
    this.pause();
    byId("pause").disabled = true;
    const verdict = byId("verdict");
    verdict.replaceChildren(html("b", {}, `${success ? "Success" : "Failure"}. Reward ${Math.round(reward)}.`), ...grounds.map((each) => html("p", {}, each)));
    verdict.classList.toggle("failed", !success);
    verdict.hidden = false;
  }
}
