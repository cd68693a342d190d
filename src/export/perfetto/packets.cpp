#include "export/perfetto/packets.h"

#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "sql/text.h"

namespace wg::exports::perfetto {
namespace {

using protozero::pbf_writer;

// Field numbers and constants from perfetto_trace.proto, a namespace for each message.
constexpr uint32_t kTracePacket = 1;
namespace packet {
constexpr uint32_t kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kInternedData = 12,
                   kSequenceFlags = 13, kTrackDescriptor = 60;
constexpr uint32_t kStateCleared = 1, kNeedsState = 2;
}  // namespace packet
namespace interned {
constexpr uint32_t kCategories = 1, kNames = 2, kArgumentNames = 3, kArgumentTexts = 29;
constexpr uint32_t kEntryId = 1, kEntryText = 2;
}  // namespace interned
namespace descriptor {
constexpr uint32_t kId = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8;
constexpr uint32_t kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6, kUnitName = 6;
}  // namespace descriptor
namespace event {
constexpr uint32_t kCategoryId = 3, kArgument = 4, kType = 9, kNameId = 10, kTrack = 11,
                   kRealValue = 44, kFlow = 47, kEndingFlow = 48;
constexpr int32_t kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4;
}  // namespace event
namespace argument {
constexpr uint32_t kNameId = 1, kInteger = 4, kReal = 5, kTextId = 17;
}  // namespace argument

void AddText(pbf_writer& message, uint32_t field, std::string_view text) {
  const auto repaired = sql::RepairUtf8(text);
  if (repaired) text = *repaired;
  if (!text.empty()) message.add_string(field, text.data(), text.size());
}

std::string NamedTrack(TrackId parent, std::string_view name) {
  std::string bytes;
  pbf_writer track(bytes);
  AddText(track, descriptor::kName, name);
  if (parent != kNoParent) track.add_uint64(descriptor::kParent, parent);
  return bytes;
}

bool IsNull(const store::ColumnSchema& column, const void* row) {
  if (column.kind == store::CellKind::kText) return column.In<store::Text>(row).empty();
  if (column.kind == store::CellKind::kReal) return std::isnan(column.In<double>(row));
  return column.In<int64_t>(row) == store::kNull;
}

}  // namespace

Packets::Packets(int64_t shift_ns, const Sink& sink)
    : shift_ns_(shift_ns),
      sink_(sink),
      categories_{interned::kCategories},
      names_{interned::kNames},
      argument_names_{interned::kArgumentNames},
      argument_texts_{interned::kArgumentTexts} {
  pbf_writer trace(pending_);
  pbf_writer first(trace, kTracePacket);
  first.add_uint32(packet::kSequenceId, 1);
  first.add_uint32(packet::kSequenceFlags, packet::kStateCleared);
}

TrackId Packets::AddProcess(int32_t pid, std::string_view name) {
  std::string bytes;
  pbf_writer track(bytes);
  {
    pbf_writer process(track, descriptor::kProcess);
    process.add_int32(descriptor::kPid, pid);
    AddText(process, descriptor::kProcessName, name);
  }
  return AddDescriptor(bytes);
}

TrackId Packets::AddThread(int32_t pid, int32_t tid, std::string_view name) {
  std::string bytes;
  pbf_writer track(bytes);
  {
    pbf_writer thread(track, descriptor::kThread);
    thread.add_int32(descriptor::kPid, pid);
    thread.add_int32(descriptor::kTid, tid);
    AddText(thread, descriptor::kThreadName, name);
  }
  return AddDescriptor(bytes);
}

TrackId Packets::AddTrack(TrackId parent, std::string_view name) {
  return AddDescriptor(NamedTrack(parent, name));
}

TrackId Packets::AddCounter(TrackId parent, std::string_view name, std::string_view unit) {
  std::string counter;
  pbf_writer counter_writer(counter);
  AddText(counter_writer, descriptor::kUnitName, unit);
  std::string bytes = NamedTrack(parent, name);
  pbf_writer(bytes).add_message(descriptor::kCounter, counter);
  return AddDescriptor(bytes);
}

std::string Packets::Details(std::string_view category, const store::Text& name,
                             store::TableId table, const void* row, store::ColumnSet columns) {
  const auto table_index = static_cast<size_t>(table);
  std::string bytes;
  pbf_writer details(bytes);
  details.add_uint64(event::kCategoryId, Intern(categories_, table_index, category));
  if (!name.empty()) details.add_uint64(event::kNameId, Intern(names_, name.id, name.view));

  const auto schema = store::SchemaOf(table).columns;
  for (size_t i = 0; i < schema.size(); ++i) {
    const store::ColumnSchema& column = schema[i];
    if ((columns >> i & 1) == 0 || IsNull(column, row)) continue;
    pbf_writer cell(details, event::kArgument);
    const size_t column_index = table_index * sizeof(store::ColumnSet) * 8 + i;
    cell.add_uint64(argument::kNameId, Intern(argument_names_, column_index, column.name));
    if (column.kind == store::CellKind::kText) {
      const auto& text = column.In<store::Text>(row);
      cell.add_uint64(argument::kTextId, Intern(argument_texts_, text.id, text.view));
    } else if (column.kind == store::CellKind::kReal) {
      cell.add_double(argument::kReal, column.In<double>(row));
    } else {
      cell.add_int64(argument::kInteger, column.In<int64_t>(row));
    }
  }
  return bytes;
}

void Packets::AddArrowsFrom(std::span<const FlowId> flows, std::string& details) {
  pbf_writer writer(details);
  for (const FlowId flow : flows) writer.add_fixed64(event::kFlow, flow);
}

void Packets::AddArrowTo(FlowId flow, std::string& details) {
  pbf_writer(details).add_fixed64(event::kEndingFlow, flow);
}

void Packets::Begin(TrackId track, int64_t time_ns, std::string_view details) {
  AddEvent(event::kBegin, track, time_ns, details);
}

void Packets::End(TrackId track, int64_t time_ns) { AddEvent(event::kEnd, track, time_ns, {}); }

void Packets::Instant(TrackId track, int64_t time_ns, std::string_view details) {
  AddEvent(event::kInstant, track, time_ns, details);
}

void Packets::Count(TrackId track, int64_t time_ns, double value) {
  std::string details;
  pbf_writer(details).add_double(event::kRealValue, value);
  AddEvent(event::kCounter, track, time_ns, details);
}

void Packets::Flush() {
  sink_(pending_);
  pending_.clear();
}

uint64_t Packets::Intern(Dictionary& dictionary, size_t index, std::string_view text) {
  const uint64_t id = index + 1;  // 0 is reserved.
  if (index >= dictionary.written.size()) dictionary.written.resize(index + 1);
  if (dictionary.written[index]) return id;
  dictionary.written[index] = true;

  std::string bytes;
  pbf_writer data(bytes);
  {
    pbf_writer entry(data, dictionary.field);
    entry.add_uint64(interned::kEntryId, id);
    AddText(entry, interned::kEntryText, text);
  }
  AddPacket(packet::kInternedData, bytes);
  return id;
}

TrackId Packets::AddDescriptor(std::string descriptor) {
  pbf_writer(descriptor).add_uint64(descriptor::kId, ++last_track_);
  AddPacket(packet::kTrackDescriptor, descriptor);
  return last_track_;
}

void Packets::AddEvent(int32_t type, TrackId track, int64_t time_ns, std::string_view details) {
  event_ = details;
  pbf_writer writer(event_);
  writer.add_enum(event::kType, type);
  writer.add_uint64(event::kTrack, track);
  AddPacket(packet::kTrackEvent, event_, time_ns);
}

void Packets::AddPacket(uint32_t field, std::string_view message, int64_t time_ns) {
  packet_.clear();
  pbf_writer writer(packet_);
  if (time_ns != store::kNull) writer.add_int64(packet::kTimestamp, time_ns + shift_ns_);
  writer.add_uint32(packet::kSequenceId, 1);
  writer.add_uint32(packet::kSequenceFlags, packet::kNeedsState);
  writer.add_message(field, message.data(), message.size());
  pbf_writer(pending_).add_message(kTracePacket, packet_);
  DrainIfFull(pending_, sink_);
}

}  // namespace wg::exports::perfetto
