// The source `mqtt`: subscribes at QoS 1 in a persistent session.
//
// libmosquitto queues a message's acknowledgement before it shows the message. In its threaded mode it sends nothing
// until mosquitto_loop_write, which is therefore called only while every message so far is durable.
#include <mosquitto.h>
#include <poll.h>

#include <tuple>

#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/mqtt_message.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "agent/node/sources/intake.hpp"
#include "agent/node/sources/source_kind.hpp"

namespace gridfold {
namespace {

constexpr int kKeepAliveSeconds = 60;  // Twice the longest that a ping waits for a commit.
constexpr int kMqttPollMs = 100;
constexpr Duration kBrokerPatience = std::chrono::seconds(20);
constexpr std::size_t kMaxMqttBytes = 1U << 20;
constexpr std::uint64_t kMaxUnacknowledged = 10'000;  // Each holds a queued acknowledgement of some 100 bytes.
constexpr Duration kNarrowWindowMemory = std::chrono::minutes(2);

struct MqttSettings {
  HostAndPort broker;
  std::string share;  // "$share/GROUP/" of a shared subscription, which its messages' topics lack.
  MessageShape shape;
  std::string client_id;
  std::string username;
  std::string password_file;
  bool tls = false;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::uint64_t in_flight = 0;
};

class Subscriber {
 public:
  Subscriber(const MqttSettings& settings, SourceContext& source)
      : settings_(settings),
        source_(source),
        filter_(topic_filter(settings.shape.topic)),
        reader_(settings.shape),
        intake_(source, Intake::Sender::waits) {}

  Result<> run() {
    GRIDFOLD_TRY(connect());
    const Instant deadline = std::chrono::steady_clock::now() + kBrokerPatience;
    while (outcome_ && !source_.is_stopped()) {
      if (!subscribed_ && std::chrono::steady_clock::now() > deadline) return refuse("it does not answer");
      read_what_came();
      if (held_ > 0 && is_commit_due()) GRIDFOLD_TRY(commit());
      if (held_ == 0 && outcome_) note(mosquitto_loop_write(client_.get(), 1));
      if (outcome_) note(mosquitto_loop_misc(client_.get()));
    }
    GRIDFOLD_TRY(commit());
    if (outcome_ && mosquitto_disconnect(client_.get()) == MOSQ_ERR_SUCCESS) mosquitto_loop_write(client_.get(), 1);
    return outcome_;
  }

 private:
  static Subscriber& self(void* pointer) { return *static_cast<Subscriber*>(pointer); }

  Result<> connect() {
    static const int initialised = mosquitto_lib_init();
    const std::string id = settings_.client_id.empty()
                               ? fmt::format("gridfold-{}-{}", source_.host.node_name, source_.settings.name)
                               : settings_.client_id;
    client_.reset(mosquitto_new(id.c_str(), false, this));
    if (initialised != MOSQ_ERR_SUCCESS || !client_) return fail_errno("cannot make a client");
    mosquitto_threaded_set(client_.get(), true);
    mosquitto_connect_callback_set(client_.get(), [](mosquitto*, void* it, int code) { self(it).on_connect(code); });
    mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void* it, int, int count, const int* granted) {
      self(it).on_subscribe(count == 1 ? granted[0] : -1);
    });
    mosquitto_message_callback_set(
        client_.get(), [](mosquitto*, void* it, const mosquitto_message* message) { self(it).on_message(*message); });
    mosquitto_log_callback_set(client_.get(), [](mosquitto*, void* it, int level, const char* text) {
      if (level == MOSQ_LOG_ERR && self(it).outcome_)
        self(it).outcome_ = self(it).refuse(text);  // Says what TLS minded.
    });
    GRIDFOLD_TRY(set_credentials());
    note(mosquitto_connect_async(client_.get(), settings_.broker.host.c_str(), std::stoi(settings_.broker.port),
                                 kKeepAliveSeconds));
    return outcome_;
  }

