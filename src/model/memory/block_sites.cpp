#include "model/memory/block_sites.h"

#include <algorithm>

#include "base/text.h"
#include "base/torch_names.h"
#include "store/scan.h"
#include "store/source.h"

namespace wg::model {
namespace {

constexpr size_t kMostOpen = 256;

// "Net.layers.3" of "Net.layers.3.mlp".
size_t LayerSize(std::string_view module) {
  for (std::string_view rest = module; !rest.empty();) {
    const std::string_view name = TakeUntil(rest, '.');
    if (!name.empty() && !rest.empty() && name.find_first_not_of("0123456789") == name.npos)
      return module.size() - rest.size() - 1;
  }
  return 0;
}

void NoteFrame(const StackFrame& frame, BlockSite& site) {
  const std::string_view function = frame.function.substr(frame.function.rfind('.') + 1);
  const auto lies_in = [&](const char* folder) {
    return frame.file.find(folder) != frame.file.npos;
  };
  site.in_closure |= function.find("closure") != function.npos;
  site.in_optimizer |= lies_in("/torch/optim/");
  site.makes_state |= function == "_init_group";
  site.builds_model |=
      (lies_in("/torch/nn/") && (function == "__init__" || function == "_apply")) ||
      function == "from_pretrained" || function == "load_state_dict" ||
      function == "load_weights" || lies_in("/torch/serialization.py");
}

}  // namespace

BlockSites::BlockSites(const store::Trace& trace) : launch_sites_(trace) {
  if (trace.RowCount(store::TensorEventRow::kTable) > 0 &&
      std::ranges::none_of(store::ReadAll<store::RunRow>(trace), store::IsRecording)) {
    ranges_.emplace(
        RowsInOrder<store::RangeRow>(trace, store::kAllColumns, &store::RangeRow::start_ns));
  }
}

uint32_t BlockSites::Add(BlockSite site) {
  if (site.where.empty()) site.where = site.op.empty() ? "(unknown)" : site.op;
  site.layer_size = LayerSize(site.module);
  sites_.push_back(std::move(site));
  return static_cast<uint32_t>(sites_.size() - 1);
}

uint32_t BlockSites::OfStack(int64_t process, int64_t stack, const store::Text& op) {
  const Key<3> key{process, stack, op.id};
  if (const auto known = by_stack_.find(key); known != by_stack_.end()) return known->second;
  BlockSite site{.process = process, .op = op.view};
  const CallStacks& stacks = launch_sites_.stacks();
  const std::vector<const StackFrame*> frames = stacks.Frames(process, stack);
  for (const StackFrame* frame : frames) NoteFrame(*frame, site);
  // A server that is started as an installed command has no line of the user's.
  const StackFrame* frame = stacks.OwnFrame(process, stack);
  if (frame == nullptr) frame = stacks.LibraryFrame(process, stack);
  if (frame == nullptr && !frames.empty()) frame = frames.front();
  if (frame != nullptr)
    std::tie(site.where, site.file, site.line) =
        std::tuple(frame->Place(), frame->file, frame->line);
  site.module = launch_sites_.modules()[launch_sites_.ModuleOf(process, stack)].name;
  return by_stack_[key] = Add(std::move(site));
}

uint32_t BlockSites::OfEarlierTensors(int64_t process) {
  const auto [known, is_new] = by_stack_.try_emplace({process, kNull, kNull}, 0);
  if (is_new) known.value() = Add({.process = process, .where = "(before the recording)"});
  return known->second;
}

uint32_t BlockSites::InModule(uint32_t site, const store::Text& module) {
  const auto [known, is_new] = by_module_.try_emplace({site, module.id}, 0);
  if (is_new) {
    BlockSite moved = sites_[site];
    moved.module = module.view;
    known.value() = Add(std::move(moved));
  }
  return known->second;
}

std::pair<uint32_t, Phase> BlockSites::Place(const store::TensorEventRow& row) {
  if (ranges_) return PlaceByRanges(row);
  return {row.operation == "allocate" ? OfStack(row.process, row.stack, row.op) : 0,
          row.phase == "backward"    ? Phase::kBackward
          : row.phase == "optimizer" ? Phase::kOptimizer
                                     : Phase::kOther};
}

// PyTorch's file names a function by the line of its `def`, so such a site has no line.
std::pair<uint32_t, Phase> BlockSites::PlaceByRanges(const store::TensorEventRow& row) {
  const auto open_at = [&](const auto& event, int64_t time_ns) -> std::vector<store::RangeRow>& {
    std::vector<store::RangeRow>& open = open_ranges_[{event.process, event.thread}];
    std::erase_if(open, [&](const auto& range) { return OrElse(range.end_ns, kNever) < time_ns; });
    return open;
  };
  for (; ranges_->Peek() != nullptr && ranges_->Peek()->time_ns <= row.time_ns; ranges_->Pop()) {
    const store::RangeRow& range = ranges_->Peek()->row;
    if (auto& open = open_at(range, range.start_ns); open.size() < kMostOpen) open.push_back(range);
  }
  Phase phase = Phase::kOther;
  store::Text function;
  std::string_view op;
  uint32_t op_id = 0;
  ModuleId module = 0;
  for (const store::RangeRow& range : open_at(row, row.time_ns)) {
    const std::string_view name = range.name.view;
    if (name.starts_with(kEvaluation)) {
      std::tie(phase, op, op_id) =
          std::tuple(Phase::kBackward, name.substr(kEvaluation.size()), range.name.id);
    } else if (name.starts_with(kOptimizerStep)) {
      phase = Phase::kOptimizer;
    } else if (name.starts_with(kModuleRange)) {
      module = launch_sites_.AddModuleOfRange(module, name);
    } else if (range.kind == "operator") {
      if (phase != Phase::kBackward && !op.starts_with("aten::"))
        std::tie(op, op_id) = std::pair(name, range.name.id);
    } else if (range.kind == "python" && !name.starts_with('<') && !name.starts_with("torch/") &&
               name.find("/torch/") == name.npos) {
      function = range.name;
    }
  }
  if (row.operation != "allocate") return {0, phase};
  const auto [known, is_new] = by_ranges_.try_emplace({row.process, function.id, op_id, module}, 0);
  if (is_new) {
    known.value() = Add({.process = row.process,
                         .where = std::string(FileName(function.view)),
                         .op = op,
                         .module = launch_sites_.modules()[module].name});
  }
  return {known->second, phase};
}

}  // namespace wg::model
