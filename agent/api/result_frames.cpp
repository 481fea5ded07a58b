#include "agent/api/result_frames.hpp"

#include <algorithm>

#include "agent/api/messages.hpp"
#include "schema/api_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold::api {
namespace {

using flatbuffers::FlatBufferBuilder;

constexpr std::size_t kFirstReadBytes = 1U << 20;  // A frame's length alone, which may be wrong, allocates no more.

Result<> send(const Output& output, FlatBufferBuilder& builder, flatbuffers::Offset<wire::ResultFrame> frame) {
  builder.Finish(frame);
  const std::uint32_t length = flatbuffers::EndianScalar(builder.GetSize());
  GRIDFOLD_TRY(output({reinterpret_cast<const char*>(&length), sizeof length}));
  return output({reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()});
}

Result<> send(const Output& output, const wire::ResultFrameT& frame) {
  FlatBufferBuilder builder;
  return send(output, builder, wire::ResultFrame::Pack(builder, &frame));
}

Failure damaged() { return fail(Errc::corrupt, "the agent's answer is damaged"); }

Result<> read_exactly(const ByteSource& source, void* destination, std::size_t size) {
  for (std::span rest(static_cast<char*>(destination), size); !rest.empty();) {
    GRIDFOLD_ASSIGN(const std::size_t count, source(rest));
    if (count == 0) return fail(Errc::io, "the agent's answer ends early");
    rest = rest.subspan(count);
  }
  return {};
}

Result<wire::ResultFrameT> read_frame(const ByteSource& source, std::uint32_t max_bytes, Bytes& buffer) {
  std::uint32_t length = 0;
  GRIDFOLD_TRY(read_exactly(source, &length, sizeof length));
  length = flatbuffers::EndianScalar(length);
  if (length > max_bytes) {
    return fail(Errc::limit, "a batch of the answer is over the limit of {}", format_bytes(max_bytes));
  }
  for (buffer.clear(); buffer.size() < length;) {
    const std::size_t filled = buffer.size();
    buffer.resize(std::min<std::size_t>(length, std::max(2 * filled, kFirstReadBytes)));
    GRIDFOLD_TRY(read_exactly(source, buffer.data() + filled, buffer.size() - filled));
  }
  return unpack<wire::ResultFrameT>(buffer, "the agent's answer");
}

Result<ResultHeader> to_header(wire::ResultStartT& start) {
  ResultHeader header{
      .zone = std::move(start.zone), .table = std::move(start.table_name), .key = std::move(start.key_columns)};
  for (const auto& node : start.missing)
    header.missing.push_back({.name = node.name, .since = node.since, .keeper = node.keeper, .as_of = node.as_of});
  for (const auto& field : start.fields) {
    if (field->type > static_cast<std::uint8_t>(Type::text)) return damaged();
    header.fields.push_back({std::move(field->name), static_cast<Type>(field->type)});
  }
  return header;
}

bool is_sound(const Column& column, std::size_t rows) {
  if (column.size() != rows || (!column.valid.empty() && column.valid.size() != rows)) return false;
  if (column.type != Type::text) return true;
  const Texts& texts = column.dictionary;
  if (!std::ranges::is_sorted(texts.ends) || (!texts.ends.empty() && texts.ends.back() > texts.bytes.size()))
    return false;
  for (std::size_t row = 0; row < rows; ++row) {
    if (!column.is_null(row) && column.codes[row] >= texts.size()) return false;
  }
  return true;
}

Result<Batch> to_batch(wire::ResultFrameT& frame, const std::vector<Field>& fields) {
  if (frame.columns.size() != fields.size()) return damaged();
  Batch batch;
  for (const auto& sent : frame.columns) {
    batch.columns.push_back({.type = fields[batch.columns.size()].type,
                             .integers = std::move(sent->integers),
                             .reals = std::move(sent->reals),
                             .codes = std::move(sent->codes),
                             .dictionary = {std::move(sent->text_bytes), std::move(sent->text_ends)},
                             .valid = std::move(sent->valid)});
    if (!is_sound(batch.columns.back(), batch.rows())) return damaged();
  }
  return batch;
}

}  // namespace

Result<> FrameWriter::begin(const ResultHeader& header) {
  wire::ResultFrameT frame;
  frame.start = std::make_unique<wire::ResultStartT>();
  frame.start->zone = header.zone;
  for (const MissingNode& node : header.missing)
    frame.start->missing.push_back(
        {.name = node.name, .since = node.since, .keeper = node.keeper, .as_of = node.as_of});
  frame.start->table_name = header.table;
  frame.start->key_columns = header.key;
  for (const Field& field : header.fields) {
    auto& sent = *frame.start->fields.emplace_back(std::make_unique<wire::ResultFieldT>());
    sent.name = field.name;
    sent.type = static_cast<std::uint8_t>(field.type);
  }
  return send(output_, frame);
}

Result<> FrameWriter::rows(const Batch& batch) {
  if (batch.rows() == 0) return {};
  FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<wire::ResultColumn>> columns;
  columns.reserve(batch.columns.size());
  for (const Column& column : batch.columns) {
    columns.push_back(
        wire::CreateResultColumn(builder, builder.CreateVector(column.integers), builder.CreateVector(column.reals),
                                 builder.CreateVector(column.codes), builder.CreateString(column.dictionary.bytes),
                                 builder.CreateVector(column.dictionary.ends), builder.CreateVector(column.valid)));
  }
  return send(output_, builder, wire::CreateResultFrameDirect(builder, {}, &columns));
}

Result<> FrameWriter::finish(const Result<JobReport>& outcome) {
  wire::ResultFrameT frame;
  if (outcome) {
    frame.report = to_json(*outcome);
  } else {
    frame.error = to_json(outcome.error());
  }
  return send(output_, frame);
}

Result<JobReport> read_frames(const ByteSource& source, ResultSink& sink, std::uint32_t max_frame_bytes) {
  std::optional<ResultHeader> header;
  Bytes buffer;
  while (true) {
    GRIDFOLD_ASSIGN(wire::ResultFrameT frame, read_frame(source, max_frame_bytes, buffer));
    if (!frame.error.empty()) {
      GRIDFOLD_ASSIGN(Error error, parse_json<Error>(frame.error));
      return Failure(std::move(error));
    }
    if (!header) {
      if (!frame.start) return damaged();
      GRIDFOLD_ASSIGN(header, to_header(*frame.start));
      GRIDFOLD_TRY(sink.begin(*header));
    } else if (frame.report.empty()) {
      GRIDFOLD_ASSIGN(const Batch batch, to_batch(frame, header->fields));
      GRIDFOLD_TRY(sink.rows(batch));
    } else {
      return parse_json<JobReport>(frame.report);
    }
  }
}

}  // namespace gridfold::api