  Result<> set_credentials() {
    const auto or_null = [](const std::string& text) { return text.empty() ? nullptr : text.c_str(); };
    const auto path = [this](const std::string& file) {
      return file.empty() ? "" : (source_.host.folder / file).string();
    };
    GRIDFOLD_ASSIGN(const std::string password,
                    settings_.password_file.empty() ? "" : source_.secret_in(settings_.password_file));
    note(mosquitto_username_pw_set(client_.get(), or_null(settings_.username), or_null(password)));
    if (settings_.tls && mosquitto_tls_set(client_.get(), or_null(path(settings_.ca_file)),
                                           settings_.ca_file.empty() ? "/etc/ssl/certs" : nullptr,
                                           or_null(path(settings_.certificate_file)), or_null(path(settings_.key_file)),
                                           nullptr) != MOSQ_ERR_SUCCESS) {
      return fail(Errc::bad_input, "cannot read ca_file, certificate_file or key_file; check them");
    }
    return outcome_;
  }

  void read_what_came() {
    // While it waits for a TLS handshake, the library wants to write all the time.
    const bool writes = subscribed_ && held_ == 0 && mosquitto_want_write(client_.get());
    pollfd watched{.fd = mosquitto_socket(client_.get()),
                   .events = static_cast<short>(POLLIN | (writes ? POLLOUT : 0))};
    ::poll(&watched, 1, kMqttPollMs);
    for (std::uint64_t before = held_ + 1; outcome_ && before != held_ && held_ < kMaxUnacknowledged;) {
      before = held_;
      note(mosquitto_loop_read(client_.get(), 1));
    }
    if ((watched.revents & POLLIN) != 0) last_read_ = std::chrono::steady_clock::now();
    if (outcome_ && (watched.revents & POLLHUP) != 0) outcome_ = refuse("the connection was refused or reset");
    if (held_ >= kMaxUnacknowledged) next_commit_ = {};
  }

  // A broker that fell silent long before a commit may allow fewer in flight than the settings say. That many are then
  // committed at once for a while, or the source would take only so many in each flush_s.
  bool is_commit_due() {
    const Instant now = std::chrono::steady_clock::now();
    if (now >= window_expiry_ || unacknowledged_ > window_) window_ = settings_.in_flight;
    if (unacknowledged_ >= window_) return true;
    if (now >= next_commit_ && unacknowledged_ > 0 && now - last_read_ > source_.settings.flush / 2) {
      window_ = unacknowledged_;
      window_expiry_ = now + kNarrowWindowMemory;
    }
    return now >= next_commit_;
  }

  Result<> commit() {
    const std::uint64_t sent_only_once = held_ - unacknowledged_;
    held_ = unacknowledged_ = 0;
    next_commit_ = std::chrono::steady_clock::now() + source_.settings.flush;
    Result<> stored = intake_.commit();
    if (!stored) source_.count_rejects(stored.error().message, sent_only_once);
    return stored;
  }

  void on_connect(int code) {
    if (code != 0) outcome_ = refuse(mosquitto_connack_string(code));
    if (code == 0) note(mosquitto_subscribe(client_.get(), nullptr, (settings_.share + filter_).c_str(), 1));
  }

  void on_subscribe(int qos) {
    subscribed_ = qos >= 0 && qos <= 2;
    mosquitto_log_callback_set(client_.get(), nullptr);  // It would word a line for every message.
    if (!subscribed_) outcome_ = refuse("it refuses the subscription to " + filter_);
    if (subscribed_) source_.set_fault(qos == 0 ? "the broker grants only QoS 0, so a restart loses messages" : "");
  }

  void on_message(const mosquitto_message& message) {
    ++held_;
    unacknowledged_ += message.qos > 0 ? 1 : 0;
    if (const Result<> read = read_message(message); !read)
      source_.count_rejects(shown(message.topic) + ": " + read.error().message);
  }

