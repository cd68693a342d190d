// Makes a proper trace out of another tool's events, which come in any order. It checks times,
// numbers processes, joins work to its call and finds nested calls, so that an importer only has to
// translate. Rows wait in temporary files; the distinct texts are all that grows in memory.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include "import/staged_rows.h"
#include "store/text_pool.h"

namespace wg::import {

// CommandMasker sees the finished trace's processes. This is for command lines elsewhere in the
// source.
struct StrayCommands {
  bool keep = false;  // Otherwise the importer lets none into the rows.
  bool seen = false;
};

class Assembler {
 public:
  explicit Assembler(store::RowSink& sink) : sink_(sink) {}

  // Takes work, syncs, collectives, memory events, migrations, ranges, marks, samples and
  // overheads. `process` is the roster's key for it, or null if the source does not say. Texts need
  // last only for the call.
  template <class Row>
  void Add(const Row& row);
  // `caller` is the thread that waits for the calling one, which works for it, if the source tells.
  void AddCall(const store::CallRow& call, const CallDetails* details = nullptr,
               int64_t caller = store::kNull);
  // Returns the `origin` for the work of a graph's node that this thread captured at this time.
  int64_t AddCapture(int64_t thread, int64_t time_ns);
  // Likewise for work that has no call, if the source says in which ranges it was launched.
  int64_t AddScope(int64_t thread, int64_t time_ns);
  // A later row replaces an earlier one of its process and name.
  void AddCommunicator(store::CommunicatorRow row);
  // The time during which the source recorded.
  void AddSession(int64_t start_ns, int64_t end_ns);
  // Says that the source lacks whatever began after this time.
  void CutOffAt(int64_t time_ns) { staged_.cut_off_ns = time_ns; }
  // A row that Warpglass itself exported, which needs nothing done.
  void AddFinished(store::TableId table, const void* row);

  // A copy that lasts as long as the assembler.
  std::string_view Keep(std::string_view text);
  // A kernel's name, demangled if it is mangled, and without what a GPU's compiler adds to it.
  // It lasts at least as long as `name`.
  std::string_view Demangled(std::string_view name);

  // Says that work names its process, so that correlation ids may repeat between processes. It
  // must come before any row.
  void JoinWithinProcesses() { staged_.join_within_processes = true; }
  // Says that the source does not show when launches were only captured into a graph. Then only
  // those after its last kernel count as lost.
  void HideCaptures() { staged_.hides_captures = true; }
  // In a file that was merged from several, says which of them the next rows are from. Correlation
  // ids and devices' numbers hold only within such a part.
  void EnterPart(int64_t part) { staged_.part = part; }

  int64_t part() const { return staged_.part; }

  Roster& roster() { return roster_; }
  Notes& notes() { return notes_; }
  StrayCommands& stray_commands() { return stray_commands_; }

  void Finish();

 private:
  // False if the row is left out.
  template <class Row>
  bool Admit(Row& row);

  store::RowSink& sink_;
  Roster roster_;
  Notes notes_;
  StagedRows staged_;
  store::TextPool texts_;
  std::set<CallDetails> details_;
  std::map<std::string_view, std::string_view> demangled_;
  // By part, process and name.
  std::map<std::tuple<int64_t, int64_t, std::string_view>, store::CommunicatorRow> communicators_;
  StrayCommands stray_commands_;
};

}  // namespace wg::import
