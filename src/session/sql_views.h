#pragma once

#include "session/snapshot.h"
#include "sql/database.h"

namespace wg::session {

// Lets a query read any view as a table, as in `FROM view('steps')`. The snapshot must outlive the
// database.
void AddViewsToSql(const Snapshot& snapshot, sql::Database& database);

}  // namespace wg::session
