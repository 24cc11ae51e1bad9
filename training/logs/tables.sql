-- From the lines of decision logs to `turns`, `outcomes` and `dialogues`. Only what the report
-- needs is read, and a line that is cut off or damaged comes out as nulls.
CREATE TABLE lines AS
SELECT
    time, message, format, session_id, dialogue, turn, subtask, act_string,
    policy.name AS policy, policy.version AS version, coalesce(unconfirmed, false) AS unconfirmed,
    success, score, note, reply.wishes AS wishes, reply.handoff.reason AS handoff,
    reply.warnings AS warnings, reply.type AS type,
    reply.call.id AS call_id, reply.call.kind AS call_kind,
    coalesce(input.result.id, call.id) AS result_id, coalesce(input.result.status, status) AS result,
    reply.type IN ('offer', 'answer', 'list', 'say')
        OR len(list_filter(reply.first, lambda act: act LIKE 'say(%')) > 0 AS serves,
    coalesce(reading.user_acts[1].act, input.user_acts[1].act) AS acts, input.belief AS posted_belief,
    len(list_filter(acts, lambda act: act LIKE 'prefer(%' AND act NOT LIKE '%dontcare%')) > 0 AS prefers,
    -- If the reply gives rows in the order of a preference, how sure that preference is.
    if(reply.type IN ('offer', 'list', 'review'), list_max(flatten(
        [map_values(direction) FOR direction IN map_values(belief[subtask].prefer)]
    )), NULL) AS ranked,
    coalesce(
        CASE WHEN input.text IS NOT NULL THEN coalesce(input.text ->> '$[0].text', input.text ->> '$') END,
        array_to_string(input.user_acts[1].act, ' '),
        'result: ' || input.result.status,
        left(input.heard, 300),
        left(input.belief, 300)
    ) AS said
FROM read_ndjson(getvariable('files'), ignore_errors = true, maximum_object_size = 8000000, columns = {
    time: 'TIMESTAMP', message: 'VARCHAR', format: 'INTEGER', session_id: 'VARCHAR',
    dialogue: 'VARCHAR', turn: 'INTEGER', subtask: 'VARCHAR', act_string: 'VARCHAR',
    policy: 'STRUCT(name VARCHAR, version VARCHAR)', unconfirmed: 'BOOLEAN',
    success: 'BOOLEAN', score: 'DOUBLE', note: 'VARCHAR',
    belief: 'MAP(VARCHAR, STRUCT(prefer MAP(VARCHAR, MAP(VARCHAR, DOUBLE))))',
    call: 'STRUCT(id VARCHAR)', status: 'VARCHAR', reading: 'STRUCT(user_acts STRUCT(act VARCHAR[])[])',
    input: 'STRUCT(text JSON, belief JSON, heard JSON, user_acts STRUCT(act VARCHAR[])[], result STRUCT(id VARCHAR, status VARCHAR))',
    reply: 'STRUCT(type VARCHAR, first VARCHAR[], call STRUCT(id VARCHAR, kind VARCHAR), wishes VARCHAR, handoff STRUCT(reason VARCHAR), warnings STRUCT(code VARCHAR, domain VARCHAR, slot VARCHAR, value VARCHAR, nearest VARCHAR)[])'
});

CREATE VIEW sound AS
SELECT rowid AS line, * FROM lines
WHERE time IS NOT NULL AND session_id IS NOT NULL AND policy IS NOT NULL AND version IS NOT NULL
    AND CASE message
        WHEN 'decision' THEN dialogue IS NOT NULL AND turn IS NOT NULL AND act_string IS NOT NULL
        WHEN 'outcome' THEN dialogue IS NOT NULL AND success IS NOT NULL
        WHEN 'result' THEN result_id IS NOT NULL
    END;

-- A turn counts once, though its file be given twice. The console's dialogues are not calls.
CREATE TABLE chosen AS
SELECT hash(dialogue) AS id, abs(max(if(unconfirmed, -line, line))) AS line FROM sound
WHERE message = 'decision' AND NOT starts_with(session_id, getvariable('console'))
GROUP BY dialogue, turn;

CREATE VIEW turns AS SELECT id, lines.* FROM chosen JOIN lines ON chosen.line = lines.rowid;

CREATE TABLE outcomes AS
SELECT hash(dialogue) AS id, arg_max(line, (time, line)) AS line FROM sound
WHERE message = 'outcome' GROUP BY dialogue;

-- The calls that the backend carried out. A result may have come after its session had gone.
CREATE TABLE done AS
SELECT id, call_id, turn, call_kind IN ('make', 'change', 'cancel') AS is_transaction, call_kind
FROM turns WHERE call_id IN (SELECT result_id FROM sound WHERE result = 'done');

