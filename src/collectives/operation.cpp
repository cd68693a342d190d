#include "collectives/operation.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

namespace wg::collectives {
namespace {

using enum Operation;

// In lower case, and with no underscores.
std::string Folded(std::string_view name) {
  std::string folded;
  for (const unsigned char letter : name) {
    if (letter != '_') folded += static_cast<char>(std::tolower(letter));
  }
  return folded;
}

struct Spelling {
  std::string_view word;
  Operation operation;
};

// A word comes before those that it holds.
constexpr std::array<Spelling, 13> kSpellings{{{"allreduce", kAllReduce},
                                               {"allgather", kAllGather},
                                               {"reducescatter", kReduceScatter},
                                               {"alltoall", kAllToAll},
                                               {"barrier", kBarrier},
                                               {"broadcast", kBroadcast},
                                               {"bcast", kBroadcast},
                                               {"reduce", kReduce},
                                               {"gather", kGather},
                                               {"scatter", kScatter},
                                               {"sendrecv", kSendRecv},
                                               {"send", kSend},
                                               {"recv", kRecv}}};

// With its namespaces. Template arguments are left out: a reduction within a block may be called
// an all-reduce there.
std::string_view FunctionOf(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = name.find_first_of("<("); at != name.npos; at = name.find_first_of("<(")) {
    if (!name.substr(at).starts_with(kAnonymous)) return name.substr(0, at);
    name.remove_prefix(at + kAnonymous.size());
  }
  return name;
}

}  // namespace

std::string_view NameOf(Operation operation) {
  constexpr std::array<std::string_view, 14> kNames{
      "AllReduce", "AllGather", "ReduceScatter", "AllToAll", "Barrier", "",         "Broadcast",
      "Reduce",    "Gather",    "Scatter",       "Send",     "Recv",    "SendRecv", "Wait"};
  return kNames[static_cast<size_t>(operation)];
}

std::optional<Operation> OperationNamed(std::string_view name) {
  if (name == NameOf(kWait)) return kWait;
  const std::string folded = Folded(name);
  const auto found = std::ranges::find_if(
      kSpellings, [&](const Spelling& each) { return folded.find(each.word) != folded.npos; });
  return found != kSpellings.end() ? std::optional(found->operation) : std::nullopt;
}

double BusFactor(Operation operation, int64_t ranks) {
  const double others = 1 - 1 / static_cast<double>(std::max<int64_t>(ranks, 1));
  return operation == kAllReduce ? 2 * others : HasParts(operation) ? others : 1;
}

std::optional<Operation> OperationOfKernel(std::string_view name) {
  constexpr size_t kMostBytes = 512;
  const std::string_view whole = FunctionOf(name.substr(0, kMostBytes));
  const std::string function = Folded(whole);
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words,
                               [&](auto word) { return function.find(word) != function.npos; });
  };
  // Compilers name a kernel after the operators beside it, such as the all-reduce that it feeds.
  if (whole.starts_with("triton_") || function.ends_with("fusion")) return std::nullopt;
  if (has_any({"crossdevicereduce", "quickreduce"})) return kAllReduce;
  if (has_any({"deepep::", "pplx"})) {
    // Their other kernels only lay out the tokens.
    if (has_any({"layout"}) || !has_any({"dispatch", "combine", "notify", "barrier"})) return {};
    return kOther;
  }
  const std::optional<Operation> named = OperationNamed(function);
  if (has_any({"nccl", "rccl", "msccl", "nvshmem", "rocshmem", "userbuffers", "multimem"})) {
    // Only the name of NCCL's kernel for messages does not say which way they go.
    return named && IsMessage(*named) ? kSendRecv : named.value_or(kOther);
  }
  // "small_reduce" is no all-reduce.
  for (const std::string_view word : {"smallreduce", "smallgather", "callreduce", "callgather"}) {
    if (has_any({word})) return std::nullopt;
  }
  if (named && *named <= kAllToAll) return named;
  return std::nullopt;
}

}  // namespace wg::collectives
