#include "analysis/ranks/hang_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/ranks/names.h"
#include "analysis/table/units.h"
#include "collectives/reader.h"
#include "model/job/part.h"
#include "model/job/places.h"
#include "model/ranks/hangs.h"

namespace wg::analysis {
namespace {

using collectives::Call;
using collectives::Member;

// The first hang is the cause, and in a large job there may be hundreds behind it.
constexpr size_t kMostTold = 3;
constexpr size_t kMostPlaces = 6;

// What a rank did while others waited for it.
struct Whereabouts {
  std::string text;  // "was at train.py:12"
  const StackFrame* line = nullptr;
};

class HangWriter {
 public:
  explicit HangWriter(const store::Trace& trace)
      : trace_(trace),
        stretch_(LastRankStretch(trace)),
        traffic_(stretch_.traffic),
        names_(trace) {}

  int64_t StartOfAbortedHang() const {
    int64_t start_ns = kNever;
    for (const Hang& hang : hangs_) {
      if (traffic_.calls[hang.entered[0]].timed())
        start_ns = std::min(start_ns, hang.span.start_ns);
    }
    return start_ns;
  }

  void WriteTo(Report& report) {
    if (!hangs_.empty() || !disagreements_.empty()) stacks_.emplace(trace_);
    for (size_t i = 0; i < std::min(hangs_.size(), kMostTold); ++i) {
      Tell(hangs_[i], i == 0);
      if (i == 0) TellDisagreements();
    }
    if (hangs_.empty()) TellDisagreements();
    if (hangs_.size() > kMostTold)
      Say(fmt::format("{} more did not finish either.",
                      FormatCount(std::ssize(hangs_) - int64_t{kMostTold})));
    const std::string missing = MissingRanksInWords(traffic_.missing_ranks);
    if (!missing.empty() && lines_.size() == 0) report.notes.push_back(missing);
    if (lines_.size() == 0) return;
    if (!missing.empty()) Say(missing + " Open the files of all ranks together.");
    for (const int64_t rank : traffic_.missing_ranks)
      rows_.Add({{}, {}, {}, {}, rank, {}, "missing", {}, {}, {}});
    report.sections.insert(report.sections.begin(),
                           {"hang_ranks", "", std::move(rows_), Section::Shape::kData});
    report.sections.insert(report.sections.begin(),
                           {"hang", "", std::move(lines_), Section::Shape::kList});
  }

 private:
  void Say(const std::string& sentence) { lines_.Add({Capitalised(sentence)}); }

  std::string_view CommunicatorOf(const Call& call) const {
    return call.communicator != collectives::kNone ? traffic_.communicators[call.communicator].name
                                                   : "";
  }

  void AddRow(const Call& call, const Member& member, const char* state, const StackFrame* line) {
    const std::string where = line != nullptr ? line->Place() : "";
    rows_.Add({OperationName(trace_, call), store::Text(CommunicatorOf(call)), call.sequence,
               call.bytes, member.rank, member.process, state, store::Text(where),
               store::Text(line != nullptr ? line->file : ""),
               line != nullptr ? line->line : kNull});
  }

  static std::string At(const StackFrame* line) {
    return line != nullptr ? " at " + line->Place() : "";
  }

  // "collective 37 of communicator 5f3a"
  std::string PositionOf(const Call& call) const {
    if (CommunicatorOf(call).empty()) return "";
    const std::string number =
        call.sequence != kNull ? fmt::format("collective {} of ", call.sequence) : "";
    return fmt::format("{}communicator {}", number, CommunicatorOf(call));
  }

  // Ranks of which the same is said share a sentence.
  void SayOfEach(const std::vector<std::pair<std::string, int64_t>>& statements) {
    std::map<std::string, std::vector<int64_t>> alike;
    for (const auto& [text, process] : statements) alike[text].push_back(process);
    std::vector<std::pair<std::string, std::vector<int64_t>>> rarest(alike.begin(), alike.end());
    std::ranges::stable_sort(rarest, {}, [](const auto& each) { return each.second.size(); });
    std::vector<int64_t> rest;
    for (size_t i = 0; i < rarest.size(); ++i) {
      if (i < kMostPlaces) Say(fmt::format("{} {}.", names_.Of(rarest[i].second), rarest[i].first));
      if (i >= kMostPlaces)
        rest.insert(rest.end(), rarest[i].second.begin(), rarest[i].second.end());
    }
    if (!rest.empty()) Say(fmt::format("`--format json` has the places of {}.", names_.Of(rest)));
  }

  bool Deviates(uint32_t member) const {
    return !disagreements_.empty() &&
           std::ranges::any_of(disagreements_[0].deviant, [&](uint32_t index) {
             return traffic_.calls[index].member == member;
           });
  }

