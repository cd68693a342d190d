// XLA's xplane.pb: an XSpace of planes, each a device or the host, with a line for each stream or
// thread. XLA's own JSON is a plain rendering of that, so the events take the same path as that
// JSON's, and the two files give the same trace.

#include "import/chrome/commands.h"
#include "import/chrome/events.h"
#include "import/importers.h"
#include "import/json/values.h"
#include "import/protobuf_reader.h"
#include "import/words.h"
#include "import/xplane/plane.h"

namespace wg::import {
namespace xplane {
namespace {

using store::kNull;

constexpr int64_t kPicosPerNano = 1000;

// Chrome's times are microseconds.
std::string Micros(int64_t time_ns) { return std::to_string(time_ns) + "e-3"; }

class Space {
 public:
  Space(Input& input, Assembler& assembler)
      : input_(input), reader_(input.AsFile()), assembler_(assembler), translator_(assembler) {}

  void Read() {
    constexpr uint64_t kPlanes = 1, kErrors = 2, kWarnings = 3, kHostNames = 4;
    Roster& roster = assembler_.roster();
    roster.run.source = "XLA profiler";
    bool is_cut = input_.cut_short();
    Field field;
    for (Extent rest{0, UINT64_MAX}; rest.start < reader_.size() && reader_.Next(rest, field);) {
      if (field.content.end > reader_.size()) {
        // A plane's names come after its events, so a part of one is of no use.
        is_cut = true;
        assembler_.notes().Unread("a plane that is cut short");
      } else if (field.number == kPlanes) {
        ReadPlane(field.content);
      } else if (field.number == kErrors || field.number == kWarnings) {
        assembler_.notes().Count(
            {"warning", "source_warning", assembler_.Keep(reader_.Bytes(field.content))});
      } else if (field.number == kHostNames) {
        roster.run.host = assembler_.Keep(reader_.Bytes(field.content));
      }
    }
    if (is_cut) assembler_.notes().Count(kCutShort);
    translator_.Finish();
  }

 private:
  void ReadPlane(Extent extent) {
    const Plane plane(reader_, extent);
    pid_ = std::to_string(++planes_);
    tid_.clear();
    AddName("\"process_name\"", plane.name());
    Describe(plane);
    Field field;
    for (Extent rest = extent; reader_.Next(rest, field);) {
      if (field.number == Plane::kLineField) ReadLine(plane, field.content);
    }
  }

  void Describe(const Plane& plane) {
    Roster& roster = assembler_.roster();
    const auto number = [&](std::string_view key) { return json::IntOf(plane.Stat(key)); };
    roster.processes[planes_].pid = number("process_id");
    if (const int64_t start_ns = number("profile_start_time"); start_ns > 0)
      roster.wall_at_zero_ns = start_ns;
    for (const auto& [key, value] : plane.stats())
      assembler_.stray_commands().seen |= chrome::MayHoldCommand(key, value);
    if (!plane.name().starts_with("/device:GPU:")) return;
    std::string storage;
    const bool is_amd = Contains(plane.Stat("device_vendor"), "AMD");
    if (is_amd) roster.device_api = "hip";
    roster.devices[NumberIn(plane.name())] = {
        .name = assembler_.Keep(json::TextOf(plane.Stat("gpu_device_name"), storage)),
        .api = Contains(plane.Stat("device_vendor"), "Nvidia") ? "cuda" : "",
        .compute_major = number("compute_cap_major"),
        .compute_minor = number("compute_cap_minor"),
        .sm_count = number("core_count"),
        .clock_khz = number("clock_rate"),
        .memory_bytes = number("memory_size")};
  }

