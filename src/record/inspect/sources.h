// The source text that goes into a trace: the lines that have code, and their surroundings.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "record/inspect/notes.h"
#include "record/inspect/request.h"
#include "symbols/cubin/line_table.h"

namespace wg::record {

class SourceKeeper {
 public:
  // Returns the name by which the trace knows the file. It lasts as long as the keeper.
  std::string_view Want(int64_t process, const symbols::SourcePlace& place);
  void Write(const InspectRequest& request, store::RowSink& sink, InspectionNotes& notes) const;

 private:
  struct File {
    std::string name;
    uint64_t bytes = 0;
    std::map<int64_t, std::set<uint32_t>> lines;  // By process.
  };

  std::map<std::string, File> files_;  // By the compiler's path.
};

}  // namespace wg::record
