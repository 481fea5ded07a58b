// gridfold api: prints what a browser or a program needs to reach this node's agent over TCP.
#include <memory>

#include "agent/api/client.hpp"
#include "agent/api/messages.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/data_folder.hpp"
#include "tools/cli/format_choice.hpp"

namespace gridfold::cli {
namespace {

struct ApiOptions {
  std::string data;
  std::string format = "table";
  api::AccessCall call;
};

std::string access_table(const api::NetworkAccess& access) {
  return fmt::format("dashboard    {}\naddress      {}\ntoken        {}\n{}", access.dashboard_link(), access.url,
                     access.token, access.certificate.empty() ? "" : "certificate  " + access.certificate + "\n");
}

// Neither value can have a quote in it.
std::string access_variables(const api::NetworkAccess& access) {
  return fmt::format("export GRIDFOLD_URL='{}'\nexport GRIDFOLD_TOKEN='{}'\n", access.url, access.token);
}

Result<> show_access(const ApiOptions& options) {
  GRIDFOLD_TRY(check_format(options.format, {"table", "json", "shell"}));
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  GRIDFOLD_ASSIGN(const api::NetworkAccess access, api::network_access(folder, options.call));
  if (options.format == "shell") return write_output(access_variables(access));
  return write_output(options.format == "json" ? api::to_json(access) : access_table(access));
}

}  // namespace

Command api_command() {
  const auto options = std::make_shared<ApiOptions>();
  return {.name = "api",
          .summary = "Print the dashboard's link, and the address and token of the HTTP API",
          .examples = {"gridfold api", "eval \"$(gridfold api --format shell)\"", "gridfold api --new-token"},
          .options = {data_option(options->data),
                      {"--format", "FORMAT",
                       "table (the default), json, or shell to set GRIDFOLD_URL and GRIDFOLD_TOKEN", &options->format},
                      {"--new-token", "", "Replace the token; the old one stops working at once",
                       &options->call.new_token}},
          .run = [options] { return show_access(*options); }};
}

}  // namespace gridfold::cli
