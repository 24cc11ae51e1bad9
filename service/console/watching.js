// A simulated dialogue, played back turn by turn.

import { byId, html, percent } from "./dom.js";

const PAUSE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 700;

const listed = (wishes) => wishes.map((pair) => pair.join(/^[<>!]/.test(pair[1]) ? " " : " = ")).join(", ");

function showGoals(goals) {
  const lines = goals.map(({ subtask, constraints, final_constraints: last, prefer = {}, requests }) => {
    const changes = Object.entries(last).filter(([slot, value]) => value !== (constraints[slot] ?? "dontcare"));
    const later = changes.length > 0 && html("span", { class: "faint" }, `; later changes to ${listed(changes)}`);
    return html("p", {}, subtask && html("b", {}, `${subtask}: `), `${listed([...Object.entries(constraints), ...Object.entries(prefer)])}; wants ${requests.join(", ")}`, later);
  });
  byId("goal").replaceChildren(html("h3", {}, "The user's hidden goal"), ...lines);
  byId("goal").hidden = false;
}

function showVerdict({ success, goals, reward }) {
  const unmet = goals.filter(({ met }) => met === false).map(({ subtask }) => subtask);
  const verdict = byId("verdict");
  verdict.textContent = `${success ? "Success" : "Failure"}${unmet.length ? ` in ${unmet.join(" and ")}` : ""}. Reward ${Math.round(reward)}.`;
  verdict.classList.toggle("failed", !success);
  verdict.hidden = false;
  byId("turns").scrollTop = byId("turns").scrollHeight;
}

function asSpoken({ said, request }) {
  if (request.text !== undefined) return { words: request.text, remark: `meant ${said}` };
  const best = request.user_acts?.reduce((a, b) => (b.confidence > a.confidence ? b : a));
  if (!best) return {};
  const heard = best.act.join(" ") === said ? "heard right" : `misheard as ${best.act.join(" ")}`;
  return { words: said, remark: `${heard}, ${percent(best.confidence)}` };
}

export async function playBack(simulated, transcript, isCurrent) {
  showGoals(simulated.goals);
  for (const turn of simulated.turns) {
    transcript.add({ ...turn, ...asSpoken(turn) });
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (!isCurrent()) return;
  }
  showVerdict(simulated);
}
