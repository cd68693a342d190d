#include "team/accounts/caller.h"

#include <algorithm>

#include "team/accounts/secrets.h"

namespace wg::team {

using net::HttpError;

Caller::Caller(Database& database, const Row& row, bool has_key)
    : database_(&database),
      user_(row.Int("user")),
      name_(row.Text("name")),
      admin_(row.Int("admin") != 0),
      has_key_(has_key),
      key_project_(has_key ? row.Int("project") : 0) {}

std::optional<Caller> Caller::Find(Database& database, const net::Request& request) {
  constexpr std::string_view kBearer = "Bearer ";
  const std::string_view authorization = request.Header("authorization");
  const int64_t now_ms = NowMs();
  // Any other scheme is a proxy's business.
  if (!authorization.starts_with(kBearer)) {
    const auto row = database.One(
        "SELECT user, name, admin FROM sessions JOIN users ON id = user"
        " WHERE hash = ?1 AND expires_ms > ?2 AND NOT disabled",
        {Sha256Hex(request.Cookie(kSessionCookie)), now_ms});
    return row ? std::optional(Caller(database, *row, false)) : std::nullopt;
  }
  const auto row = database.One(
      "SELECT k.id, user, u.name, admin, project, used_ms FROM keys k JOIN users u ON u.id = user"
      " WHERE hash = ?1 AND revoked_ms IS NULL AND NOT disabled",
      {Sha256Hex(authorization.substr(kBearer.size()))});
  if (!row) return std::nullopt;
  if (row->Int("used_ms") + kMinuteMs < now_ms) {
    try {
      database.All("UPDATE keys SET used_ms = ?2 WHERE id = ?1", {row->Int("id"), now_ms});
    } catch (const HttpError&) {  // NOLINT(bugprone-empty-catch): a full disk still serves reads.
    }
  }
  return Caller(database, *row, true);
}

Caller Caller::Of(Database& database, const net::Request& request) {
  if (auto caller = Find(database, request)) return std::move(*caller);
  if (request.Header("authorization").starts_with("Bearer")) {
    throw HttpError(401, "the API key is wrong or was revoked.");
  }
  throw HttpError(401, "log in, or send an API key.");
}

const Caller& Caller::MustBePerson() const {
  if (has_key_) throw HttpError(403, "an API key cannot do that. Log in.");
  return *this;
}

const Caller& Caller::MustBeAdministrator() const {
  if (!MustBePerson().admin_) throw HttpError(403, "only an administrator can do that.");
  return *this;
}

void Caller::MustReadMetrics() const {
  if (!admin_ || key_project_ != 0) {
    throw HttpError(403, "that needs a key made with `warpglass serve key add --metrics`.");
  }
}

void Caller::Demand(int64_t project, Role least, std::string_view noun) const {
  Role role = RoleOf(*database_, project, user_);
  if (has_key_) role = project == key_project_ ? std::min(role, Role::kMember) : Role::kNone;
  if (role == Role::kNone) throw HttpError(404, "there is no such {}.", noun);
  if (role < least) {
    throw HttpError(403, "that needs the role {} in the project, and {} is a {}.", RoleName(least),
                    name_, RoleName(role));
  }
}

int64_t Caller::Project(const std::string& name, Role least) const {
  if (name.empty() && has_key_ && key_project_ == 0) {
    throw HttpError(403, "this key only reads metrics.");
  }
  const int64_t project = name.empty() && has_key_ ? key_project_ : ProjectNamed(*database_, name);
  Demand(project, least, "project");
  return project;
}

Row Caller::Trace(const std::string& id, Role least) const {
  std::optional<Row> row = database_->One("SELECT * FROM traces WHERE id = ?1", {id});
  if (!row) throw HttpError(404, "there is no such trace.");
  Demand(row->Int("project"), least, "trace");
  return std::move(*row);
}

std::string Caller::Projects(const std::string& name) const {
  if (has_key_ || !name.empty()) return fmt::format("[{}]", Project(name, Role::kViewer));
  return database_
      ->One(
          "SELECT json_group_array(id) AS ids FROM projects"
          " WHERE ?2 OR id IN (SELECT project FROM members WHERE user = ?1)",
          {user_, int64_t{admin_}})
      ->Text("ids");
}

}  // namespace wg::team
