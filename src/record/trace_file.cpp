#include "record/trace_file.h"

#include <filesystem>
#include <utility>

#include "base/error.h"
#include "store/format.h"

namespace wg::record {
namespace {

bool IsTaken(const std::string& path) {
  std::error_code absent;
  return std::filesystem::exists(path, absent);
}

// Enough to reach past the schema, which all traces share.
std::string StartOf(const os::File& file) { return file.FirstBytes(64 << 10); }

TraceFile::Draft StageAt(const std::string& path, const std::string& model) {
  auto staged = std::make_unique<os::StagedFile>(path, model);
  os::File file = staged->file().Duplicate();
  return {std::move(staged), std::move(file)};
}

TraceFile::Draft OpenInPlace(const std::string& path, os::IfExists if_exists) {
  std::error_code absent;
  // Opening would empty it, before we know whether the command runs.
  if (if_exists == os::IfExists::kReplace && std::filesystem::is_regular_file(path, absent) &&
      !std::filesystem::is_empty(path, absent)) {
    throw Error(
        "cannot replace {}: it is mounted there, or its folder may not be changed.\n"
        "  Choose another name.",
        path);
  }
  return {nullptr, os::File::Create(path, if_exists)};
}

// run.recovered.wg for run.wg, or a name like it that no file in `folder` has.
std::string RecoveredName(const std::filesystem::path& folder, const std::filesystem::path& path) {
  const std::string stem = folder / (path.extension() == ".wg" ? path.stem() : path.filename());
  std::string name = stem + ".recovered.wg";
  for (int i = 2; IsTaken(name); ++i) name = fmt::format("{}.recovered{}.wg", stem, i);
  return name;
}

}  // namespace

TraceFile::TraceFile(std::string path, os::IfExists if_exists)
    : path_(std::move(path)),
      absolute_path_(std::filesystem::absolute(path_)),
      if_exists_(if_exists),
      in_place_(os::IsWrittenInPlace(path_)),
      current_(in_place_ ? OpenInPlace(path_, if_exists) : StageAt(path_, path_)) {}

TraceFile::~TraceFile() {
  std::error_code ignored;
  if (claimed_ && !committed_ && HasName()) {
    std::filesystem::remove(std::filesystem::canonical(path_, ignored), ignored);
  }
}

void TraceFile::Claim() {
  if (in_place_ || (if_exists_ == os::IfExists::kReplace && IsTaken(path_))) return;
  current_.staged->Publish(if_exists_);
  claimed_ = true;
}

void TraceFile::Commit() {
  if (committed_) return;
  if (!in_place_) start_ = StartOf(file());
  try {
    if (!claimed_ && !in_place_) current_.staged->Publish(os::IfExists::kReplace);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): Settle finds it another name.
  }
  committed_ = true;
}

void TraceFile::HandOver() {
  claimed_ = false;
  if (current_.staged) current_.staged->Disown();
}

TraceFile::Draft TraceFile::NewDraft() const {
  try {
    return StageAt(path_, file().DescriptorPath());
  } catch (const Error&) {
    if (HasName()) throw;
    return {nullptr, os::File::CreateTemporary(path_)};  // The folder has gone.
  }
}

void TraceFile::ReplaceWith(Draft draft) {
  os::CopyAccess(file().DescriptorPath(), draft.file.descriptor());
  if (draft.staged && HasName()) {
    draft.staged->Publish(os::IfExists::kReplace);
  } else {
    vanished_ = true;
    try {
      if (draft.staged) draft.staged->Publish(os::IfExists::kRefuse);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the name is another file's now.
    }
  }
  current_ = std::move(draft);
  start_ = StartOf(file());
}

TraceFile::Whereabouts TraceFile::Settle() {
  if (in_place_) return {path_};
  if (!claimed_ && !committed_) {
    current_.staged.reset();
    return {"", fmt::format("nothing was recorded, so {} is left as it was.", path_)};
  }
  committed_ = true;
  if (WasOverwritten()) {
    return {"", fmt::format("the trace is lost: something else wrote into {} during the recording."
                            "\n  Give -o a name that the command does not use.",
                            path_)};
  }
  if (HasName() && !vanished_) return {path_};
  Whereabouts rescued = HasName() ? Whereabouts{path_} : Rescue();
  current_.staged.reset();
  if (!rescued.path.empty()) rescued.news = fmt::format("It is saved as {}.", rescued.path);
  rescued.news = fmt::format(
      "the trace vanished during the recording: {} was deleted, moved or replaced.\n  {}", path_,
      rescued.news);
  return rescued;
}

bool TraceFile::HasName() const {
  std::error_code absent;
  return std::filesystem::equivalent(path_, file().DescriptorPath(), absent);
}

// As by `> run.wg` or `cp other.wg run.wg`, which keep the file and drop what it held.
bool TraceFile::WasOverwritten() const {
  const std::string start = StartOf(file());
  return !start.starts_with(store::EncodeFileHeader()) || !start.starts_with(start_);
}

void TraceFile::SaveCopy(const std::string& path) const {
  std::error_code reported_below;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), reported_below);
  os::StagedFile staged(path, file().DescriptorPath());
  staged.file().Duplicate().WriteAllOf(file());
  staged.Publish(os::IfExists::kRefuse);
}

// Under its own name if that is free, else beside it, else among the temporary files.
TraceFile::Whereabouts TraceFile::Rescue() const {
  const std::filesystem::path wanted = absolute_path_;
  std::error_code none;
  std::string problem;
  for (const std::string& path :
       {absolute_path_, RecoveredName(wanted.parent_path(), wanted),
        RecoveredName(std::filesystem::temp_directory_path(none), wanted)}) {
    try {
      if (IsTaken(path)) continue;
      SaveCopy(path);
      return {std::filesystem::equivalent(path, path_, none) ? path_ : path};
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  return {"", "It could not be saved again: " + problem};
}

}  // namespace wg::record
