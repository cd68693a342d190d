#include "team/storage/data_folder.h"

#include <cerrno>
#include <filesystem>

#include "net/message.h"
#include "team/storage/migrations.h"

namespace wg::team {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDatabaseName = "warpglass.db";

std::string Prepared(const std::string& given, DataFolder::IfMissing if_missing) {
  if (given.empty()) throw UsageError("the data folder's name is empty.");
  const fs::path path = fs::absolute(given);
  std::error_code error;
  if (!fs::exists(path / kDatabaseName, error)) {
    if (if_missing == DataFolder::IfMissing::kRefuse) {
      throw Error("{} is not a server's data folder: it has no {}.", given, kDatabaseName);
    }
    if (fs::is_directory(path / "traces", error) && !fs::is_empty(path / "traces", error)) {
      throw Error("{} has traces, but no {}.\n  Restore that, or choose another folder.", given,
                  kDatabaseName);
    }
    if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
    // SQLite would let everyone read it.
    if (const int failure = os::CreateDurably(path / kDatabaseName)) {
      throw Error("cannot keep data in {}: {}.", given, SystemMessage(failure));
    }
  }
  for (const fs::path& folder : {path / "traces", path / "tmp"}) {
    if (fs::create_directory(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  }
  return path;
}

}  // namespace

DataFolder::DataFolder(const std::string& path, IfMissing if_missing)
    : path_(Prepared(path, if_missing)), database_(fs::path(path_) / kDatabaseName) {
  Migrate(database_);
}

void DataFolder::Occupy() {
  lock_ = os::TryLockFile(path_ + "/lock");
  if (!lock_) throw Error("another server is using {}.", path_);
  CheckStored(os::Flush(path_ + "/traces"));
  for (const auto& entry : fs::directory_iterator(ScratchPath())) {
    if (entry.path().filename().string().starts_with("warpglass-")) fs::remove_all(entry);
  }
}

std::string DataFolder::KeptPath(const Row& trace) const {
  const std::string id = trace.Text("id");
  return trace.Int("masked_here") != 0 ? ConvertedPath(id) : SentPath(id);
}

std::string DataFolder::TracePath(const Row& trace) const {
  return trace.Int("native") != 0 ? KeptPath(trace) : ConvertedPath(trace.Text("id"));
}

uint64_t DataFolder::FreeBytes() const { return fs::space(path_ + "/traces").available; }

void DataFolder::RemoveFiles(const std::string& id) const {
  std::error_code ignored;
  fs::remove(SentPath(id), ignored);
  fs::remove(ConvertedPath(id), ignored);
}

void CheckStored(int error) {
  if (error == 0) return;
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  throw net::HttpError(full ? 507 : 500, "the server cannot store the data: {}.",
                       SystemMessage(error));
}

}  // namespace wg::team
