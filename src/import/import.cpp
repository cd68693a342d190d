#include "import/import.h"

#include <algorithm>
#include <array>

#include "import/importers.h"
#include "import/mask_commands.h"
#include "import/merge.h"
#include "import/paths.h"
#include "store/writer.h"

namespace wg::import {
namespace {

struct Importer {
  bool (*recognises)(std::string_view start);
  void (*run)(Input&, Assembler&);
};

constexpr std::array kImporters{
    Importer{IsSqlite, ImportNsightSystems},
    Importer{IsChromeJson, ImportChromeJson},
};

// Files that people are likely to bring, and what they can do instead.
[[noreturn]] void Refuse(const Input& input) {
  const std::string_view start = input.start();
  const std::string& name = input.name();
  if (start.empty()) throw NotATrace("{} is empty.", name);
  if (start.starts_with("NVIDIA Tegra Profiler Report") || name.ends_with(".nsys-rep") ||
      name.ends_with(".qdrep")) {
    throw NotATrace(
        "{} is a binary Nsight Systems report, whose format is not published.\n"
        "  Export it, and open the .sqlite file: nsys export --type sqlite REPORT.nsys-rep",
        name);
  }
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kArchives{
      {{"PK\3\4", "zip"},
       {"\x28\xb5\x2f\xfd", "zstd"},
       {"\xfd"
        "7zXZ",
        "xz"},
       {"BZh", "bzip2"},
       {"\x1f\x8b", "gzip twice"}}};
  for (const auto& [magic, packer] : kArchives) {
    if (start.starts_with(magic)) {
      throw NotATrace("{} is packed with {}.\n  Unpack it first.", name, packer);
    }
  }
  std::string glimpse(start.substr(0, std::min<size_t>(start.find('\n'), 24)));
  std::ranges::replace_if(glimpse, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  throw NotATrace(
      "{} is not a trace that Warpglass knows: it begins with \"{}\".\n"
      "  It reads .wg files, Chrome trace JSON (as from PyTorch) and Nsight Systems SQLite "
      "exports,\n"
      "  plain or gzip. JSON must be UTF-8, or UTF-16 or UTF-32 with a byte-order mark.",
      name, glimpse);
}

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
  if (importer == kImporters.end()) Refuse(input);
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
  const std::string run_name = input.name().substr(input.name().rfind('/') + 1);
  return ImportMasked(input, run_name, masking, folder).trace;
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
  for (const FoundFile& found : FindFiles(paths, options.outputs)) {
    try {
      traces.push_back(
          OpenMasked(os::File::OpenForReading(found.path), progress, options.masking, "."));
    } catch (const NotATrace& error) {
      if (!found.in_folder) throw;
      passed_over.emplace_back(error.what());
    }
  }
  if (traces.empty()) {
    throw Error("{} holds no trace.{}", paths[0],
                passed_over.empty() ? "" : "\n  " + passed_over[0]);
  }
  if (traces.size() == 1 && passed_over.empty()) return std::move(traces[0]);
  return TemporaryTrace(
      paths.size() == 1 ? paths[0] : "the merged trace", [&](store::RowSink& sink) {
        MergeTraces(traces, sink);
        if (passed_over.empty()) return;
        const std::string message = "Files in the folder were passed over. The first: " +
                                    passed_over[0].substr(0, passed_over[0].find('\n'));
        sink.Add(store::DiagnosticRow{.severity = "info",
                                      .code = "skipped_file",
                                      .count = std::ssize(passed_over),
                                      .message = message});
      });
}

}  // namespace wg::import
