// Other people's traces, which are not in the repository: ../shared/traces holds them, and its
// expected.json has the figures that they must give.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "import/import.h"
#include "import/json/scanner.h"
#include "import/json/values.h"
#include "store/scan.h"
#include "support/paths.h"

namespace wg::test {
namespace {

using import::json::Scanner;
using Figures = std::map<std::string, int64_t>;

// Nested objects give names such as "devices.0.busy_ns".
void ReadFigures(Scanner& scanner, const std::string& prefix, Figures& figures, std::string& file) {
  scanner.Members([&](std::string_view key) {
    const std::string name = prefix + std::string(key);
    if (scanner.Peek() == '{') return ReadFigures(scanner, name + ".", figures, file);
    const std::string_view value = scanner.Value();
    if (name == "file") file = value.substr(1, value.size() - 2);
    if (!value.starts_with('"')) figures[name] = import::json::IntOf(value);
  });
}

Figures FiguresOf(const store::Trace& trace) {
  Figures figures{{"kernel_ns", 0}, {"top_kernel_ns", 0}, {"top_kernel_calls", 0}};
  std::map<int64_t, std::vector<std::pair<int64_t, int64_t>>> spans;
  const auto take = [&](const char* table, const auto& rows) {
    figures[table] = std::ssize(rows);
    for (const auto& row : rows) spans[row.device].emplace_back(row.start_ns, row.end_ns);
  };
  const auto kernels = store::ReadAll<store::KernelRow>(trace);
  take("kernels", kernels);
  take("copies", store::ReadAll<store::CopyRow>(trace));
  take("memsets", store::ReadAll<store::MemsetRow>(trace));
  figures["api_calls"] = static_cast<int64_t>(trace.RowCount(store::TableId::api_calls));

  std::map<std::string_view, std::pair<int64_t, int64_t>> by_name;
  for (const store::KernelRow& kernel : kernels) {
    auto& [total_ns, calls] = by_name[kernel.name.view];
    total_ns += kernel.end_ns - kernel.start_ns;
    ++calls;
    figures["kernel_ns"] += kernel.end_ns - kernel.start_ns;
    if (total_ns < figures["top_kernel_ns"]) continue;
    figures["top_kernel_ns"] = total_ns;
    figures["top_kernel_calls"] = calls;
  }
  for (auto& [device, list] : spans) {
    std::ranges::sort(list);
    const std::string prefix = "devices." + std::to_string(device);
    int64_t reached_ns = list[0].first;
    for (const auto& [start_ns, end_ns] : list) {
      figures[prefix + ".busy_ns"] += std::max<int64_t>(end_ns - std::max(start_ns, reached_ns), 0);
      reached_ns = std::max(reached_ns, end_ns);
    }
    figures[prefix + ".span_ns"] = reached_ns - list[0].first;
  }
  return figures;
}

TEST(RealTraces, GiveEveryExpectedFigureExactly) {
  const std::string folder = SourcePath("../shared/traces/");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const std::string list = ReadFile(folder + "expected.json");
  Scanner scanner(list);
  int files = 0;
  scanner.Elements([&] {
    Figures expected;
    std::string file;
    ReadFigures(scanner, "", expected, file);
    EXPECT_EQ(FiguresOf(import::OpenPaths({folder + file})), expected) << file;
    ++files;
  });
  EXPECT_FALSE(scanner.failed());
  EXPECT_GT(files, 0);
}

TEST(RealTraces, OfOtherFormatsGiveTheirFiguresExactly) {
  const std::string folder = SourcePath("../shared/traces/");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const std::string list = ReadFile(folder + "other-formats.json");
  Scanner scanner(list);
  int checked = 0;
  scanner.Elements([&] {
    Figures expected;
    std::string file;
    ReadFigures(scanner, "", expected, file);
    Figures found = FiguresOf(import::OpenPaths({folder + file}));
    for (const auto& [name, value] : expected) EXPECT_EQ(found[name], value) << file << " " << name;
    checked += static_cast<int>(expected.size());
  });
  EXPECT_GT(checked, 0);
}

}  // namespace
}  // namespace wg::test