  void ReadLine(const Plane& plane, Extent extent) {
    constexpr uint64_t kId = 1, kName = 2, kStartNs = 3, kEvents = 4, kDisplayName = 11;
    std::string name, display_name;
    uint32_t id = 0;
    int64_t start_ns = 0;
    Field field;
    for (Extent rest = extent; reader_.Next(rest, field);) {
      if (field.number == kId) id = static_cast<uint32_t>(field.value);
      if (field.number == kName) name = reader_.Bytes(field.content);
      if (field.number == kDisplayName) display_name = reader_.Bytes(field.content);
      if (field.number == kStartNs) start_ns = static_cast<int64_t>(field.value);
    }
    tid_ = std::to_string(id);
    AddName("\"thread_name\"", display_name.empty() ? name : display_name);
    for (Extent rest = extent; reader_.Next(rest, field);) {
      if (field.number == kEvents) ReadEvent(plane, start_ns, reader_.Bytes(field.content));
      if (++events_ % 4096 != 0) continue;
      input_.ReportProgress(static_cast<double>(rest.start) / static_cast<double>(reader_.size()));
    }
  }

  void ReadEvent(const Plane& plane, int64_t line_start_ns, std::string_view message) {
    using enum protozero::pbf_wire_type;
    using protozero::tag_and_type;
    uint64_t type_id = 0;
    int64_t offset_ps = 0, duration_ps = 0, start_ns = kNull;
    stats_.clear();
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
      switch (reader.tag_and_type()) {
        case tag_and_type(1, varint): type_id = reader.get_uint64(); break;
        case tag_and_type(2, varint): offset_ps = reader.get_int64(); break;
        case tag_and_type(3, varint): duration_ps = reader.get_int64(); break;
        case tag_and_type(4, length_delimited): {
          const protozero::data_view stat = reader.get_view();
          plane.AddStat({stat.data(), stat.size()}, stats_);
          break;
        }
        case tag_and_type(5, varint): return assembler_.notes().LeftOut("totals that have no time");
        default: reader.skip();
      }
    }
    const bool overflows =
        __builtin_add_overflow(line_start_ns, offset_ps / kPicosPerNano, &start_ns);
    const std::string ts = overflows ? "" : Micros(start_ns);
    const std::string dur = Micros(duration_ps / kPicosPerNano);
    const Plane::EventType& type = plane.TypeOf(type_id);
    Begin("\"X\"", type.name);
    event_.ts = ts;
    event_.dur = dur;
    for (const Stats* stats : {&std::as_const(stats_), &type.stats}) {
      for (const auto& [key, value] : *stats) event_.args.emplace_back(key, value);
    }
    translator_.Add(event_);
  }

  void AddName(std::string_view kind, std::string_view name) {
    const std::string quoted = Quoted(name);
    Begin("\"M\"", kind);
    event_.args.emplace_back("name", quoted);
    translator_.Add(event_);
  }

  void Begin(std::string_view phase, std::string_view name) {
    event_.Clear();
    event_.phase = phase;
    event_.name = name;
    event_.pid = pid_;
    event_.tid = tid_;
  }

  Input& input_;
  FieldReader reader_;
  Assembler& assembler_;
  chrome::EventTranslator translator_;
  chrome::RawEvent event_;
  Stats stats_;
  std::string pid_, tid_;
  int64_t planes_ = 0;
  int64_t events_ = 0;
};

}  // namespace
}  // namespace xplane

// The first plane's name comes first in it, after its id.
bool IsXplane(std::string_view start) try {
  if (!start.starts_with('\n')) return false;
  const char* at = start.begin() + 1;
  protozero::decode_varint(&at, start.end());
  protozero::pbf_reader plane(at, start.end() - at);
  while (plane.next() && plane.tag() == 1) plane.skip();
  if (plane.tag_and_type() !=
      protozero::tag_and_type(2, protozero::pbf_wire_type::length_delimited))
    return false;
  const std::string name = plane.get_string();
  return name.starts_with("/host:") || name.starts_with("/device:") ||
         name.starts_with("/custom:") || name == "Task Environment";
} catch (const protozero::exception&) {
  return false;
}

void ImportXplane(Input& input, Assembler& assembler) try {
  xplane::Space(input, assembler).Read();
} catch (const protozero::exception&) {
  throw Error("{} is a damaged xplane.pb: its protobuf does not parse.\n  Copy the file again.",
              input.name());
}

}  // namespace wg::import
