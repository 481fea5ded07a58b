// Shows what a command is doing and for how long, on standard error where that is a terminal.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace gridfold::cli {

class Activity {
 public:
  // Quick work shows nothing. `detail` follows the label, and is called on a thread of the activity's own.
  explicit Activity(std::string label, std::function<std::string()> detail = {});
  ~Activity() { end(); }
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;

  void set(std::string label);  // From any thread.
  void end();                   // Erases the line for good, as before any output.

 private:
  void show(const std::function<std::string()>& detail);

  std::mutex mutex_;
  std::condition_variable wake_;
  std::string label_;
  bool ended_ = false;
  std::thread thread_;
};

// Gives the outcome of `work`, and shows `label` until then.
template <class Work>
[[nodiscard]] auto while_showing(std::string label, Work work) {
  const Activity activity(std::move(label));
  return work();
}

}  // namespace gridfold::cli
