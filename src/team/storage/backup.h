#pragma once

#include <cstdint>
#include <string>

#include "team/storage/data_folder.h"

namespace wg::team {

struct BackupTotals {
  int64_t traces = 0;
  int64_t bytes = 0;
  int64_t in_s3 = 0;  // Of the traces; these are not copied.
};

// Makes `to` a data folder that holds what `from` held at one moment, while a server may be using
// it. The database gets its name last, so a backup that was cut short cannot be served.
BackupTotals Backup(DataFolder& from, const std::string& to);

}  // namespace wg::team
