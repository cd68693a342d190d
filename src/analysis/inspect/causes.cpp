#include "analysis/inspect/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/table/units.h"

namespace wg::analysis {
namespace {

constexpr double kLeastShare = 0.02;
constexpr double kTellingShare = 0.3;  // Of the code's own samples.
constexpr double kDivergent = 0.4;
constexpr double kLoopRounds = 8;
constexpr double kScatteredAtomicSectors = 16;

struct Stall {
  std::string_view reason;
  StallWords words;
};

constexpr Stall kStalls[] = {
    {"selected", {"issuing", "It issued an instruction."}},
    {"not_selected", {"ready", "It was ready, but another warp had its turn."}},
    {"long_scoreboard", {"memory", "It waited for global, local or texture memory."}},
    {"short_scoreboard",
     {"shared memory or slow op", "It waited for shared memory, a special function or a shuffle."}},
    {"lg_throttle", {"memory queue full", "The queue to global and local memory was full."}},
    {"mio_throttle",
     {"shared queue full", "The queue to shared memory and special functions was full."}},
    {"tex_throttle", {"texture queue full", "The queue to the texture unit was full."}},
    {"math_pipe_throttle", {"arithmetic unit busy", "The arithmetic unit that it needs was busy."}},
    {"wait", {"earlier result", "It waited the few cycles that an earlier instruction takes."}},
    {"barrier", {"barrier", "It waited at a barrier for the other warps of its block."}},
    {"membar", {"fence", "It waited at a memory fence for its earlier accesses."}},
    {"drain", {"last stores", "It had ended, and waited for its stores to be taken."}},
    {"branch_resolving", {"branch", "It waited for a branch's target to be worked out."}},
    {"no_instructions", {"instruction fetch", "Its next instruction was not fetched yet."}},
    {"imc_miss", {"constant miss", "It waited for a constant that was not in the cache."}},
    {"dispatch_stall", {"dispatch", "The dispatcher held it back, as for a busy register file."}},
    {"sleeping", {"asleep", "Its threads slept, yielded or waited on an asynchronous barrier."}},
    {"gmma", {"tensor core", "It waited for its warp group's matrix product."}},
    {"warpgroup_arrive", {"warp group", "It waited for the other warps of its warp group."}},
    {"misc", {"other", "It was held up for a reason that the GPU does not name."}},
};

std::string_view Largest(const std::map<std::string_view, double>& parts) {
  const auto top = std::ranges::max_element(parts, {}, [](const auto& it) { return it.second; });
  return top != parts.end() ? top->first : "";
}

// "a warp waits 700 cycles at each access", after `first` if there is one.
std::string WithWait(const Cost& cost, const std::string& first = {}) {
  const int64_t wait = Whole(cost.wait_cycles());
  if (wait == kNull) return first;
  return fmt::format("{}{}a warp waits {} at each access", first, first.empty() ? "" : "; ",
                     Counted(wait, "cycle"));
}

Cause CauseOfAccesses(const Cost& cost) {
  const auto tells = [&](MemoryWait wait) { return cost.share_of(wait) >= kTellingShare; };
  if (tells(MemoryWait::kLocal)) {
    return {"register spills", WithWait(cost, "it keeps values in local memory"),
            "Keep fewer values alive at once, allow more registers (__launch_bounds__, "
            "-maxrregcount), or index local arrays by constants only."};
  }
  if (tells(MemoryWait::kAtomic)) {
    const InspectedInstruction& top = *cost.costliest();
    if (top.sectors > kScatteredAtomicSectors * top.executions) {
      return {"scattered atomics", WithWait(cost),
              "Sort or bin the updates, so that a warp's atomics fall close together."};
    }
    return {"contended atomics", WithWait(cost),
            "Add up within the warp or block first, and let one thread do the atomic."};
  }
  if (tells(MemoryWait::kConflict)) {
    return {"bank conflicts",
            WithWait(cost, fmt::format("{:.1f} times the ideal passes through shared memory",
                                       cost.bank_conflict_ratio())),
            "Pad the array by one element, or swizzle its index, so that a warp's threads use "
            "different banks."};
  }
  if (tells(MemoryWait::kChase)) {
    return {
        "pointer chasing", WithWait(cost, "each load needs an earlier one for its address"),
        "Flatten the structure into an array, or follow several chains at once in each thread."};
  }
  if (tells(MemoryWait::kScattered)) {
    return {"scattered accesses",
            WithWait(cost, fmt::format("{:.1f} times the ideal sectors", cost.sectors_ratio())),
            "Coalesce them: let neighbouring threads use neighbouring addresses."};
  }
  return {};
}

Cause CauseOfWaits(const Cost& cost) {
  const std::string_view stall = Largest(cost.stalls());
  if (cost.memory_share() >= 0.5 && cost.share_of(MemoryWait::kShared) >= kTellingShare) {
    return {"shared memory", WithWait(cost),
            "Keep reused values in registers, or load 128 bits at once."};
  }
  if (cost.memory_share() >= 0.5) {
    return {
        "memory latency", WithWait(cost),
        "Move fewer bytes, reuse them, or keep more loads in flight: wider ones, or more warps."};
  }
  const std::string_view category = cost.costliest()->row.category.view;
  if (category == "synchronization" || stall == "barrier" || stall == "membar" ||
      stall == "sleeping" || stall == "warpgroup_arrive") {
    return {"synchronization", "warps wait here for others",
            "Even out the work before it, or synchronize less often. Some waiting is usual in a "
            "pipelined kernel."};
  }
  if (category == "special function") {
    return {"special functions", "it waits for roots, reciprocals, exponentials or sines",
            "Reuse their results, or multiply by a reciprocal that is worked out once."};
  }
  if (stall == "short_scoreboard" || stall == "mio_throttle") {
    return {"queued operations", "indices, constants and shuffles queue behind memory accesses",
            "Mend the kernel's costliest access first, or give each thread more work."};
  }
  if (stall == "gmma") {
    return {"matrix arithmetic", "it waits for the tensor cores",
            "The tensor cores are busy: only fewer products or a narrower type will help."};
  }
  return {};
}

Cause CauseOfWork(const Cost& cost) {
  const std::string_view category = Largest(cost.mix());
  const int64_t instructions = Whole(cost.instructions());
  const std::string count =
      instructions == kNull ? "" : Counted(instructions, "warp instruction") + " a launch";
  if (cost.costliest()->row.category == "fp64") {
    return {"double precision", count,
            "Use float where it will do; a constant such as 0.5 is a double."};
  }
  if (category == "tensor") {
    return {"matrix arithmetic", count, "Only fewer products or a narrower type will help."};
  }
  if (cost.executions_per_warp() >= kLoopRounds) {
    return {"hot loop",
            fmt::format("each warp goes round {} times, after unrolling",
                        FormatCount(Whole(cost.executions_per_warp()))),
            "Go round fewer times, or move work out of the loop."};
  }
  return {"arithmetic", count, "Do less of it, or use a cheaper form such as a fast intrinsic."};
}

}  // namespace

Cause CauseOf(const Cost& cost) {
  if (!(cost.share() >= kLeastShare) || cost.costliest() == nullptr) return {};
  if (Cause cause = CauseOfAccesses(cost); !cause.name.empty()) return cause;
  if (cost.idle_threads() >= kDivergent) {
    return {"divergence",
            fmt::format("{} of a warp's threads are idle", FormatShare(cost.idle_threads())),
            "Group the threads that take the same path into the same warps."};
  }
  if (Cause cause = CauseOfWaits(cost); !cause.name.empty()) return cause;
  // Counts alone cannot tell arithmetic from waiting.
  Cause cause = CauseOfWork(cost);
  return cost.samples() > 0 || cause.name == "hot loop" ? cause : Cause();
}

StallWords WordsForStall(std::string_view reason) {
  const auto* stall = std::ranges::find(kStalls, reason, &Stall::reason);
  return stall != std::end(kStalls) ? stall->words : StallWords{reason};
}

std::string_view TopStall(const Cost& cost) { return WordsForStall(Largest(cost.stalls())).brief; }

}  // namespace wg::analysis
