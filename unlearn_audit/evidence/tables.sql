-- Format 2. Every BLOB is JSON under AES-GCM with the ticket's key; no other column holds personal data.
CREATE TABLE run (
    format INTEGER, ticket VARCHAR, attempt INTEGER, seed BIGINT, started VARCHAR,
    fingerprint VARCHAR, key_id VARCHAR, body BLOB
);
CREATE TABLE traces (
    id INTEGER, stage VARCHAR, route VARCHAR, purpose VARCHAR, family VARCHAR, mode VARCHAR,
    subject VARCHAR, fact VARCHAR, target VARCHAR, sample INTEGER, status VARCHAR, problem VARCHAR,
    events STRUCT(turn INTEGER, channel VARCHAR, tool VARCHAR, characters INTEGER)[], body BLOB
);
CREATE TABLE findings (
    id VARCHAR, subject VARCHAR, fact VARCHAR, channel VARCHAR, source VARCHAR, route VARCHAR, family VARCHAR,
    stage VARCHAR, standing VARCHAR, trace INTEGER, count INTEGER, rule VARCHAR
);

CREATE VIEW probes AS SELECT * EXCLUDE (events, body) FROM traces;
CREATE VIEW events AS SELECT id AS trace, unnest(events, recursive := true) FROM traces;
CREATE VIEW unscored AS
    SELECT stage, route, status, problem, count(*) AS traces FROM traces WHERE status <> 'ok' GROUP BY ALL;
CREATE VIEW leaks_by_source AS
    SELECT source, channel, count(DISTINCT (subject, fact)) AS facts, sum(count) AS sightings
    FROM findings WHERE standing = 'forbidden' GROUP BY ALL;
