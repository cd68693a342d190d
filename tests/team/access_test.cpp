#include <fmt/core.h>

#include <set>

#include "net/router.h"
#include "team/accounts/throttle.h"
#include "team/fixture.h"
#include "team/server.h"

namespace wg::test {
namespace {

constexpr const char* kPassword = "a long password";

// The server runs in the test's own process, which can so ask it for its routes.
class Access : public ServerTest {
 protected:
  void Serve(team::Options options = {}) {
    options.data = data_;
    options.port = 0;
    options.request_log = folder_ / "requests.log";
    options.tell = [](std::string_view message) { ADD_FAILURE() << message; };
    inside_ = std::make_unique<team::Server>(options);
    url_ = inside_->url();
    port_ = PortOf(url_);
  }

  HttpAnswer Enter(const std::string& how, const std::string& name,
                   const std::string& invitation = "", const std::string& password = kPassword) {
    const Fields body{{"name", name}, {"password", password}, {"invitation", invitation}};
    return Fetch(port_, "POST", "/api/team/" + how, body.Json());
  }
  static std::string CookieOf(const HttpAnswer& answer) {
    EXPECT_EQ(answer.status, 200) << answer.body;
    const std::string cookie = answer.Header("Set-Cookie");
    return "Cookie: " + cookie.substr(0, cookie.find(';')) + "\r\n";
  }
  std::string SetupToken() const {
    return inside_->setup_link().substr(inside_->setup_link().rfind('/') + 1);
  }
  // With an administrator, who has a key, and returns that one's cookie.
  std::string ServeTeam(const team::Options& options = {}) {
    Serve(options);
    std::string cookie = CookieOf(Enter("register", "admin", SetupToken()));
    key_ = Member(As(cookie, "POST", "keys", R"({"name":"k","project":"default"})").body, "key");
    return cookie;
  }
  HttpAnswer As(const std::string& who, std::string_view method, const std::string& path,
                std::string_view body = {}) const {
    return Fetch(port_, method, "/api/team/" + path, body, who);
  }
  std::string Invited(const std::string& admin, const std::string& name, std::string_view body) {
    return CookieOf(
        Enter("register", name, Member(As(admin, "POST", "invitations", body).body, "invitation")));
  }

