// Users, their sessions, and the invitations that let them in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "team/accounts/projects.h"
#include "team/storage/database.h"

namespace wg::team {

inline constexpr int64_t kSessionMs = 30 * kDayMs;

// Throws a 404.
int64_t UserNamed(Database& database, const std::string& name);
// With no password, the user can only have keys.
int64_t AddUser(Database& database, const std::string& name,
                const std::optional<std::string>& password, bool admin);
// Ends the user's sessions.
void SetPassword(Database& database, int64_t user, const std::string& password);
// Refuses to leave the server with no administrator.
void ChangeUser(Database& database, int64_t user, std::optional<bool> admin,
                std::optional<bool> disabled);
std::vector<Row> ListUsers(Database& database);

// The user, or 0 if the name or the password is wrong.
int64_t CheckLogin(Database& database, const std::string& name, const std::string& password);
// Returns the token.
std::string StartSession(Database& database, int64_t user);

// These two return the token, which works once. `project` may be 0.
std::string Invite(Database& database, int64_t project, Role role, bool first = false);
// Replaces an earlier one. Empty if there is an administrator.
std::string InviteFirstAdministrator(Database& database);

// Its `id`, `first`, `role`, `project` and `project_name`, if it can still be used.
std::optional<Row> FindInvitation(Database& database, const std::string& invitation);
// Uses it up for someone who has an account. It never lowers their role.
void AcceptInvitation(Database& database, const std::string& invitation, int64_t user);

bool HasAdministrator(Database& database);
bool IsRegistrationOpen(Database& database);
void SetRegistrationOpen(Database& database, bool open);
// `invitation` may be empty while registration is open.
int64_t Register(Database& database, const std::string& invitation, const std::string& name,
                 const std::string& password);

}  // namespace wg::team
