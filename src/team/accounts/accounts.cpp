#include "team/accounts/accounts.h"

#include "net/message.h"
#include "team/accounts/names.h"
#include "team/accounts/secrets.h"

namespace wg::team {
namespace {

constexpr int64_t kInvitationMs = 7 * kDayMs;

std::string CheckedHash(const std::string& password) {
  CheckPassword(password);
  return HashPassword(password);
}

int64_t InsertUser(Database& database, const std::string& name, const Cell& hash, bool admin) {
  CheckUserName(name);
  Transaction transaction(database);
  const int64_t id = database.Number(
      "INSERT OR IGNORE INTO users (name, password_hash, admin, created_ms)"
      " VALUES (?1, ?2, ?3, ?4) RETURNING id",
      {name, hash, int64_t{admin}, NowMs()});
  if (id == 0) throw net::HttpError(409, "the name {} is taken.", name);
  if (admin) {
    database.Write("DELETE FROM invitations WHERE first");
    if (database.Number("SELECT count(*) FROM projects") == 0) AddProject(database, "default", id);
  }
  transaction.Commit();
  return id;
}

Row UsableInvitation(Database& database, const std::string& invitation) {
  std::optional<Row> row = FindInvitation(database, invitation);
  if (!row) throw net::HttpError(403, "this link was used, was withdrawn or has expired.");
  return std::move(*row);
}

// The invitation's row, or nothing where none is needed.
std::optional<Row> Admission(Database& database, const std::string& invitation) {
  if (invitation.empty()) {
    if (IsRegistrationOpen(database)) return std::nullopt;
    throw net::HttpError(403, "registration is by invitation. Ask an administrator for one.");
  }
  return UsableInvitation(database, invitation);
}

}  // namespace

int64_t UserNamed(Database& database, const std::string& name) {
  CheckUserName(name);
  const int64_t id = database.Number("SELECT id FROM users WHERE name = ?1", {name});
  if (id == 0) throw net::HttpError(404, "there is no user named {}.", name);
  return id;
}

int64_t AddUser(Database& database, const std::string& name,
                const std::optional<std::string>& password, bool admin) {
  return InsertUser(database, name, password ? Cell(CheckedHash(*password)) : Cell(), admin);
}

void SetPassword(Database& database, int64_t user, const std::string& password) {
  const std::string hash = CheckedHash(password);
  Transaction transaction(database);
  database.Write("UPDATE users SET password_hash = ?2 WHERE id = ?1", {user, hash});
  database.Write("DELETE FROM sessions WHERE user = ?1", {user});
  transaction.Commit();
}

void ChangeUser(Database& database, int64_t user, std::optional<bool> admin,
                std::optional<bool> disabled) {
  const auto cell = [](std::optional<bool> flag) { return flag ? Cell(int64_t{*flag}) : Cell(); };
  Transaction transaction(database);
  const bool had_administrator = HasAdministrator(database);
  database.Write(
      "UPDATE users SET admin = coalesce(?2, admin), disabled = coalesce(?3, disabled)"
      " WHERE id = ?1",
      {user, cell(admin), cell(disabled)});
  if (had_administrator && !HasAdministrator(database)) {
    throw net::HttpError(409, "that would leave no administrator. Make another first.");
  }
  if (disabled.value_or(false)) database.Write("DELETE FROM sessions WHERE user = ?1", {user});
  transaction.Commit();
}

std::vector<Row> ListUsers(Database& database) {
  return database.All(
      R"(SELECT name, admin AS "admin:flag", disabled AS "disabled:flag", created_ms)"
      " FROM users ORDER BY name");
}

int64_t CheckLogin(Database& database, const std::string& name, const std::string& password) {
  const auto user =
      database.One("SELECT id, password_hash FROM users WHERE name = ?1 AND NOT disabled", {name});
  return PasswordMatches(user ? user->Text("password_hash") : "", password) ? user->Int("id") : 0;
}

std::string StartSession(Database& database, int64_t user) {
  std::string token = RandomHex(24);
  database.Write("INSERT INTO sessions VALUES (?1, ?2, ?3)",
                 {Sha256Hex(token), user, NowMs() + kSessionMs});
  return token;
}

std::string Invite(Database& database, int64_t project, Role role, bool first) {
  std::string token = RandomHex(24);
  database.Write(
      "INSERT INTO invitations (hash, first, project, role, expires_ms)"
      " VALUES (?1, ?2, nullif(?3, 0), ?4, ?5)",
      {Sha256Hex(token), int64_t{first}, project, RoleName(role), NowMs() + kInvitationMs});
  return token;
}

std::string InviteFirstAdministrator(Database& database) {
  Transaction transaction(database);
  if (HasAdministrator(database)) return "";
  database.Write("DELETE FROM invitations WHERE first");
  std::string token = Invite(database, 0, Role::kOwner, true);
  transaction.Commit();
  return token;
}

std::optional<Row> FindInvitation(Database& database, const std::string& invitation) {
  return database.One(
      "SELECT i.id, first, role, project, p.name AS project_name FROM invitations i"
      " LEFT JOIN projects p ON p.id = project WHERE hash = ?1 AND expires_ms > ?2",
      {Sha256Hex(invitation), NowMs()});
}

void AcceptInvitation(Database& database, const std::string& invitation, int64_t user) {
  Transaction transaction(database);
  const Row row = UsableInvitation(database, invitation);
  if (row.Null("project")) throw net::HttpError(409, "this link only makes a new account.");
  const Role role = ParseRole(row.Text("role"));
  if (RoleOf(database, row.Int("project"), user) >= role) {
    throw net::HttpError(409, "you already have that role in the project, or a higher one.");
  }
  database.Write("DELETE FROM invitations WHERE id = ?1", {row.At("id")});
  SetMember(database, row.Int("project"), user, role);
  transaction.Commit();
}

bool HasAdministrator(Database& database) {
  return database.Number("SELECT 1 FROM users WHERE admin AND NOT disabled LIMIT 1") != 0;
}

bool IsRegistrationOpen(Database& database) {
  return database.Number("SELECT value FROM settings WHERE name = 'open_registration'") != 0;
}

void SetRegistrationOpen(Database& database, bool open) {
  database.Write("INSERT OR REPLACE INTO settings VALUES ('open_registration', ?1)",
                 {int64_t{open}});
}

int64_t Register(Database& database, const std::string& invitation, const std::string& name,
                 const std::string& password) {
  Admission(database, invitation);  // Before the slow hash, too.
  CheckUserName(name);
  const std::string hash = CheckedHash(password);
  Transaction transaction(database);
  const std::optional<Row> row = Admission(database, invitation);
  const int64_t user = InsertUser(database, name, hash, row && row->Int("first") != 0);
  if (row) {
    database.Write("DELETE FROM invitations WHERE id = ?1", {row->Int("id")});
    if (!row->Null("project")) {
      SetMember(database, row->Int("project"), user, ParseRole(row->Text("role")));
    }
  }
  transaction.Commit();
  return user;
}

}  // namespace wg::team
