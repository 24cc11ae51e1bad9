// The console's controls.

import { call } from "./api.js";
import { byId, html, percent } from "./dom.js";
import { Transcript } from "./transcript.js";
import { playBack } from "./watching.js";

const FIRST_DOMAINS = 3;

let transcript;
// Turns go one after another, however fast they are typed.
let sending = Promise.resolve();

const domainBoxes = () => [...byId("domains").querySelectorAll("input")];
const chosenDomains = () => domainBoxes().filter((box) => box.checked).map((box) => box.value);
const isTalking = () => document.querySelector("[name=mode]:checked").value === "talk";

function report(error) {
  byId("problem").textContent = error.message;
  byId("problem").hidden = false;
}

async function takeTurn(own, input, shown = {}) {
  const turn = own.turns.length;
  const first = turn === 0 ? { policy: byId("policy").value, domains: chosenDomains() } : {};
  const request = { turn, ...first, ...input };
  try {
    const post = () => call(`sessions/${own.sessionId}/act?explain=true`, request);
    // The turn is numbered, so it is safe to resend one whose reply was lost.
    const reply = await post().catch((error) => (error.code ? Promise.reject(error) : post()));
    if (own !== transcript) return;
    byId("problem").hidden = true;
    own.add({ request, reply, ...shown });
  } catch (error) {
    if (own !== transcript) return;
    const lost = ["session_not_found", "turn_conflict"].includes(error.code);
    report(lost ? new Error("The service has lost this dialogue's thread. Start a new one.") : error);
    byId("words").value ||= shown.words ?? "";
  }
}

function restart() {
  const own = (transcript = new Transcript());
  byId("talk").hidden = !isTalking();
  byId("watch").hidden = isTalking();
  byId("ser").disabled = domainBoxes().some((box) => box.checked && "text" in box.dataset);
  byId("ser").title = byId("ser").disabled ? "A text domain has its own noise." : "";
  if (isTalking()) sending = takeTurn(own, {});
}

function send(event) {
  event.preventDefault();
  const [own, words, confidence] = [transcript, byId("words").value.trim(), byId("confidence").valueAsNumber];
  if (!words) return;
  byId("words").value = "";
  const remark = confidence < 1 && `confidence ${percent(confidence)}`;
  sending = sending.then(() => takeTurn(own, { text: words, confidence }, { words, remark }));
}

let lastSimulation;

async function simulate(event) {
  event.preventDefault();
  const own = (transcript = new Transcript());
  if (!chosenDomains().length) return report(new Error("Choose a domain first."));
  const [policy, users, ser] = [byId("policy").value, byId("users").value, byId("ser").valueAsNumber];
  const wanted = () => ({ policy, users, ser, domains: chosenDomains(), seed: byId("seed").valueAsNumber });
  // The same settings again mean "another one". Any change keeps the seed, and so the goal.
  if (JSON.stringify(wanted()) === lastSimulation) byId("seed").stepUp();
  lastSimulation = JSON.stringify(wanted());
  try {
    const simulated = await call("simulation", wanted());
    if (own === transcript) await playBack(simulated, own, () => own === transcript);
  } catch (error) {
    report(error);
  }
}

async function start() {
  const [{ domains }, loaded] = await Promise.all([call("domains"), call("policies")]);
  const policies = new Map(loaded.policies.map((policy) => [policy.name, policy]));
  byId("policy").append(...[...policies.keys()].map((name) => html("option", { value: name }, name)));
  byId("policy").value = loaded.default;
  function offerDomains() {
    const { domains: taken, text_only: textOnly } = policies.get(byId("policy").value);
    const usable = domains.filter(({ name }) => taken.includes(name));
    // A neural tracker cannot tell which domain the words are about, so it gets one.
    const type = textOnly ? "radio" : "checkbox";
    const kept = domainBoxes()[0]?.type === type ? chosenDomains().filter((name) => taken.includes(name)) : [];
    const catalogues = usable.filter(({ text }) => !text).slice(0, FIRST_DOMAINS);
    const fresh = (textOnly || !catalogues.length ? usable.slice(0, 1) : catalogues).map(({ name }) => name);
    const ticked = kept.length ? kept : fresh;
    const box = ({ name, text }) =>
      html("input", { type, name: "domain", value: name, checked: ticked.includes(name), "data-text": text });
    usable.sort((a, b) => a.text - b.text);
    byId("domains").replaceChildren(...usable.map((each) => html("label", {}, box(each), " ", each.name)));
  }
  offerDomains();
  byId("policy").addEventListener("change", offerDomains);
  byId("setup").addEventListener("change", restart);
  const builtIn = domains.some(({ name }) => name === "restaurants");
  byId("words").placeholder = builtIn ? "I'd like cheap thai food in the north" : "Say what you are looking for";
  restart();
  byId("words").focus({ preventScroll: true });
}

for (const slider of document.querySelectorAll("[type=range]")) {
  const show = () => (slider.nextElementSibling.value = percent(slider.valueAsNumber));
  slider.addEventListener("input", show);
  show();
}
byId("mode").addEventListener("change", restart);
byId("restart").addEventListener("click", restart);
byId("talk").addEventListener("submit", send);
byId("watch").addEventListener("submit", simulate);
start().catch(report);
