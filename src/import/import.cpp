#include "import/import.h"

#include "import/merge.h"
#include "os/error.h"
#include "store/writer.h"

namespace wg::import {

store::Trace OpenFile(os::File file, const Progress&) {
  return store::Trace::Open(std::move(file));
}

store::Trace OpenPaths(const std::vector<std::string>& paths, const Progress& progress) {
  if (paths.empty()) throw UsageError("no trace was named.");
  std::vector<store::Trace> traces;
  for (const std::string& path : paths) {
    traces.push_back(OpenFile(os::File::OpenForReading(path), progress));
  }
  if (traces.size() == 1) return std::move(traces[0]);
  os::File merged = os::File::CreateTemporary("the merged trace");
  store::Writer writer(merged.Duplicate());
  MergeTraces(traces, writer);
  writer.Finish();
  return store::Trace::Open(std::move(merged));
}

}  // namespace wg::import
