#include "model/operators/site_sweep.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include "base/torch_names.h"
#include "model/columns.h"
#include "model/operators/xla_scopes.h"
#include "model/ranges/origins.h"
#include "model/work.h"
#include "store/scan.h"

namespace wg::model {
namespace {

using store::RangeRow;

// A window's first launches may lack the operators that had begun before it opened. The probe
// leaves out as many.
constexpr int64_t kUnsureLaunches = 8;
constexpr size_t kMostOpenRanges = 256, kMostForwardOperators = 1 << 18;

// Where a forward operator was called from.
struct Source {
  int64_t stack = kNull;
  ModuleId module = 0;
};

struct OpenRange {
  enum class Kind : uint8_t { kRange, kOperator, kBackward, kModule };

  int64_t time_ns;
  int64_t end_ns;
  int64_t process;
  int64_t thread;
  int64_t sequence;
  int64_t stack;
  uint32_t name;
  uint32_t inputs;
  Kind kind;
  bool has_launched = false;
  bool lacks_forward = false;
  Source source;  // That of its forward operator; for a module's range, itself.
};

void LoadOpenRanges(const Selection& selection, store::ChunkReader& reader,
                    const store::Chunk& chunk, std::vector<OpenRange>& ranges) {
  using enum OpenRange::Kind;
  selection.ScanChunk<RangeRow>(reader, chunk, store::kAllColumns, [&](const RangeRow& row) {
    const std::string_view name = row.name.view;
    const bool is_module = name.starts_with(kModuleRange);
    if (row.start_ns == kNull || row.end_thread != kNull || (row.kind == "python" && !is_module))
      return;
    const bool backward = name.starts_with(kEvaluation) ||
                          (!name.starts_with("aten::") && name.find("Backward") != name.npos);
    ranges.push_back({row.start_ns, OrElse(row.end_ns, kNever), row.process, row.thread,
                      row.sequence, row.stack, row.name.id,
                      (row.inputs.empty() ? row.detail : row.inputs).id,
                      is_module                ? kModule
                      : row.kind != "operator" ? kRange
                      : backward               ? kBackward
                                               : kOperator});
  });
  // Of two that begin together, the longer is outside.
  std::ranges::stable_sort(
      ranges, {}, [](const OpenRange& range) { return std::pair(range.time_ns, -range.end_ns); });
}

class SiteSweep {
 public:
  SiteSweep(const Selection& selection, Sites& sites)
      : sites_(sites),
        origins_(selection.trace()),
        sampled_(HasDetailWindows(selection.trace())),
        ranges_(selection.trace(), selection.Chunks(RangeRow::kTable),
                std::bind_front(LoadOpenRanges, selection)) {
    for (const auto& window : store::ReadAll<store::DetailRow>(selection.trace()))
      windows_[window.process].spans.push_back({window.start_ns, OrElse(window.end_ns, kNever)});
    for (auto& [process, windows] : windows_)
      std::ranges::sort(windows.spans, std::greater(), &TimeSpan::start_ns);
    for (const auto& [key, moment] : origins_.all()) {
      if (moment.time_ns != kNull) captures_.emplace_back(moment.time_ns, key);
    }
    std::ranges::sort(captures_, std::greater());
  }

  void Place(Launch& launch) {
    using enum Launch::Detail;
    if (launch.time_ns == kNever) return;
    for (; !captures_.empty() && captures_.back().first <= launch.time_ns; captures_.pop_back()) {
      const Key<2> key = captures_.back().second;
      captured_[key] = SiteAt(origins_.all().at(key)).first;
    }
    launch.detail = DetailOf(launch);
    const auto capture =
        launch.in_graph ? captured_.find({launch.process, launch.origin}) : captured_.end();
    if (launch.in_graph && launch.stack != kNull) launch.detail = kWhole;
    if (launch.detail == kAbsent) return;
    Site site;
    if (capture != captured_.end()) {
      site = capture->second;
    } else {
      bool lacks_forward = false;
      std::tie(site, lacks_forward) = SiteAt(
          origins_.Of({launch.process, launch.thread, launch.time_ns}, launch.origin).launch);
      if (lacks_forward && sampled_) launch.detail = kPartial;
    }
    sites_.NoteKernel(site.op, Text(launch.name));
    launch.site = WithStack(site, launch.stack);
  }

