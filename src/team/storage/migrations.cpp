#include "team/storage/migrations.h"

#include <array>

#include "base/error.h"

namespace wg::team {
namespace {

constexpr std::string_view kVersion1 = R"sql(
CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL);

CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  password_hash TEXT,  -- Null for a user who has only keys.
  admin INTEGER NOT NULL,
  disabled INTEGER NOT NULL DEFAULT 0,
  created_ms INTEGER NOT NULL);

CREATE TABLE sessions (
  hash TEXT PRIMARY KEY,
  user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  expires_ms INTEGER NOT NULL);

CREATE TABLE projects (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE,
  quota_bytes INTEGER,  -- Null takes the server's.
  used_bytes INTEGER NOT NULL DEFAULT 0,
  created_ms INTEGER NOT NULL);

CREATE TABLE members (
  project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
  user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  role TEXT NOT NULL,
  PRIMARY KEY (project, user));

CREATE TABLE invitations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT NOT NULL UNIQUE,
  first INTEGER NOT NULL,  -- It makes the first administrator.
  project INTEGER REFERENCES projects ON DELETE CASCADE,
  role TEXT NOT NULL,
  expires_ms INTEGER NOT NULL);

CREATE TABLE keys (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash TEXT NOT NULL UNIQUE,
  hint TEXT NOT NULL,
  name TEXT NOT NULL,
  user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  project INTEGER REFERENCES projects ON DELETE CASCADE,  -- Null for a key to /metrics.
  created_ms INTEGER NOT NULL,
  used_ms INTEGER,
  revoked_ms INTEGER);

CREATE TABLE traces (
  id TEXT PRIMARY KEY,
  project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
  user INTEGER NOT NULL REFERENCES users,
  fingerprint TEXT NOT NULL,
  file_name TEXT NOT NULL,
  name TEXT,
  state TEXT NOT NULL DEFAULT 'uploading',
  problem TEXT,
  bytes INTEGER NOT NULL DEFAULT 0,  -- So many are on disk, and were acknowledged.
  checksum TEXT NOT NULL DEFAULT '0000000000000000',
  native INTEGER NOT NULL DEFAULT 0,  -- It is a .wg file, and needs no converted copy.
  converted_bytes INTEGER NOT NULL DEFAULT 0,
  checks INTEGER NOT NULL DEFAULT 0,  -- How often converting it began.
  describe_at_bytes INTEGER,  -- For a live trace: its length when it is next looked into.
  indexed INTEGER NOT NULL DEFAULT 0,  -- Its kernels are in kernel_totals.
  archived INTEGER NOT NULL DEFAULT 0,  -- It is in S3.
  local INTEGER NOT NULL DEFAULT 1,
  cut_short INTEGER,
  kernels INTEGER,
  duration_ns INTEGER,
  recorded_ms INTEGER NOT NULL,
  created_ms INTEGER NOT NULL,
  updated_ms INTEGER NOT NULL,
  opened_ms INTEGER NOT NULL DEFAULT 0,
  UNIQUE (project, fingerprint));
CREATE INDEX traces_by_date ON traces (project, recorded_ms);
CREATE INDEX traces_by_work ON traces (state, indexed, archived, local);

CREATE TABLE labels (
  trace TEXT NOT NULL REFERENCES traces ON DELETE CASCADE,
  kind TEXT NOT NULL,  -- tag, host or gpu
  value TEXT NOT NULL,
  PRIMARY KEY (trace, kind, value)) WITHOUT ROWID;

CREATE TABLE kernel_names (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
  name TEXT NOT NULL,
  traces INTEGER NOT NULL DEFAULT 0,
  total_ns REAL NOT NULL DEFAULT 0,
  UNIQUE (project, name));

CREATE TABLE kernel_totals (
  kernel INTEGER NOT NULL REFERENCES kernel_names ON DELETE CASCADE,
  trace TEXT NOT NULL REFERENCES traces ON DELETE CASCADE,
  calls INTEGER NOT NULL,
  total_ns INTEGER NOT NULL,
  median_ns INTEGER NOT NULL,
  min_ns INTEGER NOT NULL,
  max_ns INTEGER NOT NULL,
  PRIMARY KEY (kernel, trace)) WITHOUT ROWID;
