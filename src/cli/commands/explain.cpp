#include "analysis/explain/explain.h"

#include "cli/commands/commands.h"
#include "cli/filter_options.h"
#include "cli/open_trace.h"
#include "cli/output.h"

namespace wg::cli {

int Explain(Words words) {
  std::vector<std::string> files;
  session::Request request{session::Subject::kExplain};
  Arguments arguments("explain", "Say why a run was slow, and which fixes would save most.");
  arguments.List("FILE", "", files, "Traces from any supported tool, or folders of them");
  arguments.Required();
  arguments.List("--what-if", "KERNEL=Nx", request.what_ifs,
                 "Predict the run with these kernels N times as fast; * is any text. For the "
                 "transfers between ranks, give network=2x or network=50GB/s");
  Output output(arguments);
  DeclareFilter(arguments, request.filter, analysis::kExplainFilters);
  arguments.Parse(words);
  CheckFilter(request.filter);
  request.Check();
  output.RefuseToReplace(files);

  output.Write(OpenTraces(files, {.outputs = {output.path()}})->Query(request));
  return 0;
}

}  // namespace wg::cli
