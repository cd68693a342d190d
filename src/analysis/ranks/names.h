// Ranks and collectives in words.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/model_names.h"
#include "collectives/traffic.h"
#include "store/trace.h"

namespace wg::analysis {

// "0-3, 7". A long list is cut short.
std::string NumberList(std::vector<int64_t> numbers);
std::string Capitalised(std::string text);

class RankNames {
 public:
  explicit RankNames(const store::Trace& trace);

  // Null if it has none.
  int64_t RankOf(int64_t process) const;
  std::string_view HostOf(int64_t process) const;
  bool has_many_hosts() const { return has_many_hosts_; }
  // "rank 3" or "ranks 0-3, 7"; with no ranks, "pid 12".
  std::string Of(const std::vector<int64_t>& processes) const;
  std::string Of(int64_t process) const { return Of(std::vector{process}); }

 private:
  std::map<int64_t, store::ProcessRow> processes_;
  bool has_many_hosts_ = false;
};

// "AllReduce", or a kernel's own name.
std::string OperationName(const store::Trace& trace, const collectives::Call& call);
// "AllReduce of 4.00 MiB"
std::string OperationWithSize(const store::Trace& trace, const collectives::Call& call);
// "ranks 2-127 are missing: the trace has no file of theirs." Empty if none is.
std::string MissingRanksInWords(const std::vector<int64_t>& missing);

}  // namespace wg::analysis
