#include "analysis/summary/summary.h"
#include "analysis/table/arrange.h"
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
    list += fmt::format("  {:<18}{}\n", view.name, view.rows);
  }
  return list;
}

}  // namespace

int Report(Words words) {
  std::vector<std::string> files;
  std::string view_name = "summary";
  model::Filter filter;
  analysis::Arrangement arrangement;
  Arguments arguments("report", "Print a trace's summary, or one of its views.");
  arguments.List("FILE", "", files, "Traces from any supported tool, or folders of them");
  arguments.Required();
  arguments.Text("--view", "VIEW", view_name, "One of those below; the default is summary");
  Output output(arguments, true);
  arguments.Text("--sort", "COLUMN[:asc|:desc]", arrangement.sort, "Order the rows by this");
  arguments.Count("--limit", arrangement.limit, "Show only the first N rows");
  DeclareFilter(arguments, filter);
  arguments.Footer(ListViews());
  arguments.Parse(words);

  CheckFilter(filter);
  const analysis::View* view = view_name == "summary" ? nullptr : &analysis::FindView(view_name);
  if (view != nullptr) view->CheckApplies(filter);
  if (view == nullptr && !arrangement.sort.empty()) {
    throw UsageError("the summary has several tables, so --sort needs a --view.");
  }
  if (output.folded() && view_name != "stacks" && view_name != "cpu")
    throw UsageError("--format folded needs --view stacks or --view cpu.");
  output.RefuseToReplace(files);

  const store::Trace trace = OpenTraces(files, {.outputs = {output.path()}});
  const model::Selection selection(trace, filter);
  if (view != nullptr) {
    output.Write(analysis::Arrange(view->Of(selection), arrangement));
  } else {
    output.Write(analysis::Limit(analysis::Summary(selection), arrangement.limit));
  }
  return 0;
}

}  // namespace wg::cli
