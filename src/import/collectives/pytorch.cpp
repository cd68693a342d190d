#include "import/collectives/pytorch.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/element_types.h"
#include "collectives/operation.h"
#include "import/json/values.h"

namespace wg::import::chrome {
namespace {

using collectives::Operation;
using store::kNull;

std::string_view ArgNamed(const RawEvent& raw, std::string_view key) {
  const auto found = std::ranges::find(raw.args, key, &RawEvent::Members::value_type::first);
  return found == raw.args.end() ? std::string_view() : found->second;
}

std::string TextOfArg(const RawEvent& raw, std::string_view key) {
  std::string storage;
  const std::string_view value = ArgNamed(raw, key);
  return std::string(value.starts_with('"') ? json::TextOf(value, storage) : value);
}

int64_t ProductOrNull(int64_t left, int64_t right) {
  int64_t product = 0;
  return left < 0 || right < 0 || __builtin_mul_overflow(left, right, &product) ? kNull : product;
}

int64_t BytesOf(int64_t elements, std::string_view type) {
  const ElementType* known = FindElementType(type);
  return known != nullptr ? ProductOrNull(elements, known->bytes) : kNull;
}

// "0,2,4" from "[0, 2, 4]". PyTorch cuts a long list short, and such a one stays as it is: it
// still tells two groups apart.
std::string WithoutBrackets(std::string list) {
  std::erase_if(list, [](char letter) {
    return std::string_view("[] \t\r\n").find(letter) != std::string_view::npos;
  });
  return list;
}

}  // namespace

void PyTorchCollectives::Add(const Event& span, const RawEvent& raw) {
  if (span.kind == Kind::kKernel && !ArgNamed(raw, "Collective name").empty()) {
    AddDescribed(kKernel, span, raw);
  } else if (span.name == "record_param_comms") {
    AddDescribed(kOperator, span, raw);
  } else if (span.name.starts_with("nccl:") && span.kind != Kind::kDeviceAnnotation) {
    AddRange(span, raw);
  }
}

void PyTorchCollectives::AddDescribed(Source source, const Event& span, const RawEvent& raw) {
  const auto operation = collectives::OperationNamed(TextOfArg(raw, "Collective name"));
  // A barrier is an all-reduce, which has its own operator inside the barrier's.
  if (!operation || (operation == Operation::kBarrier && source == kOperator)) return;
  const auto number = [&](std::string_view key) { return json::IntOf(ArgNamed(raw, key)); };
  std::string name = TextOfArg(raw, "Process Group Name");
  if (name.empty()) name = TextOfArg(raw, "Process Group ID");
  const bool of_kernel = source == kKernel;
  const std::string type = TextOfArg(raw, "dtype");
  const int64_t in_bytes = BytesOf(number("In msg nelems"), type);
  const int64_t out_bytes = BytesOf(number("Out msg nelems"), type);
  store::CollectiveRow row{.name = NameOf(*operation),
                           .start_ns = span.start_ns,
                           .end_ns = of_kernel ? span.start_ns : span.end_ns,
                           .process = of_kernel ? kNull : span.pid,
                           .thread = of_kernel ? kNull : span.tid,
                           .library = "nccl",
                           .communicator = assembler_.Keep(name),
                           // PyTorch counts the messages to and from all peers together.
                           .sequence = IsMessage(*operation) ? kNull : number("Seq"),
                           .peer = std::max(number("Src Rank"), number("Dst Rank")),
                           .correlation = of_kernel ? span.args[kCorrelation] : kNull};
  if (operation == Operation::kAllGather || operation == Operation::kGather) {
    row.part_bytes = in_bytes;
  } else if (operation == Operation::kReduceScatter || operation == Operation::kScatter) {
    row.part_bytes = out_bytes;
  } else {
    row.bytes = operation == Operation::kRecv ? std::max(in_bytes, out_bytes) : in_bytes;
  }
  if (row.part_bytes != kNull) row.bytes = ProductOrNull(row.part_bytes, number("Group size"));
  rows_[source].Add({row, assembler_.part()});
  if (name.empty()) return;
  assembler_.AddCommunicator({.process = row.process,
                              .communicator = name,
                              .size = number("Group size"),
                              .ranks = WithoutBrackets(TextOfArg(raw, "Process Group Ranks"))});
}

void PyTorchCollectives::AddRange(const Event& span, const RawEvent& raw) {
  const auto operation = collectives::OperationNamed(span.name);
  if (!operation) return;
  store::CollectiveRow row{.name = NameOf(*operation),
                           .start_ns = span.start_ns,
                           .end_ns = span.end_ns,
                           .process = span.pid,
                           .thread = span.tid,
                           .library = "nccl"};
  std::vector<std::string_view> shapes, types;
  json::Scanner of_shapes(ArgNamed(raw, "Input Dims")), of_types(ArgNamed(raw, "Input type"));
  of_shapes.Elements([&] { shapes.push_back(of_shapes.Value()); });
  of_types.Elements([&] { types.push_back(of_types.Value()); });
  if (shapes.size() == 1 && types.size() == 1) {
    int64_t elements = 1;
    json::Scanner sizes(shapes[0]);
    sizes.Elements([&] { elements = ProductOrNull(elements, json::IntOf(sizes.Value())); });
    std::string storage;
    const bool gathers = operation == Operation::kAllGather || operation == Operation::kGather;
    (gathers ? row.part_bytes : row.bytes) = BytesOf(elements, json::TextOf(types[0], storage));
  }
  rows_[kRange].Add({row, assembler_.part()});
}

void PyTorchCollectives::Finish() {
  const auto best = std::ranges::find_if(rows_, [](const auto& rows) { return !rows.empty(); });
  if (best == rows_.end()) return;
  best->ForEach([&](const Held& held) {
    assembler_.EnterPart(held.part);
    assembler_.Add(held.row);
  });
}

void ReadProcessGroups(std::string_view info, Assembler& assembler) {
  int64_t world_size = kNull;
  std::string_view groups;
  json::Scanner members(info);
  members.Members([&](std::string_view key) {
    const std::string_view value = members.Value();
    if (key == "world_size") world_size = json::IntOf(value);
    if (key == "pg_config") groups = value;
  });
  bool has_world = false;
  json::Scanner scanner(groups);
  scanner.Elements([&] {
    std::string name, ranks, storage;
    int64_t size = kNull;
    json::Scanner group(scanner.Value());
    group.Members([&](std::string_view key) {
      const std::string_view value = group.Value();
      if (key == "pg_name") name = json::TextOf(value, storage);
      if (key == "pg_size") size = json::IntOf(value);
      if (key == "ranks") ranks = WithoutBrackets(std::string(value));
    });
    if (name.empty()) return;
    has_world |= size == world_size;
    assembler.AddCommunicator({.communicator = name, .size = size, .ranks = ranks});
  });
  // No call names it, but it tells which ranks have no file.
  if (!has_world && world_size > 1)
    assembler.AddCommunicator({.communicator = "world", .size = world_size});
}

}  // namespace wg::import::chrome
