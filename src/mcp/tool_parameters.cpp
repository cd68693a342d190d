#include "mcp/tool_parameters.h"

#include <fmt/core.h>

#include "analysis/explain/explain.h"
#include "analysis/views/views.h"
#include "model/filter_lists.h"

namespace wg::mcp {
namespace {

Parameter TraceParameter(ToolCall& call) {
  return {"trace", &call.trace,
          "A name from `traces`. A folder, or a pattern such as run.*.wg, merges the traces of a "
          "job's ranks. Leave it out if there is only one trace."};
}

void AddFilters(ToolCall& call, model::FilterKinds kinds, Parameters& parameters) {
  model::Filter& filter = call.request.filter;
  parameters.push_back({"from_ns", &filter.from_ns,
                        "Only from this time after the trace's start. For a start_ns of an "
                        "answer, subtract its origin_ns."});
  parameters.push_back({"to_ns", &filter.to_ns, "Only up to this time after the trace's start"});
  for (const model::FilterList& list : model::kFilterLists) {
    if ((kinds & list.kind) == 0) continue;
    const auto add = [&](auto field) {
      parameters.push_back({list.name, &(filter.*field), list.help});
    };
    std::visit(add, list.field);
  }
}

void AddPaging(ToolCall& call, Parameters& parameters) {
  AnswerOptions& options = call.options;
  parameters.push_back({"offset", &options.offset, "Skip this many rows"});
  parameters.push_back(
      {.name = "limit",
       .target = &options.limit,
       .description = fmt::format("Rows of a table, as far as they fit {} bytes. "
                                  "Default: {}, or {} for a report's long tables.",
                                  kMaxAnswerBytes, kDefaultRows, kDefaultSectionRows),
       .least = 1,
       .most = kMaxRows});
  parameters.push_back({.name = "cell_bytes",
                        .target = &options.cell_bytes,
                        .description = fmt::format("A longer text loses its middle. Default: {}.",
                                                   kDefaultCellBytes),
                        .least = kMinCellBytes,
                        .most = kMaxCellBytes});
}

void AddRowChoice(ToolCall& call, Parameters& parameters) {
  parameters.push_back({"match", &call.request.match, "Only rows in which some text has this"});
  parameters.push_back({"sort", &call.request.sort, "COLUMN, COLUMN:asc or COLUMN:desc"});
  AddPaging(call, parameters);
}

Parameters WithQueryParameters(ToolCall& call, model::FilterKinds kinds, Parameters parameters) {
  AddFilters(call, kinds, parameters);
  parameters.push_back({"section", &call.request.section,
                        "One table of the report, by its key, to page, sort or match its rows"});
  AddRowChoice(call, parameters);
  return parameters;
}

}  // namespace

Parameters TracesParameters(ToolCall& call) {
  Parameters parameters;
  AddRowChoice(call, parameters);
  return parameters;
}

Parameters ExplainParameters(ToolCall& call) {
  return WithQueryParameters(
      call, analysis::kExplainFilters,
      {TraceParameter(call),
       {"what_if", &call.request.what_ifs,
        "Each like gemm=2x: predict the run with the kernels that have this in their name twice as "
        "fast; * is any text. network=2x or network=50GB/s is for the transfers between ranks"}});
}

Parameters ViewParameters(ToolCall& call) {
  Parameter view{
      .name = "view",
      .target = &call.request.view,
      .description = "The default, summary, is a report. The others have a row for each:",
      .choices = {"summary"}};
  for (const analysis::View& each : analysis::Views()) {
    view.choices.emplace_back(each.name);
    view.description += fmt::format("\n{} - {}", each.name, each.rows);
    if (each.filters == model::kByAnything) continue;
    view.description += fmt::format(" (filters only by {})", model::Describe(each.filters));
  }
  return WithQueryParameters(call, model::kByAnything, {TraceParameter(call), view});
}

Parameters SqlParameters(ToolCall& call) {
  Parameter describe{"describe", &call.describe,
                     "Instead of a query: the columns of this table, with their meanings."};
  for (const store::TableSchema& table : store::Tables()) {
    describe.choices.emplace_back(table.name);
    describe.description += fmt::format("\n{} - {}", table.name, table.doc);
  }
  Parameters parameters{TraceParameter(call),
                        {"query", &call.query, "One SELECT. Give it an ORDER BY if you page it."},
                        describe};
  AddPaging(call, parameters);
  return parameters;
}

Parameters DiffParameters(ToolCall& call) {
  analysis::DiffOptions& diff = call.request.diff;
  return WithQueryParameters(
      call, model::kByAnything,
      {{"before", &call.before, "A name from `traces`, or a folder or pattern to merge", true},
       {"after", &call.trace, "Likewise", true},
       {"fail_above_percent", &diff.fail_above,
        "Adds `gate`, which fails if step time, GPU time or a main kernel rose by more"},
       {"noise_percent", &diff.run_noise,
        "How much runs of the same code differ (standard deviation); else estimated"},
       {"whole_run", &diff.whole_run, "Compare whole runs, even if both have steps"}});
}

}  // namespace wg::mcp
