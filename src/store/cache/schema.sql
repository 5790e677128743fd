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

-- The records that a worker wrote, those that were taken back, and those that say what an agent spent.
CREATE TABLE writes (writer TEXT, at INTEGER, doc INTEGER, id TEXT, PRIMARY KEY (writer, at, doc)) WITHOUT ROWID;
CREATE INDEX writes_by_id ON writes (id);
CREATE TABLE undone (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE spending (at INTEGER, doc INTEGER, usd REAL, tokens REAL, PRIMARY KEY (at, doc)) WITHOUT ROWID;
CREATE TABLE people (person TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE problems (path TEXT PRIMARY KEY, newer INTEGER, cause TEXT) WITHOUT ROWID;
-- Items with an altered record that bears on their state, or with a first record that cannot be read.
CREATE TABLE damaged (key INTEGER PRIMARY KEY, is_altered INTEGER);
CREATE TABLE redacted (path TEXT PRIMARY KEY) WITHOUT ROWID;

-- `rank` is the priority negated, so that one ascending index gives the order of picking.
-- Without a value, `assignee` is empty, `deferred` is 0 and `due` is the largest integer.
CREATE TABLE items (
  key INTEGER PRIMARY KEY, status INTEGER, rank INTEGER, created INTEGER, position INTEGER, work_type TEXT,
  plan INTEGER, holder INTEGER, is_review INTEGER, depth INTEGER, waiting INTEGER, contested INTEGER,
  approval TEXT, id TEXT, alias TEXT, doc INTEGER, updated INTEGER, due INTEGER, assignee TEXT, deferred INTEGER
);
CREATE INDEX items_by_status ON items (status, rank, created, position);
CREATE INDEX items_by_age ON items (status, created, position);
CREATE INDEX items_by_update ON items (status, updated);
CREATE INDEX items_by_due ON items (status, due, rank, created, position);
CREATE INDEX items_to_pick ON items (assignee, deferred, rank, created, position) WHERE status = 1;
CREATE INDEX items_deferred ON items (deferred) WHERE status = 1 AND deferred > 0;
CREATE INDEX items_ever_deferred ON items (deferred) WHERE deferred > 0;
CREATE INDEX items_ready_by_type ON items (work_type, rank, created, position) WHERE status = 1;
CREATE INDEX items_by_plan ON items (plan, status, rank, created, position) WHERE plan IS NOT NULL;
CREATE INDEX items_by_holder ON items (holder, is_review, status) WHERE holder IS NOT NULL;
CREATE INDEX items_by_id ON items (id);
CREATE INDEX items_by_alias ON items (alias) WHERE alias IS NOT NULL;
CREATE INDEX items_contested ON items (contested) WHERE contested;
CREATE INDEX items_by_approval ON items (approval) WHERE approval IS NOT NULL;
CREATE TABLE folds (key INTEGER PRIMARY KEY, item TEXT);

-- A row for each label of an item, in lower case, and for its assignee, with the item's columns that a list is sorted by.
CREATE TABLE marks (
  key INTEGER, mark TEXT, status INTEGER, rank INTEGER, created INTEGER, position INTEGER, updated INTEGER, due INTEGER,
  PRIMARY KEY (key, mark)
) WITHOUT ROWID;
CREATE INDEX marks_by_rank ON marks (mark, status, rank, created, position);
CREATE INDEX marks_by_age ON marks (mark, status, created, position);
CREATE INDEX marks_by_update ON marks (mark, status, updated);
CREATE INDEX marks_by_due ON marks (mark, status, due, rank, created, position);
CREATE TABLE mark_tally (mark TEXT, status INTEGER, count INTEGER, PRIMARY KEY (mark, status)) WITHOUT ROWID;
CREATE TRIGGER item_changed AFTER UPDATE OF status, rank, created, position, updated, due ON items BEGIN
  UPDATE marks SET status = new.status, rank = new.rank, created = new.created, position = new.position,
    updated = new.updated, due = new.due WHERE key = new.key;
END;
CREATE TRIGGER mark_added AFTER INSERT ON marks BEGIN
  INSERT INTO mark_tally VALUES (new.mark, new.status, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER mark_moved AFTER UPDATE OF status ON marks WHEN new.status != old.status BEGIN
  UPDATE mark_tally SET count = count - 1 WHERE mark = old.mark AND status = old.status;
  INSERT INTO mark_tally VALUES (new.mark, new.status, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER mark_removed AFTER DELETE ON marks BEGIN
  UPDATE mark_tally SET count = count - 1 WHERE mark = old.mark AND status = old.status;
END;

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

CREATE TABLE word_parts (ending TEXT, word TEXT, PRIMARY KEY (ending, word)) WITHOUT ROWID;
-- The row id is the `doc` of a record. `recall` repeats the contexts alone, so that a pick reads nothing else.
CREATE VIRTUAL TABLE words USING fts5 (
  title, text, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE VIRTUAL TABLE recall USING fts5 (title, text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
-- Later writes merge what a bulk write left in pieces, some pages at a time. Few pieces and small pages keep that short.
INSERT INTO words (words, rank) VALUES ('hashsize', 67108864), ('pgsz', 980);