 private:
  struct Windows {
    std::vector<TimeSpan> spans;  // The latest first; those that are over are dropped.
    int64_t launches = 0;         // In the last of them.
  };
  struct Thread {
    std::vector<OpenRange> open;  // Outermost first.
    Source last_backward;
  };

  std::string_view Text(uint32_t id) const { return sites_.trace().text(id).view; }

  Launch::Detail DetailOf(const Launch& launch) {
    if (!sampled_) return Launch::Detail::kWhole;
    auto& [spans, launches] = windows_[launch.process];
    for (; !spans.empty() && spans.back().end_ns < launch.time_ns; spans.pop_back()) launches = 0;
    if (spans.empty() || spans.back().start_ns > launch.time_ns) return Launch::Detail::kAbsent;
    return ++launches <= kUnsureLaunches ? Launch::Detail::kPartial : Launch::Detail::kWhole;
  }

  Thread& ThreadAt(int64_t process, int64_t id, int64_t time_ns) {
    Thread& thread = threads_[{process, id}];
    std::erase_if(thread.open, [&](const OpenRange& range) { return range.end_ns <= time_ns; });
    return thread;
  }

  void Open(OpenRange range) {
    using enum OpenRange::Kind;
    Thread& thread = ThreadAt(range.process, range.thread, range.time_ns);
    if (thread.open.size() == kMostOpenRanges) return;
    const auto node = std::ranges::find(thread.open, kBackward, &OpenRange::kind);
    if (range.kind == kModule) {
      range.source.module = sites_.AddModuleOfRange(ModuleOfRanges(thread), Text(range.name));
    } else if (range.kind == kBackward) {
      // Autograd adds up a weight's gradient right after the node that made it.
      if (Text(range.name).ends_with("AccumulateGrad")) range.source = thread.last_backward;
      // What a checkpoint computes again, in a node, is a part of that node.
      const bool is_own = node == thread.open.end() || &*node == &thread.open.back();
      if (range.sequence != kNull && is_own) {
        const Source* source = ForwardOf({range.process, range.sequence});
        OpenRange& outermost = node != thread.open.end() ? *node : range;
        outermost.lacks_forward = source == nullptr;
        outermost.source = thread.last_backward = source != nullptr ? *source : Source();
      }
    } else if (range.sequence != kNull && node == thread.open.end()) {
      // Several operators may show a number. The last of them made the node.
      if (forward_.size() == kMostForwardOperators) older_forward_ = std::exchange(forward_, {});
      const ModuleId module = sites_.ModuleOf(range.process, range.stack);
      forward_[{range.process, range.sequence}] = {range.stack,
                                                   module != 0 ? module : ModuleOfRanges(thread)};
    }
    thread.open.push_back(range);
  }

  const Source* ForwardOf(Key<2> sequence) const {
    for (const auto* known : {&forward_, &older_forward_}) {
      if (const auto found = known->find(sequence); found != known->end()) return &found->second;
    }
    return nullptr;
  }

  static ModuleId ModuleOfRanges(const Thread& thread) {
    for (const OpenRange& range : thread.open | std::views::reverse) {
      if (range.kind == OpenRange::Kind::kModule) return range.source.module;
    }
    return 0;
  }

  OperatorId OperatorOf(const OpenRange& range) {
    const auto [known, is_new] = operators_.try_emplace({range.name, range.inputs}, 0);
    if (is_new) known.value() = sites_.AddOperator(Text(range.name), Text(range.inputs));
    return known->second;
  }

