// Lines from a terminal, with libedit's editing, and a history that only its owner can read.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

struct editline;
struct history;

namespace gridfold::cli {

// It draws on standard error. A history that cannot be kept in `history_file` lasts for the session.
class LineEditor {
 public:
  explicit LineEditor(std::filesystem::path history_file);
  ~LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  // With its line feed. nullopt at the end of the input, and after a signal.
  [[nodiscard]] std::optional<std::string> read(std::string prompt);
  void remember(const std::string& entry);

 private:
  std::filesystem::path history_file_;
  std::string prompt_;
  struct history* history_ = nullptr;
  editline* editor_ = nullptr;
};

}  // namespace gridfold::cli
