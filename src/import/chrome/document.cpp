// The outer structure of a Chrome trace, and the way back into it after damage. A document is an
// object with `traceEvents`, a bare array of events, or events one after another.
#include <array>

#include "import/chrome/events.h"
#include "import/chrome/header.h"
#include "import/importers.h"
#include "import/json/stream.h"
#include "import/refusals.h"

namespace wg::import {
namespace chrome {
namespace {

using json::Outcome;
using json::Scanner;
using json::Stream;

constexpr Problem kRepaired{
    "warning", "repaired_json",
    "The JSON has strings with unescaped quotes or backslashes. Their events were kept, and the "
    "strings' ends guessed."};
constexpr Problem kBroken{"warning", "broken_json",
                          "Parts of the JSON are broken and were left out. The rest was kept."};
constexpr Problem kTrailing{"warning", "broken_json",
                            "More text follows the end of the JSON and was not read. If it is "
                            "another trace, give it a file of its own."};

// Past this many entries without an event among them, the file is something else.
constexpr int64_t kPatience = 1000;

class Document {
 public:
  Document(Input& input, Assembler& assembler)
      : input_(input), stream_(input), assembler_(assembler), translator_(assembler) {}

  void Read() {
    assembler_.roster().run.source = "Chrome trace";
    if (stream_.Peek() == '[') {
      stream_.Skip(1);
      ReadEvents();  // The format allows this array to stay open.
    } else if (BeginsWithEvent()) {
      ReadEvents();
    } else if (stream_.Peek() == '{') {
      // Some versions of Proton write a document for each stream.
      do {
        stream_.Skip(1);
        ReadMembers();
      } while (translator_.is_from_proton() && stream_.Peek() == '{' && !cut_);
    }
    // A list may be empty, but for XLA's closing object.
    if (events_ == 0 && (!has_event_list_ || strangers_ > 1)) RefuseAsOther();
    if (stream_.Peek() != Stream::kEnd && !cut_) Note(kTrailing);
    if (input_.cut_short()) NoteCut();
    translator_.Finish();
  }

 private:
  bool BeginsWithEvent() {
    bool has_phase = false;
    Scanner scanner(stream_.window());
    scanner.Members([&](std::string_view key) {
      has_phase |= key == "ph";
      scanner.Value();
    });
    return has_phase;
  }

  void ReadMembers() {
    for (int next = stream_.Peek(); next != '}'; next = stream_.Peek()) {
      if (next == Stream::kEnd || cut_) return NoteCut();
      if (next == ',') {
        stream_.Skip(1);
        continue;
      }
      const Outcome outcome = ReadMember();
      if (outcome == Outcome::kRepaired) NoteRepair();
      if (outcome == Outcome::kCutOff) NoteCut();
      if (outcome == Outcome::kBroken) {
        constexpr std::array<std::string_view, 4> kWanted{"\"traceEvents\"", "\"deviceProperties\"",
                                                          "\"distributedInfo\"",
                                                          "\"baseTimeNanoseconds\""};
        Note(kBroken);
        stream_.Skip(1);
        stream_.SkipTo(kWanted);
        if (stream_.Peek() == Stream::kEnd) return;
      }
    }
    stream_.Skip(1);
  }

  Outcome ReadMember() {
    std::string key;
    Outcome outcome = stream_.Parse([&](Scanner& scanner) { key = scanner.Key(); });
    if (outcome != Outcome::kRead) return outcome == Outcome::kCutOff ? outcome : Outcome::kBroken;
    if (stream_.Peek() == '[' && (key == "traceEvents" || key == "warpglassRows")) {
      has_event_list_ = true;
      stream_.Skip(1);
      ReadEvents();
      return Outcome::kRead;
    }
    if (key == "samples" || key == "systemTraceEvents") {
      assembler_.notes().LeftOut(fmt::format("the document's `{}`", key));
    }
    std::string_view value;
    outcome = stream_.Parse([&](Scanner& scanner) { value = scanner.Value(); });
    if (outcome == Outcome::kTooLong) stream_.SkipLongValue();
    if (outcome <= Outcome::kRepaired) ReadHeaderMember(key, value, assembler_);
    return outcome;
  }

