// What a reply holds besides its words: cards to read, and answers to press.

import { fields, html } from "./dom.js";

const REVIEWS = { make: "Review", change: "Review of a change", cancel: "Review of a cancellation" };
const STATUSES = { unknown: "timed out" };

const quoted = (value) => `"${value.replace(/["\\]/g, "\\$&")}"`;
const spelt = (pairs) => Object.entries(pairs).map(([name, value]) => `${name} ${value}`).join(", ");
const card = (title, ...children) =>
  html("div", { class: "slip", role: "group", "aria-label": title }, html("b", {}, title), children);
const termsOf = ({ row, details }) => [...(row ? [["name", row.name]] : []), ...Object.entries(details)];

export function cardsOf({ review, handoff }) {
  const title = review && REVIEWS[review.kind] + (review.another ? ": another booking" : "");
  return [review && card(title, fields(termsOf(review))), handoff && summaryCard(handoff)];
}

export function resultCard({ status, facts = {} }, source) {
  return card(`${source}: ${STATUSES[status] ?? status}`, fields(Object.entries(facts)), html("small", {}, "Nothing is really booked."));
}

function summaryCard({ reason, summary: { wishes, prefer, rows, details, transactions } }) {
  const part = (title, byDomain, said = spelt) =>
    Object.entries(byDomain).map(([domain, own]) => [`${domain} ${title}`, said(own)]);
  const calls = transactions.map((call) => [
    `${call.domain} ${call.kind}`,
    `${call.status}: ${spelt({ ...Object.fromEntries(termsOf(call)), ...call.facts })}`,
  ]);
  const lines = [
    ["reason", reason.replace("_", " ")],
    ...part("wishes", wishes),
    ...part("prefers", prefer),
    ...part("row", rows, ({ name }) => name),
    ...part("details", details),
    ...calls,
  ];
  return card("Hand-off summary", fields(lines.filter(([, value]) => value)));
}

// Each answer is its label and its act. `transactions` are those of the reply's subtask.
export function answersTo({ act: { type, items }, entities, alternatives, choices }, transactions) {
  const option = (label, place) => [label, `choose(option=${place + 1})`];
  const yesOrNo = [["Yes", "affirm()"], ["No", "negate()"]];
  const stated = ({ slot, op, value }) =>
    slot === "transaction" ? [value, `begin(${value})`] : [op === "=" ? value : op + value, `inform(${slot}${op}${quoted(value)})`];
  const answers = {
    list: () => entities.map(({ name }) => name).map(option),
    refused: () => alternatives.map(spelt).map(option),
    request: () => choices.map((value) => stated({ slot: items[0].slot, op: "=", value })),
    select: () => items.map(stated),
    confirm: () => yesOrNo,
    review: () => yesOrNo,
    failed: () => [["Try again", "affirm()"], ["Cancel", "cancel()"]],
    offer: () => [...transactions.map((name) => [name.replaceAll("_", " "), `begin(${name})`]), ["something else", "reqalts()"]],
  };
  return answers[type]?.() ?? [];
}
