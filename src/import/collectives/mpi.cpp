#include "import/collectives/mpi.h"

#include "collectives/operation.h"

namespace wg::import {

std::optional<store::CollectiveRow> MpiCallOf(const store::RangeRow& range) {
  using collectives::Operation;
  std::string_view name = range.name.view;
  if (!name.starts_with("MPI_")) return std::nullopt;
  name.remove_prefix(4);
  if (name.ends_with("_init") || name.ends_with("_local")) return std::nullopt;
  std::optional<Operation> operation = collectives::OperationNamed(name);
  // A call that only starts a request does not wait for the other side. The one that ends it does.
  if (name.starts_with("Wait") || name == "Probe" || (operation && name.starts_with('I')) ||
      (operation && name.starts_with("Neighbor"))) {
    operation = Operation::kWait;
  }
  if (!operation) return std::nullopt;
  return store::CollectiveRow{.name = NameOf(*operation),
                              .start_ns = range.start_ns,
                              .end_ns = range.end_ns,
                              .process = range.process,
                              .thread = range.thread,
                              .library = "mpi"};
}

}  // namespace wg::import
