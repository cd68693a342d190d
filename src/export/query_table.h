#pragma once

#include "analysis/table/table.h"
#include "sql/database.h"

namespace wg::exports {

// A table that can be read once. The rows must outlive it.
analysis::Table AsTable(sql::Rows& rows);

}  // namespace wg::exports
