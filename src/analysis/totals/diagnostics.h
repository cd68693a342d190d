#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/model_names.h"
#include "model/selection.h"

namespace wg::analysis {

struct Diagnostic {
  std::string severity;
  std::string code;
  std::string message;
  int64_t count = kNull;
  int64_t process = kNull;  // Null if it concerns several.
  int64_t start_ns = kNull;

  // The message's first sentence.
  std::string_view Brief() const;
};

// Diagnostics with their repeats added up, as when every rank meets the same problem.
class Diagnostics {
 public:
  // Past `most` different ones, further messages are counted under the first of their code.
  explicit Diagnostics(size_t most = SIZE_MAX) : most_(most) {}

  void Add(const store::DiagnosticRow& row);

  // The most severe first.
  std::vector<Diagnostic> List() const;
  // A few short lines on the warnings and errors, to go with figures that they may affect.
  std::vector<std::string> Warnings() const;

 private:
  size_t most_;
  std::map<std::tuple<int, std::string, std::string>, Diagnostic> merged_;
};

// With the trace's own `cut_short`, if it was.
Diagnostics DiagnosticsOf(const Selection& selection);
// Likewise, whatever the filter.
bool HasDiagnostic(const store::Trace& trace, std::string_view code);

}  // namespace wg::analysis
