// A turn as shell commands. Its reply depends on the turns before it, so they are replayed first.

import { hasKey } from "./api.js";

const NEEDS_KEY = ': "${NEXTACT_API_KEY:?Set it to your key first}"';
const CALL_ID = `sed -n 's/.*"call":{"id":"\\([^"]*\\)".*/\\1/p'`;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

// The replay's calls have ids of their own, which `$call` carries to each result.
function body(request) {
  const text = quoted(JSON.stringify(request));
  return request.result ? text.replace(request.result.id, () => `'"$call"'`) : text;
}

export function asCurl(turns, sessionId) {
  const session = new URL(`sessions/${sessionId}`, document.baseURI).href;
  const curl = hasKey() ? 'curl -s -H "Authorization: Bearer $NEXTACT_API_KEY"' : "curl -s";
  const post = ({ request }) =>
    `${curl} ${quoted(`${session}/act`)} -H 'Content-Type: application/json' -d ${body(request)}`;
  const earlier = turns
    .slice(0, -1)
    .map((turn) => (turn.reply.call ? `call=$(${post(turn)} | ${CALL_ID})` : `${post(turn)} -o /dev/null`));
  return [...(hasKey() ? [NEEDS_KEY] : []), `${curl} -X DELETE ${quoted(session)}`, ...earlier, post(turns.at(-1))].join("\n");
}