  // Sets the operator from the innermost, which `inner` points to.
  void FindOperator(const std::vector<OpenRange>::reverse_iterator& inner,
                    const std::vector<OpenRange>::reverse_iterator& end, Site& site) {
    site.op = OperatorOf(*inner);
    site.opens_call = !std::exchange(inner->has_launched, true);
    if (sites_.op(site.op).cost.has_flops() || !IsImplementation(Text(inner->name))) return;
    for (auto outer = inner + 1; outer != end; ++outer) {
      if (outer->kind != OpenRange::Kind::kOperator) continue;
      if (!sites_.op(OperatorOf(*outer)).cost.has_flops()) continue;
      site.op = sites_.AddImplementation(Text(inner->name), OperatorOf(*outer));
      site.opens_call = !std::exchange(outer->has_launched, true);
      return;
    }
  }

  // The operator, module and direction that a range of XLA's stands for; no operator if it is none.
  const Site& ThunkOf(uint32_t name) {
    const auto [known, is_new] = thunks_.try_emplace({name});
    if (const auto thunk = is_new ? ParseXlaThunk(Text(name)) : std::nullopt) {
      Site& site = known.value();
      site.op = sites_.AddOperator(thunk->operation, "");
      site.backward = thunk->backward;
      for (const std::string_view scope : thunk->scopes)
        site.module = sites_.AddModule(site.module, '/', scope, "");
    }
    return known->second;
  }

  // Without its stack. Also returns whether its forward operator is missing.
  std::pair<Site, bool> SiteAt(const Moment& moment) {
    using enum OpenRange::Kind;
    for (; ranges_.Peek() != nullptr && ranges_.Peek()->time_ns <= moment.time_ns; ranges_.Pop())
      Open(*ranges_.Peek());
    Site site{.process = moment.process};
    for (const OpenRange& range : ThreadAt(moment.process, moment.caller, moment.time_ns).open) {
      if (range.kind == kRange) site.range = range.name;
    }
    Thread& thread = ThreadAt(moment.process, moment.thread, moment.time_ns);
    site.module = ModuleOfRanges(thread);
    bool lacks_forward = false;
    for (auto range = thread.open.rbegin(); range != thread.open.rend(); ++range) {
      if (range->kind == kRange && site.op == 0 && ThunkOf(range->name).op != 0) {
        site = ThunkOf(range->name);
        site.process = moment.process;
        site.opens_call = !std::exchange(range->has_launched, true);
      }
      if (range->kind != kOperator && range->kind != kBackward) continue;
      if (site.op == 0) FindOperator(range, thread.open.rend(), site);
      site.outer = range->name;
      if (range->kind != kBackward) continue;
      site.backward = true;
      site.source_stack = range->source.stack;
      site.module = range->source.module;
      lacks_forward = range->lacks_forward;
    }
    return {site, lacks_forward};
  }

  SiteId WithStack(Site site, int64_t stack) {
    site.stack = stack;
    if (stack == kNull) return sites_.Add(site);
    if (site.module == 0 && !site.backward) site.module = sites_.ModuleOf(site.process, stack);
    // The stack of compiled code leads to the model's line, also in a backward pass.
    const std::string_view compiled = sites_.stacks().CompiledOperators(site.process, stack);
    if (site.source_stack == kNull || !compiled.empty()) site.source_stack = stack;
    if (!compiled.empty() && !sites_.op(site.op).name.starts_with("aten::")) {
      const auto [known, is_new] = compiled_.try_emplace({site.process, stack}, 0);
      if (is_new) known.value() = sites_.AddOperator(compiled, "");
      site.op = known->second;
      site.opens_call = true;
    }
    return sites_.Add(site);
  }

