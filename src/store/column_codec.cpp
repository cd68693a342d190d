#include "store/column_codec.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "store/bytes.h"
#include "store/cell.h"

namespace wg::store {
namespace {

// A block opens with one of these; kBase + i stands for column i.
enum Predictor : uint64_t { kFirst = 0, kPrevious = 1, kBase = 2 };

constexpr uint64_t kHasNulls = 16;  // Added to the number of byte planes.

// Calls `step(row, prediction)` for each row that `is_present`; it returns the row's value.
// Arithmetic is unsigned throughout, so any values survive the round trip.
template <class IsPresent, class Step>
void Predict(uint64_t predictor, uint64_t first, std::span<const int64_t> base, size_t rows,
             IsPresent is_present, Step step) {
  uint64_t previous = first;
  if (predictor == kFirst) {
    for (size_t row = 0; row < rows; ++row) {
      if (is_present(row)) step(row, first);
    }
  } else if (predictor == kPrevious) {
    for (size_t row = 0; row < rows; ++row) {
      if (is_present(row)) previous = step(row, previous);
    }
  } else {
    for (size_t row = 0; row < rows; ++row) {
      if (is_present(row)) previous = step(row, base[row] == kNull ? previous : base[row]);
    }
  }
}

// About what the distances take in bits once each byte plane is entropy-coded.
double CodedBits(std::span<const int64_t> distances) {
  const auto [least, most] = std::ranges::minmax(distances);
  const uint64_t offset = least;
  double bits = 0;
  for (int shift = 0; shift < 64 && (most - offset) >> shift != 0; shift += 8) {
    std::array<uint16_t, 256> counts{};
    for (const int64_t distance : distances) ++counts[(distance - offset) >> shift & 0xff];
    for (const double count : counts) {
      if (count > 0) bits += count * std::log2(static_cast<double>(distances.size()) / count);
    }
  }
  return bits;
}

// The predictor that codes a run of rows in the fewest bits.
uint64_t ChoosePredictor(std::span<const int64_t> values, const BaseColumn& base) {
  constexpr size_t kSampleRows = 1024;
  const auto first = std::ranges::find_if(values, [](int64_t value) { return value != kNull; });
  const size_t skipped = first - values.begin();
  const auto sample = values.subspan(skipped, std::min(kSampleRows, values.size() - skipped));
  const auto base_sample = base.values.empty() ? base.values : base.values.subspan(skipped);
  const auto bits = [&](uint64_t predictor) {
    std::array<int64_t, kSampleRows> distances{};
    size_t count = 0;
    Predict(
        predictor, *first, base_sample, sample.size(),
        [&](size_t row) { return sample[row] != kNull; },
        [&](size_t row, uint64_t prediction) {
          distances[count++] = static_cast<int64_t>(sample[row] - prediction);
          return sample[row];
        });
    return CodedBits(std::span(distances).first(count));
  };
  const double by_first = bits(kFirst);
  const double by_previous = bits(kPrevious);
  if (!base.values.empty() && bits(kBase) <= std::min(by_first, by_previous))
    return kBase + base.index;
  return by_first <= by_previous ? kFirst : kPrevious;
}

}  // namespace

void ColumnEncoder::Encode(std::span<const int64_t> values, const BaseColumn& base,
                           std::string& out) {
  const auto first = std::ranges::find_if(values, [](int64_t value) { return value != kNull; });
  if (first == values.end()) return;

  const uint64_t predictor = ChoosePredictor(values, base);
  distances_.resize(values.size());
  size_t count = 0;
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t most = std::numeric_limits<int64_t>::min();
  Predict(
      predictor, *first, base.values, values.size(),
      [&](size_t row) { return values[row] != kNull; },
      [&](size_t row, uint64_t prediction) {
        const uint64_t distance = values[row] - prediction;
        distances_[count++] = distance;
        least = std::min(least, static_cast<int64_t>(distance));
        most = std::max(most, static_cast<int64_t>(distance));
        return values[row];
      });
  const uint64_t offset = least;
  const uint64_t planes = (std::bit_width(most - offset) + 7) / 8;
  const bool has_nulls = count < values.size();

  PutVarint(predictor, out);
  PutVarint(planes + (has_nulls ? kHasNulls : 0), out);
  PutSigned(*first, out);
  PutSigned(least, out);
  if (has_nulls) {
    plane_.resize(values.size());
    std::ranges::transform(values, plane_.begin(), [](int64_t value) { return value != kNull; });
    PutBytes(packer_.Pack(plane_), out);
  }
  plane_.resize(count);
  for (uint64_t plane = 0; plane < planes; ++plane) {
    std::ranges::transform(std::span(distances_).first(count), plane_.begin(),
                           [&](uint64_t distance) { return (distance - offset) >> (8 * plane); });
    PutBytes(packer_.Pack(plane_), out);
  }
}

std::optional<size_t> ColumnDecoder::BaseOf(std::string_view block) {
  if (block.empty()) return std::nullopt;
  const uint64_t predictor = ByteReader(block).Varint();
  if (predictor < kBase) return std::nullopt;
  return predictor - kBase;
}

bool ColumnDecoder::IsFull(std::string_view block) {
  if (block.empty()) return false;
  ByteReader in(block);
  in.Varint();
  return (in.Varint() & kHasNulls) == 0;
}

void ColumnDecoder::Decode(std::string_view block, std::span<const int64_t> base,
                           std::span<int64_t> values) {
  if (block.empty()) return void(std::ranges::fill(values, kNull));
  ByteReader in(block);
  const uint64_t predictor = in.Varint();
  const uint64_t shape = in.Varint();
  const uint64_t first = in.Signed();
  const uint64_t offset = in.Signed();
  const bool has_nulls = (shape & kHasNulls) != 0;
  const uint64_t planes = shape & ~kHasNulls;
  if (planes > sizeof(uint64_t)) throw Malformed("a column is wider than 64 bits");

  // Many columns hold one value, such as the process.
  if (shape == 0 && offset == 0 && predictor < kBase) {
    return void(std::ranges::fill(values, static_cast<int64_t>(first)));
  }

  size_t count = values.size();
  if (has_nulls) {
    present_ = unpacker_.Unpack(in.Bytes(), values.size());
    count -= std::ranges::count(present_, '\0');
    std::ranges::fill(values, kNull);
  }
  distances_.assign(count, offset);
  for (uint64_t plane = 0; plane < planes; ++plane) {
    const std::string_view bytes = unpacker_.Unpack(in.Bytes(), count);
    uint64_t* __restrict distance = distances_.data();
    for (const char byte : bytes)
      *distance++ += uint64_t{static_cast<uint8_t>(byte)} << (8 * plane);
  }

  const uint64_t* distance = distances_.data();
  const auto step = [&](size_t row, uint64_t prediction) {
    return values[row] = static_cast<int64_t>(prediction + *distance++);
  };
  if (has_nulls) {
    Predict(
        predictor, first, base, values.size(), [&](size_t row) { return present_[row] != 0; },
        step);
  } else {
    Predict(predictor, first, base, values.size(), [](size_t) { return true; }, step);
  }
}

}  // namespace wg::store