  void Tell(const Hang& hang, bool is_first) {
    const auto usual = std::ranges::find_if_not(
        hang.entered, [&](uint32_t index) { return Deviates(traffic_.calls[index].member); });
    const Call& first = traffic_.calls[usual != hang.entered.end() ? *usual : hang.entered[0]];
    const std::string position = PositionOf(first);
    Say(fmt::format("{}{}{} had not finished after {}.", is_first ? "The job hung: " : "",
                    OperationWithSize(trace_, first), position.empty() ? "" : " (" + position + ")",
                    FormatDuration(hang.span.length_ns())));
    std::vector<std::pair<std::string, int64_t>> statements;
    for (const uint32_t index : hang.entered) {
      const Call& call = traffic_.calls[index];
      const StackFrame* line = LineOf(traffic_, call, *stacks_);
      const bool differs =
          OperationWithSize(trace_, call) != OperationWithSize(trace_, first) && !call.has_messages;
      statements.emplace_back(
          fmt::format("entered {}{}", differs ? OperationWithSize(trace_, call) + " instead" : "it",
                      At(line)),
          traffic_.members[call.member].process);
      AddRow(call, traffic_.members[call.member], "entered", line);
    }
    SayOfEach(std::exchange(statements, {}));
    if (!hang.absent.empty()) ReadSamples(hang.span);
    for (const uint32_t index : hang.absent) {
      const Member& member = traffic_.members[index];
      const Whereabouts where = WhereaboutsOf(member, hang.span);
      statements.emplace_back("never entered it, and " + where.text, member.process);
      AddRow(first, member, "absent", where.line);
    }
    SayOfEach(statements);
    if (hang.without_file > 0) {
      Say(fmt::format("Nothing is known of {} of it.", Counted(hang.without_file, "more rank")));
    } else if (hang.absent.empty() && is_first && disagreements_.empty()) {
      Say("Every rank called it. So a GPU was held up by earlier work, or the network failed.");
    }
  }

  void TellDisagreements() {
    for (const Disagreement& each :
         std::span(disagreements_).first(std::min(disagreements_.size(), kMostTold))) {
      const Call &usual = traffic_.calls[each.usual[0]], &deviant = traffic_.calls[each.deviant[0]];
      const auto processes_of = [&](const std::vector<uint32_t>& calls, const char* state) {
        std::vector<int64_t> processes;
        for (const uint32_t index : calls) {
          const Call& call = traffic_.calls[index];
          processes.push_back(traffic_.members[call.member].process);
          if (state != nullptr)
            AddRow(call, traffic_.members[call.member], state, LineOf(traffic_, call, *stacks_));
        }
        return names_.Of(processes);
      };
      const std::string deviants =
          processes_of(each.deviant, each.skipped ? "skipped" : "disagrees");
      const std::string others = processes_of(each.usual, each.is_sure ? nullptr : "disagrees");
      const std::string usual_line = At(LineOf(traffic_, usual, *stacks_));
      Say(fmt::format("The ranks first disagree at {}: {} called {}{}, where {} called {}{}.{}",
                      PositionOf(usual), deviants, OperationWithSize(trace_, deviant),
                      At(LineOf(traffic_, deviant, *stacks_)), others,
                      OperationWithSize(trace_, usual), usual_line,
                      each.skipped ? fmt::format(" So {} skipped the {}{}.", deviants,
                                                 OperationName(trace_, usual), usual_line)
                                   : ""));
    }
  }

  void ReadSamples(TimeSpan span) {
    samples_.clear();
    Part{span}.Scan<store::CpuSampleRow>(trace_, [&](const store::CpuSampleRow& row) {
      if (stacks_->OwnFrame(row.process, row.stack) != nullptr)
        AddTo(samples_[row.process][{row.thread, row.stack}], Overlap(row, span));
    });
  }

  Whereabouts WhereaboutsOf(const Member& member, TimeSpan span) {
    for (const uint32_t index : member.calls) {
      const Call& call = traffic_.calls[index];
      if (!call.unfinished || member.end_ns < span.start_ns + span.length_ns() / 2) continue;
      const StackFrame* line = LineOf(traffic_, call, *stacks_);
      return {fmt::format("waited in another collective, {}{}", OperationWithSize(trace_, call),
                          At(line)),
              line};
    }
    // The main thread counts first: a loader's or a logger's thread is always somewhere.
    const std::map<Key<2>, int64_t>& samples = samples_[member.process];
    const auto most = std::ranges::max_element(samples, {}, [&](const auto& each) {
      return std::pair(each.first[0] == member.pid, each.second);
    });
    const bool ended = member.end_ns < span.start_ns + span.length_ns() / 2;
    if (most == samples.end())
      return {ended ? "had ended" : "made no GPU call that tells where it was"};
    const StackFrame* line = stacks_->OwnFrame(member.process, most->first[1]);
    const std::vector<const StackFrame*> frames = stacks_->Frames(member.process, most->first[1]);
    const auto inner = std::ranges::find_if(
        frames, [&](const StackFrame* frame) { return frame->python || frame == line; });
    return {fmt::format("{}{}{}", ended ? "ended after it was last seen" : "stayed", At(line),
                        *inner != line ? ", in " + (*inner)->Label() : ""),
            line};
  }

  const store::Trace& trace_;
  RankStretch stretch_;
  const collectives::Traffic& traffic_;
  RankNames names_;
  std::vector<Hang> hangs_ = FindHangs(trace_, stretch_);
  std::vector<Disagreement> disagreements_ = FindDisagreements(traffic_);
  std::optional<CallStacks> stacks_;
  std::map<int64_t, std::map<Key<2>, int64_t>> samples_;  // By process; by thread and stack.
  Table lines_{{{"message", Unit::kProse}}};
  Table rows_{{{"name", Unit::kName},
               {"communicator", Unit::kName},
               {"sequence"},
               {"bytes", Unit::kBytes},
               {"rank"},
               {"process"},
               {"state"},
               {"where", Unit::kName},
               {"file", Unit::kName},
               {"line"}}};
};

}  // namespace

Selection AddHangs(const Selection& selection, Report& report) {
  if (!collectives::MayCommunicate(selection.trace())) return selection;
  HangWriter writer(selection.trace());
  writer.WriteTo(report);
  const int64_t aborted_ns = writer.StartOfAbortedHang();
  if (aborted_ns == kNever || (selection.kinds() & kByTime) != 0) return selection;
  Filter filter = selection.filter();
  filter.to_ns = std::max<int64_t>(aborted_ns - selection.origin_ns(), 1);
  return {selection.trace(), filter};
}

}  // namespace wg::analysis
