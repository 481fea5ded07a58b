// Preloaded, it shifts the wall clock by SHIFT_DAYS, and by the seconds that the file SHIFT_FILE holds at the moment.
// libfaketime would also shift Asio's timers, and clashes with ASan.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

namespace {

std::time_t number_in(const char* text) { return text != nullptr ? std::strtol(text, nullptr, 10) : 0; }

std::time_t number_in_file(const char* path) {
  const int file = path != nullptr ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return 0;
  char text[32] = {};
  const bool has_text = read(file, text, sizeof text - 1) > 0;
  close(file);
  return has_text ? number_in(text) : 0;
}

}  // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  constexpr std::time_t kDay = 86'400;
  const auto status = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME)
    time->tv_sec += number_in(std::getenv("SHIFT_DAYS")) * kDay + number_in_file(std::getenv("SHIFT_FILE"));
  return status;
}
