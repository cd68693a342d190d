#pragma once

#include "store/schema.h"

namespace wg::store {

// Whether Warpglass recorded it.
inline bool IsRecording(const RunRow& run) {
  return run.source.view.starts_with("warpglass") || run.source.view.starts_with("Warpglass");
}

}  // namespace wg::store
