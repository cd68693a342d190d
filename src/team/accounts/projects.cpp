#include "team/accounts/projects.h"

#include <array>

#include "net/message.h"
#include "team/accounts/names.h"
#include "team/accounts/secrets.h"

namespace wg::team {
namespace {

constexpr std::array<std::string_view, 4> kRoles{"", "viewer", "member", "owner"};
constexpr int64_t kMostKeysOfUser = 1000;

}  // namespace

std::string RoleName(Role role) { return std::string(kRoles[static_cast<size_t>(role)]); }

Role ParseRole(std::string_view name) {
  for (size_t i = 1; i < kRoles.size(); ++i) {
    if (kRoles[i] == name) return static_cast<Role>(i);
  }
  throw UsageError("a role is viewer, member or owner.");
}

int64_t ProjectNamed(Database& database, const std::string& name) {
  CheckProjectName(name);
  const int64_t id = database.Number("SELECT id FROM projects WHERE name = ?1", {name});
  if (id == 0) throw net::HttpError(404, "there is no such project.");
  return id;
}

int64_t AddProject(Database& database, const std::string& name, int64_t owner) {
  CheckProjectName(name);
  Transaction transaction(database);
  const int64_t id = database.Number(
      "INSERT OR IGNORE INTO projects (name, created_ms) VALUES (?1, ?2) RETURNING id",
      {name, NowMs()});
  if (id == 0) throw net::HttpError(409, "there already is a project named {}.", name);
  SetMember(database, id, owner, Role::kOwner);
  transaction.Commit();
  return id;
}

Role RoleOf(Database& database, int64_t project, int64_t user) {
  const auto row = database.One(
      "SELECT iif(admin, 'owner', role) AS role FROM users"
      " LEFT JOIN members ON user = id AND project = ?1 WHERE id = ?2",
      {project, user});
  return !row || row->Null("role") ? Role::kNone : ParseRole(row->Text("role"));
}

void SetMember(Database& database, int64_t project, int64_t user, Role role) {
  if (role != Role::kNone) {
    database.Write("INSERT OR REPLACE INTO members VALUES (?1, ?2, ?3)",
                   {project, user, RoleName(role)});
    return;
  }
  Transaction transaction(database);
  database.Write("DELETE FROM members WHERE project = ?1 AND user = ?2", {project, user});
  database.Write(
      "UPDATE keys SET revoked_ms = ?3 WHERE project = ?1 AND user = ?2 AND revoked_ms IS NULL",
      {project, user, NowMs()});
  transaction.Commit();
}

NewKey AddKey(Database& database, int64_t user, int64_t project, const std::string& name) {
  CheckLabel("a key's name", name);
  NewKey key{0, "wgk_" + RandomHex(24)};
  Transaction transaction(database);
  if (database.Number("SELECT count(*) FROM keys WHERE user = ?1 AND revoked_ms IS NULL", {user}) >=
      kMostKeysOfUser) {
    throw net::HttpError(409, "a user has at most {} keys. Revoke some.", kMostKeysOfUser);
  }
  key.id = database.Number(
      "INSERT INTO keys (hash, hint, name, user, project, created_ms)"
      " VALUES (?1, ?2, ?3, ?4, nullif(?5, 0), ?6) RETURNING id",
      {Sha256Hex(key.secret), key.secret.substr(0, 10), name, user, project, NowMs()});
  transaction.Commit();
  return key;
}

void RevokeKey(Database& database, int64_t key) {
  if (database.Write("UPDATE keys SET revoked_ms = coalesce(revoked_ms, ?2) WHERE id = ?1",
                     {key, NowMs()}) == 0) {
    throw net::HttpError(404, "there is no such key.");
  }
}

std::vector<Row> ListKeys(Database& database, int64_t user) {
  return database.All(
      "SELECT k.id, k.name, hint, u.name AS user, p.name AS project, k.created_ms, used_ms,"
      " revoked_ms FROM keys k JOIN users u ON u.id = k.user"
      " LEFT JOIN projects p ON p.id = k.project"
      " WHERE ?1 IN (0, k.user)"
      " OR k.project IN (SELECT project FROM members WHERE user = ?1 AND role = 'owner')"
      " ORDER BY revoked_ms IS NOT NULL, k.id DESC",
      {user});
}

}  // namespace wg::team
