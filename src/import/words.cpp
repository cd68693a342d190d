#include "import/words.h"

#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "store/cell.h"

namespace wg::import {
namespace {

using Meaning = std::pair<std::string_view, std::string_view>;

bool IsLetter(char letter) { return std::isalpha(static_cast<uint8_t>(letter)) != 0; }

// As in "cuLaunchKernel", and not in "cutlass_gemm".
bool HasApiPrefix(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         std::isupper(static_cast<uint8_t>(name[prefix.size()])) != 0;
}

}  // namespace

int64_t NumberIn(std::string_view text) {
  const char* first = std::ranges::find_if(text, [](char c) { return c >= '0' && c <= '9'; });
  int64_t number = store::kNull;
  std::from_chars(first, text.end(), number);
  return number;
}

std::string_view Between(std::string_view text, std::string_view open, char close) {
  const size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  const size_t end = text.find(close);
  return text.substr(0, end == std::string_view::npos ? 0 : end);
}

std::string_view MemoryNamed(std::string_view text) {
  for (const std::string_view memory : {"pageable", "pinned", "device", "array", "managed"}) {
    if (StartsWithWord(text, memory)) return memory;
  }
  return {};
}

// An array is device memory. Level Zero's M is memory from malloc.
std::string_view DirectionIn(std::string_view name) {
  // clang-format off
  static constexpr auto kDirections = std::to_array<Meaning>({
    {"HtoD", "HtoD"}, {"H2D", "HtoD"}, {"HtoA", "HtoD"}, {"M2D", "HtoD"},
    {"HostToDevice", "HtoD"}, {"HOST_TO_DEVICE", "HtoD"}, {"EnqueueWrite", "HtoD"},
    {"DtoH", "DtoH"}, {"D2H", "DtoH"}, {"AtoH", "DtoH"}, {"D2M", "DtoH"},
    {"DeviceToHost", "DtoH"}, {"DEVICE_TO_HOST", "DtoH"}, {"EnqueueRead", "DtoH"},
    {"DtoD", "DtoD"}, {"D2D", "DtoD"}, {"AtoA", "DtoD"}, {"AtoD", "DtoD"}, {"DtoA", "DtoD"},
    {"DeviceToDevice", "DtoD"}, {"DEVICE_TO_DEVICE", "DtoD"}, {"EnqueueCopy", "DtoD"},
    {"HtoH", "HtoH"}, {"H2H", "HtoH"}, {"M2H", "HtoH"}, {"H2M", "HtoH"}, {"M2M", "HtoH"},
    {"HostToHost", "HtoH"}, {"HOST_TO_HOST", "HtoH"},
    {"PtoP", "PtoP"}, {"P2P", "PtoP"}});
  // clang-format on
  for (const auto& [written, direction] : kDirections) {
    if (Contains(name, written)) return direction;
  }
  return {};
}

std::string_view BackEndOfCall(std::string_view name) {
  // SYCL's Unified Runtime, and its predecessor, nearly always lie on Level Zero.
  static constexpr auto kPrefixes = std::to_array<Meaning>({{"cuda", "cuda"},
                                                            {"cu", "cuda"},
                                                            {"hip", "hip"},
                                                            {"__hip", "hip"},
                                                            {"ze", "level_zero"},
                                                            {"ur", "level_zero"},
                                                            {"pi", "level_zero"},
                                                            {"cl", "opencl"}});
  for (const auto& [prefix, back_end] : kPrefixes) {
    if (HasApiPrefix(name, prefix)) return back_end;
  }
  return name.starts_with("hsa_") ? "hip" : "";
}

std::string_view LayerOfCall(std::string_view name) {
  if (HasApiPrefix(name, "cl")) return "opencl";
  const bool is_runtime =
      HasApiPrefix(name, "cuda") || HasApiPrefix(name, "hip") || HasApiPrefix(name, "__hip");
  return is_runtime ? "runtime" : "driver";
}

bool NamesDevice(std::string_view name) {
  constexpr std::array<std::string_view, 12> kWords{"gpu",    "tpu",  "npu", "xpu",
                                                    "hpu",    "mtia", "cta", "device",
                                                    "stream", "cuda", "hip", "ascend"};
  for (const char* at = name.begin(); at != name.end();) {
    const std::string_view word(at, std::find_if_not(at, name.end(), IsLetter));
    for (const std::string_view known : kWords) {
      if (word.size() == known.size() && StartsWithWord(word, known)) return true;
    }
    at = std::find_if(word.end(), name.end(), IsLetter);
  }
  return false;
}

}  // namespace wg::import