CREATE INDEX kernel_totals_by_trace ON kernel_totals (trace);

-- A row is written before its object. With no trace, the object is still to be deleted.
CREATE TABLE objects (
  path TEXT PRIMARY KEY,
  trace TEXT REFERENCES traces ON DELETE SET NULL,
  kind TEXT NOT NULL);  -- sent, wg or parquet
CREATE INDEX objects_by_trace ON objects (trace);

-- Traces whose files may still be in the folder.
CREATE TABLE deleted (id TEXT PRIMARY KEY);

CREATE TRIGGER trace_grew AFTER UPDATE OF bytes, converted_bytes ON traces BEGIN
  UPDATE projects
  SET used_bytes = used_bytes + new.bytes + new.converted_bytes - old.bytes - old.converted_bytes
  WHERE id = new.project;
END;
CREATE TRIGGER trace_went AFTER DELETE ON traces BEGIN
  UPDATE projects SET used_bytes = used_bytes - old.bytes - old.converted_bytes
  WHERE id = old.project;
  INSERT OR IGNORE INTO deleted VALUES (old.id);
END;
CREATE TRIGGER total_came AFTER INSERT ON kernel_totals BEGIN
  UPDATE kernel_names SET traces = traces + 1, total_ns = total_ns + new.total_ns
  WHERE id = new.kernel;
END;
CREATE TRIGGER total_went AFTER DELETE ON kernel_totals BEGIN
  UPDATE kernel_names SET traces = traces - 1, total_ns = total_ns - old.total_ns
  WHERE id = old.kernel;
  DELETE FROM kernel_names WHERE id = old.kernel AND traces = 0;
END;
)sql";

constexpr std::string_view kVersion2 = R"sql(
-- Each upload sets it as it finishes. What was finished before this column came stays as it is.
ALTER TABLE traces ADD COLUMN keep_arguments INTEGER NOT NULL DEFAULT 1;
-- Of the file whose masked import this is. `bytes` and `checksum` are then those of the import.
ALTER TABLE traces ADD COLUMN source_bytes INTEGER;
ALTER TABLE traces ADD COLUMN source_checksum TEXT;
-- The server made that import, so it is in ID.wg, and ID.sent goes.
ALTER TABLE traces ADD COLUMN masked_here INTEGER NOT NULL DEFAULT 0;
)sql";

constexpr std::string_view kVersion3 = R"sql(
-- Where the file lay, as its uploader named that. It tells apart files of one name.
ALTER TABLE traces ADD COLUMN folder TEXT NOT NULL DEFAULT '';
CREATE INDEX traces_by_file ON traces (project, file_name, folder);
-- It was streamed or continued, so a shorter copy of its file is the same trace.
ALTER TABLE traces ADD COLUMN grew INTEGER NOT NULL DEFAULT 0;
-- It is a .wg file with no end, so its recording may have gone on. `cut_short` meant only this.
ALTER TABLE traces ADD COLUMN open_ended INTEGER NOT NULL DEFAULT 0;
UPDATE traces SET open_ended = 1 WHERE cut_short;
-- It was cut short or lost data, and so is not in kernel_totals. Null until it has been looked at.
ALTER TABLE traces ADD COLUMN incomplete INTEGER;
UPDATE traces SET incomplete = 1 WHERE cut_short;
DELETE FROM kernel_totals WHERE trace IN (SELECT id FROM traces WHERE incomplete);
CREATE INDEX traces_by_wholeness ON traces (incomplete, local);
)sql";

constexpr std::array kMigrations{kVersion1, kVersion2, kVersion3};

}  // namespace

std::span<const std::string_view> Migrations() { return kMigrations; }

void Migrate(Database& database, std::span<const std::string_view> scripts) {
  Transaction transaction(database);
  const int64_t version = database.Number("PRAGMA user_version");
  if (version == std::ssize(scripts)) return;
  if (version < 0 || version > std::ssize(scripts)) {
    throw Error("{} has schema version {}, and this Warpglass knows up to {}.\n  Upgrade it.",
                database.path(), version, scripts.size());
  }
  for (const std::string_view script : scripts.subspan(version)) {
    database.RunScript(std::string(script));
  }
  database.RunScript(fmt::format("PRAGMA user_version = {}", scripts.size()));
  transaction.Commit();
}

}  // namespace wg::team
