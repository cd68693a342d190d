// Each importer tells its files by their first bytes, and turns one into rows. import.cpp lists
// them.
#pragma once

#include <string_view>

#include "import/assembler.h"
#include "import/input.h"

namespace wg::import {

// Whether it is a .wg file, or any importer takes it.
bool IsTrace(std::string_view start);

bool IsChromeJson(std::string_view start);
void ImportChromeJson(Input& input, Assembler& assembler);

bool IsXplane(std::string_view start);
void ImportXplane(Input& input, Assembler& assembler);

bool IsRocprofJson(std::string_view start);
void ImportRocprofJson(Input& input, Assembler& assembler);

bool IsRocprofCsv(std::string_view start);
void ImportRocprofCsv(Input& input, Assembler& assembler);

// SQLite files are told by their tables. Each returns false if the database is not its tool's.
class Database;
bool ReadNsightSystems(Database& database, Assembler& assembler);
bool ReadRocpd(Database& database, Assembler& assembler);

}  // namespace wg::import
