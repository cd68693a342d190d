#include "team/accounts/accounts.h"
#include "team/services.h"

namespace wg::team {
namespace {

// Each has a quota of its own, so one person must not be able to make any number.
constexpr int64_t kMostOwnedProjects = 10;

int64_t ProjectInPath(const Caller& caller, const Request& request, Role least) {
  return caller.MustBePerson().Project(request.Part("project"), least);
}

Response Projects(Services& services, Request& request) {
  const Caller caller = services.Who(request);
  return Listing(
      "projects",
      services.database.All("SELECT name, iif(?3, 'owner', role) AS role, used_bytes,"
                            " nullif(coalesce(quota_bytes, ?4), 0) AS quota_bytes, created_ms,"
                            " quota_bytes AS own_quota_bytes FROM projects"
                            " LEFT JOIN members ON project = id AND user = ?2"
                            " WHERE id IN (SELECT value FROM json_each(?1)) ORDER BY name",
                            {caller.Projects(), caller.user(), int64_t{caller.is_administrator()},
                             services.options.limits.project_bytes}));
}

Response PostProject(Services& services, Request& request) {
  const Caller caller = services.Who(request).MustBePerson();
  const Fields body = BodyOf(request);
  Transaction transaction(services.database);
  if (!caller.is_administrator() &&
      services.database.Number("SELECT count(*) FROM members WHERE user = ?1 AND role = 'owner'",
                               {caller.user()}) >= kMostOwnedProjects) {
    throw HttpError(403, "you own {} projects. An administrator can make more.",
                    kMostOwnedProjects);
  }
  AddProject(services.database, body.Text("name"), caller.user());
  transaction.Commit();
  return Response::Json("{}", 201);
}

Response PatchProject(Services& services, Request& request) {
  const int64_t project =
      ProjectInPath(services.Who(request).MustBeAdministrator(), request, Role::kOwner);
  const Fields body = BodyOf(request);
  services.database.Write(
      "UPDATE projects SET quota_bytes = ?2 WHERE id = ?1",
      {project, body.Has("quota_bytes") ? Cell(body.Count("quota_bytes")) : Cell()});
  return Done();
}

Response DeleteProject(Services& services, Request& request) {
  const int64_t project = ProjectInPath(services.Who(request), request, Role::kOwner);
  services.database.Write("DELETE FROM projects WHERE id = ?1", {project});
  services.library.RemoveDeleted();
  return Done();
}

Response Members(Services& services, Request& request) {
  const int64_t project = ProjectInPath(services.Who(request), request, Role::kViewer);
  return Listing("members",
                 services.database.All("SELECT name, role FROM members JOIN users ON id = user"
                                       " WHERE project = ?1 ORDER BY name",
                                       {project}));
}

// Unlike setting a role, it leaves alone someone who is a member already.
Response PostMember(Services& services, Request& request) {
  const int64_t project = ProjectInPath(services.Who(request), request, Role::kOwner);
  const Fields body = BodyOf(request);
  Database& database = services.database;
  Transaction transaction(database);
  const int64_t user = UserNamed(database, body.Text("name"));
  if (const auto member = database.One("SELECT role FROM members WHERE project = ?1 AND user = ?2",
                                       {project, user})) {
    throw HttpError(409,
                    "the user {} is already in the project, as {}. Change the role in its list.",
                    body.Text("name"), member->Text("role"));
  }
  SetMember(database, project, user, ParseRole(body.Text("role")));
  transaction.Commit();
  return Response::Json("{}", 201);
}

// Sets a role, or takes it away.
Response ChangeMember(Services& services, Request& request) {
  const Caller caller = services.Who(request);
  const bool removing = request.method == "DELETE";
  const bool leaving = removing && request.Part("user") == caller.name();
  const int64_t project = ProjectInPath(caller, request, leaving ? Role::kViewer : Role::kOwner);
  const Role role = removing ? Role::kNone : ParseRole(BodyOf(request).Text("role"));
  Database& database = services.database;
  const auto owners = [&] {
    return database.Number("SELECT count(*) FROM members WHERE project = ?1 AND role = 'owner'",
                           {project});
  };
  Transaction transaction(database);
  const int64_t owners_before = owners();
  SetMember(database, project, UserNamed(database, request.Part("user")), role);
  if (owners_before > 0 && owners() == 0) {
    throw HttpError(409, "that would leave the project with no owner. Make another first.");
  }
  transaction.Commit();
  return Done();
}

std::vector<Row> KeysOf(Services& services, const Request& request) {
  const Caller caller = services.Who(request).MustBePerson();
  return ListKeys(services.database, caller.is_administrator() ? 0 : caller.user());
}

Response Keys(Services& services, Request& request) {
  return Listing("keys", KeysOf(services, request));
}

Response PostKey(Services& services, Request& request) {
  const Caller caller = services.Who(request).MustBePerson();
  const Fields body = BodyOf(request);
  const NewKey key = AddKey(services.database, caller.user(),
                            caller.Project(body.Text("project"), Role::kViewer), body.Text("name"));
  return Response::Json(Fields{{"id", key.id}, {"key", key.secret}}.Json(), 201);
}

Response DeleteKey(Services& services, Request& request) {
  for (const Row& key : KeysOf(services, request)) {
    if (key.Int("id") != NumberPart(request, "key")) continue;
    RevokeKey(services.database, key.Int("id"));
    return Done();
  }
  throw HttpError(404, "there is no such key.");
}

}  // namespace

void AddProjectRoutes(net::Router& router, Services& services) {
  const std::string project = "/api/team/projects/{project}";
  AddRoute(router, services, "GET", "/api/team/projects", Projects);
  AddRoute(router, services, "POST", "/api/team/projects", PostProject);
  AddRoute(router, services, "PATCH", project, PatchProject);
  AddRoute(router, services, "DELETE", project, DeleteProject);
  AddRoute(router, services, "GET", project + "/members", Members);
  AddRoute(router, services, "POST", project + "/members", PostMember);
  AddRoute(router, services, "PUT", project + "/members/{user}", ChangeMember);
  AddRoute(router, services, "DELETE", project + "/members/{user}", ChangeMember);
  AddRoute(router, services, "GET", "/api/team/keys", Keys);
  AddRoute(router, services, "POST", "/api/team/keys", PostKey);
  AddRoute(router, services, "DELETE", "/api/team/keys/{key}", DeleteKey);
}

}  // namespace wg::team
