#include "agent/node/standing/publisher.hpp"

#include <mosquitto.h>
#include <poll.h>

#include <charconv>
#include <chrono>

#include "agent/node/files.hpp"

namespace gridfold::standing {
namespace {

constexpr int kPublishPatienceSeconds = 120;  // For the largest message on a mobile link.
constexpr int kConnectPatienceSeconds = 10;   // The host's other jobs wait meanwhile.
constexpr int kPublishPollMs = 100;

struct BrokerAddress {
  std::string host;
  std::uint16_t port = 0;
};

// As mosquitto_loop, whose select() cannot take a descriptor above 1,023. During a TLS handshake the library wants to
// write all the time.
int exchange_packets(mosquitto* client, bool is_connected) {
  if (const int written = mosquitto_loop_write(client, 1); written != MOSQ_ERR_SUCCESS) return written;
  const bool writes = is_connected && mosquitto_want_write(client);
  pollfd watched{.fd = mosquitto_socket(client), .events = static_cast<short>(POLLIN | (writes ? POLLOUT : 0))};
  ::poll(&watched, 1, kPublishPollMs);
  const int read = mosquitto_loop_read(client, 1);
  return read == MOSQ_ERR_SUCCESS && (watched.revents & POLLHUP) != 0 ? MOSQ_ERR_CONN_LOST : read;
}

Result<BrokerAddress> broker_of(const wire::StandingJobT& job) {
  const std::string& text = job.broker;
  const std::size_t colon = text.rfind(':');
  BrokerAddress broker{text.substr(0, colon)};
  const char* end = text.data() + text.size();
  const bool has_port =
      colon != std::string::npos && std::from_chars(text.data() + colon + 1, end, broker.port).ptr == end;
  std::erase_if(broker.host, [](char letter) { return letter == '[' || letter == ']'; });
  if (!has_port || broker.port == 0 || broker.host.empty())
    return fail(Errc::usage, "--publish needs --broker HOST:PORT");
  return broker;
}

struct Handshake {
  std::optional<int> connected;  // The broker's answer.
  bool acknowledged = false;
};

Result<> set_login(mosquitto* client, const wire::StandingJobT& job, const std::filesystem::path& folder) {
  GRIDFOLD_ASSIGN(std::string password, job.password_file.empty() ? "" : read_small_file(folder / job.password_file));
  password.erase(password.find_last_not_of("\r\n") + 1);
  if (!job.username.empty())
    mosquitto_username_pw_set(client, job.username.c_str(), password.empty() ? nullptr : password.c_str());
  const std::filesystem::path authority = folder / job.ca_file;
  if (job.ca_file.empty() ||
      mosquitto_tls_set(client, authority.c_str(), nullptr, nullptr, nullptr, nullptr) == MOSQ_ERR_SUCCESS)
    return {};
  return fail(Errc::bad_input, "cannot read {}; put it on every host", authority.string());
}

}  // namespace

Result<> check_publishing(const wire::StandingJobT& job) {
  if (job.topic.empty()) {
    const bool has_settings = !(job.broker + job.username + job.password_file + job.ca_file).empty();
    return has_settings ? fail(Errc::usage, "a broker's settings need --publish TOPIC") : Result<>();
  }
  if (mosquitto_pub_topic_check(job.topic.c_str()) != MOSQ_ERR_SUCCESS)
    return fail(Errc::usage, "a topic to publish on has no + or #");
  if (!job.password_file.empty() && job.username.empty()) return fail(Errc::usage, "--password-file needs --username");
  // Otherwise one operator could have another send it any file, such as its key, as a password.
  const std::filesystem::path password(job.password_file);
  if (!password.empty() && (password.has_parent_path() || password.extension() != ".password")) {
    return fail(Errc::usage, "--password-file names a file in each host's data folder that ends in .password");
  }
  GRIDFOLD_TRY(broker_of(job));
  return {};
}

Result<> publish(const wire::StandingJobT& job, const std::filesystem::path& folder, std::string_view payload,
                 const std::function<bool()>& abandoned) {
  GRIDFOLD_TRY(check_publishing(job));
  GRIDFOLD_ASSIGN(const BrokerAddress broker, broker_of(job));
  static const int initialised = mosquitto_lib_init();
  Handshake state;
  const std::unique_ptr<mosquitto, void (*)(mosquitto*)> client(mosquitto_new(nullptr, true, &state),
                                                                mosquitto_destroy);
  if (initialised != MOSQ_ERR_SUCCESS || !client) return fail_errno("cannot make an MQTT client");
  mosquitto_connect_callback_set(client.get(),
                                 [](mosquitto*, void* it, int code) { static_cast<Handshake*>(it)->connected = code; });
  mosquitto_publish_callback_set(client.get(),
                                 [](mosquitto*, void* it, int) { static_cast<Handshake*>(it)->acknowledged = true; });
  GRIDFOLD_TRY(set_login(client.get(), job, folder));

  const auto began = std::chrono::steady_clock::now();
  int code = mosquitto_connect_async(client.get(), broker.host.c_str(), broker.port, kPublishPatienceSeconds);
  for (bool is_sent = false; code == MOSQ_ERR_SUCCESS && !state.acknowledged;) {
    const std::chrono::seconds patience(is_sent ? kPublishPatienceSeconds : kConnectPatienceSeconds);
    if (abandoned() || std::chrono::steady_clock::now() > began + patience)
      return fail(Errc::io, "broker {} does not answer", job.broker);
    code = state.connected == 0 && !std::exchange(is_sent, true)
               ? mosquitto_publish(client.get(), nullptr, job.topic.c_str(), static_cast<int>(payload.size()),
                                   payload.data(), 1, false)
               : exchange_packets(client.get(), is_sent);
  }
  if (!state.acknowledged) {
    const int refusal = state.connected.value_or(0);
    return fail(Errc::io, "broker {}: {}", job.broker,
                refusal != 0 ? mosquitto_connack_string(refusal) : mosquitto_strerror(code));
  }
  mosquitto_disconnect(client.get());
  return {};
}

}  // namespace gridfold::standing