  // Up to and including the closing bracket. Commas between events are optional.
  void ReadEvents() {
    for (int next = stream_.Peek(); next != Stream::kEnd && !cut_; next = stream_.Peek()) {
      if (next == ']' || next == ',') {
        stream_.Skip(1);
        if (next == ']') return;
      } else if (!ReadEvent()) {
        Note(kBroken);
        FindNextEvent();
      }
    }
  }

  bool ReadEvent() {
    const bool is_object = stream_.Peek() == '{';
    const Outcome outcome = stream_.Parse([&](Scanner& scanner) {
      if (is_object) return event_.Read(scanner);
      event_.Clear();
      scanner.Value();
    });
    if (outcome == Outcome::kTooLong) {
      throw Error("{} is refused: the event at {} is longer than {} MiB.", input_.name(),
                  stream_.Place(), json::kMaxValueBytes >> 20);
    }
    if (outcome == Outcome::kCutOff) NoteCut();
    if (outcome == Outcome::kCutOff || (outcome != Outcome::kBroken && Take(outcome))) return true;
    CountStranger();
    if (outcome == Outcome::kBroken || !is_object) return false;
    // XLA ends its list with an empty object.
    if (!event_.name.empty() || !event_.ts.empty())
      assembler_.notes().LeftOut("events without a phase (`ph`)");
    return true;
  }

  // Objects inside the broken event, such as its `args`, are passed over.
  void FindNextEvent() {
    constexpr std::array<std::string_view, 1> kBrace{"{"};
    if (stream_.Peek() == '{') stream_.Skip(1);
    for (stream_.SkipTo(kBrace); stream_.Peek() != Stream::kEnd; stream_.SkipTo(kBrace)) {
      const Outcome outcome = stream_.Parse([&](Scanner& scanner) { event_.Read(scanner); });
      if (outcome > Outcome::kRepaired) {
        stream_.Skip(1);
      } else if (Take(outcome)) {
        return;
      }
      CountStranger();
    }
  }

  bool Take(Outcome outcome) {
    if (event_.phase.empty() && event_.table.empty()) return false;
    if (outcome == Outcome::kRepaired) NoteRepair();
    ++events_;
    translator_.Add(event_);
    return true;
  }

  void CountStranger() {
    if (++strangers_ > kPatience && events_ == 0) RefuseAsOther();
  }

  [[noreturn]] void RefuseAsOther() const {
    RefuseIfKnown(input_);
    throw NotATrace(
        "{} is not a Chrome trace: it {}.\n  A trace is a list of events that each have a `ph`, "
        "bare or as `traceEvents`.",
        input_.name(),
        cut_ ? "ends before any whole event" : "begins like JSON, but holds no event");
  }

  void Note(const Problem& problem) {
    assembler_.notes().Count(problem, [&] { return stream_.Place(); });
  }
  void NoteRepair() {
    assembler_.notes().Count(kRepaired, [&] { return stream_.PlaceOfTaken(); });
  }
  void NoteCut() {
    if (!std::exchange(cut_, true)) Note(kCutShort);
  }

  Input& input_;
  Stream stream_;
  Assembler& assembler_;
  EventTranslator translator_;
  RawEvent event_;
  int64_t events_ = 0;
  int64_t strangers_ = 0;
  bool has_event_list_ = false;
  bool cut_ = false;
};

}  // namespace
}  // namespace chrome

bool IsChromeJson(std::string_view start) {
  if (start.empty() || start.substr(0, 4).find('\0') != std::string_view::npos) return false;
  const auto* first = std::ranges::find_if_not(start, json::IsSpace);
  return first == start.end() || *first == '{' || *first == '[';
}

void ImportChromeJson(Input& input, Assembler& assembler) {
  chrome::Document(input, assembler).Read();
}

}  // namespace wg::import
