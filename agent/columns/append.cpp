#include "agent/columns/append.hpp"

namespace gridfold {

std::uint32_t code_for(Texts& dictionary, std::string_view text) {
  if (dictionary.size() == 0 || dictionary[dictionary.size() - 1] != text) dictionary.push_back(text);
  return static_cast<std::uint32_t>(dictionary.size() - 1);
}

void append(Column& column, std::string_view value) {
  column.codes.push_back(code_for(column.dictionary, value));
  if (!column.valid.empty()) column.valid.push_back(1);
}

void append_null(Column& column, std::size_t count) {
  const std::size_t size = column.size() + count;
  column.valid.resize(column.size(), 1);
  column.valid.resize(size, 0);
  if (column.type == Type::text) {
    column.codes.resize(size, code_for(column.dictionary, ""));
  } else if (column.type == Type::real) {
    column.reals.resize(size);
  } else {
    column.integers.resize(size);
  }
}

}  // namespace gridfold
