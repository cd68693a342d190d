// What a viewport shows of some tracks, as docs/api.md describes it.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analysis/timeline/viewport.h"
#include "session/session.h"

namespace wg::api {

struct ShownTrack {
  const analysis::timeline::Track* track;
  bool collapsed = false;
};

struct ViewportLimits {
  size_t events_in_row;    // More go into buckets.
  int64_t buckets_in_all;  // More are an net::HttpError.
  bool whole_names = false;
};

// A long name without its middle, as a viewport gives it. It cuts only between characters.
std::string Abridged(std::string_view name);

std::string ViewportJson(const session::IndexedTrace& indexed, std::span<const ShownTrack> tracks,
                         const analysis::timeline::Viewport& viewport, ViewportLimits limits);

}  // namespace wg::api
