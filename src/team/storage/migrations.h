#pragma once

#include <span>
#include <string_view>

#include "team/storage/database.h"

namespace wg::team {

// Script i takes the database from version i to i + 1. A released script never changes.
std::span<const std::string_view> Migrations();

// Runs the scripts that the database has not had: all of them, or none if one fails. Throws an
// Error for a database of a later version.
void Migrate(Database& database, std::span<const std::string_view> scripts = Migrations());

}  // namespace wg::team