CREATE TABLE dialogues AS
WITH own AS (
    SELECT id, count(*) AS turns, min(turn) AS first_turn, max(turn) AS last_turn,
        max(time) AS time,
        max(turn) FILTER (type NOT IN ('bye', 'handoff', 'wait')) AS last_open_turn,
        min(turn) FILTER (type = 'handoff') AS handoff_turn,
        max(turn) FILTER (serves) AS last_served,
        max(turn) FILTER (type IN ('nomatch', 'review', 'refused', 'failed', 'cancelled')) AS last_setback
    FROM turns GROUP BY id
), backend AS (
    SELECT id, bool_or(is_transaction) AS completed,
        max(turn) FILTER (call_kind IN ('lookup', 'find')) AS last_looked_up
    FROM done GROUP BY id
), preferences AS (
    SELECT id, bool_or(prefers AND ranked <= 0.5) AS was_not_ranked,
        -- Nobody can tell that a row is the cheapest, so a mishearing here is never put right.
        bool_or(ranked > 0.5 AND ranked < 1) AS is_unchecked
    FROM (
        SELECT id, bool_or(prefers) AS prefers, coalesce(max(ranked), 0) AS ranked
        FROM turns GROUP BY id, subtask
    ) GROUP BY id
), signs AS (
    SELECT own.*, first.session_id, first.dialogue, first.policy, first.version,
        handed.handoff, handoff_turn IS NOT NULL AS handed_off, open.subtask AS left_in,
        open.type || if(open.type IN ('request', 'confirm', 'select'),
            ' ' || regexp_extract(open.act_string, '\(([\w.-]*)', 1), '') AS left_after,
        posted.success AS posted, posted.score, posted.note, completed, was_not_ranked, is_unchecked,
        last.type = 'bye' AS said_goodbye,
        -- The caller had a row or an answer, and nothing went wrong after it.
        greatest(last_served, last_looked_up) >= coalesce(last_setback, 0) AS was_served,
        open.type IN ('request', 'confirm', 'select', 'review', 'refused', 'failed')
            AND NOT coalesce(open.serves, false) AS is_asked,
        before.type IN ('request', 'confirm', 'select', 'review') AS was_asked_before,
        open.act_string = before.act_string AND open.act_string = earlier.act_string AS is_stuck,
        open.type = 'offer' AND open.act_string = before.act_string AS offered_again,
        open.type = 'call' AND open.call_id NOT IN (
            SELECT result_id FROM sound WHERE result IN ('done', 'refused', 'failed') AND result_id IS NOT NULL
        ) AS awaits_backend,
        open.type = 'hello' AND own.turns = 1 AS said_nothing,
        -- A log that ends in the middle of a call says nothing of how the call went.
        max(own.time) OVER () - own.time < INTERVAL 2 MINUTES
            AND own.time - min(own.time) OVER () > INTERVAL 10 MINUTES AS may_go_on
    FROM own
    JOIN turns AS first ON first.id = own.id AND first.turn = own.first_turn
    JOIN turns AS last ON last.id = own.id AND last.turn = own.last_turn
    LEFT JOIN turns AS handed ON handed.id = own.id AND handed.turn = own.handoff_turn
    LEFT JOIN turns AS open ON open.id = own.id AND open.turn = own.last_open_turn
    LEFT JOIN turns AS before ON before.id = own.id AND before.turn = own.last_open_turn - 1
    LEFT JOIN turns AS earlier ON earlier.id = own.id AND earlier.turn = own.last_open_turn - 2
    JOIN preferences ON preferences.id = own.id
    LEFT JOIN backend ON backend.id = own.id
    LEFT JOIN outcomes ON outcomes.id = own.id
    LEFT JOIN lines AS posted ON posted.rowid = outcomes.line
), ended AS (
    SELECT *, posted IS NULL AS inferred,
        CASE
            WHEN posted THEN 'success'
            WHEN NOT posted THEN 'failure'
            WHEN handed_off THEN 'handoff'
            WHEN awaits_backend OR said_nothing OR (may_go_on AND NOT said_goodbye) THEN 'unknown'
            WHEN is_asked AND was_asked_before THEN 'abandoned'
            WHEN completed THEN 'completed'
            WHEN is_stuck THEN 'abandoned'
            WHEN was_served AND NOT coalesce(is_asked, false) THEN CASE
                WHEN was_not_ranked THEN 'unmet'
                WHEN is_unchecked THEN 'unchecked'
                -- The caller may have been content, or have asked for another in vain.
                WHEN offered_again AND said_goodbye THEN 'unknown'
                ELSE 'found'
            END
            -- The one question may have been the reply to a goodbye that was misheard.
            WHEN was_served AND NOT said_goodbye THEN 'unknown'
            ELSE 'abandoned'
        END AS outcome
    FROM signs
)
SELECT *,
    if(outcome IN ('unchecked', 'unknown'), NULL, outcome IN ('success', 'completed', 'found')) AS succeeded
FROM ended;

CREATE TABLE warned AS
SELECT id, turn, subtask, said, unnest(warnings, recursive := true) FROM turns
WHERE len(warnings) > 0;
