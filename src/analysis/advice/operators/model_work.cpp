#include "analysis/advice/operators/model_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/explain/words.h"

namespace wg::analysis::explain {
namespace {

// Kernels and sites beyond so many count together, with no name.
constexpr size_t kMostWork = 100'000, kMostWithNoSite = 5000;

class Retime {
 public:
  Retime(const ModelWork& model, const NewTimes& times, ModelWork::Launches launches)
      : model_(model),
        merges_(launches != ModelWork::Launches::kStay),
        compiles_(launches == ModelWork::Launches::kCompile),
        factors_(std::make_shared<std::vector<double>>(model.work.size(), 1)) {
    for (const auto& [index, time_ns] : times)
      (*factors_)[index] = time_ns / model.work[index].total_ns;
  }

  void Begin(size_t process) {
    process_ = &model_.context.model.processes[process];
    indexes_ = &model_.indexes[process];
  }
  // Launches that merge become one call. The host time before the first stays: it prepares that.
  // So does any that is too long to be mere dispatch.
  void EditCall(uint32_t call, const ApiCall& recorded, CallPlan& plan) {
    call_goes_ = false;
    if (!merges_ || next_task_ >= indexes_->size()) return;
    const Task& task = process_->tasks[next_task_];
    if (task.call == call && !task.in_graph && !(compiles_ && IsConstant(task))) {
      const bool merged = FactorOf(next_task_) != 1;
      call_goes_ = std::exchange(after_merged_, merged) && merged;
    } else {
      call_goes_ = compiles_ && after_merged_ && !recorded.is_sync();
    }
    const int64_t dispatch_ns = compiles_ ? kLongestXlaDispatchNs : process_->typical.long_gap_ns;
    if (call_goes_) plan = {plan.gap_ns > dispatch_ns ? plan.gap_ns : 0, 0};
  }
  void EditTask(uint32_t task, const Task& recorded, TaskPlan& plan) {
    next_task_ = task + 1;
    plan.duration_ns = static_cast<int64_t>(static_cast<double>(plan.duration_ns) * FactorOf(task));
    plan.dropped = FactorOf(task) == 0 || (call_goes_ && IsConstant(recorded));
    if (merges_ && FactorOf(task) != 1) plan.turnaround_ns = 0;
  }

 private:
  static bool IsConstant(const Task& task) {
    return task.kind == TaskKind::kUpload && task.size <= 16;
  }
  double FactorOf(uint32_t task) const {
    return (*indexes_)[task] == kNone ? 1 : (*factors_)[(*indexes_)[task]];
  }