  Sites& sites_;
  Origins origins_;
  bool sampled_;
  TimeOrder<OpenRange> ranges_;
  std::map<int64_t, Windows> windows_;
  std::map<Key<2>, Thread> threads_;
  std::vector<std::pair<int64_t, Key<2>>> captures_;  // Still to come, the latest first.
  KeyMap<2, Site> captured_;                          // By process and origin.
  KeyMap<2, Source> forward_, older_forward_;         // By process and sequence.
  KeyMap<2, OperatorId> operators_, compiled_;
  KeyMap<1, Site> thunks_;
};

void LoadLaunches(const Selection& selection, store::ChunkReader& reader, const store::Chunk& chunk,
                  std::vector<Launch>& launches) {
  selection.Load(reader, chunk,
                 ColumnsNamed(chunk.table, {"name", "call_start_ns", "start_ns", "end_ns", "device",
                                            "process", "thread", "graph", "stack", "origin",
                                            "grid_x", "grid_y", "grid_z", "bytes", "direction"}));
  const auto column = [&](std::string_view name) { return Loaded(reader, chunk.table, name); };
  const auto names = column("name"), calls = column("call_start_ns"), starts = column("start_ns"),
             ends = column("end_ns"), devices = column("device"), processes = column("process"),
             threads = column("thread"), graphs = column("graph"), stacks = column("stack"),
             origins = column("origin"), xs = column("grid_x"), ys = column("grid_y"),
             zs = column("grid_z"), bytes = column("bytes"), directions = column("direction");
  const auto size = [](int64_t value) { return static_cast<float>(std::max<int64_t>(value, 0)); };
  for (size_t i = 0; i < reader.size(); ++i) {
    if (Elapsed(starts[i], ends[i]) == kNull) continue;
    if (!directions.empty() && IsHostCopy(selection.trace().text(directions[i]).view)) continue;
    launches.push_back({.time_ns = OrElse(calls[i], kNever),
                        .start_ns = starts[i],
                        .end_ns = ends[i],
                        .process = processes[i],
                        .thread = threads[i],
                        .device = devices[i],
                        .stack = stacks[i],
                        .origin = origins[i],
                        .name = static_cast<uint32_t>(names[i]),
                        .size = !xs.empty()           ? size(xs[i]) * size(ys[i]) * size(zs[i])
                                : !directions.empty() ? size(bytes[i])
                                                      : 0,
                        .in_graph = graphs[i] != kNull && chunk.table != store::TableId::graphs});
  }
}

}  // namespace

bool HasDetailWindows(const store::Trace& trace) {
  return trace.RowCount(store::DetailRow::kTable) > 0;
}

bool HasDetail(const store::Trace& trace) {
  if (trace.RowCount(store::StackRow::kTable) > 0) return true;
  for (uint32_t text = 0; text < trace.text_count(); ++text) {
    const std::string_view name = trace.text(text).view;
    if (name.starts_with("aten::") || name.starts_with("Thunk:#") || name.starts_with(kModuleRange))
      return true;
  }
  return false;
}

TimeOrder<Launch> LaunchesInOrder(const Selection& selection, std::span<const TimeSpan> near) {
  std::vector<const store::Chunk*> chunks;
  for (const store::TableId table : kWorkTables)
    std::ranges::copy(selection.Chunks(table), std::back_inserter(chunks));
  std::erase_if(chunks, [&](const store::Chunk* chunk) {
    return !near.empty() && std::ranges::none_of(near, [&](const TimeSpan& span) {
      return span.start_ns <= chunk->max_ns && span.end_ns >= chunk->min_ns;
    });
  });
  return {selection.trace(), chunks, std::bind_front(LoadLaunches, selection)};
}

void SweepSites(const Selection& selection, Sites& sites, const std::function<bool(Launch&)>& visit,
                std::span<const TimeSpan> near) {
  SiteSweep sweep(selection, sites);
  for (auto launches = LaunchesInOrder(selection, near); launches.Peek() != nullptr;
       launches.Pop()) {
    Launch launch = *launches.Peek();
    sweep.Place(launch);
    if (!visit(launch)) return;
  }
}

}  // namespace wg::model