  Result<> read_message(const mosquitto_message& message) {
    const std::string_view payload(static_cast<const char*>(message.payload),
                                   static_cast<std::size_t>(message.payloadlen));
    if (payload.size() > kMaxMqttBytes)
      return fail(Errc::limit, "the message is longer than {} MiB", kMaxMqttBytes >> 20);
    bool matches = false;
    mosquitto_topic_matches_sub(filter_.c_str(), message.topic, &matches);
    if (!matches) return fail(Errc::conflict, "the session still has an earlier topic; set a new client_id");
    // A retained message comes again at each subscription, and is of no known time unless it says so.
    return reader_.read(message.topic, payload, own_stamp(), [&](const Datapoint& point) {
      if (point.time || !message.retain) std::ignore = intake_.add(point);
    });
  }

  // Keeps the first failure.
  void note(int code) {
    if (code != MOSQ_ERR_SUCCESS && outcome_) outcome_ = refuse(mosquitto_strerror(code));
  }

  [[nodiscard]] Failure refuse(std::string_view why) const {
    return fail(Errc::io, "broker {}: {}", settings_.broker.text(), why.substr(0, why.find_last_not_of('.') + 1));
  }

  const MqttSettings& settings_;
  SourceContext& source_;
  const std::string filter_;
  MessageReader reader_;
  Intake intake_;
  Result<> outcome_;
  bool subscribed_ = false;
  std::uint64_t held_ = 0;            // Messages since the last commit,
  std::uint64_t unacknowledged_ = 0;  // and those of them that the broker waits for.
  Instant next_commit_{};
  Instant last_read_{};
  std::uint64_t window_ = 0;
  Instant window_expiry_{};
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_{nullptr, mosquitto_destroy};
};

MessageShape read_shape(const TomlReader& toml, const SourceSettings& common) {
  MessageShape shape{.topic = read_required(toml, "topic", "meters/{meter}/{field}"),
                     .table = common.table_or_name(),
                     .table_from_measurement = common.table.empty(),
                     .time = normal_name(toml.text("time").value_or("")),
                     .zone = common.zone};
  if (mosquitto_sub_topic_check(topic_filter(shape.topic).c_str()) != MOSQ_ERR_SUCCESS)
    toml.refuse("topic", "may have + only as a whole level, and # only as the last");
  for (const std::string& member : toml.texts("key")) shape.key.push_back(normal_name(member));
  const std::vector<std::string> precisions{"ns", "us", "ms", "s"};
  if (toml.has("precision")) shape.stamp_unit = stamp_unit_of(precisions[read_choice(toml, "precision", precisions)]);
  return shape;
}

SourceBody configure_mqtt(const TomlReader& toml, const SourceSettings& common) {
  const auto text = [&toml](std::string_view key) { return toml.text(key).value_or(""); };
  MqttSettings settings{.broker = read_address(toml, "broker", "127.0.0.1:1883"),
                        .shape = read_shape(toml, common),
                        .client_id = text("client_id"),
                        .username = text("username"),
                        .password_file = text("password_file"),
                        .tls = toml.flag("tls").value_or(false) || toml.has("ca_file") || toml.has("certificate_file"),
                        .ca_file = text("ca_file"),
                        .certificate_file = text("certificate_file"),
                        .key_file = text("key_file"),
                        .in_flight = static_cast<std::uint64_t>(toml.integer("in_flight", 1, 65'535).value_or(20))};
  if (std::string& topic = settings.shape.topic; topic.starts_with("$share/")) {
    settings.share = topic.substr(0, topic.find('/', topic.find('/') + 1) + 1);
    topic.erase(0, settings.share.size());
  }
  if (!settings.password_file.empty() && settings.username.empty()) toml.refuse("password_file", "needs a username");
  if (settings.certificate_file.empty() != settings.key_file.empty())
    toml.refuse("key_file", "and certificate_file go together");
  return [settings](SourceContext& source) { return Subscriber(settings, source).run(); };
}

}  // namespace

const SourceKind kMqttSource{"mqtt", configure_mqtt};

}  // namespace gridfold
