// A trace as requests see it: opened and indexed in the background, and again when its file
// changes. What a request has been given never changes under it.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "analysis/table/report.h"
#include "analysis/timeline/search.h"
#include "import/import.h"
#include "session/memo.h"

namespace wg::session {

// Tells the versions of a file apart.
struct FileStamp {
  // All zero if there is no such file.
  static FileStamp Of(const std::string& path);
  bool operator==(const FileStamp&) const = default;

  uint64_t bytes = 0;
  int64_t modified_ns = 0;  // Since 1970.
};

struct OpenedTrace {
  store::Trace trace;
  FileStamp stamp;
  Memo<analysis::Table> tables{8};
  Memo<analysis::Report> reports{8};
};

struct IndexedTrace {
  std::shared_ptr<const OpenedTrace> opened;
  analysis::timeline::Timeline timeline;
  size_t stages = 0;  // How many it has.
  int64_t revision = 0;
  Memo<analysis::timeline::Matches> searches{2};
};

class ServedTrace {
 public:
  using Open = std::function<store::Trace(const import::Progress&)>;

  // Follows the file.
  explicit ServedTrace(const std::string& path);
  // Opens it once.
  explicit ServedTrace(Open open, std::string followed_path = {});
  ~ServedTrace();

  // The file as it is now. Throws the Error that kept it from opening.
  std::shared_ptr<const OpenedTrace> Opened();
  // The latest index, which may lag behind the file, once it has at least that stage. Throws too.
  std::shared_ptr<const IndexedTrace> Indexed(analysis::timeline::Stage stage);

  struct Status {
    std::shared_ptr<const IndexedTrace> indexed;  // Null while it opens, or if that failed.
    std::string error;
    double progress;  // Negative if unknown.
  };
  // Gives work that is under way so long to end.
  Status StatusAfter(std::chrono::milliseconds patience);

 private:
  void StartIndexingIfStale();
  void Index();
  void Publish(const std::shared_ptr<const OpenedTrace>& opened,
               const analysis::timeline::Timeline& timeline, size_t stages);

  const std::string path_;
  std::atomic<bool> closing_ = false;
  std::atomic<double> progress_ = -1;

  std::mutex open_mutex_;
  Open open_;
  std::optional<FileStamp> tried_;
  std::shared_ptr<const OpenedTrace> opened_;
  std::string open_error_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool indexing_ = false;
  std::optional<FileStamp> indexed_stamp_;
  std::chrono::steady_clock::time_point rested_;  // When indexing may start again.
  std::shared_ptr<const IndexedTrace> indexed_;
  std::string index_error_;
};

}  // namespace wg::session
