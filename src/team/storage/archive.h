// Keeps completed traces in S3, with their tables as Parquet. Uploads still land on the local disk,
// which then serves as a cache: S3 being down delays this work and nothing else.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "team/locks.h"
#include "team/options.h"
#include "team/storage/data_folder.h"
#include "team/storage/s3.h"

namespace wg::team {

class Archive {
 public:
  // Throws an Error if DuckDB is missing. `forget` is told of each file that goes.
  Archive(DataFolder& folder, const Options& options, const os::Alarm& stopping,
          std::function<void(const std::string& path)> forget);

  // Does one piece of work, and returns false if there was none. For one thread.
  bool Step();

  // Makes sure that the trace's files are on the local disk. Any thread may call it.
  void Fetch(const Row& trace);

 private:
  using TableFiles = std::map<std::string_view, os::File>;  // As Parquet, by name.

  bool MarkNextTable();
  bool StoreNext();
  TableFiles WriteTables(const Row& trace);
  void Store(const Row& trace, const std::string& kind, const std::string& key,
             const os::File& file);
  bool DeleteNext();
  bool EvictNext();
  void Download(S3& s3, const Row& trace, const std::string& kind);

  DataFolder& folder_;
  Database& database_;
  const Options& options_;
  const os::Alarm& stopping_;
  std::function<void(const std::string&)> forget_;
  S3 s3_;
  Claims claims_;
  size_t marked_tables_ = 0;
  // What S3 refuses must hold up nothing else. So each queue goes on after the row that failed
  // last, and the queue that failed last comes second.
  int64_t failed_trace_row_ = 0;
  int64_t failed_object_row_ = 0;
  bool deleting_first_ = false;
};

// The statements that show Trino the tables under s3://`root`, as the schema `schema`.
std::string TrinoSchema(const std::string& root, const std::string& schema);

}  // namespace wg::team
