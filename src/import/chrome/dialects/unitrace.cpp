// The JSON of Intel's unitrace. Its processes are named "RANK 3 HOST<node>" and
// "RANK 3 DEVICE<node>[product] 0:3a:0:0 #0", and a device has a thread for each engine or queue.
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "base/text.h"
#include "import/chrome/dialects/dialect.h"
#include "import/words.h"

namespace wg::import::chrome {
namespace {

using store::kNull;

Kind KindOfIntelCommand(std::string_view name) {
  if (!name.starts_with("zeCommandListAppend") && !name.starts_with("clEnqueue"))
    return Kind::kKernel;
  if (Contains(name, "Fill") || Contains(name, "Memset")) return Kind::kMemset;
  for (const std::string_view verb : {"Copy", "Memcpy", "Read", "Write", "Map", "Unmap"}) {
    if (Contains(name, verb) && !Contains(name, "Timestamp")) return Kind::kCopy;
  }
  return Kind::kOther;
}

// Level Zero's letters for memory: from malloc, of the host, of the device, and shared.
std::string_view MemoryOfLetter(char letter) {
  switch (letter) {
    case 'M': return "pageable";
    case 'H': return "pinned";
    case 'D': return "device";
    case 'S': return "managed";
    default: return {};
  }
}

// Takes the end off "stencil[SIMD32 {64; 1; 1} {256; 1; 1}]" and
// "zeCommandListAppendMemoryCopy(M2D)[4096]", so that all launches have one name.
void TakeLaunchDetails(Event& work, bool counts_groups) {
  const size_t open = work.name.rfind('[');
  if (open == std::string_view::npos || !work.name.ends_with(']')) return;
  std::string_view details = work.name.substr(open + 1);
  if (work.kind != Kind::kKernel) {
    work.args[kBytes] = NumberIn(details);
  } else if (details.starts_with("SIMD")) {
    for (const Arg first : {kGridX, kBlockX}) {
      TakeUntil(details, '{');
      std::string_view sizes = TakeUntil(details, '}');
      for (int axis = 0; axis < 3; ++axis)
        work.args[first + axis] = NumberIn(TakeUntil(sizes, ';'));
    }
    for (int axis = 0; axis < 3 && !counts_groups; ++axis) {
      int64_t &grid = work.args[kGridX + axis], &block = work.args[kBlockX + axis];
      if (block <= 0) block = kNull;  // The driver chose it.
      grid = block == kNull || grid <= 0 ? kNull : (grid - 1) / block + 1;
    }
  } else {
    return;
  }
  work.name = work.name.substr(0, open);
}

class Unitrace {
 public:
  explicit Unitrace(Undecided& file) : file_(file), roster_(file.assembler.roster()) {}

  void Translate() {
    roster_.run.source = "unitrace";
    DescribeProcesses();
    const auto side_of = [&](const Event& span) {
      if (devices_.contains(span.pid)) return Side::kWork;
      const bool is_call = span.name.starts_with("ze") || span.name.starts_with("cl");
      return is_call && !BackEndOfCall(span.name).empty() ? Side::kCall : Side::kNeither;
    };
    ForEachJoinedByArrows(file_, side_of, [&](Event& span, Side side) {
      if (side == Side::kWork) return AddWork(span);
      if (side == Side::kCall) return file_.translator.AddCall(span, LayerOfCall(span.name));
      file_.translator.AddRange(span, "range");
    });
  }

 private:
  void DescribeProcesses() {
    std::map<std::pair<std::string_view, std::string_view>, int64_t> numbers;
    std::vector<store::ProcessRow> hosts;
    // The first device has the highest id.
    for (auto& [pid, process] : std::views::reverse(roster_.processes)) {
      std::string_view name = process.name.view;
      const std::string_view host = Between(name, "<", '>');
      if (Contains(name, "HOST<")) {
        process = {
            .pid = pid, .host = host, .rank = name.starts_with("RANK") ? NumberIn(name) : kNull};
        roster_.run.host = host;
        hosts.push_back(process);
      } else if (Contains(name, "DEVICE<")) {
        TakeUntil(name, '>');
        const int64_t number = numbers.try_emplace({host, name}, numbers.size()).first->second;
        // The PCI address and the tile tell other ranks' files that they saw the same device.
        const size_t bracket = name.find("] ");
        const bool has_product = name.starts_with('[') && bracket != std::string_view::npos;
        roster_.devices[number] = {.name = has_product ? name.substr(1, bracket - 1) : "",
                                   .host = host,
                                   .uuid = name.substr(has_product ? bracket + 2 : 0)};
        devices_[pid] = number;
      }
    }
    // With only its kernels logged, no event names the process.
    if (hosts.size() == 1) roster_.processes[kNull] = hosts[0];
  }

  void AddWork(Event& work) {
    work.kind = KindOfIntelCommand(work.name);
    if (work.kind == Kind::kOther) return file_.assembler.notes().LeftOut("barriers in GPU queues");
    const std::string_view queue = file_.ThreadName(work);
    const bool is_opencl = queue.starts_with("CL") || Contains(queue, " CL");
    work.args[kDevice] = devices_[work.pid];
    roster_.devices[work.args[kDevice]].api = is_opencl ? "opencl" : "level_zero";
    // Ids count down from the top of 32 bits, in a block of 8,192 for each rank.
    work.args[kStream] = ~work.tid & 8191;
    TakeLaunchDetails(work, !is_opencl);
    const std::string_view route = Between(work.name, "(", ')');
    if (work.kind == Kind::kCopy && route.size() == 3 && route[1] == '2') {
      work.source_memory = MemoryOfLetter(route[0]);
      work.destination_memory = MemoryOfLetter(route[2]);
    }
    file_.translator.Add(work);
  }

  Undecided& file_;
  Roster& roster_;
  std::map<int64_t, int64_t> devices_;  // By `pid`.
};

}  // namespace

bool TranslateUnitrace(Undecided& file) {
  const auto is_own = [](std::string_view name) {
    return Contains(name, "HOST<") || Contains(name, "DEVICE<");
  };
  if (!file.AnyProcessName(is_own)) return false;
  Unitrace(file).Translate();
  return true;
}

}  // namespace wg::import::chrome
