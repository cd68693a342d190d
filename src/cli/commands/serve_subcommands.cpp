// Administration for scripts. These work on the data folder itself, so they need no running server
// and no account: whoever can write to the folder is the administrator.
#include <fmt/core.h>

#include <iostream>

#include "analysis/table/units.h"
#include "cli/commands/serve.h"
#include "cli/output.h"
#include "team/accounts/accounts.h"
#include "team/storage/archive.h"
#include "team/storage/backup.h"
#include "team/storage/s3.h"

namespace wg::cli {
namespace {

using team::Database;
using team::Role;
using IfMissing = team::DataFolder::IfMissing;

// A subcommand's arguments, which name a data folder.
class Call : public Arguments {
 public:
  Call(const std::string& name, const std::string& summary, Words words)
      : Arguments("serve " + name, summary + "."), words_(words) {}

  void Needed(const std::string& name, const std::string& value_name, std::string& target,
              const std::string& help) {
    Text(name, value_name, target, help);
    Required();
  }
  void Parse() { Arguments::Parse(words_); }
  // Parses too.
  team::DataFolder& Open(IfMissing if_missing = IfMissing::kRefuse) {
    Needed("--data", "DIR", data_, "The server's data folder");
    Parse();
    return folder_.emplace(data_, if_missing);
  }

