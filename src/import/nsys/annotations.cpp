#include <array>
#include <charconv>
#include <map>

#include "import/nsys/report.h"

namespace wg::import::nsys {
namespace {

using namespace store;  // NOLINT: this file is little but rows.

// Values of NVTX_EVENTS.eventType.
constexpr int64_t kCategoryName = 33;
constexpr int64_t kMark = 34;
constexpr int64_t kThreadName = 39;
constexpr int64_t kPushPopRange = 59;
constexpr int64_t kStartEndRange = 60;
constexpr int64_t kDomainCreate = 75;
constexpr int64_t kDomainDestroy = 76;

// PyTorch's emit_nvtx makes each name unique: "aten::add, seq = 7, op_id = 42, sizes = [[8], [8]]".
void SplitOperator(RangeRow& range) {
  const std::string_view text = range.name.view;
  const size_t at = std::min(text.find(", seq = "), text.find(", op_id = "));
  if (at == std::string_view::npos) return;
  range.name = text.substr(0, at);
  range.kind = "operator";
  if (constexpr std::string_view kSequence = ", seq = "; text.substr(at).starts_with(kSequence))
    std::from_chars(text.begin() + at + kSequence.size(), text.end(), range.sequence);
  const size_t sizes = text.find("sizes = ", at);
  if (sizes == std::string_view::npos) return;
  range.detail = text.substr(sizes, text.find(", input_op_ids", sizes) - sizes);
}

void ReadNvtx(Report& report) {
  Assembler& assembler = report.assembler;
  std::map<std::pair<int64_t, int64_t>, std::string_view> domains;
  report.database.Scan("NVTX_EVENTS", [&](Record& row) {
    if (row.Int("eventType") != kDomainCreate) return;
    domains[{ProcessOf(row.Int("globalTid")), row.Int("domainId")}] =
        assembler.Keep(report.NvtxText(row));
  });
  report.database.Scan("NVTX_EVENTS", [&](Record& row) {
    const int64_t type = row.Int("eventType");
    if (type == kDomainCreate || type == kDomainDestroy || type == kCategoryName) return;
    const int64_t process = report.Process(row.Int("globalTid"));
    const int64_t thread = Low24(row.Int("globalTid"));
    const int64_t end_thread = Low24(row.Int("endGlobalTid"));
    const int64_t domain = row.Int("domainId");
    std::string_view& domain_name = domains[{process, domain}];
    if (domain_name.empty() && domain > 0)
      domain_name = assembler.Keep(fmt::format("domain {}", domain));
    RangeRow range{.name = report.NvtxText(row),
                   .start_ns = row.Int("start"),
                   .end_ns = row.Int("end"),
                   .process = process,
                   .thread = thread,
                   .end_thread = end_thread == thread ? kNull : end_thread,
                   .kind = "range",
                   .domain = domain_name};
    if (type == kThreadName) {
      assembler.roster().thread_names[{process, thread}] = assembler.Keep(range.name.view);
    } else if (type == kPushPopRange || type == kStartEndRange ||
               (type != kMark && range.end_ns != kNull)) {
      SplitOperator(range);
      assembler.Add(range);
    } else {
      assembler.Add(MarkRow{.name = range.name,
                            .time_ns = range.start_ns,
                            .process = process,
                            .thread = thread,
                            .domain = range.domain});
    }
  });
}

void ReadLibraryCalls(Report& report) {
  constexpr std::array<std::pair<const char*, const char*>, 6> kLibraries{
      {{"CUBLAS_EVENTS", "cuBLAS"},
       {"CUDNN_EVENTS", "cuDNN"},
       {"MPI_P2P_EVENTS", "MPI"},
       {"MPI_COLLECTIVES_EVENTS", "MPI"},
       {"MPI_START_WAIT_EVENTS", "MPI"},
       {"MPI_OTHER_EVENTS", "MPI"}}};
  for (const auto& library : kLibraries) {
    report.database.Scan(library.first, [&](Record& row) {
      report.assembler.Add(
          RangeRow{.name = report.String(std::max(row.Int("nameId"), row.Int("textId"))),
                   .start_ns = row.Int("start"),
                   .end_ns = row.Int("end"),
                   .process = report.Process(row.Int("globalTid")),
                   .thread = Low24(row.Int("globalTid")),
                   .kind = "operator",
                   .domain = library.second});
    });
  }
}

void ReadOverheads(Report& report) {
  for (const char* table : {"PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"}) {
    report.database.Scan(table, [&](Record& row) {
      report.assembler.Add(OverheadRow{.name = report.String(row.Int("nameId")),
                                       .start_ns = row.Int("start"),
                                       .end_ns = row.Int("end"),
                                       .process = report.Process(row.Int("globalTid")),
                                       .thread = Low24(row.Int("globalTid"))});
    });
  }
}

// A metric is named like "SMs Active [Throughput %]", and its type's low byte is the GPU.
void ReadMetrics(Report& report) {
  std::map<std::pair<int64_t, int64_t>, std::string_view> names;
  report.database.Scan("TARGET_INFO_GPU_METRICS", [&](Record& row) {
    names[{row.Int("typeId"), row.Int("metricId")}] = report.assembler.Keep(row.Text("metricName"));
  });
  report.database.Scan("GPU_METRICS", [&](Record& row) {
    const int64_t type = row.Int("typeId");
    const std::string_view name = names[{type, row.Int("metricId")}];
    report.assembler.Add(SampleRow{.name = name,
                                   .time_ns = row.Int("timestamp"),
                                   .value = row.Real("value"),
                                   .unit = name.ends_with("%]") ? "%" : "",
                                   .source = "user",
                                   .device = report.Gpu(type & 0xFF, type & 0xFF)});
  });
}

// These say, for one, that the profiler lost events.
void ReadWarnings(Report& report) {
  constexpr int64_t kWarning = 2;
  constexpr int64_t kError = 3;
  report.database.Scan("DIAGNOSTIC_EVENT", [&](Record& row) {
    const int64_t severity = row.Int("severity");
    if (severity != kWarning && severity != kError) return;
    const std::string message = fmt::format("Nsight Systems said: {}", row.Text("text"));
    report.assembler.notes().Count({"warning", "source_warning", report.assembler.Keep(message)});
  });
}

}  // namespace

void ReadAnnotations(Report& report) {
  ReadNvtx(report);
  ReadLibraryCalls(report);
  ReadOverheads(report);
  ReadMetrics(report);
  ReadWarnings(report);
}

}  // namespace wg::import::nsys