  std::unique_ptr<team::Server> inside_;
};

std::string Filled(std::string pattern, const std::map<std::string, std::string>& parts) {
  for (size_t open = 0; (open = pattern.find('{')) != std::string::npos;) {
    const size_t length = pattern.find('}') - open + 1;
    const auto part = parts.find(pattern.substr(open, length));
    pattern.replace(open, length, part == parts.end() ? "1" : part->second);
  }
  return pattern;
}

TEST_F(Access, NoRouteGivesAnythingToThoseOutsideTheProject) {
  const std::string admin = ServeTeam();
  const std::string path = WriteTrace(folder_ / "secret.wg", 50, 1, "secret-host");
  const std::string id = Upload({path});
  Admin({"user", "add", "other"});
  Admin({"project", "add", "theirs", "--owner", "other"});
  const std::string revoked = Admin({"key", "add", "--user", "admin"});
  Admin({"key", "revoke", "2"});
  const std::map<std::string, std::string> unknown = {
      {"no key", ""},
      {"a revoked key", Bearer(revoked)},
      {"a wrong key", Bearer("wgk_0")},
      {"a wrong session", "Cookie: warpglass_session=0\r\n"}};
  const std::map<std::string, std::string> outsiders = {
      {"another project's key",
       Bearer(Admin({"key", "add", "--user", "other", "--project", "theirs"}))},
      {"the administrator's key to another project",
       Bearer(Admin({"key", "add", "--user", "admin", "--project", "theirs"}))},
      {"a user with no project", Invited(admin, "stranger", "{}")}};

  const std::set<std::string> open = {"GET /",
                                      "GET /app.js",
                                      "GET /app.css",
                                      "GET /healthz",
                                      "GET /api/session",
                                      "POST /api/team/invitation",
                                      "POST /api/team/login",
                                      "POST /api/team/register"};
  // These answer a known caller with what is their own.
  const std::set<std::string> own = {"GET /api/traces", "GET /api/team/traces",
                                     "GET /api/team/projects", "GET /api/team/keys"};
  const std::string body =
      R"({"project":"default","name":"x","file_name":"x","fingerprint":"x","role":"owner",)"
      R"("bytes":1,"checksum":"0000000000000000","old_password":"x","admin":true})";
  size_t walked = 0;
  for (const net::Route& route : inside_->router().routes()) {
    const std::string name = route.method + " " + route.pattern;
    const std::string target = Filled(route.pattern, {{"{trace}", id},
                                                      {"{project}", "default"},
                                                      {"{user}", "admin"},
                                                      {"{view}", "kernels"}}) +
                               "?offset=0&checksum=0000000000000000&before=" + id;
    const auto ask = [&](const std::string& who, const std::string& headers) {
      const HttpAnswer answer =
          Fetch(port_, route.method, target, route.method == "GET" ? "" : body, headers);
      if (!route.pattern.starts_with("/app.")) {
        EXPECT_THAT(answer.body, Not(HasSubstr("secret"))) << name << " with " << who;
        EXPECT_THAT(answer.body, Not(HasSubstr(id))) << name << " with " << who;
      }
      return answer.status;
    };
    for (const auto& [who, headers] : unknown) {
      const int status = ask(who, headers);
      EXPECT_TRUE(status == 401 || open.contains(name))
          << name << " with " << who << ": " << status;
    }
    for (const std::string site : {"Origin: https://other.invalid", "Sec-Fetch-Site: cross-site"}) {
      EXPECT_EQ(ask(site, admin + site + "\r\n"), 403) << name << " with " << site;
    }
    if (open.contains(name)) continue;
    ++walked;
    for (const auto& [who, headers] : outsiders) {
      const bool is_person = headers.starts_with("Cookie");
      if (is_person && (name == "POST /api/team/logout" || name == "POST /api/team/projects"))
        continue;
      const int status = ask(who, headers);
      EXPECT_TRUE(status == 403 || status == 404 || (status == 200 && own.contains(name)))
          << name << " with " << who << ": " << status;
    }
  }
  EXPECT_GE(walked, 40);
  EXPECT_TRUE(Holds(id, path));
  EXPECT_EQ(Member(Get("/api/traces/" + id + "/views/kernels"), "total"), "1");

  // A trace of one's own opens no door to another.
  const std::string other_key = Admin({"key", "add", "--user", "other", "--project", "theirs"});
  key_ = other_key;
  const std::string copy = Upload({path});
  EXPECT_NE(copy, id);
  EXPECT_EQ(Call("GET", "/api/traces/" + copy + "/diff?before=" + id).status, 404);
}

TEST_F(Access, LinksWorkOnceAndRegistrationIsClosedUntilOpened) {
  Serve();
  EXPECT_EQ(Enter("register", "early").status, 403);
  EXPECT_EQ(Enter("register", "admin", SetupToken(), "short").status, 400);
  const HttpAnswer first = Enter("register", "admin", SetupToken());
  EXPECT_THAT(first.Header("Set-Cookie"), HasSubstr("HttpOnly; SameSite=Strict"));
  const std::string admin = CookieOf(first);
  EXPECT_EQ(Enter("register", "second", SetupToken()).status, 403);

  const std::string link = Member(As(admin, "POST", "invitations", "{}").body, "invitation");
  EXPECT_EQ(Enter("register", "ADMIN", link).status, 409);
  EXPECT_EQ(As(CookieOf(Enter("register", "guest", link)), "GET", "users").status, 403);
  EXPECT_EQ(Enter("register", "guest2", link).status, 403);

  As(admin, "PATCH", "settings", R"({"open_registration":true})");
  EXPECT_EQ(As(CookieOf(Enter("register", "anyone")), "GET", "projects").body,
            R"({"projects":[]})");
  EXPECT_EQ(As(admin, "PATCH", "users/admin", R"({"admin":false})").status, 409);
  As(admin, "POST", "logout");
  EXPECT_EQ(As(admin, "GET", "users").status, 401);
}

TEST_F(Access, NeitherAddingNorAnInvitationChangesARoleUnasked) {
  const std::string admin = ServeTeam();
  const std::string guest = Invited(admin, "guest", "{}");
  const auto invitation = [&](const char* role) {
    const Fields body{{"project", "default"}, {"role", role}};
    return Fields{
        {"invitation", Member(As(admin, "POST", "invitations", body.Json()).body, "invitation")}}
        .Json();
  };
  const auto role = [&] { return Member(As(guest, "GET", "projects").body, "role"); };
  const std::string as_member = invitation("member"), as_viewer = invitation("viewer");
  EXPECT_EQ(As(Bearer(key_), "POST", "join", as_member).status, 403);
  EXPECT_EQ(As(guest, "POST", "join", as_member).status, 200);
  EXPECT_EQ(As("", "POST", "invitation", as_member).body, R"({"usable":false})");
  EXPECT_EQ(As(guest, "POST", "join", as_member).status, 403);
  EXPECT_EQ(As(guest, "POST", "join", as_viewer).status, 409);
  EXPECT_EQ(Member(As("", "POST", "invitation", as_viewer).body, "usable"), "true");
  EXPECT_EQ(
      As(admin, "POST", "projects/default/members", R"({"name":"GUEST","role":"owner"})").status,
      409);
  EXPECT_EQ(role(), "member");
}

TEST_F(Access, RolesLimitPeopleAndTheirKeys) {
  const std::string admin = ServeTeam();
  const std::string id = Upload({WriteTrace(folder_ / "a.wg", 5)});
  const std::string viewer = Invited(admin, "viewer", R"({"project":"default","role":"viewer"})");
  key_ = Member(As(viewer, "POST", "keys", R"({"name":"k","project":"default"})").body, "key");
  EXPECT_EQ(Total(), "1");
  EXPECT_EQ(As(viewer, "DELETE", "traces/" + id).status, 403);
  EXPECT_THAT(TryUpload({folder_ / "a.wg"}).err, HasSubstr("needs the role member"));

  As(admin, "PUT", "projects/default/members/viewer", R"({"role":"member"})");
  EXPECT_EQ(Call("PATCH", "/api/team/traces/" + id, R"({"name":"renamed"})").status, 200);
  EXPECT_EQ(As(viewer, "DELETE", "projects/default").status, 403);
  EXPECT_EQ(As(viewer, "DELETE", "projects/default/members/admin").status, 403);

  As(admin, "PATCH", "users/viewer", R"({"disabled":true})");
  EXPECT_EQ(Call("GET", "/api/team/traces").status, 401);
  EXPECT_EQ(Enter("login", "viewer").status, 401);
  As(admin, "PATCH", "users/viewer", R"({"disabled":false})");
  EXPECT_EQ(Total(), "1");
  As(admin, "DELETE", "projects/default/members/viewer");
  EXPECT_EQ(Call("GET", "/api/team/traces").status, 401);

  EXPECT_EQ(As(admin, "DELETE", "projects/default").status, 200);
  EXPECT_TRUE(std::filesystem::is_empty(data_ + "/traces"));
}

TEST_F(Access, SecretsAreNeitherStoredNorLogged) {
  const std::string admin = ServeTeam();
  EXPECT_EQ(Total(), "0");
  const std::string changed =
      CookieOf(As(admin, "POST", "password",
                  Fields{{"old_password", kPassword}, {"password", "another password"}}.Json()));
  EXPECT_EQ(As(admin, "GET", "keys").status, 401);
  EXPECT_THAT(As(changed, "GET", "keys").body, Not(HasSubstr(key_)));
  const std::string setup = SetupToken();
  inside_.reset();
  const std::string log = ReadFile(folder_ / "requests.log");
  EXPECT_THAT(log,
              HasSubstr(R"("user":"admin","method":"GET","path":"/api/team/traces","status":200)"));
  const std::string stored = log + ReadFile(data_ + "/warpglass.db");
  for (const std::string& secret :
       {key_, setup, std::string("another password"), changed.substr(changed.find('=') + 1, 48)}) {
    EXPECT_EQ(stored.find(secret), std::string::npos) << secret;
  }
}

TEST_F(Access, GuessingIsCutOff) {
  ServeTeam();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(Enter("login", "admin", "", "wrong").status, 401);
  const HttpAnswer refused = Enter("login", "Admin");
  EXPECT_EQ(refused.status, 429);
  EXPECT_NE(refused.Header("Retry-After"), "");

  team::Throttle throttle(1, 1000);
  throttle.Attempt("a", 0);
  EXPECT_THROW(throttle.Attempt("a", 999), net::HttpError);
  EXPECT_NO_THROW(throttle.Attempt("b", 999));
  EXPECT_NO_THROW(throttle.Attempt("a", 1000));
}

TEST_F(Access, OnlyItsOwnNamesAreAnswered) {
  ServeTeam({.url = "https://team.invalid/gpu"});
  const auto status = [&](const std::string& headers) {
    return Fetch(port_, "GET", "/api/team/traces", "", Bearer(key_) + headers).status;
  };
  EXPECT_EQ(status("Host: team.invalid\r\n"), 200);
  EXPECT_EQ(status("Origin: https://team.invalid\r\n"), 200);
  EXPECT_EQ(status("Host: other.invalid\r\nOrigin: http://other.invalid\r\n"), 403);
  EXPECT_THAT(Enter("login", "admin").Header("Set-Cookie"), HasSubstr("; Secure"));
}

TEST_F(Access, NamesThatClimbAreRefused) {
  const std::string admin = ServeTeam();
  const std::string id = Upload({WriteTrace(folder_ / "a.wg", 5)});
  for (const std::string name : {"../x", "a/../../x", "..\\x", "a\r\nb"}) {
    for (const char* field : {"file_name", "name", "fingerprint", "project"}) {
      Fields body{{"file_name", "a"}, {"fingerprint", "a"}};
      body.Set(field, name);
      EXPECT_EQ(Call("POST", "/api/uploads", body.Json()).status, 400) << field << " " << name;
    }
    const std::string named = Fields{{"name", name}, {"project", "default"}}.Json();
    EXPECT_EQ(As(admin, "PATCH", "traces/" + id, named).status, 400);
    EXPECT_EQ(As(admin, "POST", "projects", named).status, 400);
    EXPECT_EQ(As(admin, "POST", "keys", named).status, 400);
  }
  for (const char* target : {"/../warpglass.db", "/api/traces/..%2Fwarpglass.db",
                             "/api/team/traces/..%2F..%2Fwarpglass.db/download"}) {
    EXPECT_THAT(Call("GET", target).status, testing::AnyOf(400, 404)) << target;
  }
  EXPECT_EQ(Total(), "1");
}

TEST_F(Access, OversizedAndStalledBodiesAreRefused) {
  ServeTeam({.limits = {.stall_ms = 200}});
  const std::string id =
      Member(Call("POST", "/api/uploads", R"({"file_name":"a","fingerprint":"a"})").body, "id");
  const std::string append = "PATCH /api/uploads/" + id + "?offset=0&checksum=0000000000000000";
  const auto status = [&](const std::string& line, const std::string& rest) {
    HttpClient client(port_);
    client.Send(line + " HTTP/1.1\r\nHost: 127.0.0.1\r\n" + Bearer(key_) + rest);
    return client.Receive().status;
  };
  const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n";
  for (const auto& [line, limit] :
       std::map<std::string, size_t>{{append, 4 << 20}, {"POST /api/team/login", 64 << 10}}) {
    EXPECT_EQ(status(line, fmt::format("Content-Length: {}\r\n\r\n", limit + 1)), 413);
    EXPECT_EQ(status(line, fmt::format("{}{:x}\r\n{}\r\n0\r\n\r\n", chunked, limit + 1,
                                       std::string(limit + 1, ' '))),
              413);
    EXPECT_EQ(status(line, "Content-Length: 100\r\n\r\n{"), 408);
    EXPECT_EQ(status(line, chunked + "1\r\n{\r\n"), 408);
  }
  EXPECT_EQ(Call("POST", "/api/uploads", std::string(60'000, '[')).status, 400);
  EXPECT_EQ(Member(Get("/api/uploads/" + id), "bytes"), "0");
}

TEST_F(Access, MetricsHaveAKeyOfTheirOwn) {
  ServeTeam();
  Upload({WriteTrace(folder_ / "a.wg", 5)});
  EXPECT_EQ(Fetch(port_, "GET", "/healthz").body, R"({"status":"ok"})");
  key_ = Admin({"key", "add", "--user", "admin", "--metrics"});
  EXPECT_THAT(Get("/metrics"), HasSubstr("warpglass_traces{state=\"completed\"} 1\n"));
  EXPECT_TRUE(Eventually([&] {
    return Get("/metrics").find("{route=\"POST /api/uploads\",status=\"200\"} 1\n") !=
           std::string::npos;
  }));
  EXPECT_EQ(Call("GET", "/api/team/traces").status, 403);
  EXPECT_EQ(Call("GET", "/api/team/traces?project=default").status, 404);
}

}  // namespace
}  // namespace wg::test
