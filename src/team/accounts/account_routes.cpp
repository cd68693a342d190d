
#include "base/text.h"
#include "os/clock.h"
#include "team/accounts/accounts.h"
#include "team/accounts/secrets.h"
#include "team/services.h"

namespace wg::team {
namespace {

int64_t SteadyMs() { return os::NowNs() / os::kMillisecondNs; }

Response WithCookie(const Services& services, const Request& request, const std::string& token) {
  const bool secure = request.tls || services.options.url.starts_with("https:");
  Response response = Done();
  response.headers.emplace_back(
      "Set-Cookie",
      fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}", kSessionCookie, token,
                  token.empty() ? 0 : kSessionMs / 1000, secure ? "; Secure" : ""));
  return response;
}

// The user, or 0. Only failures count against the limits.
int64_t TryPassword(Services& services, const Request& request, std::string name,
                    const std::string& password) {
  name = Lowercase(name.substr(0, 129));
  const std::string address = AddressOf(request, services.options);
  services.logins_by_address.Attempt(address, SteadyMs());
  services.logins_by_name.Attempt(name, SteadyMs());
  const int64_t user = CheckLogin(services.database, name, password);
  if (user != 0) {
    services.logins_by_address.Forgive(address);
    services.logins_by_name.Forgive(name);
  }
  return user;
}

Response Health(Services& services, Request&) {
  services.database.Number("SELECT count(*) FROM settings");
  const bool full =
      static_cast<int64_t>(services.folder.FreeBytes()) < services.options.limits.free_bytes;
  return Response::Json(Fields{{"status", full ? "disk_full" : "ok"}}.Json(), full ? 503 : 200);
}

Response Session(Services& services, Request& request) {
  Fields session{{"mode", "team"},
                 {"version", WARPGLASS_VERSION},
                 {"needs_administrator", !HasAdministrator(services.database)},
                 {"open_registration", IsRegistrationOpen(services.database)}};
  if (const auto caller = Caller::Find(services.database, request)) {
    session.Set("user", caller->name());
    session.Set("admin", caller->is_administrator());
    session.Set("max_upload_bytes", services.options.limits.upload_bytes);
    session.Set("retention_ms", services.options.limits.retention_ms);
  }
  return Response::Json(session.Json());
}

Response LogIn(Services& services, Request& request) {
  const Fields body = BodyOf(request);
  const int64_t user = TryPassword(services, request, body.Text("name"), body.Text("password"));
  if (user == 0) throw HttpError(401, "the name or the password is wrong.");
  return WithCookie(services, request, StartSession(services.database, user));
}

Response Join(Services& services, Request& request) {
  const Fields body = BodyOf(request);
  services.logins_by_address.Attempt(AddressOf(request, services.options), SteadyMs());
  const int64_t user = Register(services.database, body.TextOr("invitation"), body.Text("name"),
                                body.Text("password"));
  return WithCookie(services, request, StartSession(services.database, user));
}

// The token comes in the body, since a proxy may log a URL.
Response ShowInvitation(Services& services, Request& request) {
  const auto row = FindInvitation(services.database, BodyOf(request).TextOr("invitation"));
  Fields answer{{"usable", row.has_value()}};
  if (row && !row->Null("project")) {
    answer.Set("project", row->Text("project_name"));
    answer.Set("role", row->Text("role"));
  }
  return Response::Json(answer.Json());
}

Response JoinProject(Services& services, Request& request) {
  const Caller caller = services.Who(request).MustBePerson();
  AcceptInvitation(services.database, BodyOf(request).TextOr("invitation"), caller.user());
  return Done();
}

Response LogOut(Services& services, Request& request) {
  services.Who(request).MustBePerson();
  services.database.Write("DELETE FROM sessions WHERE hash = ?1",
                          {Sha256Hex(request.Cookie(kSessionCookie))});
  return WithCookie(services, request, "");
}

Response ChangePassword(Services& services, Request& request) {
  const Caller caller = services.Who(request).MustBePerson();
  const Fields body = BodyOf(request);
  if (TryPassword(services, request, caller.name(), body.Text("old_password")) == 0) {
    throw HttpError(403, "the current password is wrong.");
  }
  SetPassword(services.database, caller.user(), body.Text("password"));
  return WithCookie(services, request, StartSession(services.database, caller.user()));
}

Response Users(Services& services, Request& request) {
  services.Who(request).MustBeAdministrator();
  return Listing("users", ListUsers(services.database));
}

Response PatchUser(Services& services, Request& request) {
  services.Who(request).MustBeAdministrator();
  const Fields body = BodyOf(request);
  const auto flag = [&](const char* name) {
    return body.Has(name) ? std::optional(body.Flag(name)) : std::nullopt;
  };
  ChangeUser(services.database, UserNamed(services.database, request.Part("user")), flag("admin"),
             flag("disabled"));
  return Done();
}

Response Invitations(Services& services, Request& request) {
  services.Who(request).MustBeAdministrator();
  return Listing("invitations",
                 services.database.All("SELECT i.id, p.name AS project, role, expires_ms"
                                       " FROM invitations i LEFT JOIN projects p ON p.id = project"
                                       " WHERE expires_ms > ?1 ORDER BY i.id DESC",
                                       {NowMs()}));
}

Response PostInvitation(Services& services, Request& request) {
  services.Who(request).MustBeAdministrator();
  const Fields body = BodyOf(request);
  const std::string project = body.TextOr("project");
  const std::string token =
      Invite(services.database, project.empty() ? 0 : ProjectNamed(services.database, project),
             ParseRole(body.TextOr("role", "member")));
  return Response::Json(Fields{{"invitation", token}}.Json(), 201);
}

Response DeleteInvitation(Services& services, Request& request) {
  services.Who(request).MustBeAdministrator();
  services.database.Write("DELETE FROM invitations WHERE id = ?1",
                          {NumberPart(request, "invitation")});
  return Done();
}

Response PatchSettings(Services& services, Request& request) {
  services.Who(request).MustBeAdministrator();
  SetRegistrationOpen(services.database, BodyOf(request).Flag("open_registration"));
  return Done();
}

Response Metrics(Services& services, Request& request) {
  services.Who(request).MustReadMetrics();
  return Response::Of("text/plain; version=0.0.4; charset=utf-8",
                      services.monitor.Metrics(services.folder));
}

}  // namespace

void AddOpenRoutes(net::Router& router, Services& services) {
  AddRoute(router, services, "GET", "/healthz", Health);
  AddRoute(router, services, "GET", "/api/session", Session);
  AddRoute(router, services, "POST", "/api/team/login", LogIn);
  AddRoute(router, services, "POST", "/api/team/register", Join);
  AddRoute(router, services, "POST", "/api/team/invitation", ShowInvitation);
}

void AddAccountRoutes(net::Router& router, Services& services) {
  AddRoute(router, services, "GET", "/metrics", Metrics);
  AddRoute(router, services, "POST", "/api/team/join", JoinProject);
  AddRoute(router, services, "POST", "/api/team/logout", LogOut);
  AddRoute(router, services, "POST", "/api/team/password", ChangePassword);
  AddRoute(router, services, "GET", "/api/team/users", Users);
  AddRoute(router, services, "PATCH", "/api/team/users/{user}", PatchUser);
  AddRoute(router, services, "GET", "/api/team/invitations", Invitations);
  AddRoute(router, services, "POST", "/api/team/invitations", PostInvitation);
  AddRoute(router, services, "DELETE", "/api/team/invitations/{invitation}", DeleteInvitation);
  AddRoute(router, services, "PATCH", "/api/team/settings", PatchSettings);
}

}  // namespace wg::team
