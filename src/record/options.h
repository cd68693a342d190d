#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "os/file.h"
#include "record/config.h"
#include "wire/settings.h"

namespace wg::record {

// Hardware counters that are sampled beside the timeline.
struct CounterSampling {
  int64_t interval_ns = 0;           // 0 takes none.
  std::vector<std::string> metrics;  // Empty for each chip's default.
  std::vector<std::string> uuids;    // Of the GPUs; empty for all that CUDA shows.
};

// A valid config, with what follows from it for one run of the command.
struct Options : RecordConfig {
  int64_t sample_period_ns() const { return no_samples ? 0 : sample_interval_ns; }

  std::string path;
  os::IfExists if_exists = os::IfExists::kRefuse;
  wire::Settings settings;
  CounterSampling sampling;
  std::string counters_refusal;  // Why exact counters were asked for and cannot be had.
  std::string rerun_note;        // What further runs of the command would add, if anything.
};

// For the texts in `settings`. Throws a UsageError, which names `what`, if the text does not fit.
template <size_t kSize>
void SetText(std::array<char, kSize>& field, std::string_view text, std::string_view what) {
  if (text.size() >= kSize) throw UsageError("{} may take at most {} bytes.", what, kSize - 1);
  field[text.copy(field.data(), text.size())] = '\0';
}

}  // namespace wg::record
