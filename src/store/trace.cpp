#include "store/trace.h"

#include "base/error.h"
#include "store/call_role.h"
#include "store/format.h"
#include "store/scan.h"
#include "store/text_pool.h"

namespace wg::store {

Trace::Trace(os::File file)
    : file_(std::move(file)),
      file_bytes_(file_.Size()),
      tables_(Tables().size()),
      text_pool_(std::make_unique<TextPool>()) {
  for (const std::string_view role : kCallRoleWords) {
    texts_.push_back(text_pool_->Intern(role, static_cast<uint32_t>(texts_.size())).text);
  }
}

Trace::Trace(Trace&&) noexcept = default;
Trace& Trace::operator=(Trace&&) noexcept = default;
Trace::~Trace() = default;

bool Trace::Recognises(std::string_view start) {
  return !start.empty() && kMagic.starts_with(start.substr(0, kMagic.size()));
}

uint64_t Trace::RowCount(TableId table) const {
  uint64_t rows = 0;
  for (const Chunk& chunk : chunks(table)) rows += chunk.rows;
  return rows;
}

std::vector<DiagnosticRow> Trace::Diagnostics() const {
  std::vector<DiagnosticRow> rows = ReadAll<DiagnosticRow>(*this);
  if (!complete_) {
    rows.push_back({.severity = "warning",
                    .code = "cut_short",
                    .count = 1,
                    .message = "The trace was cut short: it is still being recorded, the recorder "
                               "was killed, the disk filled, or the copy is incomplete. Everything "
                               "before the cut is shown."});
  }
  return rows;
}

void Trace::ThrowDamaged(uint64_t chunk_offset, std::string_view why) const {
  throw Error(
      "{0} is damaged in the chunk at byte {1}: {2}.\n"
      "  Copy the file again if you can. What comes before the damage is a valid trace:\n"
      "  head -c {1} FILE > rescued.wg",
      name(), chunk_offset, why);
}

}  // namespace wg::store