  const ModelWork& model_;
  bool merges_, compiles_;
  std::shared_ptr<std::vector<double>> factors_;  // Each process gets a copy of the change.
  const Process* process_ = nullptr;
  const std::vector<uint32_t>* indexes_ = nullptr;
  uint32_t next_task_ = 0;
  bool after_merged_ = false, call_goes_ = false;
};

template <class Name>
const Name& Largest(const std::map<Name, double>& sums) {
  return std::ranges::max_element(sums, {}, [](const auto& sum) { return sum.second; })->first;
}

}  // namespace

double SiteWork::MovingNs(double bytes_of_call) const {
  return calls * bytes_of_call / (kMemoryEfficiency * peaks.bytes);
}

ModelWork::ModelWork(const AdviceContext& advice_context)
    : context(advice_context),
      sites(context.model.places.task_sites().sites()),
      peaks_(PeaksByDevice(context.model.selection.trace())) {
  const Model& model = context.model;
  KeyMap<3, uint32_t> known;
  std::map<OperatorId, std::pair<double, double>> operators;  // Their calls and their time.
  for (const Process& process : model.processes) {
    std::vector<uint32_t>& of_tasks = indexes.emplace_back(model.places.task_sites().Of(process));
    for (uint32_t i = 0; i < of_tasks.size(); ++i) {
      const Task& task = process.tasks[i];
      const SiteId id = std::exchange(of_tasks[i], kNone);
      if (task.crosses_bus() || task.duration_ns() == 0 || task.end_ns <= context.steady.start_ns ||
          task.start_ns >= context.steady.end_ns ||
          context.IsInCutStep(process, task.call_start_ns)) {
        continue;
      }
      const int64_t device = process.streams[task.stream].device;
      Key<3> key{id, task.name, device};
      if (work.size() >= (id != 0 ? kMostWork : kMostWithNoSite) && !known.contains(key))
        key = {0, 0, device};
      const Site& site = sites[static_cast<SiteId>(key[0])];
      of_tasks[i] = known.try_emplace(key, work.size()).first->second;
      if (of_tasks[i] == work.size()) {
        work.push_back({site, sites.op(site.op), peaks_[device],
                        model.Text(static_cast<uint32_t>(key[1])), model.Text(site.range)});
      }
      SiteWork& one = work[of_tasks[i]];
      const double time_ns = process.weight * static_cast<double>(task.duration_ns());
      one.total_ns += time_ns;
      one.launches += process.weight;
      operators[site.op].first += site.opens_call ? process.weight : 0;
      operators[site.op].second += time_ns;
      total_ns += time_ns;
      if (one.task == nullptr || task.duration_ns() > one.task->duration_ns())
        std::tie(one.process, one.task) = std::pair(&process, &task);
    }
  }
  for (SiteWork& one : work) {
    const auto [calls, time_ns] = operators[one.site.op];
    one.calls = calls * one.total_ns / time_ns;
  }
  claimed.resize(work.size());
}

double ModelWork::TimeOf(const NewTimes& times) const {
  double time_ns = 0;
  for (const auto& [index, new_ns] : times) time_ns += work[index].total_ns;
  return time_ns;
}

std::string ModelWork::ShareOf(const NewTimes& times) const {
  return Percent(TimeOf(times) / total_ns) + " of the GPU's time";
}

const SiteWork& ModelWork::Main(const NewTimes& times) const {
  const auto gain = [&](const auto& time) { return work[time.first].total_ns - time.second; };
  return work[std::ranges::max_element(times, {}, gain)->first];
}

std::string ModelWork::Modules(const NewTimes& times) const {
  constexpr size_t kMostModules = 3;
  struct OfType {
    double gain_ns = 0;
    std::map<std::string, double> names, lines;
  };
  std::map<std::string_view, OfType> types;
  double gain_ns = 0;
  for (const auto& [index, new_ns] : times) {
    const Site& site = work[index].site;
    const double its_ns = work[index].total_ns - new_ns;
    gain_ns += its_ns;
    const Module& module = sites.modules()[site.module];
    const StackFrame* library = sites.stacks().LibraryFrame(site.process, site.source_stack);
    if (site.module == 0 && library == nullptr) continue;
    // JAX's scopes have no type.
    OfType& type = types[module.type.empty() ? std::string_view(module.name) : module.type];
    type.gain_ns += its_ns;
    type.names[module.name] += its_ns;
    type.lines[library != nullptr ? library->Place() : ""] += its_ns;
  }
  std::vector<std::pair<double, std::string>> parts;
  for (const auto& [name, type] : types) {
    if (type.gain_ns < gain_ns / 10) continue;
    std::string text = Largest(type.names);
    if (!name.empty() && type.names.size() > 1) {
      text = fmt::format("{} modules such as {}", name, text);
    }
    if (const std::string& line = Largest(type.lines); !line.empty())
      text += (text.empty() ? "" : ", at ") + line;
    parts.emplace_back(type.gain_ns,
                       fmt::format("{} in {}", Percent(type.gain_ns / gain_ns), text));
  }
  std::ranges::sort(parts, std::greater());
  std::string text;
  for (size_t i = 0; i < std::min(parts.size(), kMostModules); ++i)
    text += (i == 0 ? " Of the gain, " : "; ") + parts[i].second;
  return text.empty() ? "" : text + ".";
}

void ModelWork::Propose(Advice advice, NewTimes times, std::vector<Advice>& all,
                        Launches launches_after) const {
  // The launch that others merge into may get longer. A time is NaN if a figure was missing.
  const bool merges = launches_after != Launches::kStay;
  std::erase_if(times, [&](const auto& time) {
    return std::isnan(time.second) || (!merges && time.second >= work[time.first].total_ns);
  });
  if (times.empty()) return;
  // The line is that of the forward pass, which is the one to change.
  std::map<std::pair<std::string_view, int64_t>, double> lines;
  double launches = 0, gain_ns = 0;
  for (const auto& [index, new_ns] : times) {
    const SiteWork& one = work[index];
    launches += one.launches;
    gain_ns += one.total_ns - new_ns;
    const StackFrame* own = sites.stacks().OwnFrame(one.site.process, one.site.source_stack);
    const bool is_backward_call = one.site.backward && one.site.source_stack == one.site.stack;
    if (own == nullptr || own->file.empty()) continue;
    lines[{own->file, own->line}] += (one.total_ns - new_ns) * (is_backward_call ? 1e-3 : 1);
  }
  if (!merges && gain_ns < static_cast<double>(context.least_ns)) return;
  const SiteWork& main = Main(times);
  advice.place = context.model.places[main.process->calls[main.task->call].place];
  if (!lines.empty()) {
    const auto& [file, line] = Largest(lines);
    advice.place = {StackFrame{.file = file, .line = line}.Place(), Place::Kind::kCode,
                    std::string(file), line};
  }
  advice.on_host = false;
  advice.evidence += Modules(times);
  advice.module = sites.modules()[main.site.module].name;
  if (const auto* library = sites.stacks().LibraryFrame(main.site.process, main.site.source_stack))
    advice.library_line = fmt::format("{}:{}", library->file, library->line);
  advice.saving_ns = context.Saving(Retime(*this, times, launches_after));
  advice.count = std::llround(launches);
  advice.instance = {main.task->start_ns, main.task->end_ns};
  advice.device = main.process->streams[main.task->stream].device;
  advice.process = main.process->number;
  advice.kernel = main.kernel;
  all.push_back(std::move(advice));
}

void AdviseOnOperators(const AdviceContext& context, std::vector<Advice>& all) {
  ModelWork model(context);
  if (model.total_ns == 0) return;
  for (const OperatorAdviser adviser : kOperatorAdvisers) adviser(model, all);
}

}  // namespace wg::analysis::explain
