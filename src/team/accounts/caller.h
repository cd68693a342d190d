// Who a request comes from, and what they may reach. What is not theirs is answered with 404, as
// if it did not exist.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "net/message.h"
#include "team/accounts/projects.h"
#include "team/storage/database.h"

namespace wg::team {

inline constexpr std::string_view kSessionCookie = "warpglass_session";

class Caller {
 public:
  // By the key in Authorization if there is one, else by the session's cookie.
  static std::optional<Caller> Find(Database& database, const net::Request& request);
  // The same, or a 401.
  static Caller Of(Database& database, const net::Request& request);

  int64_t user() const { return user_; }
  const std::string& name() const { return name_; }

  // These throw a 403. A key is neither: it cannot reach accounts or make other keys.
  const Caller& MustBePerson() const;
  const Caller& MustBeAdministrator() const;
  void MustReadMetrics() const;
  bool is_administrator() const { return admin_ && !has_key_; }

  // The project's id. With a key, an empty name stands for the key's project.
  int64_t Project(const std::string& name, Role least) const;
  // The trace's row.
  Row Trace(const std::string& id, Role least) const;
  // The ids of the projects that they can see, as a JSON array; only that one if `name` is given.
  std::string Projects(const std::string& name = {}) const;

 private:
  Caller(Database& database, const Row& row, bool has_key);
  void Demand(int64_t project, Role least, std::string_view noun) const;

  Database* database_;
  int64_t user_;
  std::string name_;
  bool admin_;
  bool has_key_;
  int64_t key_project_;
};

}  // namespace wg::team
