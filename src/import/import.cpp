#include "import/import.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "import/importers.h"
#include "import/mask_commands.h"
#include "import/merge/merge.h"
#include "import/merge/repeats.h"
#include "import/paths.h"
#include "import/refusals.h"
#include "import/rocprof/csv.h"
#include "store/writer.h"

namespace wg::import {
namespace {

struct Importer {
  bool (*recognises)(std::string_view start);
  void (*run)(Input&, Assembler&);
};

bool IsSqlite(std::string_view start) { return start.starts_with({"SQLite format 3\0", 16}); }

void ImportSqlite(Input& input, Assembler& assembler) try {
  Database database(input, input.AsFile());
  if (!ReadRocpd(database, assembler) && !ReadNsightSystems(database, assembler))
    throw NotATrace("{}", WhyNotATrace(input, database));
} catch (const sqlite::Failure& failure) {
  throw Error("{} is a damaged or incomplete SQLite file: {}.\n  Copy or export it again.",
              input.name(), failure.what());
}

// Chrome's takes any JSON, so it comes after those that may begin likewise.
constexpr std::array kImporters{
    Importer{IsSqlite, ImportSqlite},           Importer{IsXplane, ImportXplane},
    Importer{IsRocprofJson, ImportRocprofJson}, Importer{IsChromeJson, ImportChromeJson},
    Importer{IsRocprofCsv, ImportRocprofCsv},
};

template <class Fill>
store::Trace TemporaryTrace(const std::string& name, Fill fill) {
  os::File file = os::File::CreateTemporary(name);
  store::Writer writer(file.Duplicate());
  fill(writer);
  writer.Finish();
  return store::Trace::Open(std::move(file));
}

Imported Convert(Input& input, std::string_view run_name, Masking masking) {
  const auto* importer = std::ranges::find_if(
      kImporters, [&](const Importer& one) { return one.recognises(input.start()); });
  if (importer == kImporters.end()) throw NotATrace("{}", WhyNotATrace(input));
  bool seen = false;
  store::Trace trace = TemporaryTrace(input.name(), [&](store::RowSink& sink) {
    Assembler assembler(sink);
    assembler.roster().run.name = run_name;
    assembler.stray_commands().keep = masking == Masking::kNone;
    importer->run(input, assembler);
    assembler.Finish();
    seen = assembler.stray_commands().seen;
  });
  return {std::move(trace), seen};
}

// `folder` is as for CommandMasker.
Imported ImportMasked(Input& input, std::string_view run_name, Masking masking,
                      const std::optional<std::string>& folder) {
  const bool ours = store::Trace::Recognises(input.start());
  Imported whole =
      ours ? Imported{store::Trace::Open(input.AsFile())} : Convert(input, run_name, masking);
  if (masking == Masking::kNone || (ours && masking == Masking::kOtherTools)) return whole;
  const CommandMasker masker(whole.trace, folder);
  if (!masker.needed()) return whole;
  return {TemporaryTrace(whole.trace.name(), [&](store::RowSink& sink) { masker.WriteTo(sink); }),
          true};
}

store::Trace OpenMasked(os::File file, const Progress& progress, Masking masking,
                        const std::optional<std::string>& folder) {
  Input input(std::move(file), progress);
  return ImportMasked(input, FileName(input.name()), masking, folder).trace;
}

// One file, or the CSV files that rocprofv3 wrote for one process.
struct Source {
  std::optional<std::string> csv_set;
  std::vector<std::string> paths;
  bool in_folder = true;
};

std::vector<Source> SourcesOf(const std::vector<FoundFile>& files) {
  std::vector<Source> sources;
  std::map<std::string, size_t> sets;
  for (const FoundFile& file : files) {
    const auto set = rocprof::CsvSetOf(file.path);
    const size_t place =
        set ? sets.try_emplace(*set, sources.size()).first->second : sources.size();
    if (place == sources.size()) sources.push_back({set});
    sources[place].paths.push_back(file.path);
    sources[place].in_folder &= file.in_folder;
  }
  return sources;
}

store::Trace OpenCsvSet(const Source& source, const Progress& progress,
                        std::vector<std::string>& passed_over) {
  const std::string name = source.paths.size() == 1 ? source.paths[0] : *source.csv_set + "*.csv";
  return TemporaryTrace(name, [&](store::RowSink& sink) {
    Assembler assembler(sink);
    assembler.roster().run.name = assembler.Keep(FileName(name));
    std::ranges::move(rocprof::ImportCsvSet(*source.csv_set, source.paths, progress, assembler),
                      std::back_inserter(passed_over));
    assembler.Finish();
  });
}

void NoteFiles(std::string_view code, const std::string& lead,
               const std::vector<std::string>& messages, store::RowSink& sink) {
  if (messages.empty()) return;
  const std::string message = lead + messages[0].substr(0, messages[0].find('\n'));
  sink.Add(store::DiagnosticRow{
      .severity = "info", .code = code, .count = std::ssize(messages), .message = message});
}

}  // namespace

bool IsTrace(std::string_view start) {
  return store::Trace::Recognises(start) ||
         std::ranges::any_of(kImporters,
                             [&](const Importer& each) { return each.recognises(start); });
}

Imported ImportFile(os::File file, const Progress& progress) {
  Input input(std::move(file), progress);
  return ImportMasked(input, "", Masking::kOtherTools, std::nullopt);
}

store::Trace OpenFile(os::File file, const Progress& progress) {
  return OpenMasked(std::move(file), progress, Masking::kOtherTools, std::nullopt);
}

store::Trace OpenPaths(const std::vector<std::string>& paths, const Progress& progress,
                       const OpenOptions& options) {
  if (paths.empty()) throw UsageError("no trace was named.");
  std::vector<store::Trace> traces;
  std::vector<std::string> passed_over;
  for (const Source& source : SourcesOf(FindFiles(paths, options.outputs))) {
    try {
      traces.push_back(source.csv_set ? OpenCsvSet(source, progress, passed_over)
                                      : OpenMasked(os::File::OpenForReading(source.paths[0]),
                                                   progress, options.masking, "."));
    } catch (const NotATrace& error) {
      if (!source.in_folder) throw;
      passed_over.emplace_back(error.what());
    }
  }
  if (traces.empty()) {
    throw Error("{} holds no trace.{}", paths[0],
                passed_over.empty() ? "" : "\n  " + passed_over[0]);
  }
  const std::vector<std::string> repeats = DropRepeats(traces);
  if (traces.size() == 1 && passed_over.empty() && repeats.empty()) return std::move(traces[0]);
  return TemporaryTrace(
      paths.size() == 1 ? paths[0] : "the merged trace", [&](store::RowSink& sink) {
        MergeTraces(traces, sink);
        NoteFiles("skipped_file", "Files in the folder were passed over. The first: ", passed_over,
                  sink);
        NoteFiles("repeated_run", repeats.size() > 1 ? "Several files hold one run. " : "", repeats,
                  sink);
      });
}

}  // namespace wg::import
