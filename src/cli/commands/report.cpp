#include "analysis/views/views.h"
#include "base/error.h"
#include "cli/commands/commands.h"
#include "cli/filter_options.h"
#include "cli/open_trace.h"
#include "cli/output.h"

namespace wg::cli {
namespace {

std::string ListViews() {
  std::string list = "Besides the summary, there are these views, with a row for each:\n";
  for (const analysis::View& view : analysis::Views()) {
    list += fmt::format("  {:<19} {}\n", view.name, view.rows);
  }
  return list;
}

}  // namespace

int Report(Words words) {
  std::vector<std::string> files;
  std::string view_name = "summary";
  session::Request request;
  int64_t at_ns = store::kNull;
  Arguments arguments("report", "Print a trace's summary, or one of its views.");
  arguments.List("FILE", "", files, "Traces from any supported tool, or folders of them");
  arguments.Required();
  arguments.Text("--view", "VIEW", view_name, "One of those below; the default is summary");
  std::vector<std::string> view_names = {"summary"};
  for (const analysis::View& view : analysis::Views()) view_names.emplace_back(view.name);
  arguments.Suggest(view_names);
  Output output(arguments, true);
  arguments.Text("--sort", "COLUMN[:asc|:desc]", request.sort, "Order the rows by this");
  arguments.Count("--limit", request.limit, "Show only the first N rows");
  DeclareFilter(arguments, request.filter);
  arguments.Duration("--at", at_ns, "Only this instant, as for the tensors that were live then");
  arguments.Footer(ListViews());
  arguments.Parse(words);

  if (view_name != "summary") {
    request.subject = session::Subject::kView;
    request.view = view_name;
  }
  if (at_ns != store::kNull) {
    if (request.filter.from_ns != store::kNull || request.filter.to_ns != store::kNull)
      throw UsageError("--at cannot go with --from or --to.");
    request.filter.from_ns = at_ns;
    request.filter.to_ns = model::Clamped(model::WideSum{at_ns} + 1);
  }
  CheckFilter(request.filter);
  request.Check();
  if (output.folded() && view_name != "stacks" && view_name != "cpu")
    throw UsageError("--format folded needs --view stacks or --view cpu.");
  output.RefuseToReplace(files);

  output.Write(OpenTraces(files, {.outputs = {output.path()}})->Query(request));
  return 0;
}

}  // namespace wg::cli
