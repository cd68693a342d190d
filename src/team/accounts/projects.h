// Projects, their members and their keys. Nothing here asks who is calling: the routes do.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "team/storage/database.h"

namespace wg::team {

// Each may do all that the ones before it may.
enum class Role { kNone, kViewer, kMember, kOwner };

std::string RoleName(Role role);
// Throws a UsageError.
Role ParseRole(std::string_view name);

// Throws a 404.
int64_t ProjectNamed(Database& database, const std::string& name);
int64_t AddProject(Database& database, const std::string& name, int64_t owner);

// An administrator owns every project.
Role RoleOf(Database& database, int64_t project, int64_t user);
// kNone removes the member.
void SetMember(Database& database, int64_t project, int64_t user, Role role);

struct NewKey {
  int64_t id;
  std::string secret;  // Not kept.
};
// With a project of 0, the key reads /metrics and nothing else.
NewKey AddKey(Database& database, int64_t user, int64_t project, const std::string& name);
void RevokeKey(Database& database, int64_t key);
// Those of `user`, and all in the projects that they own. 0 lists every key.
std::vector<Row> ListKeys(Database& database, int64_t user);

}  // namespace wg::team