 private:
  Words words_;
  std::string data_;
  std::optional<team::DataFolder> folder_;
};

std::string ReadPassword() {
  std::string password;
  std::getline(std::cin, password);
  if (password.ends_with('\r')) password.pop_back();
  return password;
}

// Times are shown as dates, under their name without "_ms".
void Print(const Output& output, const std::vector<team::Row>& rows,
           const std::vector<std::string>& names) {
  std::vector<analysis::Column> columns;
  columns.reserve(names.size());
  for (const std::string& name : names) columns.push_back({name.substr(0, name.rfind("_ms"))});
  analysis::Table table(columns);
  for (const team::Row& row : rows) {
    std::vector<std::string> dates(names.size());
    std::vector<analysis::Value> values(names.size());
    for (size_t i = 0; i < names.size(); ++i) {
      if (const auto* text = std::get_if<std::string>(&row.At(names[i]))) values[i] = *text;
      const auto* number = std::get_if<int64_t>(&row.At(names[i]));
      if (number == nullptr) continue;
      if (names[i].ends_with("_ms")) {
        dates[i] = team::FormatUtc(*number, "%Y-%m-%dT%H:%M:%SZ");
        values[i] = dates[i];
      } else {
        values[i] = row.IsFlag(names[i]) ? analysis::Value(*number != 0) : analysis::Value(*number);
      }
    }
    table.Add(values);
  }
  output.Write(table);
}

void UserAdd(Call& call) {
  std::string name;
  bool admin = false;
  bool password = false;
  call.Needed("NAME", "", name, "A name or an e-mail address");
  call.Flag("--admin", admin, "Make an administrator");
  call.Flag("--password-stdin", password, "Read a password; without one the user has only keys");
  Database& database = call.Open(IfMissing::kCreate).database();
  team::AddUser(database, name, password ? std::optional(ReadPassword()) : std::nullopt, admin);
}

void UserPassword(Call& call) {
  std::string name;
  call.Needed("NAME", "", name, "The user");
  Database& database = call.Open().database();
  const int64_t user = team::UserNamed(database, name);
  team::SetPassword(database, user, ReadPassword());
}

template <bool kDisabled>
void UserSwitch(Call& call) {
  std::string name;
  call.Needed("NAME", "", name, "The user");
  Database& database = call.Open().database();
  team::ChangeUser(database, team::UserNamed(database, name), std::nullopt, kDisabled);
}

void UserList(Call& call) {
  const Output output(call);
  Print(output, team::ListUsers(call.Open().database()),
        {"name", "admin", "disabled", "created_ms"});
}

void ProjectAdd(Call& call) {
  std::string name, owner;
  call.Needed("NAME", "", name, "In small letters, digits, - and _");
  call.Needed("--owner", "USER", owner, "Its first owner");
  Database& database = call.Open().database();
  team::AddProject(database, name, team::UserNamed(database, owner));
}

void ProjectMember(Call& call) {
  std::string project, user, role = "member";
  call.Needed("PROJECT", "", project, "The project");
  call.Needed("USER", "", user, "The user");
  call.Choice("--role", {"viewer", "member", "owner", "none"}, role, "Default: member");
  Database& database = call.Open().database();
  team::SetMember(database, team::ProjectNamed(database, project), team::UserNamed(database, user),
                  role == "none" ? Role::kNone : team::ParseRole(role));
}

void ProjectList(Call& call) {
  const Output output(call);
  Print(output, call.Open().database().All("SELECT * FROM projects ORDER BY name"),
        {"name", "used_bytes", "quota_bytes", "created_ms"});
}

void KeyAdd(Call& call) {
  std::string user_name, project_name, name = "script";
  bool metrics = false;
  call.Needed("--user", "USER", user_name, "Whose it is");
  call.Text("--project", "PROJECT", project_name, "The one that it reaches (default: default)");
  call.Flag("--metrics", metrics, "Instead, it reads /metrics and nothing else");
  call.Text("--name", "NAME", name, "What it is for");
  Database& database = call.Open().database();
  if (metrics && !project_name.empty()) throw UsageError("--metrics cannot go with --project.");
  if (project_name.empty()) project_name = "default";
  const int64_t user = team::UserNamed(database, user_name);
  const int64_t project = metrics ? 0 : team::ProjectNamed(database, project_name);
  if (team::RoleOf(database, project, user) == Role::kNone) {
    if (metrics) throw Error("only an administrator can have a key to /metrics.");
    throw Error("{0} is not in the project {1}.\n  See: warpglass serve project member {1} {0}",
                user_name, project_name);
  }
  fmt::print("{}\n", team::AddKey(database, user, project, name).secret);
}

void KeyRevoke(Call& call) {
  int64_t id = 0;
  call.Count("ID", id, "As `key list` shows it");
  call.Required();
  Database& database = call.Open().database();
  team::RevokeKey(database, id);
}

void KeyList(Call& call) {
  const Output output(call);
  Print(output, team::ListKeys(call.Open().database(), 0),
        {"id", "name", "hint", "user", "project", "created_ms", "used_ms", "revoked_ms"});
}

void MakeBackup(Call& call) {
  std::string to;
  call.Needed("-o,--output", "DIR", to, "A new folder");
  team::DataFolder& folder = call.Open();
  const team::BackupTotals totals = team::Backup(folder, to);
  Tell(fmt::format("backed up the accounts and {} ({}) to {}.{}",
                   analysis::Counted(totals.traces - totals.in_s3, "trace"),
                   analysis::FormatBytes(totals.bytes), to,
                   totals.in_s3 == 0 ? "" : fmt::format(" In S3 alone: {}.", totals.in_s3)));
}

void PrintTrinoSchema(Call& call) {
  std::string storage, schema = "hive.warpglass";
  call.Needed("--storage", "s3://BUCKET/PREFIX", storage, "As the server has it");
  call.Text("--schema", "CATALOG.SCHEMA", schema, "Default: hive.warpglass");
  call.Parse();
  fmt::print("{}", team::TrinoSchema(S3Root(storage), schema));
}

struct Subcommand {
  std::string name;
  void (*run)(Call&);
  std::string summary;
};

const std::vector<Subcommand> kSubcommands = {
    {"user add", UserAdd, "Make a user"},
    {"user password", UserPassword, "Set a user's password from standard input"},
    {"user disable", UserSwitch<true>, "Shut out a user and their keys"},
    {"user enable", UserSwitch<false>, "Let them in again"},
    {"user list", UserList, "List the users"},
    {"project add", ProjectAdd, "Make a project"},
    {"project member", ProjectMember, "Set a user's role in a project"},
    {"project list", ProjectList, "List the projects"},
    {"key add", KeyAdd, "Make an API key, and print it"},
    {"key revoke", KeyRevoke, "Revoke a key"},
    {"key list", KeyList, "List the keys"},
    {"backup", MakeBackup, "Copy the data folder as it is at one moment"},
    {"trino-schema", PrintTrinoSchema, "Print Trino's definitions of the tables in S3"},
};

}  // namespace

std::vector<std::string> ServeSubcommandNames() {
  std::vector<std::string> names;
  names.reserve(kSubcommands.size());
  for (const Subcommand& one : kSubcommands) names.push_back(one.name);
  return names;
}

std::string ServeSubcommandList() {
  std::string list;
  for (const Subcommand& one : kSubcommands) {
    list += fmt::format("{}  warpglass serve {:<15} {}", list.empty() ? "" : "\n", one.name,
                        one.summary);
  }
  return list;
}

int ServeSubcommand(Words words) {
  for (const Subcommand& one : kSubcommands) {
    const size_t length = one.name.find(' ') == std::string::npos ? 1 : 2;
    if (words.size() < length || one.name != words[0] + (length == 2 ? " " + words[1] : ""))
      continue;
    Call call(one.name, one.summary, words.subspan(length));
    one.run(call);
    return 0;
  }
  throw UsageError("serve takes --data DIR, or one of these:\n{}", ServeSubcommandList());
}

}  // namespace wg::cli
