#include "analysis/explain/explain.h"

#include "cli/commands/commands.h"
#include "cli/filter_options.h"
#include "cli/open_trace.h"
#include "cli/output.h"

namespace wg::cli {

int Explain(Words words) {
  std::vector<std::string> files, questions;
  model::Filter filter;
  Arguments arguments("explain", "Say why a run was slow, and which fixes would save most.");
  arguments.List("FILE", "", files, "Traces from any supported tool, or folders of them");
  arguments.Required();
  arguments.List("--what-if", "KERNEL=Nx", questions,
                 "Predict the run with these kernels N times as fast; * is any text");
  Output output(arguments);
  DeclareFilter(arguments, filter, analysis::kExplainFilters);
  arguments.Parse(words);
  CheckFilter(filter);
  std::vector<analysis::WhatIf> what_ifs;
  what_ifs.reserve(questions.size());
  for (const std::string& question : questions) what_ifs.push_back(analysis::ParseWhatIf(question));
  output.RefuseToReplace(files);

  const store::Trace trace = OpenTraces(files, {.outputs = {output.path()}});
  output.Write(analysis::Explain({trace, filter}, what_ifs));
  return 0;
}

}  // namespace wg::cli
