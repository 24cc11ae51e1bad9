// A turn as shell commands. Its reply depends on the turns before it, so they are replayed first.

import { hasKey } from "./api.js";

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function asCurl(turns, sessionId) {
  const session = new URL(`sessions/${sessionId}`, document.baseURI).href;
  const curl = hasKey() ? 'curl -s -H "Authorization: Bearer $NEXTACT_API_KEY"' : "curl -s";
  const post = ({ request }) =>
    `${curl} ${quoted(`${session}/act`)} -H 'Content-Type: application/json' -d ${quoted(JSON.stringify(request))}`;
  const earlier = turns.slice(0, -1).map((turn) => `${post(turn)} -o /dev/null`);
  return [`${curl} -X DELETE ${quoted(session)}`, ...earlier, post(turns.at(-1))].join("\n");
}
