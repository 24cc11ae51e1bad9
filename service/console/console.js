// The console's controls.

import { ask, byId, percent, report } from "./dom.js";
import { choose, chosen, load, loaded } from "./setup.js";
import { offerSpeech } from "./speech.js";
import { Talk } from "./talking.js";
import { Watch } from "./watching.js";

const BACKEND = "nextact-backend";
const watch = new Watch();
let talk;

const isTalking = () => document.querySelector("[name=mode]:checked").value === "talk";

function begin(kept = chosen()) {
  talk?.end();
  talk = new Talk(kept);
}

function showMode() {
  byId("talking").hidden = byId("restart").hidden = !isTalking();
  byId("watching").hidden = isTalking();
  if (isTalking()) {
    watch.pause();
    choose(talk);
    talk.resume();
  }
  report(null);
  watch.fit(chosen());
  (isTalking() ? talk : watch).transcript.show(undefined, isTalking());
}

async function changePolicy() {
  choose(chosen());
  if (!isTalking()) return watch.fit(chosen());
  const question = "A dialogue keeps the policy that it began with. Leave this one, and start another?";
  if (talk.hasBegun && !(await ask(question, "Start another"))) return choose(talk);
  begin();
}

function changeDomains({ target: box }) {
  if (!chosen().domains.length) {
    box.checked = true;
    return report(new Error("A dialogue needs at least one domain."));
  }
  report(null);
  if (isTalking()) talk.offer(chosen().domains);
  else watch.fit(chosen());
}

function send(event) {
  event.preventDefault();
  const [words, confidence] = [byId("words").value.trim(), byId("confidence").valueAsNumber];
  if (!words || !talk) return;
  byId("words").value = "";
  talk.say({ input: { text: words, confidence }, words, remarks: confidence < 1 ? [`confidence ${percent(confidence)}`] : [] });
}

async function start() {
  await load();
  const kept = Talk.kept();
  choose(kept ?? {});
  const domains = [...loaded.domains.values()];
  const books = domains.some(({ transactions }) => transactions.length);
  byId("backend").closest("label").hidden = !books;
  byId("backend").value = sessionStorage.getItem(BACKEND) ?? "accept";
  byId("users").value = books ? "booking" : "benchmark";
  byId("words").placeholder = loaded.domains.has("restaurants") ? "Cheap thai food" : "Say what you are looking for";
  begin({ ...kept, ...chosen() });
  showMode();
  byId("words").focus({ preventScroll: true });
}

for (const slider of document.querySelectorAll("[type=range]")) {
  const show = () => (slider.nextElementSibling.value = percent(slider.valueAsNumber));
  slider.addEventListener("input", show);
  show();
}
byId("policy").addEventListener("change", changePolicy);
byId("domains").addEventListener("change", changeDomains);
byId("mode").addEventListener("change", () => talk && showMode());
byId("backend").addEventListener("change", ({ target }) => sessionStorage.setItem(BACKEND, target.value));
byId("restart").addEventListener("click", () => {
  if (talk) begin();
  byId("words").focus();
});
byId("talk").addEventListener("submit", send);
byId("watch").addEventListener("submit", (event) => {
  event.preventDefault();
  if (talk) watch.simulate(chosen());
});
offerSpeech((message) => talk?.say(message));
const tryToStart = () => start().catch((error) => report(error, tryToStart));
tryToStart();
