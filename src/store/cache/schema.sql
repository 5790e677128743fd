CREATE TABLE stamp (tip TEXT);
INSERT INTO stamp VALUES (NULL);

-- `role`: 0 bears on state, 1 is memory or has been overtaken in its series.
CREATE TABLE records (
  doc INTEGER PRIMARY KEY, area TEXT, key INTEGER, role INTEGER, kind TEXT, seq INTEGER, at INTEGER,
  hash TEXT, series TEXT, tag TEXT, text TEXT
);
CREATE INDEX records_by_subject ON records (key, area, role, seq, hash);
CREATE INDEX records_of_memory ON records (key, kind, seq, at) WHERE kind = 'log' OR kind = 'context';
CREATE INDEX records_of_follow_ups ON records (key) WHERE kind = 'item' AND tag IS NOT NULL;
CREATE INDEX records_by_kind ON records (kind, at);
CREATE INDEX records_by_time ON records (at, seq, hash);

CREATE TABLE problems (path TEXT PRIMARY KEY, newer INTEGER, cause TEXT) WITHOUT ROWID;
-- Items with an altered record that bears on their state, or with a first record that cannot be read.
CREATE TABLE damaged (key INTEGER PRIMARY KEY, is_altered INTEGER);
CREATE TABLE redacted (path TEXT PRIMARY KEY) WITHOUT ROWID;

-- `rank` is the priority negated, so that one ascending index gives the order of picking.
CREATE TABLE items (
  key INTEGER PRIMARY KEY, status INTEGER, rank INTEGER, created INTEGER, position INTEGER, work_type TEXT,
  plan INTEGER, holder INTEGER, is_review INTEGER, depth INTEGER, waiting INTEGER, contested INTEGER,
  approval TEXT, id TEXT, alias TEXT, doc INTEGER
);
CREATE INDEX items_by_status ON items (status, rank, created, position);
CREATE INDEX items_ready_by_type ON items (work_type, rank, created, position) WHERE status = 1;
CREATE INDEX items_by_plan ON items (plan, status, rank, created, position) WHERE plan IS NOT NULL;
CREATE INDEX items_by_holder ON items (holder, is_review, status) WHERE holder IS NOT NULL;
CREATE INDEX items_by_id ON items (id);
CREATE INDEX items_by_alias ON items (alias) WHERE alias IS NOT NULL;
CREATE INDEX items_contested ON items (contested) WHERE contested;
CREATE INDEX items_by_approval ON items (approval) WHERE approval IS NOT NULL;
CREATE TABLE folds (key INTEGER PRIMARY KEY, item TEXT);

CREATE TABLE links (target INTEGER, blocks INTEGER, source INTEGER, PRIMARY KEY (target, blocks, source)) WITHOUT ROWID;
CREATE INDEX links_by_source ON links (source, blocks);

-- What lies ahead of each unsettled item. It is out of date for whatever leads to an item in `graph_changes`.
CREATE TABLE graph_summary (
  key INTEGER PRIMARY KEY, chain INTEGER, next INTEGER, holds_up INTEGER, is_on_loop INTEGER,
  rank INTEGER, created INTEGER, position INTEGER
);
CREATE INDEX graph_summary_by_chain ON graph_summary (chain DESC, rank, created, position);
CREATE INDEX graph_summary_by_pressure ON graph_summary (holds_up DESC, rank, created, position) WHERE holds_up > 0;
CREATE INDEX graph_summary_on_loop ON graph_summary (is_on_loop) WHERE is_on_loop;
CREATE TABLE graph_changes (key INTEGER PRIMARY KEY);

-- `plan` is -1 for the whole map.
CREATE TABLE tally (plan INTEGER, status INTEGER, count INTEGER, PRIMARY KEY (plan, status)) WITHOUT ROWID;

-- The row id is the `doc` of a record. `recall` repeats the contexts alone, so that a pick reads nothing else.
CREATE VIRTUAL TABLE words USING fts5 (
  title, text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE recall USING fts5 (title, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
-- Later writes merge what a bulk write left in pieces, some pages at a time. Few pieces and small pages keep that short.
INSERT INTO words (words, rank) VALUES ('hashsize', 67108864), ('pgsz', 980);
