#include "session/kept_results.h"

#include "session/serialised.h"
#include "session/stored_table.h"

namespace wg::analysis {

template <class Archive>
void serialize(Archive& archive, Column& column) {
  archive(column.name, column.unit, column.priority);
}

}  // namespace wg::analysis

namespace wg::session {

using analysis::Report;
using analysis::Row;
using analysis::Section;
using analysis::Table;

// A view's table is its only section.
struct KeptResults::Stored {
  struct Part {
    template <class Archive>
    void serialize(Archive& archive) {
      archive(table.columns, table.origin_ns, table.notes, table.rows, table.cells);
      archive(key, title, shape, text_rows, more);
    }

    StoredTable table;
    std::string key, title;
    Section::Shape shape{};
    size_t text_rows = 0;
    std::string more;
  };

  template <class Archive>
  void serialize(Archive& archive) {
    archive(sections, is_report, held_rows, compact, notes, failure);
  }

  // False once it is larger than the time that it took makes worthwhile.
  bool Add(Row row, Clock::time_point start) {
    constexpr size_t kFreeBytes = 4 << 20, kBytesPerSecond = 2 << 20, kMostBytes = 128 << 20;
    std::string& cells = sections.back().table.cells;
    const size_t before = cells.size();
    sections.back().table.Add(row);
    bytes += cells.size() - before;
    if (bytes <= kFreeBytes) return true;
    const size_t seconds = (Clock::now() - start) / std::chrono::seconds(1);
    return bytes <= std::min(kFreeBytes + seconds * kBytesPerSecond, kMostBytes);
  }

  bool AddAll(const Table& table, Clock::time_point start) {
    bool fits = true;
    table.ForEachRow([&](Row row) { return fits = Add(row, start); });
    return fits;
  }

  // Nothing if it is too large.
  static std::optional<Stored> Of(const Answer& answer, Clock::time_point start) {
    if (const auto* table = std::get_if<Table>(&answer.content)) {
      Stored stored{.sections = {{StoredTable::Like(*table)}}, .held_rows = true};
      return stored.AddAll(*table, start) ? std::optional(std::move(stored)) : std::nullopt;
    }
    const auto& report = std::get<Report>(answer.content);
    Stored stored{{}, true, true, report.compact, report.notes, answer.failure};
    for (const Section& it : report.sections) {
      stored.sections.push_back(
          {StoredTable::Like(it.table), it.key, it.title, it.shape, it.text_rows, it.more});
      if (!stored.AddAll(it.table, start)) return std::nullopt;
    }
    return stored;
  }

  static Answer Restore(const std::shared_ptr<const Stored>& stored, bool hold_rows) {
    if (!stored->is_report) {
      const StoredTable& table = stored->sections[0].table;
      return {Restored({stored, &table}, hold_rows && stored->held_rows), table.rows};
    }
    Report report{{}, stored->compact, stored->notes};
    for (const Part& it : stored->sections) {
      report.sections.push_back(
          {it.key, it.title, Restored({stored, &it.table}, true), it.shape, it.text_rows, it.more});
    }
    return {.content = std::move(report), .failure = stored->failure};
  }

  std::vector<Part> sections;
  bool is_report = false;
  bool held_rows = false;
  bool compact = false;
  std::vector<std::string> notes;
  std::string failure;
  size_t bytes = 0;  // Of its cells, while it is made.
};

namespace {

// The result for a later state of the trace replaces that for an earlier one.
std::string ResultFile(const std::string& key) {
  return fmt::format("result-{:016x}", HashOf(key));
}

}  // namespace

Answer KeptResults::Get(const std::string& key, bool hold_rows,
                        const std::function<Answer()>& make) {
  const std::shared_ptr<Slot> slot = recent_.Get(key);
  const std::lock_guard lock(slot->mutex);
  if (const auto stored = slot->result ? slot->result : Load(key)) {
    return Stored::Restore(stored, hold_rows);
  }
  const Clock::time_point start = Clock::now();
  Answer answer = make();
  if (auto* table = std::get_if<Table>(&answer.content); table != nullptr && table->size() == 0) {
    *table = KeptWhenRead(std::move(*table), key, slot, start);
  } else if (auto stored = Stored::Of(answer, start)) {
    slot->result = Save(key, *std::move(stored), start);
  }
  return answer;
}

std::shared_ptr<const KeptResults::Stored> KeptResults::Load(const std::string& key) const {
  std::optional<std::string> bytes = entry_ ? entry_->Read(ResultFile(key)) : std::nullopt;
  if (!bytes || !bytes->starts_with(Serialised(version_, key))) return nullptr;
  const auto stored = std::make_shared<Stored>();
  std::pair<uint64_t, std::string> known;
  Deserialise(*std::move(bytes), known.first, known.second, *stored);
  return stored;
}

std::shared_ptr<const KeptResults::Stored> KeptResults::Save(const std::string& key, Stored stored,
                                                             Clock::time_point start) const {
  constexpr size_t kLargeBytes = 8 << 20;
  const bool written = entry_ && Clock::now() - start >= slow &&
                       entry_->Write(ResultFile(key), Serialised(version_, key, stored));
  if (written && stored.bytes > kLargeBytes) return nullptr;
  return std::make_shared<const Stored>(std::move(stored));
}

Table KeptResults::KeptWhenRead(Table table, const std::string& key,
                                const std::shared_ptr<Slot>& slot, Clock::time_point start) const {
  const auto source = std::make_shared<const Table>(std::move(table));
  Table copying(source->columns(), [=, this](const analysis::RowVisitor& visit) {
    std::optional<Stored> stored = Stored{.sections = {{StoredTable::Like(*source)}}};
    source->ForEachRow([&](Row row) {
      const bool wanted = visit(row);
      if (stored && !(wanted && stored->Add(row, start))) stored.reset();
      return wanted;
    });
    if (!stored) return;
    auto kept = Save(key, *std::move(stored), start);
    const std::lock_guard lock(slot->mutex);
    slot->result = std::move(kept);
  });
  copying.origin_ns = source->origin_ns;
  copying.notes = source->notes;
  return copying;
}

}  // namespace wg::session
