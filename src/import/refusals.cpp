#include "import/refusals.h"

#include <algorithm>
#include <array>
#include <optional>

#include "import/protobuf_reader.h"
#include "import/words.h"

namespace wg::import {
namespace {

constexpr std::string_view kNvprofStep =
    "Record the program again with `warpglass trace -- COMMAND`.";

// A Perfetto trace is nothing but packets in field 1, each a message.
bool IsPerfetto(std::string_view start) {
  int packets = 0;
  try {
    for (protozero::pbf_reader trace(start.data(), start.size()); trace.next(); ++packets) {
      if (!trace.has_wire_type(protozero::pbf_wire_type::length_delimited) || trace.tag() != 1)
        return false;
      for (protozero::pbf_reader packet = trace.get_message(); packet.next();) packet.skip();
    }
  } catch (const protozero::exception&) {
    return packets > 0;  // The start of a file ends inside a packet.
  }
  return packets > 0;
}

std::optional<std::string> KnownKindOf(const Input& input) {
  using namespace std::string_view_literals;
  const std::string_view start = input.start();
  const auto is_named = [&](std::string_view end) { return input.name().ends_with(end); };
  const auto is = [&](std::string_view what, std::string_view step) {
    return fmt::format("{} is {}.\n  {}", input.name(), what, step);
  };
  if (start.starts_with("NVIDIA Tegra Profiler Report") || is_named(".nsys-rep") ||
      is_named(".qdrep")) {
    return is("a binary Nsight Systems report, whose format is not published",
              "Export it, and open the .sqlite file: nsys export --type sqlite REPORT.nsys-rep");
  }
  if (start.starts_with("NVR\0"sv) || is_named(".ncu-rep") || is_named(".nsight-cuprof-report")) {
    return is("an Nsight Compute report (.ncu-rep), which Warpglass does not read",
              "For counters and the cost of each line, run `warpglass counters -- COMMAND` or "
              "`warpglass inspect -- COMMAND`.");
  }
  if (Contains(start, "== NVPROF is profiling") || Contains(start, "== Profiling result:"))
    return is("a log of nvprof, which Warpglass does not read", kNvprofStep);
  if (is_named(".hatchet") || is_named(".hatchet_msgpack") ||
      (Contains(start, "\"frame\"") && Contains(start, "\"children\""))) {
    return is("a hatchet tree, as Proton writes by default: it has totals, and no timeline",
              "Profile with proton.start(..., data=\"trace\"), and open the .chrome_trace file.");
  }
  if (is_named(".pftrace") || is_named(".perfetto-trace") || IsPerfetto(start)) {
    return is("a Perfetto protobuf trace, which Warpglass does not read",
              "From rocprofv3, ask for --output-format rocpd or json instead. Otherwise convert it "
              "with Perfetto's `traceconv json IN OUT.json`.");
  }
  if (Contains(start, "Counter_Name") || Contains(start, "Logical_Node_Id") ||
      Contains(start, "TotalDurationNs")) {
    return is(
        "a table from rocprof that has no timeline",
        "Open the folder with its *_kernel_trace.csv, which rocprofv3 --kernel-trace writes.");
  }
  if (Contains(start, "KernelName") && Contains(start, "gpu-id"))
    return is("a table from the first rocprof", "Open the results.json of `rocprof --hip-trace`.");
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kArchives{
      {{"PK\3\4", "zip"},
       {"\x28\xb5\x2f\xfd", "zstd"},
       {"\xfd"
        "7zXZ",
        "xz"},
       {"BZh", "bzip2"},
       {"\x1f\x8b", "gzip twice"}}};
  for (const auto& [magic, packer] : kArchives) {
    if (start.starts_with(magic))
      return is(fmt::format("packed with {}", packer), "Unpack it first.");
  }
  return std::nullopt;
}

}  // namespace

void RefuseIfKnown(const Input& input) {
  if (const auto message = KnownKindOf(input)) throw NotATrace("{}", *message);
}

std::string WhyNotATrace(const Input& input) {
  const std::string_view start = input.start();
  if (start.empty()) return fmt::format("{} is empty.", input.name());
  if (const auto message = KnownKindOf(input)) return *message;
  std::string glimpse(start.substr(0, std::min<size_t>(start.find('\n'), 24)));
  std::ranges::replace_if(glimpse, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return fmt::format(
      "{} is not a trace that Warpglass knows: it begins with \"{}\".\n"
      "  It reads .wg files, Chrome trace JSON (as from PyTorch), XLA's xplane.pb, Nsight Systems\n"
      "  SQLite exports, and rocprofv3's database, JSON and CSV, plain or gzip. Text must be "
      "UTF-8,\n"
      "  or UTF-16 or UTF-32 with a byte-order mark.",
      input.name(), glimpse);
}

std::string WhyNotATrace(const Input& input, const Database& database) {
  const std::string& name = input.name();
  if (database.Has("StringTable"))
    return fmt::format("{} is from nvprof, whose files Warpglass does not read.\n  {}", name,
                       kNvprofStep);
  if (database.Has("rocpd_op")) {
    return fmt::format(
        "{} is RPD's database.\n  Convert it with RPD's tools/rpd2tracing.py, and open the JSON.",
        name);
  }
  if (database.Has("OPS") || database.Has("KERN"))
    return fmt::format("{} is the first rocprof's database.\n  Open the results.json beside it.",
                       name);
  return fmt::format("{} is a SQLite database, but not an export from Nsight Systems or rocprofv3.",
                     name);
}

}  // namespace wg::import
